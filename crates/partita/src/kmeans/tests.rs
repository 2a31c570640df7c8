use rand::RngExt;
use rand::seq::SliceRandom;

use super::*;
use crate::constraints::{Amount, Sizes};

fn table(rows: &[[f64; 2]]) -> Points<'static, f64> {
    Points::new(rows.concat(), 2).unwrap()
}

/// Square blobs of the given sizes, ten apart along a line.
fn blobs(sizes: &[usize], width: f64, seed: u64) -> Vec<[f64; 2]> {
    let mut random = Run::seeded(seed).random("test", 0);
    let places = (0..).zip(sizes).flat_map(|(blob, &size)| std::iter::repeat_n(blob, size));
    let mut near = |place: f64| place + width * random.random::<f64>();
    places.map(|blob| [near(10.0 * f64::from(blob)), near(0.0)]).collect()
}

fn options(clusters: usize) -> KMeansOptions {
    KMeansOptions { n_clusters: Some(clusters), n_init: 2, ..KMeansOptions::default() }
}

fn fit(rows: &[[f64; 2]], clusters: usize, sizes: Sizes) -> Result<KMeansFit> {
    kmeans(&table(rows), &options(clusters), &sizes.into(), &Run::default())
}

fn at_most(sizes: &[usize]) -> Sizes {
    Sizes { max: sizes.iter().map(|&size| Amount::Rows(size)).collect(), ..Sizes::default() }
}

#[test]
fn a_slack_bound_is_no_error() {
    assert_eq!(fit(&[[1.0, 1.0]; 2], 1, at_most(&[3])).unwrap().labels, [0, 0]);
}

#[test]
fn a_batch_too_small_for_the_bounds_is_refused_with_the_arithmetic() {
    let (rows, sizes) = (blobs(&[2000], 1.0, 0), Sizes::between(50, 200));
    let centres = fit(&rows, 30, sizes.clone()).unwrap().centres;
    let refusal = centres.assign(&table(&rows[..500]), &sizes, &Run::default());
    let Err(Error::Infeasible(reason)) = refusal else { panic!("{refusal:?}") };
    assert!(["30", "50", "> 500"].iter().all(|part| reason.contains(part)), "{reason}");
}

#[test]
fn too_little_room_is_refused_with_what_would_do() {
    let refusal = fit(&blobs(&[1050], 1.0, 0), 5, at_most(&[200]));
    let Err(Error::Infeasible(reason)) = refusal else { panic!("{refusal:?}") };
    assert!(["1000", "6 clusters", "210"].iter().all(|part| reason.contains(part)), "{reason}");
}

#[test]
fn the_largest_group_gets_the_largest_bound() {
    let one_start = KMeansOptions { n_init: 1, ..KMeansOptions::default() };
    for seed in 0..50 {
        let points = table(&blobs(&[4, 6, 4], 1.0, seed));
        let fit = kmeans(&points, &one_start, &at_most(&[6, 4, 4]).into(), &Run::seeded(seed));
        assert_eq!(fit.unwrap().labels[4..10], [0; 6]);
    }
}

#[test]
fn unequal_sizes_find_their_own_blobs() {
    let sizes = [700, 40, 2500, 300, 90, 1200, 9000, 150];
    let points = table(&blobs(&sizes, 1.0, 0));
    let fit = kmeans(&points, &options(8), &Sizes::exact(sizes).into(), &Run::default()).unwrap();
    assert!(fit.labels.is_sorted());
}

#[test]
fn squared_distance_is_what_is_minimised() {
    let centres = Centres::new(&table(&[[0.0, 0.0], [4.0, 0.0]]), Metric::Euclidean);
    let rows = table(&[[0.0, 0.0], [-1.0, 3.0]]);
    assert_eq!(centres.assign(&rows, &Sizes::balanced(), &Run::default()).unwrap(), [1, 0]);
}

#[test]
fn units_and_offsets_leave_the_groups_alone() {
    let rows = blobs(&[70, 20, 45], 14.0, 3);
    let expected = fit(&rows, 5, Sizes::balanced()).unwrap().labels;
    for (factor, offset) in [(1e-6, 0.0), (1e7, 0.0), (1.0, 1e9), (1e-300, 0.0), (1e300, 0.0)] {
        let moved: Vec<_> = rows.iter().map(|row| row.map(|x| x * factor + offset)).collect();
        assert_eq!(fit(&moved, 5, Sizes::balanced()).unwrap().labels, expected, "{factor}");
    }
}

