//! How far a candidate is from meeting the constraints. Being near them is evidence for it.

use crate::constraints::{Checked, FREE, Resolved};
use crate::partition::Partition;
use crate::selection::Candidate;

/// Logits lost for moving every row, for missing a size bound entirely, and for breaking every link.
const PER_MOVED: f64 = 10.0;
const PER_MISSED_BOUND: f64 = 2.0;
const PER_BROKEN_LINK: f64 = 15.0;
/// Links of each kind that are looked at.
const SAMPLED_LINKS: usize = 2000;

pub(super) struct Misfit<'a> {
    constraints: &'a Checked,
    /// Pairs of sample rows, and whether they belong together.
    links: Vec<(u32, u32, bool)>,
    /// Sample rows and the clusters that they are pinned to.
    pins: Vec<(u32, u32)>,
}

impl<'a> Misfit<'a> {
    pub fn new(constraints: &'a Checked, atom_of_row: &[u32]) -> Self {
        let (mut links, mut pins) = (Vec::new(), Vec::new());
        if let Some(items) = constraints.items() {
            let atom = |row: u32| atom_of_row[row as usize];
            let of_item = |item: u32| atom(items.rows.get(item as usize)[0]);
            let together = items
                .rows
                .iter()
                .flat_map(|rows| rows.windows(2))
                .map(|pair| (atom(pair[0]), atom(pair[1]), true));
            let apart = items
                .conflicts
                .sets
                .iter()
                .flat_map(|set| set.windows(2))
                .map(|pair| (of_item(pair[0]), of_item(pair[1]), false));
            for all in [together.collect::<Vec<_>>(), apart.collect()] {
                links.extend(all.iter().step_by(all.len().div_ceil(SAMPLED_LINKS).max(1)));
            }
            pins.extend(
                (0..)
                    .zip(&items.pins)
                    .filter(|(_, pin)| **pin != FREE)
                    .map(|(item, &pin)| (of_item(item), pin)),
            );
        }
        Self { constraints, links, pins }
    }

    /// What the candidate's logit loses; 0 if it seems to meet everything.
    pub fn penalty(&self, candidate: &Candidate) -> f32 {
        let Ok(bounds) = self.constraints.for_clusters(candidate.partition.clusters) else {
            return 50.0;
        };
        let (mut excess, mut deficit, mut missed) = (0.0, 0.0, Vec::new());
        for (slot, cluster) in self.sources(candidate, &bounds).into_iter().enumerate() {
            let size =
                (f64::from(candidate.shares[cluster as usize]) * bounds.rows() as f64).round();
            let allowed =
                size.clamp(bounds.min_sizes()[slot] as f64, bounds.max_sizes()[slot] as f64);
            excess += (size - allowed).max(0.0);
            deficit += (allowed - size).max(0.0);
            missed.push((size - allowed).abs() / size.max(allowed).max(1.0));
        }
        let missed = (missed.iter().sum::<f64>() / missed.len() as f64
            + missed.iter().copied().fold(0.0, f64::max))
            / 2.0;
        let labels = &candidate.partition.labels;
        let broken = self
            .links
            .iter()
            .filter(|&&(a, b, together)| (labels[a as usize] == labels[b as usize]) != together);
        // A handful of links says little about the partition as a whole.
        let broken = broken.count() as f64 / (self.links.len() + 10) as f64;
        (PER_MOVED * excess.max(deficit) / bounds.rows() as f64
            + PER_MISSED_BOUND * missed
            + PER_BROKEN_LINK * broken) as f32
    }

    /// For each constrained cluster, the candidate's cluster that it starts from: the one that
    /// holds its pins, or else the one of the same rank in size. If the candidate has too few
    /// clusters, its largest are shared.
    pub fn sources(&self, candidate: &Candidate, bounds: &Resolved) -> Vec<u32> {
        let Partition { labels, clusters } = &candidate.partition;
        let mut parts = vec![1.0; *clusters];
        let mut sources: Vec<u32> = (0..*clusters as u32).collect();
        let part_size = |parts: &[f32], cluster: u32| {
            candidate.shares[cluster as usize] / parts[cluster as usize]
        };
        while sources.len() < bounds.clusters() {
            let fullest = (0..*clusters as u32)
                .max_by(|&a, &b| part_size(&parts, a).total_cmp(&part_size(&parts, b)))
                .unwrap_or(0);
            parts[fullest as usize] += 1.0;
            sources.push(fullest);
        }
        sources.sort_by(|&a, &b| part_size(&parts, a).total_cmp(&part_size(&parts, b)));
        let mut slots: Vec<usize> = (0..bounds.clusters()).collect();
        slots.sort_by_key(|&slot| bounds.min_sizes()[slot] + bounds.max_sizes()[slot]);
        let mut by_slot = vec![0; slots.len()];
        slots.into_iter().zip(sources).for_each(|(slot, source)| by_slot[slot] = source);
        for &(row, slot) in &self.pins {
            if let Some(holder) = by_slot.iter().position(|&source| source == labels[row as usize])
            {
                by_slot.swap(holder, slot as usize);
            }
        }
        by_slot
    }
}
