//! Exact neighbour search in few dimensions.

use rayon::prelude::*;

use super::shortlist::{Foreign, NOBODY, Shortlist};
use crate::points::{Points, Real, squared_distance};
use crate::{Result, Run};

const LEAF_ROWS: usize = 16;
/// How much wider than the last query's a squared limit starts.
const GUESS: f64 = 1.4;
const QUERIES_PER_TASK: usize = 1024;
const PARALLEL_ROWS: usize = 4096;

/// A complete binary tree: node `n` has the children `2n` and `2n + 1`, and the root is 1.
/// Rows with fewer than `D` columns are padded with zeros.
pub(super) struct KdTree<T, const D: usize> {
    entries: Vec<([T; D], u32)>,
    boxes: Vec<[[T; D]; 2]>,
    leaves: usize,
}

fn padded<T: Real, const D: usize>(row: &[T]) -> [T; D] {
    std::array::from_fn(|column| row.get(column).copied().unwrap_or(T::ZERO))
}

fn bounding_box<T: Real, const D: usize>(corners: impl Iterator<Item = [T; D]>) -> [[T; D]; 2] {
    let (mut low, mut high) = ([T::INFINITY; D], [-T::INFINITY; D]);
    for corner in corners {
        for column in 0..D {
            low[column] = if corner[column] < low[column] { corner[column] } else { low[column] };
            high[column] =
                if corner[column] > high[column] { corner[column] } else { high[column] };
        }
    }
    [low, high]
}

impl<T: Real, const D: usize> KdTree<T, D> {
    pub fn new(points: &Points<T>) -> Self {
        let mut entries: Vec<_> = points.iter().map(padded).zip(0..).collect();
        let leaves = entries.len().div_ceil(LEAF_ROWS).next_power_of_two();
        let mut tree = Self { entries: Vec::new(), boxes: Vec::new(), leaves };
        Self::split(&mut entries, 0..leaves, &|leaf| leaf * points.rows() / leaves);
        tree.entries = entries;
        tree.boxes = tree.fold_up(
            |entries| bounding_box(entries.iter().map(|entry| entry.0)),
            |left, right| bounding_box(left.into_iter().chain(right)),
        );
        tree
    }

    /// Halves at the median of the widest column: that bounds the depth on any data.
    fn split(
        entries: &mut [([T; D], u32)],
        leaves: std::ops::Range<usize>,
        start_of: &(impl Fn(usize) -> usize + Sync),
    ) {
        if leaves.len() == 1 {
            return;
        }
        let [low, high] = bounding_box(entries.iter().map(|entry| entry.0));
        let width = |column: &usize| (high[*column] - low[*column]).to_f64();
        let column = (0..D).max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or(0);
        let middle_leaf = leaves.start + leaves.len() / 2;
        let middle = start_of(middle_leaf) - start_of(leaves.start);
        entries.select_nth_unstable_by(middle, |a, b| {
            a.0[column].to_f64().total_cmp(&b.0[column].to_f64())
        });
        let parallel = entries.len() > PARALLEL_ROWS;
        let (left, right) = entries.split_at_mut(middle);
        let mut left = || Self::split(left, leaves.start..middle_leaf, start_of);
        let mut right = || Self::split(right, middle_leaf..leaves.end, start_of);
        if parallel {
            rayon::join(left, right);
        } else {
            left();
            right();
        }
    }

    #[inline(always)]
    fn leaf(&self, leaf: usize) -> &[([T; D], u32)] {
        let start_of = |leaf: usize| (leaf * self.entries.len()) >> self.leaves.trailing_zeros();
        &self.entries[start_of(leaf)..start_of(leaf + 1)]
    }

