//! The words that messages use for rows, clusters and numbers.

use std::fmt;
use std::sync::Arc;

/// The most entries that a message lists.
const LISTED: usize = 12;

/// How messages name rows and clusters.
#[derive(Clone, Default)]
pub struct Names {
    /// The phrase for a row, such as `id "A17"`. Without it, `row 5`, counting from 0.
    pub row: Option<Arc<dyn Fn(usize) -> String + Send + Sync>>,
    /// The name of each cluster. Without them, clusters go by number.
    pub clusters: Vec<String>,
}

impl fmt::Debug for Names {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Names").field("clusters", &self.clusters).finish_non_exhaustive()
    }
}

impl Names {
    pub(super) fn of_row(&self, row: u32) -> String {
        self.row.as_ref().map_or_else(|| format!("row {row}"), |name| name(row as usize))
    }

    pub(super) fn of_rows(&self, rows: &[u32], separator: &str) -> String {
        listed(rows, separator, |&row| self.of_row(row))
    }

    pub(super) fn of_cluster(&self, cluster: usize) -> String {
        match self.clusters.get(cluster) {
            Some(name) => format!("cluster {name:?}"),
            None => format!("cluster {cluster}"),
        }
    }
}

/// Joins the entries, leaving out the middle of a long list.
pub(super) fn listed<V>(values: &[V], separator: &str, name: impl Fn(&V) -> String) -> String {
    let join = |values: &[V]| values.iter().map(&name).collect::<Vec<_>>().join(separator);
    if values.len() <= LISTED {
        return join(values);
    }
    let (head, tail) = (&values[..LISTED - 2], &values[values.len() - 1..]);
    let hidden = values.len() - head.len() - 1;
    format!("{}{separator}({hidden} more){separator}{}", join(head), join(tail))
}

/// A number without the noise of float sums: 0.3, not 0.30000000000000004.
pub(super) fn tidy(value: f64) -> f64 {
    format!("{value:.11e}").parse().unwrap_or(value)
}

/// The sum of one bound per cluster, written out: `5 × 200 = 1000` or `6 + 4 + 4 = 14`.
pub(super) fn written_sum(bounds: &[f64]) -> String {
    let total = tidy(bounds.iter().sum());
    if bounds.iter().all(|&bound| bound == bounds[0]) {
        format!("{} × {} = {total}", bounds.len(), tidy(bounds[0]))
    } else {
        format!("{} = {total}", listed(bounds, " + ", |&bound| tidy(bound).to_string()))
    }
}
