use rand::RngExt;

use super::*;
use crate::Points;
use crate::points::squared_distance;
use crate::run::Random;

/// Optimal prices prove an optimum, whatever found them.
fn assert_certified(
    cost: impl Fn(usize, usize) -> f64,
    Assignment { labels, prices }: &Assignment,
    (lower, upper): &(Vec<usize>, Vec<usize>),
) {
    let mut sizes = vec![0; prices.len()];
    let price_range = prices.iter().fold(0.0, |most: f64, price| most.max(price.abs()));
    for (row, &label) in labels.iter().enumerate() {
        let label = label as usize;
        sizes[label] += 1;
        let own = cost(row, label) - prices[label];
        let tolerance = 1e-11 * (cost(row, label).abs() + price_range);
        for (cluster, price) in prices.iter().enumerate() {
            assert!(own <= cost(row, cluster) - price + tolerance, "row {row} prefers {cluster}");
        }
    }
    for (cluster, &size) in sizes.iter().enumerate() {
        assert!((lower[cluster]..=upper[cluster]).contains(&size));
        assert!(prices[cluster] <= 0.0 || size == lower[cluster]);
        assert!(prices[cluster] >= 0.0 || size == upper[cluster]);
    }
}

/// Bounds around the sizes of a random partition: tight, loose, one-sided or mixed.
fn random_bounds(rows: usize, clusters: usize, random: &mut Random) -> (Vec<usize>, Vec<usize>) {
    let mut sizes = vec![0usize; clusters];
    (0..rows).for_each(|_| sizes[random.random_range(0..clusters)] += 1);
    let mut slack = || [0, 0, 1, rows / clusters / 4, rows][random.random_range(0..5)];
    let (below, above) = (slack(), slack());
    let mut widen = |most: usize| random.random_range(most / 2..=most);
    sizes.iter().map(|size| (size.saturating_sub(widen(below)), size + widen(above))).unzip()
}

fn solve_table(table: &[Vec<f64>], bounds: &(Vec<usize>, Vec<usize>)) -> Result<Assignment> {
    let offers = |row: usize, list: &mut Vec<Offer>| {
        list.extend((0..).zip(&table[row]).map(|(cluster, &cost)| Offer { cluster, cost }));
    };
    solve(table.len(), offers, &bounds.0, &bounds.1, None, &Run::default().on_threads(1))
}

fn least_by_enumeration(table: &[Vec<f64>], (lower, upper): &(Vec<usize>, Vec<usize>)) -> f64 {
    let clusters = lower.len();
    let total = |mut code: usize| {
        let (mut sizes, mut total) = (vec![0; clusters], 0.0);
        for costs in table {
            sizes[code % clusters] += 1;
            total += costs[code % clusters];
            code /= clusters;
        }
        let fits = (0..clusters).all(|j| (lower[j]..=upper[j]).contains(&sizes[j]));
        if fits { total } else { f64::INFINITY }
    };
    (0..clusters.pow(table.len() as u32)).map(total).fold(f64::INFINITY, f64::min)
}

#[test]
fn small_tables_with_ties_and_forbidden_clusters_match_enumeration() {
    for seed in 0..400 {
        let random = &mut Run::seeded(seed).random("test", 0);
        let (rows, clusters) = (random.random_range(1..8), random.random_range(1..5));
        let mut cost = || [-1.0, 0.0, 0.0, 2.0, 3.5, f64::INFINITY][random.random_range(0..6)];
        let table: Vec<Vec<f64>> =
            (0..rows).map(|_| (0..clusters).map(|_| cost()).collect()).collect();
        let bounds = random_bounds(rows, clusters, random);
        let found = match solve_table(&table, &bounds) {
            Ok(found) => table.iter().zip(found.labels).map(|(row, j)| row[j as usize]).sum(),
            Err(Error::Infeasible(_)) => f64::INFINITY,
            Err(error) => panic!("{error}"),
        };
        assert_eq!(found, least_by_enumeration(&table, &bounds), "seed {seed}");
    }
}

#[test]
fn large_lopsided_tables_are_certified() {
    for seed in 0..40 {
        let random = &mut Run::seeded(seed).random("test", 0);
        let (rows, clusters) = (random.random_range(50..6000), random.random_range(2..40));
        let levels = [3, 1 << 30][seed as usize % 2];
        let mut cost = |j: usize| f64::from(random.random_range(0..levels)) * (1 + j) as f64;
        let table: Vec<Vec<f64>> =
            (0..rows).map(|_| (0..clusters).map(&mut cost).collect()).collect();
        let bounds = random_bounds(rows, clusters, random);
        let found = solve_table(&table, &bounds).unwrap();
        assert_certified(|row, cluster| table[row][cluster], &found, &bounds);
    }
}

/// Sorted rows in far-apart blobs of uneven size, on a grid that makes ties and duplicates.
fn blobs(rows: usize, columns: usize, random: &mut Random) -> Points<'static, f64> {
    let grid = [2, 5, 1 << 20][random.random_range(0..3)];
    let gap = [0.0, 3.0, 1e6][random.random_range(0..3)];
    let mut table: Vec<Vec<f64>> = Vec::new();
    for _ in 0..rows {
        let blob = f64::from(random.random_range(1..30u32).ilog2());
        let mut value = || blob * gap + f64::from(random.random_range(0..grid)) / f64::from(grid);
        table.push((0..columns).map(|_| value()).collect());
    }
    table.sort_by(|a, b| a.partial_cmp(b).unwrap());
    Points::new(table.concat(), columns).unwrap()
}

fn certify_moving_centres(seed: u64, rows: usize, columns: usize, clusters: usize) {
    let run = Run::seeded(seed);
    let random = &mut run.random("test", 1);
    let points = blobs(rows, columns, random);
    let bounds = random_bounds(rows, clusters, random);
    let mut assigner = CentreAssigner::new(&points, &bounds.0, &bounds.1);
    let picks: Vec<u32> = (0..clusters).map(|_| random.random_range(0..rows as u32)).collect();
    let mut centres = points.select(&picks);
    let mut labels = vec![UNASSIGNED; rows];
    for _ in 0..3 {
        assigner.assign(&centres, &mut labels, &run).unwrap();
        let found = Assignment { labels: labels.clone(), prices: assigner.prices().to_vec() };
        assert_certified(
            |row, j| squared_distance(points.row(row), centres.row(j)),
            &found,
            &bounds,
        );
        let moved = centres.values().iter().map(|value| value + random.random_range(-0.03..0.03));
        centres = Points::new(moved.collect::<Vec<_>>(), columns).unwrap();
    }
}

#[test]
fn distances_are_certified_as_centres_move() {
    for seed in 0..120 {
        let random = &mut Run::seeded(seed).random("test", 0);
        let rows = [20, 300, 8000][seed as usize % 3];
        let clusters = random.random_range(1..rows.min(90));
        certify_moving_centres(seed, rows, random.random_range(1..12), clusters);
    }
}

#[test]
fn many_small_clusters_are_certified() {
    for seed in 0..8 {
        certify_moving_centres(seed, 4500, 1 + seed as usize % 2, 2100);
    }
}
