use rand::RngExt;

use super::*;
use crate::constraints::Sizes;
use crate::kmeans::sums::squared_error;
use crate::kmeans::{Init, KMeansOptions, kmeans};
use crate::{Metric, Points, Run};

const ROWS: usize = 150_000;

/// Three far-apart blobs, one after another, whose sizes are not quite multiples of a tenth.
fn sorted_blobs(duplicate_share: f64) -> Points<'static, f64> {
    let mut random = Run::default().random("test", 0);
    let mut values = Vec::new();
    for row in 0..ROWS {
        let place = [30_040, 104_900].iter().filter(|&&end| row >= end).count() as f64 * 80.0;
        let spread = if random.random_bool(duplicate_share) { 0.0 } else { 1.0 };
        let mut noise = || spread * random.sample::<f64, _>(rand_distr::StandardNormal);
        values.extend([place + noise(), noise(), noise()]);
    }
    Points::new(values, 3).unwrap()
}

fn fit_in_blocks(
    points: &Points<f64>,
    options: &KMeansOptions,
    sizes: &Sizes,
) -> (Outcome, Vec<u32>) {
    let run = Run::default();
    let block = |values| Points::new(values, 3).unwrap();
    let blocks: Vec<_> =
        (0..).step_by(20_000).zip(points.values().chunks(60_000).map(block)).collect();
    let mut survey = Survey::default();
    for (_, block) in &blocks {
        survey.merge(&Survey::of(Some(block), Metric::Euclidean).unwrap());
    }
    let picks: Vec<u32> = sampled_rows(0, ROWS, 10).into_iter().map(|row| row as u32).collect();
    let (sample, constraints) = (points.select(&picks), sizes.clone().into());
    let mut coordinator = Coordinator::fit(&survey, &sample, options, &constraints, &run).unwrap();
    let outcome = loop {
        let summarise =
            |(first, block): &(usize, _)| coordinator.pass().summarise(block, *first, &run);
        let parts: Vec<Summary> = blocks.iter().map(summarise).map(Result::unwrap).collect();
        let mut summary = parts[0].clone();
        summary.merge(&parts[1..]);
        assert!(summary.delegates.len() <= 32_768);
        if let Some(outcome) = coordinator.step(&summary, &run).unwrap() {
            break outcome;
        }
    };
    let label = |(first, block): &(usize, _)| outcome.labeller.label(block, *first, &run).unwrap();
    let labels: Vec<u32> = blocks.iter().flat_map(label).collect();
    assert_eq!(outcome.labeller.label(points, 0, &run).unwrap(), labels);
    (outcome, labels)
}

#[test]
fn blocks_meet_the_bounds_at_the_error_of_one_machine() {
    for duplicate_share in [0.0, 0.9] {
        let points = sorted_blobs(duplicate_share);
        for sizes in [Sizes::balanced(), Sizes::between(12_000, 16_000)] {
            let picks: Vec<u32> = (0..10).map(|at| at * 15_000 + 7).collect();
            let apart = (0..)
                .zip(points.select(&picks).values())
                .map(|(at, value)| value + 0.01 * f64::from(at))
                .collect::<Vec<_>>();
            let init = Init::Centres(Points::new(apart, 3).unwrap());
            let given = KMeansOptions { n_clusters: Some(10), init, ..KMeansOptions::default() };
            let constraints = crate::Constraints::from(sizes.clone());
            let whole = kmeans(&points, &given, &constraints, &Run::default()).unwrap();
            let (outcome, labels) = fit_in_blocks(&points, &given, &sizes);
            assert!(constraints.resolve(ROWS, 10).unwrap().holds(&labels));
            let recount = squared_error(&points, &labels, &outcome.centres.embedded().unwrap());
            assert!((outcome.inertia / recount - 1.0).abs() < 1e-9);
            assert!(recount / whole.inertia < 1.001, "{recount} against {}", whole.inertia);
        }
    }
}

#[test]
fn the_sample_does_not_depend_on_the_blocks() {
    let second = sampled_rows(333, 667, 7).into_iter().map(|row| row + 333);
    let pieces: Vec<usize> = sampled_rows(0, 333, 7).into_iter().chain(second).collect();
    assert_eq!(pieces, sampled_rows(0, 1000, 7));
}
