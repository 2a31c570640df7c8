//! The minimum spanning tree, by Borůvka's method on top of the neighbour graph.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::shortlist::{Foreign, NOBODY};
use super::{Graph, Index};
use crate::points::{Distinct, Points, Real, squared_distance};
use crate::union_find::UnionFind;
use crate::{Result, Run};

/// Two rows, `low < high`, and their squared distance.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Edge {
    pub squared: f64,
    pub low: u32,
    pub high: u32,
}

impl Edge {
    const NONE: Self = Self { squared: f64::INFINITY, low: NOBODY, high: NOBODY };

    pub fn between<T: Real>(points: &Points<T>, a: u32, b: u32) -> Self {
        let squared = squared_distance(points.row(a as usize), points.row(b as usize)).to_f64();
        Self { squared, low: a.min(b), high: a.max(b) }
    }

    /// A total order, which makes the tree unique.
    pub fn order(&self, other: &Self) -> Ordering {
        self.squared
            .total_cmp(&other.squared)
            .then((self.low, self.high).cmp(&(other.low, other.high)))
    }

    fn lower_to(&mut self, other: Self) {
        if other.order(self).is_lt() {
            *self = other;
        }
    }
}

/// The tree's edges, shortest first. It is minimal whenever the index is exact.
pub(crate) fn spanning_tree<T: Real>(
    index: &Index<T>,
    graph: &Graph,
    run: &Run,
) -> Result<Vec<Edge>> {
    let rows = graph.rows();
    let mut sets = UnionFind::new(rows);
    let mut edges = Vec::with_capacity(rows - 1);
    let mut finder = ExitFinder::new(index, graph);
    while edges.len() + 1 < rows {
        let (group, groups) = sets.labels();
        let exits = finder.shortest_exits(&group, groups, run)?;
        edges.extend(exits.into_iter().filter(|edge| sets.union(edge.low, edge.high).is_some()));
    }
    edges.par_sort_unstable_by(Edge::order);
    Ok(edges)
}

/// The tree of all sorted rows, from the tree of the distinct ones.
pub(crate) fn tree_with_copies<T: Real>(tree: &[Edge], distinct: &Distinct<T>) -> Vec<Edge> {
    let first = |site: u32| distinct.copies(site as usize).start;
    let stars = (0..distinct.points.rows()).map(|site| distinct.copies(site)).flat_map(|copies| {
        (copies.start + 1..copies.end).map(move |high| Edge {
            squared: 0.0,
            low: copies.start,
            high,
        })
    });
    stars
        .chain(tree.iter().map(|edge| Edge {
            low: first(edge.low),
            high: first(edge.high),
            ..*edge
        }))
        .collect()
}

/// Finds each group's shortest edge to another group, for groups that only ever merge.
pub(crate) struct ExitFinder<'a, T: Real> {
    index: &'a Index<'a, T>,
    graph: &'a Graph,
    order: Vec<u32>,
    /// For each row, how many of its neighbours are known to share its group, and a squared
    /// distance within which no row is in another.
    known: Vec<(u32, f64)>,
}

impl<'a, T: Real> ExitFinder<'a, T> {
    pub fn new(index: &'a Index<'a, T>, graph: &'a Graph) -> Self {
        Self { index, graph, order: index.local_order(), known: vec![(0, 0.0); graph.rows()] }
    }

    /// There must be two groups or more.
    pub fn shortest_exits(&mut self, group: &[u32], groups: usize, run: &Run) -> Result<Vec<Edge>> {
        let (points, graph) = (self.index.points, self.graph);
        let listed: Vec<Edge> = (self.known.par_iter_mut().with_min_len(1024).enumerate())
            .map(|(row, (inside, clear))| {
                let rest = &graph.of(row)[*inside as usize..];
                let exit = rest.iter().position(|&other| group[other as usize] != group[row]);
                *inside += exit.unwrap_or(rest.len()) as u32;
                if let (None, Some(&last)) = (exit, rest.last()) {
                    *clear = Edge::between(points, row as u32, last).squared;
                }
                exit.map_or(Edge::NONE, |at| Edge::between(points, row as u32, rest[at]))
            })
            .collect();
        let mut exits = vec![Edge::NONE; groups];
        for (&group, edge) in group.iter().zip(listed) {
            exits[group as usize].lower_to(edge);
        }

        let unsure: Vec<u32> = (self.order.iter().copied())
            .filter(|&row| {
                let (inside, clear) = self.known[row as usize];
                inside as usize == graph.width()
                    && clear <= exits[group[row as usize] as usize].squared
            })
            .collect();
        if unsure.is_empty() {
            return Ok(exits);
        }
        let foreign = Foreign::new(group, exits.iter().map(|exit| exit.squared));
        let found = self.index.search(points, &unsure, 1, Some(&foreign), run)?;
        for (&row, &other) in unsure.iter().zip(&found).filter(|(_, other)| **other != NOBODY) {
            exits[group[row as usize] as usize].lower_to(Edge::between(points, row, other));
        }
        for &row in &unsure {
            self.known[row as usize].1 = exits[group[row as usize] as usize].squared;
        }
        Ok(exits)
    }
}
