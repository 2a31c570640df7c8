//! Nested partitions of the sample, from a sequence of merges.

use crate::partition::Partition;
use crate::union_find::UnionFind;

/// Pairs of rows that span the sample, in the order in which their clusters merge.
pub(super) type Merges = Vec<(u32, u32)>;

/// The partitions with each of `counts` clusters, which must be ascending.
pub(super) fn cuts(merges: &Merges, counts: &[usize]) -> Vec<Partition> {
    let rows = merges.len() + 1;
    let Some(&most) = counts.last() else { return Vec::new() };
    let leaves = leaves(merges, most);
    let mut sets = UnionFind::new(most);
    let mut merged = rows - most;
    let cut = |&count: &usize| {
        for &(a, b) in &merges[merged..rows - count] {
            sets.union(leaves.labels[a as usize], leaves.labels[b as usize]);
        }
        merged = rows - count;
        let (labels, clusters) = sets.labels();
        Partition { labels, clusters }.at(&leaves.labels)
    };
    let mut partitions: Vec<Partition> = counts.iter().rev().map(cut).collect();
    partitions.reverse();
    partitions
}

fn leaves(merges: &Merges, count: usize) -> Partition {
    let mut sets = UnionFind::new(merges.len() + 1);
    for &(a, b) in &merges[..merges.len() + 1 - count] {
        sets.union(a, b);
    }
    let (labels, clusters) = sets.labels();
    Partition { labels, clusters }
}

/// The top of a hierarchy. Nodes are its leaves, then one for each merge.
pub(crate) struct Dendrogram {
    pub leaves: Partition,
    /// The two nodes of each merge, and a row in each.
    pub merges: Vec<[(u32, u32); 2]>,
}

impl Dendrogram {
    pub(super) fn new(merges: &Merges, leaf_count: usize) -> Self {
        let leaves = leaves(merges, leaf_count);
        let mut sets = UnionFind::new(leaf_count);
        let mut node_of: Vec<u32> = (0..leaf_count as u32).collect();
        let top = (leaf_count as u32..).zip(&merges[merges.len() + 1 - leaf_count..]).map(
            |(node, &(a, b))| {
                let roots = [a, b].map(|row| sets.find(leaves.labels[row as usize]));
                let sides = [(node_of[roots[0] as usize], a), (node_of[roots[1] as usize], b)];
                sets.union(roots[0], roots[1]);
                roots.iter().for_each(|&root| node_of[root as usize] = node);
                sides
            },
        );
        Self { merges: top.collect(), leaves }
    }
}
