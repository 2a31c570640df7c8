use rand::RngExt;

use super::*;
use crate::points::squared_distance;

/// The definitions as printed, for rows that are already sorted.
fn brute_force(points: &Points<f64>, labels: &[u32], neighbors: usize) -> [f64; 7] {
    let rows = points.rows();
    let distance = |a: &[f64], b: &[f64]| squared_distance(a, b).sqrt();
    let partition = Partition::from_labels(labels);
    let mean = |rows: &[u32], column: usize| {
        rows.iter().map(|&row| points.row(row as usize)[column]).sum::<f64>() / rows.len() as f64
    };
    let centroids: Vec<Vec<f64>> = partition
        .members()
        .iter()
        .map(|rows| (0..points.columns()).map(|column| mean(rows, column)).collect())
        .collect();
    let [mut deviation, mut connectivity, mut diameter, mut sse] = [0.0f64; 4];
    let mut split = f64::NAN;
    for row in 0..rows {
        let error = distance(points.row(row), &centroids[partition.labels[row] as usize]);
        deviation += error;
        sse += error * error;
        let mut others: Vec<(f64, usize)> = (0..rows)
            .filter(|&other| other != row)
            .map(|other| (squared_distance(points.row(row), points.row(other)), other))
            .collect();
        others.sort_by(|a, b| a.partial_cmp(b).unwrap());
        for (rank, (squared, other)) in (1..).zip(others) {
            if labels[row] == labels[other] {
                diameter = diameter.max(squared.sqrt());
            } else {
                split = split.min(squared.sqrt());
                connectivity += if rank <= neighbors { 1.0 / rank as f64 } else { 0.0 };
            }
        }
    }
    let pairs = (0..centroids.len())
        .flat_map(|a| (0..centroids.len()).filter(move |&b| a != b).map(move |b| (a, b)));
    let between: Vec<f64> = pairs.map(|(a, b)| distance(&centroids[a], &centroids[b])).collect();
    let least = between.iter().copied().fold(f64::NAN, f64::min);
    [
        deviation,
        connectivity,
        diameter,
        split,
        sse,
        least,
        if between.is_empty() { f64::NAN } else { between.iter().sum() },
    ]
}

fn assert_close(found: f64, expected: f64, context: &str) {
    let close = (found - expected).abs() <= 1e-9 * expected.abs().max(1e-3)
        || (found.is_nan() && expected.is_nan());
    assert!(close, "{context}: {found} against {expected}");
}

/// Sorted rows on a coarse grid or a fine one, and a noisy partition into strips.
fn draw(seed: u64) -> (Points<'static, f64>, Vec<u32>) {
    let mut random = Run::seeded(seed).random("test", 0);
    let (rows, columns) = (random.random_range(1..300), [1, 2, 4, 9][seed as usize % 4]);
    let (levels, clusters) = ([4, 1000][seed as usize / 4 % 2], random.random_range(1..12));
    let mut table: Vec<Vec<f64>> = (0..rows)
        .map(|_| (0..columns).map(|_| f64::from(random.random_range(0..levels))).collect())
        .collect();
    table.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let labels = (0..rows)
        .map(|row| if random.random_bool(0.02) { 0 } else { 7 * (row * clusters / rows) })
        .collect();
    (Points::new(table.concat(), columns).unwrap(), labels)
}

#[test]
fn criteria_equal_brute_force() {
    for seed in 0..40 {
        let (points, labels) = draw(seed);
        let found = evaluate(&points, &labels, Metric::Euclidean, 6, &Run::default()).unwrap();
        for ((name, found), expected) in
            found.named().into_iter().zip(brute_force(&points, &labels, 6))
        {
            assert_close(found, expected, &format!("{name}, seed {seed}"));
        }
    }
}

#[test]
fn freezing_rows_into_atoms_changes_no_value() {
    let run = Run::default();
    for seed in 0..24 {
        let (points, labels) = draw(seed);
        let partition = Partition::from_labels(&labels);
        let mut frozen = partition.clone();
        frozen.refine(&(0..labels.len() as u32).map(|row| row / 5).collect::<Vec<_>>());
        let near =
            Neighborhood::new(&Distinct::new(&points), 6, true, Effort::Exact, &run).unwrap();
        let atoms = Atoms::new(&points, &frozen, |_| 1.0)
            .with_graph(&frozen, &near.graph, 6)
            .with_tree(&frozen, &near.tree);
        let of_atoms = partition.at(&frozen.representatives());
        for (kind, expected) in Builtin::ALL.into_iter().zip(brute_force(&points, &labels, 6)) {
            let found = atoms
                .measure(kind, &[&Partition::whole(atoms.len()), &of_atoms], Effort::Exact, &run)
                .unwrap();
            assert_close(found[1], expected, &format!("{kind:?}, seed {seed}"));
        }
    }
}

#[test]
fn agreement_has_the_textbook_values() {
    let found = agreement(&[5, 5, 5, 9, 9, 9], &[0, 0, 1, 1, 2, 2]).unwrap();
    assert_close(found.ari, 8.0 / 33.0, "ari");
    assert_close(found.nmi, 4.0 / 3.0 * 2f64.ln() / 6f64.ln(), "nmi");
    assert_close(found.accuracy, 4.0 / 6.0, "accuracy");
    assert_eq!(
        agreement(&[1, 1], &[0, 0]).unwrap(),
        Agreement { ari: 1.0, nmi: 1.0, accuracy: 1.0 }
    );
}

#[test]
fn accuracy_beats_the_greedy_matching() {
    let found = agreement(&[0, 0, 0, 0, 0, 1, 1], &[0, 0, 0, 1, 1, 0, 0]).unwrap();
    assert_close(found.accuracy, 4.0 / 7.0, "accuracy");
}

#[test]
fn geo_distances_are_great_circles_across_the_date_line() {
    let points = Points::new(vec![0.0, 179.5, 0.0, -179.5, 0.0, 89.5], 2).unwrap();
    let found = evaluate(&points, &[0, 0, 1], Metric::Geo, 1, &Run::default()).unwrap();
    assert!(
        (found.diameter - 111.195).abs() < 0.01 && (found.split - 10_007.56).abs() < 0.1,
        "{found:?}"
    );
}
