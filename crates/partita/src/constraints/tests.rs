use std::sync::Arc;

use super::*;
use crate::Points;
use crate::points::{Canonical, Centring};

#[track_caller]
fn assert_impossible(constraints: &Constraints, rows: usize, clusters: usize, parts: &[&str]) {
    let Err(Error::Infeasible(proof)) = constraints.resolve(rows, clusters) else {
        panic!("no proof was given");
    };
    for part in parts {
        assert!(proof.contains(part), "{part:?} is missing from {proof:?}");
    }
}

fn linked(must: &[[u32; 2]], cannot: &[[u32; 2]]) -> Constraints {
    Constraints {
        must_link: must.to_vec().into(),
        cannot_link: cannot.to_vec().into(),
        ..Constraints::default()
    }
}

fn hours(values: Vec<f64>, min: &[f64], max: &[f64]) -> Constraints {
    let (name, min, max) = ("hours".into(), min.to_vec(), max.to_vec());
    let loads = vec![Load { name, values, min, max, tolerance: None }];
    Constraints { loads, ..Constraints::default() }
}

#[test]
fn a_slack_bound_is_no_error() {
    assert!(Constraints::from(Sizes::between(0, 3)).resolve(2, 1).unwrap().holds(&[0, 0]));
}

#[test]
fn impossible_sizes_show_the_arithmetic_and_what_would_do() {
    let remedy = "at most 10 clusters, or a minimum size of at most 16";
    assert_impossible(&Sizes::between(50, 200).into(), 500, 30, &["30 × 50 = 1500 > 500", remedy]);
    let remedy = "at least 6 clusters, or a maximum size of at least 210";
    assert_impossible(&Sizes::between(0, 200).into(), 1050, 5, &["5 × 200 = 1000", remedy]);
    assert_impossible(&Sizes::exact([6, 4, 3]).into(), 14, 3, &["6 + 4 + 3 = 13", "14 rows"]);
}

#[test]
fn shares_round_inwards_and_exact_shares_add_up() {
    let amounts = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect();
    let sizes = Sizes { min: amounts(&["7%"]), max: amounts(&["57%"]), ..Sizes::default() };
    let bounds = |rows| {
        let resolved = Constraints::from(sizes.clone()).resolve(rows, 2).unwrap();
        (resolved.min_sizes()[0], resolved.max_sizes()[0])
    };
    assert_eq!((bounds(100), bounds(101)), ((7, 57), (8, 57)));
    let sizes = Sizes { exact: amounts(&["25%", "75%"]), ..Sizes::default() };
    assert_eq!(Constraints::from(sizes).resolve(11, 2).unwrap().max_sizes(), [3, 8]);
    for text in ["", "-1", "2.5", "120%", "nan%"] {
        assert!(text.parse::<Amount>().is_err(), "{text}");
    }
}

#[test]
fn lists_and_group_sizes_imply_the_number_of_clusters() {
    let groups = Constraints::from(Sizes { group_size: Some(5), ..Sizes::default() });
    assert_eq!(groups.clusters(11, None), Ok(3));
    assert_eq!(groups.resolve(11, 3).unwrap().max_sizes(), [4, 4, 4]);
    assert!(matches!(groups.clusters(11, Some(2)), Err(Error::InvalidInput(_))));
    let range = |sizes| Constraints::from(sizes).check(100).unwrap().cluster_range();
    assert_eq!(range(Sizes::between(15, 40)), Ok(3..=6));
    assert!(matches!(range(Sizes::between(40, 45)), Err(Error::Infeasible(_))));
}

#[test]
fn a_contradiction_names_its_chain() {
    let mut constraints = linked(&[[0, 1], [1, 2]], &[[0, 2]]);
    assert_impossible(&constraints, 4, 2, &["row 0 - row 1 - row 2"]);
    constraints.names.row = Some(Arc::new(|row| ["a", "b", "c", "d"][row].into()));
    assert_impossible(&constraints, 4, 2, &["a - b - c"]);
}

