//! Small changes to a partition of the sample.

use std::collections::BinaryHeap;

use super::Sample;
use crate::partition::Partition;

const VOTING_ROUNDS: usize = 6;
/// A cluster that keeps less than this share of its rows after a graft is dissolved.
const REMNANT: f32 = 0.3;
const UNLABELLED: u32 = u32::MAX;

/// The label with the greatest total weight; the first of equals.
pub(crate) fn plurality(
    votes: impl Iterator<Item = (u32, f32)>,
    tally: &mut Vec<(u32, f32)>,
) -> Option<u32> {
    tally.clear();
    for (label, weight) in votes {
        match tally.iter_mut().find(|entry| entry.0 == label) {
            Some(entry) => entry.1 += weight,
            None => tally.push((label, weight)),
        }
    }
    tally.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|entry| entry.0)
}

/// Lets each row join the cluster of most of its neighbours, which straightens boundaries.
pub(crate) fn smoothed(sample: &Sample, partition: &Partition) -> Partition {
    let (mut labels, mut sizes) = (partition.labels.clone(), partition.sizes());
    let (mut unsettled, mut tally) = (vec![true; sample.len()], Vec::new());
    for row in (0..VOTING_ROUNDS).flat_map(|_| 0..sample.len()) {
        let own = labels[row];
        if !std::mem::take(&mut unsettled[row])
            || sample.tied.get(row).iter().all(|&other| labels[other as usize] == own)
        {
            continue;
        }
        let reach = sample.spots[row].radii[0].powi(2) * 4.0;
        let votes = sample.ties_of(row as u32).map(|(other, tie)| {
            (
                labels[other as usize],
                sample.weights[other as usize] * (-tie.length.powi(2) / reach).exp(),
            )
        });
        let winner =
            plurality(std::iter::once((own, sample.weights[row] / 2.0)).chain(votes), &mut tally)
                .unwrap_or(own);
        if winner != own && sizes[own as usize] > 1 {
            sizes[own as usize] -= 1;
            sizes[winner as usize] += 1;
            labels[row] = winner;
            sample.tied.get(row).iter().for_each(|&other| unsettled[other as usize] = true);
        }
    }
    Partition { labels, clusters: partition.clusters }
}

pub(crate) fn merged(partition: &Partition, cluster: u32, into: u32) -> Partition {
    let labels = partition.labels.iter().map(|&label| if label == cluster { into } else { label });
    Partition::renumbered(labels.collect(), partition.clusters)
}

/// Shares one cluster's rows out among its neighbours. There must be another cluster.
pub(crate) fn dissolved(sample: &Sample, partition: &Partition, cluster: u32) -> Partition {
    let labels =
        partition.labels.iter().map(|&label| if label == cluster { UNLABELLED } else { label });
    flooded(sample, labels.collect(), partition.clusters)
}

/// Makes `rows` a cluster, whether that splits one, joins several or redraws a boundary.
pub(crate) fn grafted(sample: &Sample, partition: &Partition, rows: &[u32]) -> Partition {
    let (mut labels, sizes) = (partition.labels.clone(), partition.sizes());
    let mut left = sizes.clone();
    for &row in rows {
        left[std::mem::replace(&mut labels[row as usize], partition.clusters as u32) as usize] -= 1;
    }
    let is_remnant = |cluster: usize| {
        cluster < sizes.len() && (left[cluster] as f32) < REMNANT * sizes[cluster] as f32
    };
    labels
        .iter_mut()
        .filter(|label| is_remnant(**label as usize))
        .for_each(|label| *label = UNLABELLED);
    flooded(sample, labels, partition.clusters + 1)
}

/// Grows the clusters over the unlabelled rows, always along the shortest tie.
fn flooded(sample: &Sample, mut labels: Vec<u32>, bound: usize) -> Partition {
    let key = |length: f32| !length.to_bits();
    let mut queue = BinaryHeap::new();
    let mut best = vec![0; sample.len()];
    for row in (0..sample.len() as u32).filter(|&row| labels[row as usize] == UNLABELLED) {
        let labelled =
            sample.ties_of(row).filter(|&(other, _)| labels[other as usize] != UNLABELLED);
        queue.extend(labelled.map(|(other, tie)| (key(tie.length), row, other)).max());
    }
    while let Some((_, row, from)) = queue.pop() {
        if labels[row as usize] == UNLABELLED {
            labels[row as usize] = labels[from as usize];
            for (other, tie) in sample.ties_of(row) {
                if labels[other as usize] == UNLABELLED && key(tie.length) > best[other as usize] {
                    best[other as usize] = key(tie.length);
                    queue.push((key(tie.length), other, row));
                }
            }
        }
    }
    Partition::renumbered(labels, bound)
}
