use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;

use super::*;
use crate::Error;
use crate::constraints::{Amount, Sizes};
use crate::criteria::{self, Builtin, Criterion, Pair, adjusted_rand_index};
use crate::search::dominates;

struct Labelled {
    values: Vec<f64>,
    columns: usize,
    truth: Vec<u32>,
}

impl Labelled {
    /// `place(cluster, position from 0 to 1)` plus Gaussian noise.
    fn new(sizes: &[usize], noise: f64, seed: u64, place: impl Fn(usize, f64) -> Vec<f64>) -> Self {
        let mut random = Run::seeded(seed).random("test", 0);
        let (mut values, mut truth) = (Vec::new(), Vec::new());
        for (cluster, &size) in sizes.iter().enumerate() {
            for row in 0..size {
                let centre = place(cluster, row as f64 / size as f64);
                values.extend(
                    centre
                        .into_iter()
                        .map(|at| at + noise * random.sample::<f64, _>(StandardNormal)),
                );
                truth.push(cluster as u32);
            }
        }
        Self { columns: values.len() / truth.len(), values, truth }
    }

    fn blobs(sizes: &[usize], columns: usize, spacing: f64) -> Self {
        Self::new(sizes, 1.0, 1, |cluster, _| {
            let corner = |column| [cluster % 3, cluster / 3, 0][usize::min(column, 2)];
            (0..columns).map(|column| spacing * corner(column) as f64).collect()
        })
    }

    fn crescents(sizes: [usize; 2]) -> Self {
        Self::new(&sizes, 0.06, 2, |cluster, at| {
            let (sin, cos) = (at * std::f64::consts::PI).sin_cos();
            if cluster == 0 { vec![cos, sin] } else { vec![1.0 - cos, 0.4 - sin] }
        })
    }

    fn points(&self) -> Points<'_, f64> {
        Points::new(&self.values[..], self.columns).unwrap()
    }

    fn search(
        &self,
        options: &ClusterOptions,
        constraints: impl Into<Constraints>,
    ) -> Result<Front> {
        cluster(&self.points(), options, &constraints.into(), &Run::default())
    }

    fn front(&self, options: &ClusterOptions) -> Front {
        self.search(options, Sizes::default()).unwrap()
    }

    /// The recommendation's number of clusters, and its ARI over the rows that have a truth.
    fn verdict(&self, front: &Front) -> (usize, f64) {
        let labels = &front.labels(0)[..self.truth.len()];
        (front.members()[0].n_clusters, adjusted_rand_index(labels, &self.truth).unwrap())
    }

    fn assert_found(&self, clusters: usize, least_ari: f64) {
        let (found, ari) = self.verdict(&self.front(&ClusterOptions::default()));
        assert!(found == clusters && ari >= least_ari, "{found} clusters with ARI {ari}");
    }
}

fn paper() -> ClusterOptions {
    ClusterOptions { preset: Preset::Paper, max_clusters: Some(10), ..Default::default() }
}

fn sizes_of(labels: &[u32]) -> Vec<usize> {
    crate::partition::Partition {
        labels: labels.to_vec(),
        clusters: *labels.iter().max().unwrap() as usize + 1,
    }
    .sizes()
}

#[test]
fn blobs_of_very_unequal_size_are_found_and_numbered_from_the_largest() {
    let data = Labelled::blobs(&[100, 1000, 100], 2, 12.0);
    let front = data.front(&ClusterOptions::default());
    assert_eq!(
        (data.verdict(&front), sizes_of(&front.labels(0))),
        ((3, 1.0), vec![1000, 100, 100])
    );
}

#[test]
fn curved_thin_nested_and_overlapping_clusters_are_found() {
    Labelled::crescents([300, 150]).assert_found(2, 0.99);
    let spiral = |arm: usize, at: f64| {
        let (sin, cos) = (7.0 * at + 2.1 * arm as f64).sin_cos();
        vec![(0.3 + at) * cos, (0.3 + at) * sin]
    };
    Labelled::new(&[120; 3], 0.005, 3, spiral).assert_found(3, 0.99);
    let ring = |ring: usize, at: f64| {
        let (sin, cos) = (std::f64::consts::TAU * at).sin_cos();
        vec![ring as f64 * cos, ring as f64 * sin]
    };
    Labelled::new(&[100, 300, 500], 0.07, 4, ring).assert_found(3, 0.99);
    Labelled::blobs(&[200; 9], 2, 4.5).assert_found(9, 0.88);
    Labelled::blobs(&[150; 5], 40, 9.0).assert_found(5, 0.99);
}

