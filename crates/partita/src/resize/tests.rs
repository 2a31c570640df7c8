use rand::RngExt;
use rand::seq::SliceRandom;

use super::*;
use crate::Error;
use crate::constraints::{Amount, Sizes};
use crate::rules::tests::{mixed_constraints, valid_labellings};
use crate::run::Random;

const AS_GIVEN: ResizeOptions =
    ResizeOptions { pairing: Pairing::AsGiven, metric: Metric::Euclidean };

fn unfeatured(
    labels: &[u32],
    options: &ResizeOptions,
    constraints: &Constraints,
) -> Result<Resized> {
    resize::<f64>(labels, None, options, constraints, &Run::default().on_threads(1))
}

fn random_labels(rows: usize, clusters: usize, random: &mut Random) -> Vec<u32> {
    let label = |row| if row < clusters { row } else { random.random_range(0..clusters) } as u32;
    let mut labels: Vec<u32> = (0..rows).map(label).collect();
    labels.shuffle(random);
    labels
}

fn exactly(sizes: &[usize]) -> Sizes {
    let amounts: Vec<Amount> = sizes.iter().map(|&size| size.into()).collect();
    Sizes { min: amounts.clone(), max: amounts, ..Sizes::default() }
}

fn program_value(old: &[u32], new: &[u32], clusters: usize) -> f64 {
    let (before, after) = (counts(old, clusters), counts(new, clusters));
    let kept = old.iter().zip(new).filter(|(old, new)| old == new);
    kept.map(|(&at, _)| 1.0 / ((before[at as usize] * after[at as usize]) as f64).sqrt()).sum()
}

fn moved(old: &[u32], new: &[u32]) -> usize {
    old.iter().zip(new).filter(|(old, new)| old != new).count()
}

fn changed_pairs(old: &[u32], new: &[u32]) -> usize {
    let pairs = (0..old.len()).flat_map(|a| (0..old.len()).map(move |b| (a, b)));
    pairs.filter(|&(a, b)| (old[a] == old[b]) != (new[a] == new[b])).count()
}

#[test]
fn the_optimum_under_every_kind_of_rule_equals_enumeration() {
    let mut possible = 0;
    for seed in 0..500 {
        let random = &mut Run::seeded(seed).random("problem", 0);
        let (rows, clusters) = (random.random_range(5..9), random.random_range(2..4));
        let old = random_labels(rows, clusters, random);
        let mut constraints = mixed_constraints(rows, clusters, random);
        if seed % 2 == 0 {
            constraints.sizes = exactly(&counts(&random_labels(rows, clusters, random), clusters));
        }
        let valid = valid_labellings(&constraints, rows, clusters);
        let resized = match unfeatured(&old, &AS_GIVEN, &constraints) {
            Err(Error::Infeasible(_)) if valid.is_empty() => continue,
            other => other.unwrap(),
        };
        possible += 1;
        assert!(resized.proved_best && valid.contains(&resized.labels), "seed {seed}");
        if resized.review.sizes.iter().all(|size| size.min.is_some() && size.min == size.max) {
            let value = |new: &Vec<u32>| program_value(&old, new, clusters);
            let best = valid.iter().map(value).fold(0.0, f64::max);
            assert!(value(&resized.labels) > best - 1e-12, "seed {seed}");
        } else {
            assert_eq!(valid.iter().map(|new| moved(&old, new)).min(), Some(resized.moved));
        }
    }
    assert!(possible > 80, "{possible}");
}

#[test]
fn ties_go_to_the_least_added_distance_or_the_largest_blocks() {
    for seed in 0..60 {
        let random = &mut Run::seeded(seed).random("problem", 0);
        let (rows, clusters) = (8, 4);
        let old = random_labels(rows, clusters, random);
        let sizes = match seed % 2 {
            0 => exactly(&counts(&random_labels(rows, clusters, random), clusters)),
            _ => Sizes::between(random.random_range(0..3), random.random_range(2..4)),
        };
        let constraints = Constraints::from(sizes);
        let mut ties = valid_labellings(&constraints, rows, clusters);
        let fewest = ties.iter().map(|new| moved(&old, new)).min().unwrap();
        ties.retain(|new| moved(&old, new) == fewest);

        let blocks = unfeatured(&old, &AS_GIVEN, &constraints).unwrap();
        assert!(ties.contains(&blocks.labels));
        assert_eq!(blocks.distance, (changed_pairs(&old, &blocks.labels) as f64).sqrt());
        let least = ties.iter().map(|new| changed_pairs(&old, new)).min();
        assert!(seed % 2 == 1 || least == Some(changed_pairs(&old, &blocks.labels)));

        let values: Vec<f64> = (0..rows).map(|_| random.random_range(0..9).into()).collect();
        let mean = |cluster: u32| {
            let own: Vec<f64> =
                (0..rows).filter(|&at| old[at] == cluster).map(|at| values[at]).collect();
            own.iter().sum::<f64>() / own.len() as f64
        };
        let error = |new: &Vec<u32>| -> f64 {
            values.iter().zip(new).map(|(value, &at)| (value - mean(at)).powi(2)).sum()
        };
        let points = Points::new(&values, 1).unwrap();
        let near = resize(&old, Some(&points), &AS_GIVEN, &constraints, &Run::default()).unwrap();
        assert!(ties.contains(&near.labels));
        assert!(ties.iter().all(|new| error(new) > error(&near.labels) - 1e-9), "seed {seed}");
    }
}

#[test]
fn the_pairing_keeps_the_most_rows_and_then_has_the_highest_value() {
    let orders: Vec<[usize; 4]> = (0..256)
        .map(|code| [code & 3, code >> 2 & 3, code >> 4 & 3, code >> 6])
        .filter(|order| (0..4).all(|at| order.contains(&at)))
        .collect();
    for seed in 0..40 {
        let random = &mut Run::seeded(seed).random("problem", 0);
        let skewed = |random: &mut Random| -> Vec<u32> {
            let draw = |_| random.random_range(0..4u32).min(random.random_range(0..5));
            (0..4).chain((0..26).map(draw)).collect()
        };
        let (old, sizes) = (random_labels(30, 4, random), counts(&skewed(random), 4));
        let key = |found: Resized| {
            (found.moved, (-1e9 * program_value(&old, &found.labels, 4)).round() as i64)
        };
        let fixed = |order: &[usize; 4]| {
            key(unfeatured(&old, &AS_GIVEN, &Sizes::exact(order.map(|at| sizes[at])).into())
                .unwrap())
        };
        let free = unfeatured(&old, &ResizeOptions::default(), &Sizes::exact(sizes.clone()).into());
        assert_eq!(Some(key(free.unwrap())), orders.iter().map(fixed).min(), "seed {seed}");
    }
}

#[test]
fn the_order_of_the_file_does_not_choose_the_rows() {
    let old: Vec<u32> = (0..1001).map(|row| u32::from(row == 1000)).collect();
    let new = unfeatured(&old, &AS_GIVEN, &Sizes::exact([500, 501]).into()).unwrap().labels;
    assert!((200..300).contains(&new[..500].iter().sum::<u32>()));
}

#[test]
fn many_clusters_with_matching_needs_move_in_whole_blocks() {
    let old: Vec<u32> = (0..40).flat_map(|cluster| [cluster; 30]).collect();
    let sizes = (0..40).map(|cluster| if cluster < 20 { 29 - cluster } else { 11 + cluster });
    let new = unfeatured(&old, &AS_GIVEN, &Sizes::exact(sizes).into()).unwrap().labels;
    assert!(old.iter().zip(new).all(|(&old, new)| new == old || new == old + 20));
}
