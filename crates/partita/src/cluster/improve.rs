//! Local search on the best-rated candidates: polish boundaries, merge, dissolve and graft.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use crate::Result;
use crate::partition::Partition;
use crate::pool::{Sample, centroids, edits, mixture};
use crate::selection::{Assessor, Candidate, diverse_order, logistic};

const ROUNDS: usize = 5;
/// Different candidates whose boundaries are polished at the start.
const POLISHED: usize = 4;
/// The worst-rated clusters of a candidate that are merged or dissolved.
const WEAKEST: usize = 3;
const GRAFTS: usize = 8;
/// The best candidates among which different ones are sought.
const CONSIDERED: usize = 60;

/// How much a candidate is wanted, as a logit.
pub(super) type Preference<'a> = dyn Fn(&Candidate) -> f32 + Sync + 'a;

pub(super) fn improve(
    assessor: &mut Assessor,
    allowed: &RangeInclusive<usize>,
    preference: &Preference,
) -> Result<()> {
    let (mut polished, mut edited, mut preferences) = (HashSet::new(), HashSet::new(), Vec::new());
    for round in 0..ROUNDS {
        let candidates = &assessor.candidates;
        let new: Vec<f32> = candidates[preferences.len()..].par_iter().map(preference).collect();
        preferences.extend(new);
        let best = |counts: RangeInclusive<usize>, wanted| {
            leaders(candidates, &preferences, &counts, wanted)
        };
        let mut to_polish = best(allowed.clone(), if round == 0 { POLISHED } else { 1 });
        let (fewer, more) = (allowed.start() - 1, allowed.end() + 1);
        let mut to_edit = [best(allowed.clone(), 2), best(fewer..=fewer, 1)].concat();
        to_edit.extend(best(more..=more, usize::from(allowed.start() == allowed.end())));
        to_polish.retain(|&at| polished.insert(at));
        to_edit.retain(|&at| edited.insert(at));
        if to_polish.is_empty() && to_edit.is_empty() {
            break;
        }
        let polishes: [fn(&Sample, &Partition) -> Partition; 3] =
            [mixture::fitted, centroids::settled, edits::smoothed];
        let tasks = to_polish
            .par_iter()
            .flat_map(|&at| polishes.par_iter().map(move |polish| (polish, at)));
        let mut proposals: Vec<Partition> =
            tasks.map(|(polish, at)| polish(assessor.sample, &candidates[at].partition)).collect();
        let qualities = cluster_qualities(assessor);
        proposals.par_extend(
            to_edit.par_iter().flat_map_iter(|&at| edits_of(assessor, &candidates[at], &qualities)),
        );
        assessor.assess(proposals)?;
    }
    Ok(())
}

/// Up to `wanted` good and different candidates with an allowed number of clusters.
pub(super) fn leaders(
    candidates: &[Candidate],
    logits: &[f32],
    allowed: &RangeInclusive<usize>,
    wanted: usize,
) -> Vec<usize> {
    let mut best: Vec<usize> = (0..candidates.len())
        .filter(|&at| allowed.contains(&candidates[at].partition.clusters))
        .collect();
    best.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    best.truncate(if wanted > 1 { CONSIDERED } else { wanted });
    let rows = candidates.first().map_or(0, |candidate| candidate.partition.labels.len());
    let compared: Vec<u32> = (0..rows as u32).step_by(rows.div_ceil(1024).max(1)).collect();
    let views: Vec<Partition> =
        best.iter().map(|&at| candidates[at].partition.at(&compared)).collect();
    let merits: Vec<f64> = best.iter().map(|&at| logistic(logits[at].into())).collect();
    diverse_order(&views, &merits, wanted)
        .iter()
        .take(wanted)
        .map(|place| best[place.index])
        .collect()
}

/// Each catalogued cluster's best rating beside any rival.
fn cluster_qualities(assessor: &Assessor) -> Vec<f32> {
    let mut qualities = vec![0.0f32; assessor.catalogue.clusters.len()];
    for pairing in &assessor.pairings {
        let quality = &mut qualities[pairing.cluster as usize];
        *quality = quality.max(pairing.quality());
    }
    qualities
}

fn edits_of(assessor: &Assessor, base: &Candidate, qualities: &[f32]) -> Vec<Partition> {
    let (sample, partition) = (assessor.sample, &base.partition);
    let own: Vec<f32> = base
        .pairings
        .iter()
        .map(|&pairing| assessor.pairings[pairing as usize].quality())
        .collect();
    let mut weakest: Vec<u32> =
        (0..partition.clusters as u32).filter(|_| partition.clusters > 1).collect();
    weakest.sort_by(|&a, &b| own[a as usize].total_cmp(&own[b as usize]));
    let mut proposals = Vec::new();
    for &cluster in weakest.iter().take(WEAKEST) {
        proposals.push(edits::merged(partition, cluster, base.rivals[cluster as usize]));
        proposals.push(edits::dissolved(sample, partition, cluster));
    }

    // Clusters from other candidates that are rated above those that now hold their rows.
    let clusters = &assessor.catalogue.clusters;
    let floor = own.iter().copied().fold(1.0, f32::min);
    let gain = |at: usize| {
        let rows = clusters[at].iter().step_by(clusters[at].len().div_ceil(64));
        let held =
            rows.clone().map(|&row| own[partition.labels[row as usize] as usize]).sum::<f32>()
                / rows.len() as f32;
        (qualities[at] - held) * qualities[at] * (clusters[at].len() as f32).powf(0.25)
    };
    let mut grafts: Vec<(f32, usize)> =
        (0..clusters.len()).filter(|&at| qualities[at] > floor).map(|at| (gain(at), at)).collect();
    grafts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut tried = vec![0u8; sample.len()];
    let is_fresh = |&&(gain, at): &&(f32, usize)| {
        let rows = &clusters[at];
        let fresh = gain > 0.0
            && 2 * rows.iter().filter(|&&row| tried[row as usize] < 2).count() > rows.len();
        rows.iter().for_each(|&row| tried[row as usize] += u8::from(fresh));
        fresh
    };
    let chosen = grafts.iter().take(300).filter(is_fresh).take(GRAFTS);
    proposals.extend(chosen.map(|&(_, at)| edits::grafted(sample, partition, &clusters[at])));
    proposals
}
