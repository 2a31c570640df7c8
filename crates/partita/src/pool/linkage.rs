//! Hierarchies that merge the two clusters most strongly tied for their size.

use std::collections::BinaryHeap;

use super::hierarchy::Merges;
use super::{Sample, Tie};
use crate::union_find::UnionFind;

/// Merges by `weight / size^size_power`, where size is the harmonic sum of the two volumes.
pub(super) fn by_ties(sample: &Sample, weight: impl Fn(&Tie) -> f32, size_power: f32) -> Merges {
    let rows = sample.len();
    let weighted = |row: u32| {
        let ties = sample.ties_of(row).map(|(other, tie)| {
            let copies = sample.weights[row as usize].min(sample.weights[other as usize]);
            (other, (weight(tie) * copies).max(1e-30))
        });
        ties.collect::<Vec<_>>()
    };
    let mut links: Vec<Vec<(u32, f32)>> = (0..rows as u32).map(weighted).collect();
    let mut volumes = sample.weights.clone();
    let mut shrink: Vec<f32> = volumes.iter().map(|volume| volume.powf(-size_power)).collect();
    let mut sets = UnionFind::new(rows);
    let mut totals = vec![0.0f32; rows];
    let mut merges = Vec::with_capacity(rows);
    // Each cluster's strongest tie when last seen. Ties only grow by a merge, which is seen at once.
    let mut queue: BinaryHeap<(u32, u32)> =
        (0..rows as u32).map(|row| (f32::INFINITY.to_bits(), row)).collect();
    let mut queued = vec![f32::INFINITY.to_bits(); rows];
    while let Some((key, mut cluster)) = queue.pop() {
        if queued[cluster as usize] != key {
            continue;
        }
        loop {
            let own = &mut links[cluster as usize];
            own.retain_mut(|(other, weight)| {
                *other = sets.find(*other);
                let first = totals[*other as usize] == 0.0;
                totals[*other as usize] += *weight;
                first && *other != cluster
            });
            totals[cluster as usize] = 0.0;
            let mut best = (0.0, cluster);
            for (other, weight) in own.iter_mut() {
                *weight = std::mem::take(&mut totals[*other as usize]);
                let strength = *weight * (shrink[cluster as usize] + shrink[*other as usize]);
                if strength > best.0 || best.1 == cluster {
                    best = (strength, *other);
                }
            }
            let (key, other) = (best.0.to_bits(), best.1);
            if queue.peek().is_some_and(|top| top.0 > key) {
                queued[cluster as usize] = key;
                queue.extend((other != cluster).then_some((key, cluster)));
                break;
            }
            let Some(root) = sets.union(cluster, other) else { break };
            let absorbed = (cluster + other - root) as usize;
            merges.push((cluster, other));
            let moved = std::mem::take(&mut links[absorbed]);
            links[root as usize].extend(moved);
            volumes[root as usize] += volumes[absorbed];
            shrink[root as usize] = volumes[root as usize].powf(-size_power);
            (queued[absorbed], queued[root as usize], cluster) = (u32::MAX, u32::MAX, root);
        }
    }
    merges
}
