//! Fitted centres, and the assignment of new rows to them.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::assignment::{
    CentreAssigner, UNASSIGNED, bearable_scale, cheapest_centres, largest_value,
};
use crate::constraints::Sizes;
use crate::error::require;
use crate::points::{Canonical, Centring};
use crate::{Constraints, Metric, Points, Real, Result, Run};

/// Working coordinates are held within this, so that squared distances and prices stay finite.
const FARTHEST: f64 = 1e120;

/// Cluster centres in the metric's own space (see [`Metric::embed`]).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Centres {
    metric: Metric,
    columns: usize,
    values: Vec<f64>,
}

impl Centres {
    /// Centres that are already in the metric's space, as [`Centres::embedded`] gives them.
    pub fn new(embedded: &Points<f64>, metric: Metric) -> Self {
        Self { metric, columns: embedded.columns(), values: embedded.values().to_vec() }
    }

    pub(crate) fn from_working<T: Real>(
        working: &Points<f64>,
        canonical: &Canonical<T>,
        metric: Metric,
    ) -> Self {
        let values = working.values().iter().zip(canonical.shift.iter().cycle());
        let values =
            values.map(|(value, shift)| (value + shift * canonical.scale) / canonical.scale);
        Self { metric, columns: working.columns(), values: values.collect() }
    }

    /// The number of centres.
    pub fn clusters(&self) -> usize {
        self.values.len() / self.columns.max(1)
    }

    /// The metric that they were fitted under.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// The centres in the metric's space. It fails only if they were read from a damaged file.
    pub fn embedded(&self) -> Result<Points<'_, f64>> {
        Points::new(&self.values[..], self.columns)
    }

    /// Each centre in the data's columns.
    pub fn coordinates(&self) -> Vec<Vec<f64>> {
        self.values.chunks(self.columns.max(1)).map(|centre| self.metric.restore(centre)).collect()
    }

    /// Gives each row a centre, at the least total squared distance that meets `sizes`.
    pub fn assign<T: Real>(
        &self,
        points: &Points<T>,
        sizes: &Sizes,
        run: &Run,
    ) -> Result<Vec<u32>> {
        let resolved = Constraints::from(sizes.clone()).resolve(points.rows(), self.clusters())?;
        run.install(|| {
            let (embedded, centres) = self.beside(points)?;
            let bearable = |largest: f64| bearable_scale(largest) == 1.0;
            if *sizes == Sizes::default()
                && bearable(largest_value(&embedded))
                && bearable(largest_value(&centres))
            {
                let choices =
                    cheapest_centres(&embedded, &centres, &vec![0.0; centres.rows()], run)?;
                return Ok(choices.iter().map(|choice| choice.cluster).collect());
            }
            let canonical = Canonical::new(&embedded, Centring::None);
            let mut labels = vec![UNASSIGNED; points.rows()];
            CentreAssigner::new(&canonical.points, resolved.min_sizes(), resolved.max_sizes())
                .assign(&to_working(&centres, &canonical), &mut labels, run)?;
            let labels = canonical.to_input_order(&labels);
            resolved.verify(&labels)?;
            Ok(labels)
        })
    }

    /// The distance from each row to each centre, row after row.
    pub fn distances<T: Real>(&self, points: &Points<T>, run: &Run) -> Result<Vec<T>> {
        run.install(|| {
            let (points, centres) = self.beside(points)?;
            let mut table = Vec::new();
            let cells = points.rows() * centres.rows();
            require!(
                table.try_reserve_exact(cells).is_ok(),
                "a table of {} x {} distances does not fit in memory",
                points.rows(),
                centres.rows()
            );
            table.resize(cells, T::ZERO);
            let scale = bearable_scale(largest_value(&points).max(largest_value(&centres)));
            let scaled: Vec<f64> = centres.values().iter().map(|value| value * scale).collect();
            let centres = Points::trusted(scaled, centres.columns());
            let rows = table.par_chunks_mut(centres.rows()).enumerate().with_min_len(64);
            rows.try_for_each_init(Vec::new, |wide, (row, distances)| {
                wide.clear();
                wide.extend(points.row(row).iter().map(|value| value.to_f64() * scale));
                for (out, centre) in distances.iter_mut().zip(centres.iter()) {
                    let straight = crate::points::squared_distance(wide, centre).sqrt() / scale;
                    *out = T::from_f64(self.metric.length(straight));
                }
                run.check()
            })?;
            Ok(table)
        })
    }

    /// The sum of squared distances from the rows to their nearest centres.
    pub fn inertia<T: Real>(&self, points: &Points<T>, run: &Run) -> Result<f64> {
        run.install(|| {
            let labels = self.assign(points, &Sizes::default(), run)?;
            let (points, centres) = self.beside(points)?;
            Ok(super::sums::squared_error(&points, &labels, &centres))
        })
    }

    /// The rows and the centres in one space.
    fn beside<'a, T: Real>(
        &self,
        points: &'a Points<T>,
    ) -> Result<(Points<'a, T>, Points<'_, f64>)> {
        let (embedded, centres) = (self.metric.embed(points)?, self.embedded()?);
        require!(
            embedded.columns() == centres.columns(),
            "the rows have {} columns, but the centres have {}",
            embedded.columns(),
            centres.columns()
        );
        Ok((embedded, centres))
    }
}

/// Centres moved and scaled as the working rows were.
pub(super) fn to_working<T: Real>(
    centres: &Points<f64>,
    canonical: &Canonical<T>,
) -> Points<'static, f64> {
    let values = centres.values().iter().zip(canonical.shift.iter().cycle());
    let values = values.map(|(value, shift)| value * canonical.scale - shift * canonical.scale);
    let values: Vec<f64> = values.map(|value| value.clamp(-FARTHEST, FARTHEST)).collect();
    Points::trusted(values, centres.columns())
}
