//! MOCK's choice of one solution: the one farthest ahead of fronts from structureless data.

use rand::RngExt;

use crate::points::{Points, Real, principal_axes};
use crate::run::Random;
use crate::search::Solution;

/// Axes past these are too narrow to affect a distance.
const MOST_AXES: usize = 512;

/// As many rows as the data has, uniform in a box whose sides are proportional to its eigenvalues.
pub(crate) fn control_set<T: Real>(points: &Points<T>, random: &mut Random) -> Points<'static, T> {
    let spreads = principal_axes(points, MOST_AXES).spreads;
    let widest = spreads[0].max(f64::MIN_POSITIVE);
    let sides = spreads.iter().map(|spread| (spread / widest).powi(2)).cycle();
    let values: Vec<T> = sides
        .take(points.rows() * spreads.len())
        .map(|side| T::from_f64(side * random.random::<f64>()))
        .collect();
    Points::trusted(values, spreads.len())
}

/// Each candidate's distance to the nearest control front, taken as a staircase.
pub(crate) fn attainment_scores(
    candidates: &[Solution],
    front: &[Solution],
    controls: &[Vec<Solution>],
    k_user: usize,
) -> Vec<f64> {
    let largest =
        |front: &[Solution]| front.iter().map(|solution| solution.clusters).max().unwrap_or(1);
    let limit = controls
        .iter()
        .map(|control| largest(control))
        .fold(k_user.min(largest(front)), usize::min);
    let kept = |front: &[Solution]| -> Vec<[f64; 2]> {
        let comparable = |solution: &&Solution| {
            solution.clusters <= limit && solution.costs.iter().all(|cost| cost.is_finite())
        };
        front.iter().filter(comparable).map(|solution| solution.costs).collect()
    };
    let steps: Vec<[f64; 2]> = (controls.iter().map(|control| kept(control)))
        .flat_map(|costs| costs.iter().copied().map(normaliser(&costs)).collect::<Vec<_>>())
        .collect();
    let normalise = normaliser(&kept(front));
    let score = |candidate: &Solution| {
        let point = normalise(candidate.costs);
        let ahead =
            |step: &[f64; 2]| (step[0] - point[0]).max(0.0).hypot((step[1] - point[1]).max(0.0));
        if candidate.clusters > limit {
            0.0
        } else {
            steps.iter().map(ahead).reduce(f64::min).unwrap_or(0.0)
        }
    };
    candidates.iter().map(score).collect()
}

/// Scales costs to [0, 1] by this front's range, and takes square roots.
fn normaliser(front: &[[f64; 2]]) -> impl Fn([f64; 2]) -> [f64; 2] + use<> {
    let ranges = [0, 1].map(|side| {
        let costs = front.iter().map(|costs| costs[side]);
        (costs.clone().fold(f64::INFINITY, f64::min), costs.fold(f64::NEG_INFINITY, f64::max))
    });
    move |costs| {
        [0, 1].map(|side| {
            let (low, high) = ranges[side];
            if high > low {
                ((costs[side] - low) / (high - low)).max(0.0).sqrt()
            } else {
                f64::from(u8::from(costs[side] > low))
            }
        })
    }
}

/// Demotes each score that is not a local maximum over k below every score that is.
pub(crate) fn favour_local_maxima(candidates: &[Solution], scores: &mut [f64]) {
    let mut best_of_k = std::collections::BTreeMap::new();
    for (at, candidate) in candidates.iter().enumerate() {
        let best = best_of_k.entry(candidate.clusters).or_insert(at);
        if scores[at] > scores[*best] {
            *best = at;
        }
    }
    let bests: Vec<usize> = best_of_k.into_values().collect();
    let mut is_peak = vec![false; scores.len()];
    for (place, &at) in bests.iter().enumerate() {
        let around = &bests[place.saturating_sub(1)..bests.len().min(place + 2)];
        is_peak[at] = scores[at] > 0.0 && around.iter().all(|&other| scores[other] <= scores[at]);
    }
    if is_peak.contains(&true) {
        // Attainment scores never exceed the unit square's diagonal.
        scores
            .iter_mut()
            .zip(is_peak)
            .filter(|(_, peak)| !peak)
            .for_each(|(score, _)| *score -= 2.0);
    }
}
