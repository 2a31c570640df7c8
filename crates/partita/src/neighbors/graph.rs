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
    /// List `n` belongs to row `n * stride`.
    stride: usize,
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
        let sites = distinct.sites();
        Self::from_lists(rows, width.min(rows - 1), |row| {
            let sites = std::iter::once(&sites[row]).chain(self.of(sites[row] as usize));
            sites.flat_map(|&site| distinct.copies(site as usize))
        })
    }

    /// The lists of one sorted row in `stride`. The index holds the distinct rows.
    pub fn of_some<T: Real>(
        index: &Index<T>,
        distinct: &Distinct<T>,
        width: usize,
        stride: usize,
        run: &Run,
    ) -> Result<Self> {
        let asked: Vec<u32> = distinct.sites().into_iter().step_by(stride).collect();
        let count = (width + 1).min(index.points.rows());
        let found = index.search(index.points, &asked, count, None, run)?;
        let width = width.min(distinct.all_rows() - 1);
        Ok(Self::from_spaced_lists(asked.len(), width, stride, |at| {
            found[at * count..][..count].iter().flat_map(|&site| distinct.copies(site as usize))
        }))
    }

    /// Takes the first `width` of each row's list, leaving out the row itself.
    pub fn from_lists<I: Iterator<Item = u32>>(
        rows: usize,
        width: usize,
        list: impl Fn(usize) -> I + Sync,
    ) -> Self {
        Self::from_spaced_lists(rows, width, 1, list)
    }

    fn from_spaced_lists<I: Iterator<Item = u32>>(
        rows: usize,
        width: usize,
        stride: usize,
        list: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let mut neighbors = vec![0; rows * width];
        let lists = neighbors.par_chunks_mut(width.max(1)).with_min_len(1024).enumerate();
        lists.for_each(|(at, out)| {
            let others = list(at).filter(|&other| other as usize != at * stride);
            out.iter_mut().zip(others).for_each(|(out, other)| *out = other);
        });
        Self { neighbors, rows, width, stride }
    }

    pub fn stride(&self) -> usize {
        self.stride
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
