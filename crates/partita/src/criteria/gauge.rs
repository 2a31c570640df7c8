//! One pair of criteria, set up to rate partitions of one set of atoms.

use rayon::prelude::*;

use super::{Atoms, Builtin, Criterion, Objective, Pair};
use crate::neighbors::{Effort, Neighborhood};
use crate::partition::Partition;
use crate::points::{Points, Real};
use crate::{Result, Run};

pub(crate) struct Gauge<'a, T: Real> {
    pub atoms: Atoms<'a, T>,
    pair: &'a Pair,
    /// For a user's criterion: the rows in the user's units, and the atom of each.
    unfrozen: Option<(Points<'static, f64>, Vec<u32>)>,
}

impl<'a, T: Real> Gauge<'a, T> {
    /// `atoms` were made with `frozen`, from rows that had been multiplied by `scale`.
    pub fn new(
        mut atoms: Atoms<'a, T>,
        frozen: &Partition,
        near: &Neighborhood,
        pair: &'a Pair,
        neighbors: usize,
        scale: f64,
    ) -> Self {
        if pair.has(Builtin::Connectivity) && atoms.links.is_empty() {
            atoms = atoms.with_graph(frozen, &near.graph, neighbors);
        }
        if pair.has(Builtin::Split) {
            atoms = atoms.with_tree(frozen, &near.tree);
        }
        let unfrozen = pair.0.iter().any(|side| matches!(side, Objective::Custom(_))).then(|| {
            let values: Vec<f64> =
                atoms.points.values().iter().map(|value| value.to_f64() / scale).collect();
            (Points::trusted(values, atoms.points.columns()), frozen.labels.clone())
        });
        Self { atoms, pair, unfrozen }
    }

    /// What a search minimises; see [`Atoms::estimate`].
    pub fn costs(&self, partition: &Partition, effort: Effort, run: &Run) -> Result<[f64; 2]> {
        let value = |side: &Objective| match side {
            Objective::Builtin(kind) => self.atoms.estimate(*kind, partition, effort, run),
            Objective::Custom(criterion) => Ok(self.custom(&**criterion, partition)),
        };
        Ok(self.pair.costs([value(&self.pair.0[0])?, value(&self.pair.0[1])?]))
    }

    /// The true values of each partition; see [`Atoms::measure`].
    pub fn values(
        &self,
        partitions: &[&Partition],
        effort: Effort,
        run: &Run,
    ) -> Result<Vec<[f64; 2]>> {
        let values = |side: &Objective| match side {
            Objective::Builtin(kind) => self.atoms.measure(*kind, partitions, effort, run),
            Objective::Custom(criterion) => partitions
                .par_iter()
                .map(|partition| run.check().map(|()| self.custom(&**criterion, partition)))
                .collect(),
        };
        Ok(values(&self.pair.0[0])?
            .into_iter()
            .zip(values(&self.pair.0[1])?)
            .map(Into::into)
            .collect())
    }

    fn custom(&self, criterion: &dyn Criterion, partition: &Partition) -> f64 {
        self.unfrozen.as_ref().map_or(f64::NAN, |(points, atom_of_row)| {
            criterion.value(points, &partition.at(atom_of_row).labels, partition.clusters)
        })
    }
}
