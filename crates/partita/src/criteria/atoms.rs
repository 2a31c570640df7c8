//! Rows frozen into atoms, with the sums that make a criterion cost O(atoms) instead of O(rows).

use rayon::prelude::*;

use crate::lists::Lists;
use crate::neighbors::{Edge, Graph};
use crate::partition::Partition;
use crate::points::{Points, Real, squared_distance};

const ATOMS_PER_TASK: usize = 256;

/// The connectivity that it costs to part two atoms, `low < high`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    pub low: u32,
    pub high: u32,
    pub weight: f64,
}

/// One atom's size, and how its rows lie around their mean.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Bulk {
    pub mass: f64,
    pub scatter: f64,
    pub radius: f64,
}

pub(crate) struct Atoms<'a, T: Real> {
    pub(super) points: &'a Points<'a, T>,
    pub(super) rows: Lists,
    pub(super) bulks: Vec<Bulk>,
    pub means: Points<'static, f64>,
    pub links: Vec<Link>,
    /// The spanning tree's edges between atoms, shortest first.
    pub(super) tree: Vec<Edge>,
}

pub(super) fn widen<T: Real>(row: &[T], out: &mut [f64]) {
    for (out, value) in out.iter_mut().zip(row) {
        *out = value.to_f64();
    }
}

impl<'a, T: Real> Atoms<'a, T> {
    /// `frozen` gives each row's atom, and `weight` the number of rows that it stands for.
    pub fn new(
        points: &'a Points<'a, T>,
        frozen: &Partition,
        weight: impl Fn(usize) -> f64 + Sync,
    ) -> Self {
        let (rows, columns) = (frozen.members(), points.columns());
        let mut means = vec![0.0; frozen.clusters * columns];
        let summarise = |wide: &mut Vec<f64>, (atom, mean): (usize, &mut [f64])| {
            let rows =
                rows.get(atom).iter().map(|&row| (points.row(row as usize), weight(row as usize)));
            // Sums of offsets from one row keep their digits far from the origin.
            let origin = rows.clone().next().map_or(&[][..], |(row, _)| row);
            let mut bulk = Bulk::default();
            for (row, weight) in rows.clone() {
                bulk.mass += weight;
                for ((sum, value), origin) in mean.iter_mut().zip(row).zip(origin) {
                    *sum += weight * (value.to_f64() - origin.to_f64());
                }
            }
            for (mean, origin) in mean.iter_mut().zip(origin) {
                *mean = origin.to_f64() + *mean / bulk.mass;
            }
            for (row, weight) in rows {
                widen(row, wide);
                let squared = squared_distance(wide, mean);
                bulk.scatter += weight * squared;
                bulk.radius = bulk.radius.max(squared);
            }
            Bulk { radius: bulk.radius.sqrt(), ..bulk }
        };
        let bulks = means
            .par_chunks_mut(columns)
            .enumerate()
            .map_init(|| vec![0.0; columns], summarise)
            .collect();
        Self {
            points,
            rows,
            bulks,
            means: Points::trusted(means, columns),
            links: Vec::new(),
            tree: Vec::new(),
        }
    }

    /// Prepares connectivity over each row's first `width` neighbours. Where only some rows have
    /// a list, each stands for those after it.
    pub fn with_graph(mut self, frozen: &Partition, graph: &Graph, width: usize) -> Self {
        let stride = graph.stride() as u32;
        let penalties: Vec<f64> =
            (1..=width.min(graph.width())).map(|rank| f64::from(stride) / rank as f64).collect();
        let links_from = |totals: &mut Vec<f64>, first: usize| {
            let mut links = Vec::new();
            for atom in first as u32..(first + ATOMS_PER_TASK).min(self.len()) as u32 {
                let mut touched = Vec::new();
                for &row in self.rows.get(atom as usize).iter().filter(|&row| row % stride == 0) {
                    for (&other, penalty) in
                        graph.of((row / stride) as usize).iter().zip(&penalties)
                    {
                        let other = frozen.labels[other as usize];
                        if other != atom {
                            if totals[other as usize] == 0.0 {
                                touched.push(other);
                            }
                            totals[other as usize] += penalty;
                        }
                    }
                }
                links.extend(touched.into_iter().map(|other| {
                    let weight = std::mem::take(&mut totals[other as usize]);
                    Link { low: atom.min(other), high: atom.max(other), weight }
                }));
            }
            links
        };
        let tasks = (0..self.len()).into_par_iter().step_by(ATOMS_PER_TASK);
        let mut links: Vec<Link> =
            tasks.map_init(|| vec![0.0; self.len()], links_from).flatten_iter().collect();
        links.par_sort_unstable_by_key(|link| u64::from(link.low) << 32 | u64::from(link.high));
        links.dedup_by(|later, kept| {
            let same = (later.low, later.high) == (kept.low, kept.high);
            if same {
                kept.weight += later.weight;
            }
            same
        });
        self.links = links;
        self
    }

    /// Prepares the split from the rows' spanning tree, shortest edge first.
    pub fn with_tree(mut self, frozen: &Partition, tree: &[Edge]) -> Self {
        let atom = |row: u32| frozen.labels[row as usize];
        let edges =
            tree.iter().map(|edge| Edge { low: atom(edge.low), high: atom(edge.high), ..*edge });
        self.tree = edges.filter(|edge| edge.low != edge.high).collect();
        self
    }

    pub fn len(&self) -> usize {
        self.bulks.len()
    }

    pub fn mass(&self, atom: usize) -> f64 {
        self.bulks[atom].mass
    }
}