#[test]
fn outliers_noise_rounding_and_copies_do_no_harm() {
    let clean = || Labelled::blobs(&[300, 200, 200, 150], 2, 10.0);
    let mut random = Run::default().random("test", 1);
    let mut outliers = clean();
    outliers.values.extend([300.0, 5.0, -80.0, -90.0, 1e9, 0.0]);
    let mut noisy = clean();
    noisy.values.extend((0..240).map(|_| random.random_range(-6.0..26.0)));
    let mut rounded = clean();
    rounded.values.iter_mut().for_each(|value| *value = value.round());
    let copied =
        Labelled { values: clean().values.repeat(10), truth: clean().truth.repeat(10), columns: 2 };
    for data in [outliers, noisy, rounded, copied] {
        data.assert_found(4, 0.99);
    }
}

#[test]
fn data_without_structure_is_one_cluster() {
    for (seed, columns) in (0..).zip([2, 10, 50]) {
        let gaussian = Labelled::new(&[400], 1.0, seed, |_, _| vec![0.0; columns]);
        let mut random = Run::seeded(seed).random("test", 2);
        let uniform = Labelled {
            values: (0..400 * columns).map(|_| random.random()).collect(),
            columns,
            truth: Vec::new(),
        };
        for data in [gaussian, uniform] {
            assert_eq!(
                data.front(&ClusterOptions::default()).clarity(),
                Clarity::NoGroups,
                "{columns} columns"
            );
        }
    }
}

#[test]
fn leading_members_differ_and_scores_fall() {
    let front = Labelled::blobs(&[150; 6], 2, 6.0).front(&ClusterOptions::default());
    assert!(front.members().is_sorted_by(|a, b| a.score >= b.score));
    for (a, b) in (0..5).flat_map(|a| (0..a).map(move |b| (a, b))) {
        assert!(
            adjusted_rand_index(&front.labels(a), &front.labels(b)).unwrap() < 0.95,
            "{a} and {b}"
        );
    }
}

