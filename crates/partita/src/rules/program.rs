//! The whole problem as an integer program, for when it is small.

use std::collections::HashMap;

use microlp::{
    ComparisonOp, OptimizationDirection, SolveOptions, SolveOutcome, TerminationReason, Variable,
};

use super::Problem;
use super::choices::Costs;
use super::layout::Layout;
use crate::constraints::FREE;
use crate::{Result, Run};

/// The most variables, and the most constraints, of a program that is tried.
const MOST_VARIABLES: usize = 20_000;
const MOST_CONSTRAINTS: usize = 20_000;
/// The work of a full search: its pivots times the size of the program.
pub(crate) const PROGRAM_BUDGET: u64 = 400_000_000;
/// What a pivot costs besides the program's size.
const PIVOT_OVERHEAD: u64 = 1_200;
/// The nodes between two looks at the budget and for an interrupt.
const NODES_AT_ONCE: u64 = 16;

/// What the program established.
#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    /// Valid labels, proved to cost least.
    Best(Vec<u32>),
    /// Valid labels.
    Valid(Vec<u32>),
    Impossible,
    /// The program is too large, or its budget ran out.
    Unknown,
}

/// Solves for the least `costs`, starting from valid labels; or, without them, for any answer.
pub(crate) fn solve_exactly(
    problem: &Problem,
    goal: Option<(Costs, &[u32])>,
    budget: u64,
    run: &Run,
) -> Result<Verdict> {
    let Some(model) = Model::new(problem, goal.map(|(costs, _)| costs)) else {
        return Ok(Verdict::Unknown);
    };
    let mut options = SolveOptions::default();
    options.node_limit = Some(NODES_AT_ONCE);
    options.warm_start = goal.map(|(_, labels)| model.values(labels));
    let mut outcome = model.program.solve_with(options);
    let spent = |outcome: &SolveOutcome| {
        let stats = outcome.stats();
        (stats.lp_iterations + stats.nodes_solved) * (model.size + PIVOT_OVERHEAD) > budget
    };
    let outcome = loop {
        run.check()?;
        outcome = match outcome {
            Ok(open)
                if open.termination_reason() == TerminationReason::NodeLimit && !spent(&open) =>
            {
                open.resume()
            }
            Ok(ended) => break ended,
            Err(microlp::Error::Infeasible) => return Ok(Verdict::Impossible),
            Err(_) => return Ok(Verdict::Unknown),
        };
    };
    // The program works to a tolerance, so its answer counts only after an exact check.
    let labels = outcome.solution().and_then(|solution| model.labels(solution));
    Ok(match labels.filter(|labels| Layout::new(problem, labels).is_valid()) {
        Some(labels) if outcome.is_optimal() => Verdict::Best(labels),
        Some(labels) => Verdict::Valid(labels),
        None => Verdict::Unknown,
    })
}

/// Items that nothing tells apart form a class, and a variable counts a class in a cluster.
struct Model {
    program: microlp::Problem,
    classes: Vec<Class>,
    items: usize,
    size: u64,
}

struct Class {
    items: Vec<u32>,
    counts: Vec<Variable>,
}