    /// One value per node, from the leaves up.
    fn fold_up<V: Copy>(
        &self,
        of_leaf: impl Fn(&[([T; D], u32)]) -> V,
        join: impl Fn(V, V) -> V,
    ) -> Vec<V> {
        let mut values = vec![of_leaf(self.leaf(0)); self.leaves];
        values.extend((0..self.leaves).map(|leaf| of_leaf(self.leaf(leaf))));
        for node in (1..self.leaves).rev() {
            values[node] = join(values[2 * node], values[2 * node + 1]);
        }
        values
    }

    /// The rows in an order that keeps near ones together.
    pub fn local_order(&self) -> Vec<u32> {
        self.entries.iter().map(|entry| entry.1).collect()
    }

    pub fn search(
        &self,
        queries: &Points<T>,
        rows: &[u32],
        count: usize,
        foreign: Option<&Foreign>,
        run: &Run,
    ) -> Result<Vec<u32>> {
        let node_groups = foreign.map(|foreign| {
            self.fold_up(
                |entries| {
                    foreign.sole_group(&entries.iter().map(|entry| entry.1).collect::<Vec<_>>())
                },
                |left, right| if left == right { left } else { NOBODY },
            )
        });
        let mut found = vec![NOBODY; rows.len() * count];
        let tasks =
            found.par_chunks_mut(QUERIES_PER_TASK * count).zip(rows.par_chunks(QUERIES_PER_TASK));
        tasks.try_for_each(|(found, rows)| {
            let (mut list, mut guess) = (Shortlist::new(count, LEAF_ROWS), f64::INFINITY);
            for (found, &row) in found.chunks_mut(count).zip(rows) {
                let query = padded(queries.row(row as usize));
                if let (Some(foreign), Some(node_groups)) = (foreign, &node_groups) {
                    let own = foreign.group[row as usize];
                    list.restart(foreign.limit(row));
                    let other_row = |row: u32| foreign.group[row as usize] != own;
                    self.descend(&query, &mut list, |node| node_groups[node] != own, other_row);
                    foreign.record(row, list.finish(found));
                } else {
                    // The last query's reach is a good guess, and spares most rows a place.
                    for limit in [GUESS * guess, GUESS.powi(3) * guess, f64::INFINITY] {
                        list.restart(T::from_f64(if count > 1 { limit } else { f64::INFINITY }));
                        self.descend(&query, &mut list, |_| true, |_| true);
                        if list.is_full() {
                            break;
                        }
                    }
                    guess = list.finish(found).unwrap_or(f64::INFINITY);
                }
            }
            run.check()
        })?;
        Ok(found)
    }

    #[inline(always)]
    fn descend(
        &self,
        query: &[T; D],
        list: &mut Shortlist<T>,
        enters: impl Fn(usize) -> bool,
        takes: impl Fn(u32) -> bool,
    ) {
        let mut pending = [(T::ZERO, 1u32); 32];
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let (mut gap, node) = pending[depth];
            let mut node = node as usize;
            while gap <= list.limit() && enters(node) {
                if node >= self.leaves {
                    for (point, row) in self.leaf(node - self.leaves) {
                        if takes(*row) {
                            list.offer(squared_distance(query, point), *row);
                        }
                    }
                    list.trim();
                    break;
                }
                let gaps = [self.gap(2 * node, query), self.gap(2 * node + 1, query)];
                let near = usize::from(gaps[1] < gaps[0]);
                pending[depth] = (gaps[1 - near], (2 * node + 1 - near) as u32);
                depth += 1;
                (gap, node) = (gaps[near], 2 * node + near);
            }
        }
    }

    /// Rounds as the distance to a row does, so it never exceeds that of a row in the box.
    #[inline(always)]
    fn gap(&self, node: usize, query: &[T; D]) -> T {
        let [low, high] = &self.boxes[node];
        let nearest: [T; D] = std::array::from_fn(|column| {
            let raised = if query[column] < low[column] { low[column] } else { query[column] };
            if raised > high[column] { high[column] } else { raised }
        });
        squared_distance(query, &nearest)
    }
}