#[test]
fn reported_objectives_equal_a_recount() {
    let (small, sampled) =
        (Labelled::blobs(&[60, 40, 50], 7, 5.0), Labelled::blobs(&[3000; 4], 2, 4.0));
    for (data, base) in [
        (&small, paper()),
        (&small, ClusterOptions::default()),
        (&sampled, ClusterOptions::default()),
    ] {
        for (_, pair) in &Pair::NAMED[..4] {
            let front = data.front(&ClusterOptions {
                criteria: pair.clone(),
                neighbors: Some(8),
                ..base.clone()
            });
            let members = [0, front.members().len() / 2, front.members().len() - 1];
            let labels = members.map(|member| front.labels(member));
            let recounts =
                criteria::evaluate_many(&data.points(), &labels, base.metric, 8, &Run::default())
                    .unwrap();
            for ((member, labels), recount) in
                members.map(|at| front.members()[at]).iter().zip(labels).zip(recounts)
            {
                assert!(
                    sizes_of(&labels).len() == member.n_clusters && !sizes_of(&labels).contains(&0)
                );
                for (name, value) in front.criteria_names().iter().zip(member.objectives) {
                    let expected =
                        recount.named().into_iter().find(|entry| entry.0 == name).unwrap().1;
                    assert!(
                        (value - expected).abs() <= 1e-9 * expected
                            || (value.is_nan() && expected.is_nan()),
                        "{name}: {value}, {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn threads_row_order_and_units_change_nothing() {
    let sampled = Labelled::blobs(&[2500; 4], 6, 4.0);
    let small = Labelled::blobs(&[80; 4], 2, 5.0);
    for (data, options, sizes) in [
        (&sampled, ClusterOptions::default(), Sizes::default()),
        (&small, paper(), Sizes::default()),
        (&small, ClusterOptions::default(), Sizes::exact([70, 90, 60, 100])),
    ] {
        let search = |points: &Points<f64>, threads| {
            cluster(points, &options, &sizes.clone().into(), &Run::seeded(5).on_threads(threads))
                .unwrap()
        };
        let front = search(&data.points(), 1);
        assert!([2, 7].iter().all(|&threads| search(&data.points(), threads) == front));

        let mut order: Vec<u32> = (0..data.truth.len() as u32).collect();
        order.shuffle(&mut Run::default().random("test", 3));
        assert_eq!(search(&data.points().select(&order), 2).labels(0), front.labels_at(0, &order));
    }
    let separate = Labelled::crescents([200, 200]);
    for change in [|value| value * 1e-300, |value| value * 1e300, |value| value + 1e9] {
        let values = separate.values.iter().copied().map(change).collect();
        Labelled { values, columns: 2, truth: separate.truth.clone() }.assert_found(2, 1.0);
    }
}

#[test]
fn the_published_search_gives_a_pareto_front_and_chooses_from_it() {
    let data = Labelled::blobs(&[80; 4], 2, 9.0);
    let front = data.front(&paper());
    assert_eq!(data.verdict(&front), (4, 1.0));
    let members = front.members();
    assert!(
        members.iter().all(|a| a.n_clusters <= 10
            && members.iter().all(|b| !dominates(a.objectives, b.objectives)))
    );
}

#[test]
fn bounds_on_the_number_of_clusters_hold_for_every_member() {
    let data = Labelled::blobs(&[50; 3], 2, 9.0);
    for preset in [Preset::Default, Preset::Paper] {
        for (n_clusters, min_clusters, max_clusters, allowed) in [
            (Some(1), 1, None, 1..=1),
            (Some(75), 1, None, 75..=75),
            (Some(150), 1, None, 150..=150),
            (None, 4, Some(6), 4..=6),
        ] {
            let front = data.front(&ClusterOptions {
                n_clusters,
                min_clusters,
                max_clusters,
                preset,
                ..Default::default()
            });
            assert!(
                front.members().iter().all(|member| allowed.contains(&member.n_clusters)),
                "{preset:?} {allowed:?}"
            );
        }
    }
}

#[test]
fn tiny_and_degenerate_inputs_get_an_answer_or_a_reason() {
    let table =
        |values: &[f64], columns| Labelled { values: values.to_vec(), columns, truth: Vec::new() };
    for options in [ClusterOptions::default(), paper()] {
        assert_eq!(table(&[3.0, 4.0], 2).front(&options).labels(0), [0]);
        assert_eq!(table(&[7.0; 60], 3).front(&options).labels(0), [0; 20]);
        assert_eq!(table(&[1.0, 2.0], 1).front(&options).labels(0).len(), 2);
    }
    let options = ClusterOptions::default();
    assert_eq!(
        table(&[5.0, 0.0, 5.0, 1.0, 5.0, 2.0, 5.0, 50.0, 5.0, 51.0, 5.0, 52.0], 2)
            .front(&options)
            .labels(0),
        [0, 0, 0, 1, 1, 1]
    );
    assert_eq!(table(&[0.0, 4.0, 9.0].repeat(50), 1).front(&options).members()[0].n_clusters, 3);
    assert!(
        table(&[1.0, 2.0, 1e300, 3.0, 7.0, 8.0], 1)
            .search(&options, Sizes::default())
            .unwrap_err()
            .to_string()
            .starts_with("row 2, column 0")
    );
    let refusal = |values: &[f64]| {
        table(values, 1)
            .search(&ClusterOptions { n_clusters: Some(3), ..options.clone() }, Sizes::default())
            .unwrap_err()
            .to_string()
    };
    assert!(
        refusal(&[1.0, 2.0]).contains("only 2 rows")
            && refusal(&[1.0; 9]).contains("only 1 of the 9 rows")
    );
}

#[test]
fn a_users_criterion_matches_the_built_in_one_that_it_copies() {
    struct SquaredError;
    impl Criterion for SquaredError {
        fn name(&self) -> &str {
            "mine"
        }
        fn value(&self, points: &Points<f64>, labels: &[u32], _: usize) -> f64 {
            let frozen = crate::partition::Partition::from_labels(labels);
            let means = criteria::Atoms::new(points, &frozen, |_| 1.0).means;
            points
                .iter()
                .zip(frozen.labels)
                .map(|(row, label)| crate::points::squared_distance(row, means.row(label as usize)))
                .sum()
        }
    }
    let data = Labelled::blobs(&[40; 3], 2, 9.0);
    let front = data.front(&ClusterOptions {
        criteria: Pair::new(SquaredError, Builtin::Sse),
        ..Default::default()
    });
    assert_eq!(front.criteria_names(), ["mine", "sse"]);
    assert!(
        front
            .members()
            .iter()
            .all(|member| (member.objectives[0] / member.objectives[1] - 1.0).abs() < 1e-9)
    );
}

#[test]
fn crescents_of_known_sizes_keep_their_shape() {
    let data = Labelled::crescents([300, 150]);
    for options in [ClusterOptions::default(), paper()] {
        let front = data.search(&options, Sizes::exact([150, 300])).unwrap();
        assert_eq!(data.verdict(&front), (2, 1.0));
        assert!(
            (0..front.members().len()).all(|member| sizes_of(&front.labels(member)) == [150, 300])
        );
    }
}

#[test]
fn a_repair_moves_rows_along_boundaries_only() {
    // Equal thirds of a chain of three blobs: rows must pass through the middle one.
    let data = Labelled::blobs(&[400, 200, 150], 1, 6.0);
    let labels = data
        .search(&ClusterOptions { n_clusters: Some(3), ..Default::default() }, Sizes::balanced())
        .unwrap()
        .labels(0);
    let mut order: Vec<usize> = (0..750).collect();
    order.sort_by(|&a, &b| data.values[a].total_cmp(&data.values[b]));
    assert_eq!(
        order.chunk_by(|&a, &b| labels[a] == labels[b]).map(<[usize]>::len).collect::<Vec<_>>(),
        [250; 3]
    );
}

#[test]
fn every_member_meets_sizes_and_links_while_k_is_chosen() {
    let data = Labelled::blobs(&[300, 300, 300, 12], 2, 10.0);
    let mut constraints =
        Constraints::from(Sizes { min: vec![Amount::Share(0.05)], ..Sizes::default() });
    constraints.must_link.pairs.push([0, 301]);
    constraints.cannot_link.pairs.push([601, 602]);
    let front = data.search(&ClusterOptions::default(), constraints).unwrap();
    assert!(matches!(data.verdict(&front), (3, 0.95..)));
    for labels in (0..front.members().len()).map(|member| front.labels(member)) {
        assert!(
            sizes_of(&labels).iter().all(|&size| size >= 46)
                && labels[0] == labels[301]
                && labels[601] != labels[602]
        );
    }
}

#[test]
fn copies_are_split_where_sizes_demand_it() {
    let data =
        Labelled { values: [vec![0.0; 20], vec![9.0; 10]].concat(), columns: 1, truth: Vec::new() };
    let labels =
        data.search(&ClusterOptions::default(), Sizes::exact([10, 10, 10])).unwrap().labels(0);
    assert!(sizes_of(&labels) == [10; 3] && labels[20..].iter().all(|&label| label == labels[20]));
}

#[test]
fn cannot_links_raise_k_or_prove_it_too_low() {
    let data = Labelled::blobs(&[40, 40], 2, 10.0);
    let mut odd_cycle = Constraints::default();
    odd_cycle.cannot_link.pairs.extend((0..5).map(|row| [row, (row + 1) % 5]));
    let front = data.search(&ClusterOptions::default(), odd_cycle.clone()).unwrap();
    assert!(front.members().iter().all(|member| member.n_clusters >= 3));
    let capped = ClusterOptions { max_clusters: Some(2), ..Default::default() };
    assert!(matches!(data.search(&capped, odd_cycle), Err(Error::Infeasible(_))));
}

#[test]
fn new_rows_take_the_cluster_of_their_neighbours() {
    let (data, run) = (Labelled::crescents([200, 200]), Run::default());
    let predictor = Predictor::new(&data.points(), &data.truth, Default::default(), &run).unwrap();
    assert_eq!(predictor.predict(&data.points(), &run).unwrap(), data.truth);
    let new = Points::new(vec![0.0f32, 1.1, 1.0, -0.7, 0.95, 0.1], 2).unwrap();
    assert_eq!(predictor.predict(&new, &run).unwrap(), [0, 1, 0]);
}

#[test]
fn in_many_columns_a_vote_labels_new_rows_better_than_the_nearest_row() {
    let (data, run) = (Labelled::blobs(&[4200, 4200], 8, 3.0), Run::default());
    let new = Labelled::new(&[2000, 2000], 1.0, 9, |cluster, _| {
        (0..8).map(|column| if column == 0 { 3.0 * cluster as f64 } else { 0.0 }).collect()
    });
    let predictor = Predictor::new(&data.points(), &data.truth, Default::default(), &run).unwrap();
    assert_eq!(predictor.predict(&data.points(), &run).unwrap(), data.truth);
    let wrong = |labels: Vec<u32>| labels.iter().zip(&new.truth).filter(|(a, b)| a != b).count();
    let points = data.points();
    let index = crate::neighbors::Index::new(&points, Effort::Exact, &run).unwrap();
    let nearest = index.nearest(&new.points(), 1, &run).unwrap();
    let by_nearest = wrong(nearest.iter().map(|&row| data.truth[row as usize]).collect());
    assert!(10 * wrong(predictor.predict(&new.points(), &run).unwrap()) < 9 * by_nearest);
}

#[test]
fn large_wide_data_is_labelled_well_and_its_connectivity_estimated() {
    let (data, run) = (Labelled::blobs(&[40_000, 27_000, 3000], 6, 5.0), Run::default());
    let front = data.front(&ClusterOptions { max_clusters: Some(6), ..Default::default() });
    let (clusters, ari) = data.verdict(&front);
    assert!(clusters == 3 && ari > 0.95, "{clusters} clusters, ARI {ari}");
    let exact =
        criteria::evaluate(&data.points(), &front.labels(0), Default::default(), 20, &run).unwrap();
    let [deviation, connectivity] = front.members()[0].objectives;
    assert!((deviation / exact.deviation - 1.0).abs() < 1e-9);
    assert!((connectivity / exact.connectivity - 1.0).abs() < 0.1);
}