impl Model {
    fn new(problem: &Problem, costs: Option<Costs>) -> Option<Self> {
        let (items, clusters) = (problem.items, problem.clusters);
        let constraints = (items.conflicts.sets.len() + 2 * problem.bounded.len()) * clusters;
        if constraints > MOST_CONSTRAINTS {
            return None;
        }
        let groups = alike_items(problem, costs)?;
        let pins = if costs.is_none() { symmetry_pins(problem) } else { items.pins.clone() };
        let mut program = microlp::Problem::new(OptimizationDirection::Minimize);
        let (mut classes, mut class_of) = (Vec::new(), vec![0; items.len()]);
        for (members, costs) in groups {
            let (pin, size) = (pins[members[0] as usize], members.len() as i32);
            let count = |(cluster, cost)| {
                program.add_integer_var(
                    cost,
                    (0.0, if [FREE, cluster].contains(&pin) { size.into() } else { 0.0 }),
                )
            };
            let counts: Vec<Variable> = (0..).zip(costs).map(count).collect();
            let all: Vec<_> = counts.iter().map(|&count| (count, 1.0)).collect();
            program.add_constraint(&all[..], ComparisonOp::Eq, size.into());
            members.iter().for_each(|&item| class_of[item as usize] = classes.len());
            classes.push(Class { items: members, counts });
        }
        for cluster in 0..clusters {
            for &resource in &problem.bounded {
                // Whole coefficients, where they are small, let the solver round its bounds.
                let (step, total) = (problem.resolved.step(resource), problem.totals[resource]);
                let unit = if total / step < 1 << 20 { step as f64 } else { total as f64 / 1e4 };
                let term = |class: &Class| {
                    let weight = items.weights_of(class.items[0] as usize)[resource];
                    (weight > 0).then(|| (class.counts[cluster], weight as f64 / unit))
                };
                let terms: Vec<_> = classes.iter().filter_map(term).collect();
                let (min, max) = problem.limits(cluster, resource);
                program.add_constraint(&terms[..], ComparisonOp::Ge, min as f64 / unit);
                program.add_constraint(&terms[..], ComparisonOp::Le, max as f64 / unit);
            }
            for set in items.conflicts.sets.iter() {
                let term = |&item: &u32| (classes[class_of[item as usize]].counts[cluster], 1.0);
                let terms: Vec<_> = set.iter().map(term).collect();
                program.add_constraint(&terms[..], ComparisonOp::Le, 1.0);
            }
        }
        let size = (classes.len() * clusters + constraints) as u64;
        Some(Self { program, classes, items: items.len(), size })
    }

    fn values(&self, labels: &[u32]) -> Vec<(Variable, f64)> {
        let of_class = |class: &Class| {
            let mut values: Vec<_> = class.counts.iter().map(|&count| (count, 0.0)).collect();
            class.items.iter().for_each(|&item| values[labels[item as usize] as usize].1 += 1.0);
            values
        };
        self.classes.iter().flat_map(of_class).collect()
    }

    fn labels(&self, solution: &microlp::Solution) -> Option<Vec<u32>> {
        let mut labels = vec![FREE; self.items];
        for class in &self.classes {
            let counts =
                class.counts.iter().map(|&count| solution.var_value(count).round() as usize);
            let clusters = (0..).zip(counts).flat_map(|(at, count)| std::iter::repeat_n(at, count));
            class.items.iter().zip(clusters).for_each(|(&item, at)| labels[item as usize] = at);
        }
        (!labels.contains(&FREE)).then_some(labels)
    }
}

/// The items of each class and its costs, or `None` if there are too many classes.
fn alike_items(problem: &Problem, costs: Option<Costs>) -> Option<Vec<(Vec<u32>, Vec<f64>)>> {
    let items = problem.items;
    let mut classes: Vec<(Vec<u32>, Vec<f64>)> = Vec::new();
    let mut known = HashMap::new();
    let mut own = vec![0.0; problem.clusters];
    for item in 0..items.len() {
        if let Some(costs) = costs {
            costs.all(item, &mut own);
        }
        let weights =
            problem.bounded.iter().map(|&resource| items.weights_of(item)[resource] as u64);
        let identity = if problem.has_rivals(item as u32) { item as u64 } else { u64::MAX };
        let key: Vec<u64> = (own.iter().map(|cost| cost.to_bits()).chain(weights))
            .chain([identity, items.pins[item].into()])
            .collect();
        let class = *known.entry(key).or_insert(classes.len());
        if class == classes.len() {
            classes.push((Vec::new(), own.clone()));
        }
        classes[class].0.push(item as u32);
        if classes.len() * problem.clusters > MOST_VARIABLES {
            return None;
        }
    }
    Some(classes)
}

/// When all clusters are alike, the items of a clique may as well take the first few.
fn symmetry_pins(problem: &Problem) -> Vec<u32> {
    let mut pins = problem.items.pins.clone();
    if problem.resolved.interchangeable() {
        for (item, cluster) in problem.items.conflicts.large_clique().into_iter().zip(0..) {
            pins[item as usize] = cluster;
        }
    }
    pins
}
