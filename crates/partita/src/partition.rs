//! Partitions of numbered items, and the distinct clusters among many of them.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::lists::Lists;

/// A cluster for each item, numbered from 0 with no number unused.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Partition {
    pub labels: Vec<u32>,
    pub clusters: usize,
}

impl Partition {
    pub fn singletons(items: usize) -> Self {
        Self { labels: (0..items as u32).collect(), clusters: items }
    }

    pub fn whole(items: usize) -> Self {
        Self { labels: vec![0; items], clusters: 1 }
    }

    /// Renumbers labels below `bound` in order of first appearance.
    pub fn renumbered(mut labels: Vec<u32>, bound: usize) -> Self {
        let mut numbers = vec![u32::MAX; bound];
        let mut clusters = 0;
        for label in &mut labels {
            let number = &mut numbers[*label as usize];
            if *number == u32::MAX {
                *number = clusters;
                clusters += 1;
            }
            *label = *number;
        }
        Self { labels, clusters: clusters as usize }
    }

    /// Renumbers labels of any size in order of first appearance.
    pub fn from_labels(labels: &[u32]) -> Self {
        let bound = labels.iter().max().map_or(0, |&last| last as usize + 1);
        if bound <= labels.len() {
            return Self::renumbered(labels.to_vec(), bound);
        }
        let mut numbers = HashMap::new();
        let renumber = |label: &u32| {
            let next = numbers.len() as u32;
            *numbers.entry(*label).or_insert(next)
        };
        Self { labels: labels.iter().map(renumber).collect(), clusters: numbers.len() }
    }

    /// The labels of the given items, under the same numbers.
    pub fn at(&self, items: &[u32]) -> Self {
        Self {
            labels: items.iter().map(|&item| self.labels[item as usize]).collect(),
            clusters: self.clusters,
        }
    }

    /// Splits each cluster where `other` does; old clusters keep their numbers.
    pub fn refine(&mut self, other: &[u32]) {
        let mut first = vec![u32::MAX; self.clusters];
        let mut pieces = HashMap::new();
        for (label, &other) in self.labels.iter_mut().zip(other) {
            let first = &mut first[*label as usize];
            if *first == u32::MAX {
                *first = other;
            } else if *first != other {
                let next = (self.clusters + pieces.len()) as u32;
                *label = *pieces.entry((*label, other)).or_insert(next);
            }
        }
        self.clusters += pieces.len();
    }

    /// The first item of each cluster.
    pub fn representatives(&self) -> Vec<u32> {
        let mut first = vec![0; self.clusters];
        for (item, &label) in self.labels.iter().enumerate().rev() {
            first[label as usize] = item as u32;
        }
        first
    }

    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.clusters];
        for &label in &self.labels {
            sizes[label as usize] += 1;
        }
        sizes
    }

    /// The items of each cluster, in order.
    pub fn members(&self) -> Lists {
        Lists::by_label(self.clusters, &self.labels)
    }

    /// A key for each cluster that depends on its items alone.
    pub fn cluster_keys(&self) -> Vec<u64> {
        let mut keys = vec![0u64; self.clusters];
        for (item, &label) in (0..).zip(&self.labels) {
            keys[label as usize] = keys[label as usize].wrapping_add(scramble(item));
        }
        keys
    }
}

/// Well-mixed bits that depend only on `value` (the SplitMix64 finaliser).
#[inline(always)]
pub(crate) fn scramble(value: u64) -> u64 {
    let mixed = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

/// The distinct clusters of many partitions. Partitions of one data set share most of theirs,
/// so what depends on a cluster alone is computed once.
#[derive(Default)]
pub(crate) struct Catalogue {
    numbers: HashMap<u64, u32>,
    /// The items of each distinct cluster.
    pub clusters: Vec<Vec<u32>>,
}

impl Catalogue {
    /// For each partition, the catalogue's number for each of its clusters.
    pub fn add(&mut self, partitions: &[&Partition]) -> Vec<Vec<u32>> {
        let keys: Vec<Vec<u64>> =
            partitions.par_iter().map(|partition| partition.cluster_keys()).collect();
        let mut new = vec![Vec::new(); partitions.len()];
        let mut numbered = Vec::with_capacity(keys.len());
        for (keys, new) in keys.iter().zip(&mut new) {
            let numbers = keys.iter().enumerate().map(|(cluster, &key)| {
                let next = self.numbers.len() as u32;
                *self.numbers.entry(key).or_insert_with(|| {
                    new.push(cluster);
                    next
                })
            });
            numbered.push(numbers.collect());
        }
        self.clusters.par_extend(partitions.par_iter().zip(&new).flat_map_iter(
            |(partition, new)| {
                let mut slots = vec![usize::MAX; partition.clusters];
                for (slot, &cluster) in new.iter().enumerate() {
                    slots[cluster] = slot;
                }
                let mut clusters = vec![Vec::new(); new.len()];
                for (item, &label) in (0..).zip(&partition.labels) {
                    if let Some(cluster) = clusters.get_mut(slots[label as usize]) {
                        cluster.push(item);
                    }
                }
                clusters
            },
        ));
        numbered
    }
}
