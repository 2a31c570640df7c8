//! Nearest neighbours, the minimum spanning tree and farthest pairs. Nothing here is N x N.

mod cells;
mod farthest;
mod graph;
mod index;
mod kd_tree;
mod shortlist;
mod spanning_tree;
#[cfg(test)]
mod tests;

pub(crate) use farthest::farthest_pair;
pub(crate) use graph::{Graph, neighbor_rank};
pub(crate) use index::{Effort, FEW_COLUMNS, Index};
pub(crate) use spanning_tree::{Edge, spanning_tree, tree_with_copies};

use crate::points::{Distinct, Real};
use crate::{Result, Run};

/// The neighbour graph of sorted rows and, if asked for, their spanning tree.
pub(crate) struct Neighborhood {
    pub graph: Graph,
    /// Shortest edge first; empty unless asked for.
    pub tree: Vec<Edge>,
}

impl Neighborhood {
    /// About the peak of a job that builds one, as measured.
    pub fn bytes_per_row(width: usize) -> usize {
        96 + 8 * width
    }

    /// Searches among distinct rows only, so that copies cost no distances.
    pub fn new<T: Real>(
        distinct: &Distinct<T>,
        width: usize,
        with_tree: bool,
        effort: Effort,
        run: &Run,
    ) -> Result<Self> {
        let index = Index::new(&distinct.points, effort, run)?;
        let graph = Graph::new(&index, width, run)?;
        let tree = match with_tree {
            true => tree_with_copies(&spanning_tree(&index, &graph, run)?, distinct),
            false => Vec::new(),
        };
        Ok(Self { graph: graph.with_copies(distinct, width), tree })
    }

    /// The neighbours of one row in `stride`, which is enough to estimate connectivity.
    pub fn of_some<T: Real>(
        distinct: &Distinct<T>,
        width: usize,
        stride: usize,
        run: &Run,
    ) -> Result<Self> {
        let index = Index::new(&distinct.points, Effort::Bounded, run)?;
        Ok(Self { graph: Graph::of_some(&index, distinct, width, stride, run)?, tree: Vec::new() })
    }
}