#[test]
fn an_oversized_group_is_named() {
    let patients: Vec<String> =
        (0..320).map(|row| format!("P{}", (row.max(16) - 13) / 4)).collect();
    let mut constraints = Constraints::from(Sizes::balanced());
    constraints.must_link.add_column("patient", patients.iter().map(String::as_str));
    assert_impossible(&constraints, 320, 20, &["patient \"P0\" has 17 rows", "16 rows"]);
}

#[test]
fn cliques_odd_cycles_and_parity_are_proofs() {
    let clique = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]];
    assert_impossible(&linked(&[], &clique), 6, 3, &["row 0, row 1, row 2, row 3", "4 clusters"]);
    let ring = [[0, 1], [1, 2], [2, 3], [3, 4], [4, 0]];
    assert_impossible(&linked(&[], &ring), 6, 2, &["odd cycle of 5"]);
    let couples =
        Constraints { sizes: Sizes::balanced(), ..linked(&[[0, 1], [2, 3], [4, 5]], &[]) };
    assert_impossible(&couples, 6, 2, &["2 rows"]);
}

#[test]
fn groups_given_pair_by_pair_become_sets_again() {
    let lines = |a: u32, b: u32| a / 4 == b / 4 || a % 4 == b % 4;
    let pairs = (0..16).flat_map(|a| (0..a).filter(move |&b| lines(a, b)).map(move |b| [a, b]));
    let resolved = linked(&[], &pairs.collect::<Vec<_>>()).resolve(16, 4).unwrap();
    let sets = &resolved.items().unwrap().conflicts.sets;
    assert_eq!(sets.iter().map(<[u32]>::len).collect::<Vec<_>>(), [4; 8]);
}

#[test]
fn pins_are_checked_against_links_and_sizes() {
    let pinned = |pins: &[(u32, u32)], base| Constraints { pinned: pins.to_vec(), ..base };
    assert_impossible(&pinned(&[(0, 0), (1, 1)], linked(&[[0, 1]], &[])), 3, 2, &["row 0 - row 1"]);
    assert_impossible(&pinned(&[(0, 1), (1, 1)], linked(&[], &[[0, 1]])), 3, 2, &["cluster 1"]);
    assert_impossible(&pinned(&[(0, 0), (1, 0)], Sizes::exact([1, 2]).into()), 3, 2, &["2 rows"]);
    let outside = pinned(&[(0, 2)], Constraints::default()).resolve(3, 2);
    assert!(matches!(outside, Err(Error::InvalidInput(_))));
}

#[test]
fn loads_are_refused_with_the_arithmetic() {
    let parts = ["7000", "20 × 50 = 1000", "at least 140 clusters", "at least 350"];
    assert_impossible(&hours(vec![7.0; 1000], &[], &[50.0]), 1000, 20, &parts);
}

#[test]
fn a_load_may_equal_its_bound() {
    let resolved = hours(vec![0.1; 6], &[0.3], &[0.3]).resolve(6, 2).unwrap();
    assert!(resolved.holds(&[0, 0, 0, 1, 1, 1]) && !resolved.holds(&[0, 0, 0, 0, 1, 1]));
    let reached = resolved.review(&[0, 0, 0, 1, 1, 1]).loads[0].clusters[0];
    assert_eq!(reached, Reached { min: Some(0.3), value: 0.3, max: Some(0.3) });
    assert_impossible(&hours(vec![0.1; 6], &[], &[0.299_999_999]), 6, 2, &["0.6"]);
}

#[test]
fn the_working_order_carries_the_rules_and_sorts_identical_rows_by_them() {
    let points = Points::new(vec![9.0, 5.0, 5.0, 1.0], 1).unwrap();
    let load_order = |values: Vec<f64>| {
        let constraints =
            Constraints { must_link: vec![[0, 3]].into(), ..hours(values.clone(), &[], &[]) };
        let mut canonical = Canonical::new(&points, Centring::None);
        let resolved = constraints.resolve(4, 2).unwrap().in_working_order(&mut canonical);
        assert!(resolved.holds(&[0, 1, 1, 0]) && !resolved.holds(&[0, 0, 1, 1]));
        canonical.to_working_order(&values)
    };
    assert_eq!(load_order(vec![1.0, 2.0, 3.0, 4.0]), load_order(vec![1.0, 3.0, 2.0, 4.0]));
}