#[test]
fn a_lattice_full_of_ties_makes_triples() {
    let place = |at: u32| (f64::from(at % 6), f64::from(at / 6));
    let rows: Vec<_> =
        (0..18).map(place).map(|(x, y)| [x + y % 2.0 / 2.0, y * 0.75f64.sqrt()]).collect();
    assert_eq!(fit(&rows, 6, Sizes::balanced()).unwrap().sizes, [3; 6]);
}

#[test]
fn duplicates_are_split_where_the_bounds_demand_it() {
    let rows = [vec![[0.1, 0.1]; 3000], vec![[5.0, 5.0]; 1000]].concat();
    for clusters in [8, 400] {
        let fit = fit(&rows, clusters, Sizes::balanced()).unwrap();
        assert_eq!(fit.sizes, vec![4000 / clusters; clusters]);
        assert!(fit.inertia < 1e-18);
    }
    assert!(fit(&rows, 8, Sizes::default()).unwrap().inertia < 1e-18);
}

#[test]
fn many_large_clusters_end_exactly_however_early_they_are_stopped() {
    let rows = blobs(&[50_000, 28_000], 9.0, 0);
    let init = Init::Centres(table(&rows[..300]));
    let given = KMeansOptions { init, max_iter: 3, ..options(300) };
    let fit = kmeans(&table(&rows), &given, &at_most(&[280]).into(), &Run::default()).unwrap();
    assert_eq!(fit.sizes.iter().max(), Some(&280));
}

#[test]
fn threads_and_row_order_do_not_matter() {
    let rows = blobs(&[9000, 3000, 6000], 16.0, 1);
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.shuffle(&mut Run::default().random("test", 1));
    let shuffled: Vec<_> = order.iter().map(|&row| rows[row]).collect();
    for (clusters, count) in [(7, rows.len()), (600, 3000)] {
        let labels = |rows: &[[f64; 2]], threads| {
            let run = Run::seeded(5).on_threads(threads);
            kmeans(&table(rows), &options(clusters), &Sizes::balanced().into(), &run)
                .unwrap()
                .labels
        };
        let expected = labels(&shuffled[..count], 1);
        assert_eq!(labels(&shuffled[..count], 2), expected);
        let reversed: Vec<_> = shuffled[..count].iter().rev().copied().collect();
        assert!(labels(&reversed, 7).iter().rev().eq(&expected));
    }
}

#[test]
fn centres_are_the_means_and_inertia_is_a_recount() {
    let rows = blobs(&[90, 30, 60], 12.0, 2);
    for max_iter in [1, 300] {
        let given =
            KMeansOptions { init: Init::Centres(table(&rows[..4])), max_iter, ..options(4) };
        let fit =
            kmeans(&table(&rows), &given, &Sizes::balanced().into(), &Run::default()).unwrap();
        let (centres, mut means, mut inertia) = (fit.centres.coordinates(), [[0.0; 2]; 4], 0.0);
        for (row, label) in rows.iter().zip(fit.labels.iter().map(|&label| label as usize)) {
            for column in 0..2 {
                means[label][column] += row[column] / 45.0;
                inertia += (row[column] - centres[label][column]).powi(2);
            }
        }
        assert!(means.concat().iter().zip(centres.concat()).all(|(a, b)| (a - b).abs() < 1e-9));
        assert!((fit.inertia - inertia).abs() < 1e-9 * inertia);
    }
}

#[test]
fn no_exchange_of_two_rows_improves_small_groups() {
    let rows = blobs(&[24], 1.0, 4);
    let fit = fit(&rows, 4, Sizes::balanced()).unwrap();
    let error = |labels: &[u32]| {
        let means = sums::Sums::of(&table(&rows), labels, 4).means(&table(&rows[..4]));
        sums::squared_error(&table(&rows), labels, &Points::new(means, 2).unwrap())
    };
    for (a, b) in (0..24).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let mut labels = fit.labels.clone();
        labels.swap(a, b);
        assert!(error(&labels) > fit.inertia - 1e-12);
    }
}

#[test]
fn geographic_clusters_span_the_date_line() {
    let rows = [[0.0, 179.0], [0.0, -179.0], [0.0, 10.0], [0.0, 12.0]];
    let geo = KMeansOptions { metric: Metric::Geo, ..options(2) };
    let fit = kmeans(&table(&rows), &geo, &Sizes::balanced().into(), &Run::default()).unwrap();
    let centre = &fit.centres.coordinates()[fit.labels[0] as usize];
    assert!((centre[1].abs() - 180.0).abs() < 1e-9);
    let again = fit.centres.assign(&table(&rows), &Sizes::default(), &Run::default());
    assert_eq!(again.unwrap(), fit.labels);
}
