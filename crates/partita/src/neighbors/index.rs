//! One way to search, whatever the dimension.

use super::cells::Cells;
use super::kd_tree::KdTree;
use super::shortlist::Foreign;
use crate::points::{Points, Real};
use crate::{Result, Run};

/// Up to this many columns, a tree makes every search quick and exact.
pub(crate) const FEW_COLUMNS: usize = 5;
/// Multiplications that a bounded search spends on one query, and the rows that this may mean.
const BOUNDED_WORK: usize = 1 << 21;
const BOUNDED_ROWS: std::ops::RangeInclusive<usize> = 4096..=65_536;
/// Up to this many rows, a bounded search is exact too.
const ALWAYS_EXACT_ROWS: usize = 20_000;

/// How far a search in more than five columns goes; in fewer it is always exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    Exact,
    /// Scans only the nearest cells once a query has cost a fixed amount of work.
    Bounded,
}

enum Structure<'a, T: Real> {
    Plane(KdTree<T, 2>),
    Space(KdTree<T, 3>),
    Few(KdTree<T, FEW_COLUMNS>),
    Many(Cells<'a, T>),
}

/// Rows prepared for neighbour queries. Values should be near 1, as `Canonical` leaves them.
pub(crate) struct Index<'a, T: Real> {
    pub points: &'a Points<'a, T>,
    structure: Structure<'a, T>,
    budget: usize,
}

impl<'a, T: Real> Index<'a, T> {
    pub fn new(points: &'a Points<'a, T>, effort: Effort, run: &Run) -> Result<Self> {
        let structure = match points.columns() {
            ..=2 => Structure::Plane(KdTree::new(points)),
            3 => Structure::Space(KdTree::new(points)),
            4..=FEW_COLUMNS => Structure::Few(KdTree::new(points)),
            _ => Structure::Many(Cells::new(points, run)?),
        };
        let budget = if effort == Effort::Exact || points.rows() <= ALWAYS_EXACT_ROWS {
            usize::MAX
        } else {
            (BOUNDED_WORK / points.columns()).clamp(*BOUNDED_ROWS.start(), *BOUNDED_ROWS.end())
        };
        Ok(Self { points, structure, budget })
    }

    /// The `count` nearest indexed rows of every query, nearest first; ties go to the lower row.
    pub fn nearest(&self, queries: &Points<T>, count: usize, run: &Run) -> Result<Vec<u32>> {
        self.search(queries, &(0..queries.rows() as u32).collect::<Vec<_>>(), count, None, run)
    }

    /// The indexed rows, in the order in which they are fastest to query.
    pub(super) fn local_order(&self) -> Vec<u32> {
        match &self.structure {
            Structure::Plane(tree) => tree.local_order(),
            Structure::Space(tree) => tree.local_order(),
            Structure::Few(tree) => tree.local_order(),
            Structure::Many(_) => (0..self.points.rows() as u32).collect(),
        }
    }

    pub(super) fn search(
        &self,
        queries: &Points<T>,
        rows: &[u32],
        count: usize,
        foreign: Option<&Foreign>,
        run: &Run,
    ) -> Result<Vec<u32>> {
        match &self.structure {
            Structure::Plane(tree) => tree.search(queries, rows, count, foreign, run),
            Structure::Space(tree) => tree.search(queries, rows, count, foreign, run),
            Structure::Few(tree) => tree.search(queries, rows, count, foreign, run),
            Structure::Many(cells) => cells.search(queries, rows, count, foreign, self.budget, run),
        }
    }
}
