//! `partita kmeans --tradeoff`: what equal sizes cost in compactness.

use anyhow::Result;
use partita::constraints::{Review, Sizes};
use partita::kmeans::KMeansOptions;
use partita::tradeoff::{Tradeoff, TradeoffPoint, tradeoff};
use partita::{Constraints, Run};
use serde_json::json;

use crate::features::{AnyPoints, with_points};
use crate::listing::Listing;
use crate::output::Outcome;
use crate::report::{Chart, Explorer, Solution};
use crate::words::{count, number, significant};

/// The steps from free sizes to equal ones.
pub struct Curve {
    steps: Vec<TradeoffPoint>,
    reviews: Vec<Review>,
    cut_short: Option<String>,
}

impl Curve {
    /// Links, pins and loads hold at every step; the user's own sizes are set aside.
    pub fn trace(
        points: &AnyPoints,
        options: &KMeansOptions,
        constraints: &Constraints,
        run: &Run,
    ) -> Result<Self> {
        let rules = Constraints { sizes: Sizes::default(), ..constraints.clone() };
        let Tradeoff { points: steps, cut_short } =
            with_points!(points, |points| tradeoff(points, options, &rules, run))?;
        let rows = steps[0].labels.len();
        let resolved = rules.resolve(rows, rules.clusters(rows, options.n_clusters)?)?;
        let reviews = steps.iter().map(|step| resolved.review(&step.labels)).collect();
        Ok(Self { steps, reviews, cut_short })
    }

    /// The labels, inertia and review of one step.
    pub fn step(&self, index: usize) -> Result<(Vec<u32>, f64, Review)> {
        super::check_solution(index, self.steps.len())?;
        Ok((
            self.steps[index].labels.clone(),
            self.steps[index].inertia,
            self.reviews[index].clone(),
        ))
    }

    /// `chosen` is the step that the outcome holds, or `None` if it holds the user's own sizes.
    /// The commands are those without and with the size flags.
    pub fn add_to<'a>(
        &'a self,
        outcome: &mut Outcome<'a>,
        chosen: Option<usize>,
        inertia: f64,
        [for_steps, command]: [String; 2],
    ) {
        let steps = &self.steps;
        let listing = Listing::default()
            .text("Solution", (0..steps.len()).map(count))
            .text("Sizes allowed", steps.iter().map(allowance))
            .numbers("Smallest", steps.iter().map(|step| count(step.min_size)))
            .numbers("Largest", steps.iter().map(|step| count(step.max_size)))
            .numbers("Inertia", steps.iter().map(|step| significant(step.inertia, 6)))
            .numbers("Extra", steps.iter().map(|step| format!("+{:.2}%", 100.0 * step.extra)));
        outcome
            .details
            .push(format!("What even sizes cost (--solution N writes a step):\n{listing}"));
        outcome.listings.push(("What even sizes cost", listing));
        outcome.json["tradeoff"] = json!(steps);
        if let Some(why) = &self.cut_short {
            outcome.headline += &format!("\nThe trade-off stops short of equal sizes: {why}.");
            outcome.json["tradeoff_cut_short"] = json!(why);
        }

        let solution = |(index, step): (usize, &TradeoffPoint)| Solution {
            title: format!("Solution {index}: {} sizes", allowance(step)),
            position: [100.0 * step.imbalance, 100.0 * step.extra],
            command: format!("{for_steps} --solution {index}"),
        };
        let mut solutions: Vec<Solution> = steps.iter().enumerate().map(solution).collect();
        let own = chosen.is_none().then(|| (outcome.labels.clone(), outcome.review.clone()));
        if let Some((labels, review)) = &own {
            let mean = labels.len() as f64 / review.sizes.len() as f64;
            let imbalance = review
                .sizes
                .iter()
                .map(|size| (size.value as f64 / mean - 1.0).abs())
                .fold(0.0, f64::max);
            let position = [100.0 * imbalance, 100.0 * (inertia / steps[0].inertia - 1.0)];
            solutions.push(Solution { title: "Your sizes".into(), position, command });
        }
        let chart = Chart {
            heading: "Compactness against imbalance",
            caption: "Each point is the most compact partition within a limit on imbalance. Click one to see it.",
            axes: ["largest departure from the mean size (%)".into(), "extra inertia (%)".into()],
            curve_length: steps.len(),
        };
        let partition = Box::new(move |index: usize| {
            let step = || (self.steps[index].labels.clone(), self.reviews[index].clone());
            Ok(own.clone().filter(|_| index == self.steps.len()).unwrap_or_else(step))
        });
        outcome.explorer = Some(Explorer {
            chart: Some(chart),
            solutions,
            chosen: chosen.unwrap_or(steps.len()),
            partition,
        });
    }
}

fn allowance(step: &TradeoffPoint) -> String {
    match step.tolerance {
        None => "free".into(),
        Some(0.0) => "equal".into(),
        Some(share) => format!("mean ±{}%", number(100.0 * share)),
    }
}
