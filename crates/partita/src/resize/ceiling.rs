//! A value that the program with links cannot exceed, found in linear time.

use crate::constraints::FREE;
use crate::rules::Problem;

/// An item's best place when sizes are set aside.
#[derive(Clone, Copy)]
struct Preference {
    cluster: u32,
    value: f64,
    /// The least that it loses anywhere else.
    loss: f64,
}

/// The ceiling, tight for an answer that keeps `kept` rows in each cluster if links are sparse.
///
/// A cluster that such an answer fills with its own rows counts as full. In the others, every
/// item takes its best place, and then cannot-link sets that share no item each drive out all
/// but one of their items from every cluster.
pub(super) fn ceiling(problem: &Problem, old: &[u32], worth: &[f64], kept: &[usize]) -> f64 {
    let items = problem.items;
    let is_full = |cluster: usize| kept[cluster] == problem.resolved.max_sizes()[cluster];
    let mut origins = Vec::new();
    let preference = |(rows, &pin): (&[u32], &u32)| {
        origins.clear();
        origins.extend(rows.iter().map(|&row| old[row as usize]));
        origins.retain(|&origin| !is_full(origin as usize) && [FREE, origin].contains(&pin));
        origins.sort_unstable();
        let (mut cluster, mut first, mut second) = (FREE, 0.0, 0.0);
        for same in origins.chunk_by(|a, b| a == b) {
            let value = same.len() as f64 * worth[same[0] as usize];
            second = value.min(first).max(second);
            if value > first {
                (cluster, first) = (same[0], value);
            }
        }
        Preference { cluster, value: first, loss: first - second }
    };
    let mut preferences: Vec<Preference> =
        items.rows.iter().zip(&items.pins).map(preference).collect();

    // Summed cluster by cluster, so that rounding stays far below the worth of one row.
    let full =
        |cluster: usize| if is_full(cluster) { kept[cluster] as f64 * worth[cluster] } else { 0.0 };
    let mut totals: Vec<f64> = (0..problem.clusters).map(full).collect();
    for preference in preferences.iter().filter(|preference| preference.cluster != FREE) {
        totals[preference.cluster as usize] += preference.value;
    }
    let mut largest_first: Vec<&[u32]> = items.conflicts.sets.iter().collect();
    largest_first.sort_by_key(|set| std::cmp::Reverse(set.len()));
    for set in largest_first {
        let mut rivals: Vec<(Preference, u32)> =
            set.iter().map(|&at| (preferences[at as usize], at)).collect();
        rivals.retain(|rival| rival.0.cluster != FREE);
        rivals.sort_by(|a, b| a.0.cluster.cmp(&b.0.cluster).then(b.0.loss.total_cmp(&a.0.loss)));
        for clash in rivals.chunk_by(|a, b| a.0.cluster == b.0.cluster).filter(|at| at.len() > 1) {
            totals[clash[0].0.cluster as usize] -=
                clash[1..].iter().map(|at| at.0.loss).sum::<f64>();
            clash.iter().for_each(|&(_, item)| preferences[item as usize].cluster = FREE);
        }
    }
    totals.iter().sum()
}
