use rand::RngExt;

use super::*;
use crate::points::{Canonical, Centring, Points, squared_distance};
use crate::union_find::UnionFind;

/// Clumps of rows; a coarse `step` makes ties and duplicates, a large `spread` tests precision.
fn clumps<T: Real>(rows: usize, columns: usize, step: f64, spread: f64) -> Points<'static, T> {
    let mut random = Run::seeded(rows as u64).random("test", columns as u64);
    let centres: Vec<f64> =
        (0..5 * columns).map(|_| (random.random::<f64>() * spread).round()).collect();
    let values: Vec<T> = (0..rows * columns)
        .map(|at| {
            let noise =
                if at % columns < 6 { (random.random::<f64>() / step).floor() * step } else { 0.0 };
            T::from_f64(centres[at % (5 * columns)] + noise)
        })
        .collect();
    Canonical::new(&Points::new(values, columns).unwrap(), Centring::None).points
}

fn check_against_brute_force<T: Real>(points: &Points<T>) {
    let (run, rows) = (Run::default(), points.rows() as u32);
    let found = Neighborhood::new(&Distinct::new(points), 7, true, Effort::Exact, &run).unwrap();
    let mut edges = Vec::new();
    for row in 0..rows {
        let mut others: Vec<Edge> = (0..rows)
            .filter(|&other| other != row)
            .map(|other| Edge::between(points, row, other))
            .collect();
        others.sort_by(Edge::order);
        let nearest: Vec<u32> =
            others.iter().take(7).map(|edge| edge.low + edge.high - row).collect();
        assert_eq!(
            found.graph.of(row as usize),
            nearest,
            "row {row} of {rows} x {}",
            points.columns()
        );
        edges.extend(others.into_iter().filter(|edge| edge.low == row));
    }
    edges.sort_by(Edge::order);
    let longest = edges.last().map_or(0.0, |edge| edge.squared.sqrt());
    let mut all: Vec<u32> = (0..rows).collect();
    assert_eq!(farthest_pair(points, &mut all, 0.0, Effort::Exact, &run).unwrap(), longest);
    let mut sets = UnionFind::new(rows as usize);
    edges.retain(|edge| sets.union(edge.low, edge.high).is_some());
    assert_eq!(found.tree, edges, "{rows} x {}", points.columns());
}

#[test]
fn graph_tree_and_farthest_pair_equal_brute_force() {
    for columns in [1, 2, 3, 5, 6, 40] {
        for (rows, step, spread) in
            [(1, 0.5, 3.0), (6, 0.5, 0.0), (700, 1e-6, 3.0), (600, 0.3, 2.0), (520, 0.01, 1e7)]
        {
            check_against_brute_force(&clumps::<f64>(rows, columns, step, spread));
            check_against_brute_force(&clumps::<f32>(rows, columns, step, spread));
        }
    }
}

#[test]
fn wild_outliers_leave_the_search_exact() {
    let mut values = clumps::<f64>(400, 8, 1e-6, 3.0).values().to_vec();
    (0..30).for_each(|row| values[row * 8 + row % 8] = 1e40 * (row + 1) as f64);
    check_against_brute_force(
        &Canonical::new(&Points::new(values, 8).unwrap(), Centring::None).points,
    );
}

#[test]
fn new_rows_find_their_nearest() {
    for columns in [2, 12] {
        let (points, queries) =
            (clumps::<f64>(900, columns, 1e-6, 2.0), clumps::<f64>(50, columns, 1e-6, 3.0));
        let run = Run::default();
        let found =
            Index::new(&points, Effort::Exact, &run).unwrap().nearest(&queries, 1, &run).unwrap();
        for (query, nearest) in queries.iter().zip(found) {
            let least =
                points.iter().map(|row| squared_distance(row, query)).fold(f64::INFINITY, f64::min);
            assert_eq!(squared_distance(points.row(nearest as usize), query), least);
        }
    }
}

#[test]
fn ranks_count_from_the_nearest() {
    let points = Points::new(vec![0.0, 1.0, 3.0, 7.0], 1).unwrap();
    assert_eq!([1, 2, 3].map(|other| neighbor_rank(&points, 0, other)), [1, 2, 3]);
}

#[test]
fn spaced_lists_are_those_of_the_whole_graph() {
    for step in [1e-6, 0.5] {
        let (points, run) = (clumps::<f64>(700, 6, step, 3.0), Run::default());
        let distinct = Distinct::new(&points);
        let whole = Neighborhood::new(&distinct, 7, false, Effort::Exact, &run).unwrap().graph;
        let spaced = Neighborhood::of_some(&distinct, 7, 3, &run).unwrap().graph;
        assert_eq!(spaced.rows(), 234);
        (0..spaced.rows()).for_each(|at| assert_eq!(spaced.of(at), whole.of(3 * at)));
    }
}
