use rand::RngExt;

use super::*;
use crate::Error;
use crate::constraints::{Amount, Constraints, Group, Load};
use crate::run::Random;

/// A small problem that mixes every kind of constraint, and is often impossible.
pub(crate) fn mixed_constraints(rows: usize, clusters: usize, random: &mut Random) -> Constraints {
    let mut constraints = Constraints::default();
    let mean = rows / clusters;
    let mut sizes = |range: std::ops::RangeInclusive<usize>| -> Vec<Amount> {
        let count = [0, 1, clusters][random.random_range(0..3)];
        (0..count).map(|_| random.random_range(range.clone()).into()).collect()
    };
    (constraints.sizes.min, constraints.sizes.max) = (sizes(0..=mean), sizes(mean..=mean + 3));
    let mut pairs = |most: usize| -> Vec<[u32; 2]> {
        let pair = |random: &mut Random| {
            let first = random.random_range(0..rows);
            [first as u32, ((first + random.random_range(1..rows)) % rows) as u32]
        };
        (0..random.random_range(0..=most)).map(|_| pair(random)).collect()
    };
    (constraints.must_link, constraints.cannot_link) = (pairs(2).into(), pairs(rows).into());
    if random.random_bool(0.2) {
        constraints.cannot_link.groups.push(Group { name: "team".into(), rows: vec![0, 2, 4] });
    }
    for _ in 0..random.random_range(0..3) {
        constraints
            .pinned
            .push((random.random_range(0..rows as u32), random.random_range(0..clusters as u32)));
    }
    for index in 0..random.random_range(0..3) {
        constraints.loads.push(Load {
            name: format!("load {index}"),
            values: (0..rows).map(|_| f64::from(random.random_range(0..30)) * 0.1).collect(),
            tolerance: Some(random.random_range(0.0..0.6)),
            ..Load::default()
        });
    }
    constraints
}

/// Every labelling that meets the constraints, judged without the library's own checks.
pub(crate) fn valid_labellings(
    constraints: &Constraints,
    rows: usize,
    clusters: usize,
) -> Vec<Vec<u32>> {
    let bound = |amounts: &[Amount], cluster: usize| match amounts.get(cluster).or(amounts.first())
    {
        Some(&Amount::Rows(rows)) => Some(rows),
        _ => None,
    };
    let holds = |labels: &Vec<u32>| {
        let same = |[a, b]: [u32; 2]| labels[a as usize] == labels[b as usize];
        let apart =
            |rows: &[u32]| rows.iter().all(|&a| rows.iter().all(|&b| a == b || !same([a, b])));
        let fits = |cluster: usize| {
            let members = || (0..rows).filter(move |&row| labels[row] == cluster as u32);
            let load_fits = |load: &Load| {
                let mean = load.values.iter().sum::<f64>() / clusters as f64;
                let sum: f64 = members().map(|row| load.values[row]).sum();
                (sum - mean).abs() <= mean * load.tolerance.unwrap() + 1e-9
            };
            let (size, sizes) = (members().count(), &constraints.sizes);
            bound(&sizes.min, cluster).is_none_or(|min| size >= min)
                && bound(&sizes.max, cluster).is_none_or(|max| size <= max)
                && constraints.loads.iter().all(load_fits)
        };
        constraints.must_link.pairs.iter().all(|&pair| same(pair))
            && constraints.cannot_link.pairs.iter().all(|&pair| !same(pair))
            && constraints.cannot_link.groups.iter().all(|group| apart(&group.rows))
            && constraints.pinned.iter().all(|&(row, cluster)| labels[row as usize] == cluster)
            && (0..clusters).all(fits)
    };
    let digits =
        |code: usize| (0..rows as u32).map(move |row| (code / clusters.pow(row) % clusters) as u32);
    (0..clusters.pow(rows as u32)).map(|code| digits(code).collect()).filter(holds).collect()
}

fn assign_random_costs(
    constraints: &Constraints,
    rows: usize,
    clusters: usize,
    run: &Run,
) -> Result<(Vec<u32>, Vec<f64>)> {
    let mut random = run.random("costs", 0);
    let costs: Vec<f64> = (0..rows * clusters).map(|_| random.random_range(0..20).into()).collect();
    let of_row =
        |row: usize, out: &mut [f64]| out.copy_from_slice(&costs[row * clusters..][..clusters]);
    Ok((assign(&constraints.resolve(rows, clusters)?, of_row, run)?, costs))
}

#[test]
fn the_verdict_equals_enumeration_and_the_cost_is_near_the_least() {
    let (mut possible, mut reached, mut least) = (0, 0.0, 0.0);
    for seed in 0..600 {
        let run = Run::seeded(seed).on_threads(1);
        let random = &mut run.random("problem", 0);
        let (rows, clusters) = (random.random_range(5..9), random.random_range(2..4));
        let constraints = mixed_constraints(rows, clusters, random);
        let valid = valid_labellings(&constraints, rows, clusters);
        match run.install(|| assign_random_costs(&constraints, rows, clusters, &run)) {
            Ok((labels, costs)) => {
                assert!(valid.contains(&labels), "seed {seed}");
                let cost = |labels: &Vec<u32>| -> f64 {
                    labels
                        .iter()
                        .zip(costs.chunks(clusters))
                        .map(|(&at, costs)| costs[at as usize])
                        .sum()
                };
                possible += 1;
                reached += cost(&labels);
                least += valid.iter().map(cost).fold(f64::INFINITY, f64::min);
            }
            Err(Error::Infeasible(proof)) => assert!(valid.is_empty(), "seed {seed}: {proof}"),
            Err(other) => panic!("seed {seed}: {other}"),
        }
    }
    assert!((100..500).contains(&possible), "{possible}");
    assert!(reached < 1.03 * least, "{reached} against {least}");
}

#[test]
fn a_graph_without_triangles_that_needs_four_clusters_is_named() {
    let ring = (0..5).flat_map(|at| {
        let (next, previous) = ((at + 1) % 5, (at + 4) % 5);
        [[at, next], [at + 5, next], [at + 5, previous], [at + 5, 10]]
    });
    let constraints =
        Constraints { cannot_link: ring.collect::<Vec<_>>().into(), ..Constraints::default() };
    let run = Run::default();
    let Err(Error::Infeasible(proof)) = assign_random_costs(&constraints, 30, 3, &run) else {
        panic!("the Grötzsch graph has no 3-colouring");
    };
    assert!(proof.contains("row 9, row 10 do not fit in 3 clusters"), "{proof}");
    assert!(assign_random_costs(&constraints, 30, 4, &run).is_ok());
}
