//! Labels for new rows, from the labelled rows nearest to them.

use serde::{Deserialize, Serialize};

use super::poll::Poll;
use crate::error::require;
use crate::neighbors::{Effort, Graph, Index};
use crate::partition::scramble;
use crate::points::{Canonical, Centring, Distinct, Metric, Points, Real};
use crate::{Result, Run};

/// Larger data is thinned to about this many numbers, and at least this many rows.
const KEPT_VALUES: usize = 2_000_000;
const KEPT_ROWS: usize = 20_000;
/// A row with another cluster among this many neighbours is on a boundary.
const BOUNDARY_NEIGHBORS: usize = 6;

/// Gives a new row the cluster of the nearest row that it remembers, or for large data in many
/// columns that of the nearest few. It remembers every distinct row of small data; of large data,
/// those on a boundary and a sample of the rest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Predictor {
    metric: Metric,
    columns: usize,
    /// The remembered rows in the metric's embedding, multiplied by `scale`.
    values: Vec<f64>,
    scale: f64,
    labels: Vec<u32>,
}

impl Predictor {
    /// Remembers labelled rows.
    pub fn new<T: Real>(
        points: &Points<T>,
        labels: &[u32],
        metric: Metric,
        run: &Run,
    ) -> Result<Self> {
        require!(
            labels.len() == points.rows(),
            "there are {} labels for {} rows",
            labels.len(),
            points.rows()
        );
        run.install(|| {
            let canonical = Canonical::new(&metric.embed(points)?, Centring::None);
            let distinct = Distinct::new(&canonical.points);
            let sorted = canonical.to_working_order(labels);
            let least_label =
                |site| distinct.copies(site).map(|row| sorted[row as usize]).min().unwrap_or(0);
            let labels: Vec<u32> = (0..distinct.points.rows()).map(least_label).collect();
            let kept = rows_to_keep(&distinct.points, &labels, run)?;
            Ok(Self {
                metric,
                columns: points.columns(),
                values: distinct
                    .points
                    .select(&kept)
                    .values()
                    .iter()
                    .map(|value| value.to_f64())
                    .collect(),
                scale: canonical.scale,
                labels: kept.iter().map(|&row| labels[row as usize]).collect(),
            })
        })
    }

    /// The number of columns that it takes.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Each row's cluster.
    pub fn predict<T: Real>(&self, points: &Points<T>, run: &Run) -> Result<Vec<u32>> {
        require!(
            points.columns() == self.columns,
            "the data has {} columns, but the model was fitted on {}",
            points.columns(),
            self.columns
        );
        let embedded = self.metric.embed(points)?;
        let known = Points::new(&self.values[..], embedded.columns())?;
        require!(
            known.rows() == self.labels.len()
                && self.scale.is_normal()
                && self.values.iter().all(|value| value.abs() <= 2.0),
            "the model is damaged: its rows, labels and scale do not fit together"
        );
        run.install(|| {
            let index = Index::new(&known, Effort::Bounded, run)?;
            let mut labels = Vec::with_capacity(points.rows());
            for block in embedded
                .values()
                .chunks((KEPT_VALUES / known.columns()).max(KEPT_ROWS) * known.columns())
            {
                // Known rows lie within 1 of the origin, so the clamp only stops overflow.
                let scaled: Vec<f64> = block
                    .iter()
                    .map(|value| (value.to_f64() * self.scale).clamp(-1e12, 1e12))
                    .collect();
                let queries = Points::trusted(scaled, known.columns());
                let poll = Poll::new(&index, &queries, Poll::width(&known), run)?;
                labels.extend(poll.winners(&self.labels));
            }
            Ok(labels)
        })
    }
}

fn rows_to_keep<T: Real>(points: &Points<T>, labels: &[u32], run: &Run) -> Result<Vec<u32>> {
    let all = 0..points.rows() as u32;
    let wanted = (KEPT_VALUES / points.columns()).max(KEPT_ROWS);
    if points.rows() <= wanted {
        return Ok(all.collect());
    }
    let graph = Graph::new(&Index::new(points, Effort::Bounded, run)?, BOUNDARY_NEIGHBORS, run)?;
    let mut seen = std::collections::HashSet::new();
    let keep = |&row: &u32| {
        let label = labels[row as usize];
        scramble(row.into()) % (points.rows() as u64) < wanted as u64
            || graph.of(row as usize).iter().any(|&other| labels[other as usize] != label)
            || seen.insert(label)
    };
    Ok(all.filter(keep).collect())
}
