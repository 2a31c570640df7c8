//! Each row's nearest neighbours.

use rayon::prelude::*;

use super::Index;
use crate::points::{Distinct, Points, Real, squared_distance};
use crate::{Result, Run};

/// The same number of neighbours for every row, ordered by (distance, row).
#[derive(Debug, Clone)]
pub(crate) struct Graph {
    neighbors: Vec<u32>,
    rows: usize,
    width: usize,
}

impl Graph {
    /// The graph of an index's own rows. Fewer than `width + 1` rows give a narrower one.
    pub fn new<T: Real>(index: &Index<T>, width: usize, run: &Run) -> Result<Self> {
        let rows = index.points.rows();
        let width = width.min(rows - 1);
        let order = index.local_order();
        let found = index.search(index.points, &order, width + 1, None, run)?;
        let mut position = vec![0; rows];
        for (at, &row) in (0u32..).zip(&order) {
            position[row as usize] = at;
        }
        Ok(Self::from_lists(rows, width, |row| {
            found[position[row] as usize * (width + 1)..][..width + 1].iter().copied()
        }))
    }

    /// The graph of all sorted rows, from the graph of the distinct ones.
    pub fn with_copies<T: Real>(self, distinct: &Distinct<T>, width: usize) -> Self {
        let rows = distinct.all_rows();
        if rows == self.rows {
            return self;
        }
        let owner = distinct.spread(&(0..self.rows as u32).collect::<Vec<_>>());
        Self::from_lists(rows, width.min(rows - 1), |row| {
            let sites = std::iter::once(&owner[row]).chain(self.of(owner[row] as usize));
            sites.flat_map(|&site| distinct.copies(site as usize))
        })
    }

    /// Takes the first `width` of each row's list, leaving out the row itself.
    pub fn from_lists<I: Iterator<Item = u32>>(
        rows: usize,
        width: usize,
        list: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let mut neighbors = vec![0; rows * width];
        neighbors.par_chunks_mut(width.max(1)).with_min_len(1024).enumerate().for_each(
            |(row, out)| {
                for (out, other) in
                    out.iter_mut().zip(list(row).filter(|&other| other as usize != row))
                {
                    *out = other;
                }
            },
        );
        Self { neighbors, rows, width }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn of(&self, row: usize) -> &[u32] {
        &self.neighbors[row * self.width..][..self.width]
    }
}

/// The place of `other` among the neighbours of `row`, from 1, by a scan of every row.
pub(crate) fn neighbor_rank<T: Real>(points: &Points<T>, row: u32, other: u32) -> usize {
    let from = points.row(row as usize);
    let target = (squared_distance(from, points.row(other as usize)), other);
    let rows = points.iter().zip(0..).filter(|&(_, at)| at != row);
    rows.filter(|&(point, at)| (squared_distance(from, point), at) <= target).count()
}
