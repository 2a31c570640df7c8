//! The runs of identical rows in sorted data.

use std::ops::Range;

use super::{Points, Real};

/// Sorted rows with each run of identical ones reduced to one.
pub(crate) struct Distinct<'a, T: Real> {
    pub points: Points<'a, T>,
    /// Where each run starts, then the number of rows.
    starts: Vec<u32>,
}

impl<'a, T: Real> Distinct<'a, T> {
    pub fn new(sorted: &'a Points<T>) -> Self {
        let rows = sorted.rows();
        let is_new =
            |&row: &u32| row == 0 || sorted.row(row as usize) != sorted.row(row as usize - 1);
        let mut starts: Vec<u32> = (0..rows as u32).filter(is_new).collect();
        let points = if starts.len() == rows { sorted.view() } else { sorted.select(&starts) };
        starts.push(rows as u32);
        Self { points, starts }
    }

    /// The number of rows, copies included.
    pub fn all_rows(&self) -> usize {
        self.starts[self.points.rows()] as usize
    }

    /// The sorted rows that equal one distinct row.
    pub fn copies(&self, distinct: usize) -> Range<u32> {
        self.starts[distinct]..self.starts[distinct + 1]
    }

    /// The distinct row that each sorted row equals.
    pub fn sites(&self) -> Vec<u32> {
        self.spread(&(0..self.points.rows() as u32).collect::<Vec<_>>())
    }

    /// Repeats each distinct row's value for its copies.
    pub fn spread<V: Copy>(&self, values: &[V]) -> Vec<V> {
        let runs = values.iter().enumerate();
        runs.flat_map(|(distinct, &value)| self.copies(distinct).map(move |_| value)).collect()
    }
}
