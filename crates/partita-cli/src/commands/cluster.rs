//! `partita cluster`: what groups are in this data?

use std::path::PathBuf;

use anyhow::Result;
use partita::cluster::{ClusterOptions, Front, Member, Predictor, Preset, cluster};
use partita::criteria::{Pair, adjusted_rand_index};
use serde_json::{Value, json};

use super::job::{Job, JobArgs};
use crate::constraints::cluster_names;
use crate::features::with_points;
use crate::listing::Listing;
use crate::model::{Assigner, Model};
use crate::output::Outcome;
use crate::report::Explorer;
use crate::session::Session;
use crate::words::{count, number, plural};

/// The members of the front that the summary lists.
const LISTED: usize = 5;
const EXAMPLES: &str = "\
Examples:
  partita cluster customers.csv -o groups.csv --report groups.html
  partita cluster customers.csv --columns age,income -k 4 --alternatives 2 -o groups.xlsx
  partita cluster vectors.parquet --metric cosine --min-size 2% --save-model model.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The number of clusters, if you know it
    #[arg(short = 'k', long = "clusters", value_name = "N")]
    n_clusters: Option<usize>,
    /// The fewest clusters to consider
    #[arg(long, value_name = "N", default_value_t = ClusterOptions::default().min_clusters)]
    min_clusters: usize,
    /// The most clusters to consider [default: grows with the rows]
    #[arg(long, value_name = "N")]
    max_clusters: Option<usize>,
    /// The two criteria to trade off: mock, dh, bmm1, bmm2 or bmm2-mean
    #[arg(long, value_name = "PAIR", default_value_t = Pair::default())]
    criteria: Pair,
    /// The algorithm: default, or paper for MOCK as it was published
    #[arg(long, value_name = "NAME", default_value = Preset::default().name())]
    preset: Preset,
    /// The neighbours that connectivity counts [default: 20]
    #[arg(long, value_name = "L")]
    neighbors: Option<usize>,
    /// With --criteria dh, compute the exact front; for small tables
    #[arg(long)]
    exact: bool,
    /// Write this member of the front instead of the recommendation, which is 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    solution: usize,
    /// Also write the next N members of the front, as cluster_alt1 onwards
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Output")]
    alternatives: usize,
    /// Save a model with which `partita assign` labels new rows
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    save_model: Option<PathBuf>,
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(args: &Args, session: &Session) -> Result<()> {
    let Job { outputs, table, dataset, constraints, .. } =
        args.job.open(args.save_model.as_deref(), None, session)?;
    let (points, run, metric) = (dataset.points()?, &session.run, dataset.recipe.metric);
    let options = ClusterOptions {
        n_clusters: args.n_clusters,
        min_clusters: args.min_clusters,
        max_clusters: args.max_clusters,
        criteria: args.criteria.clone(),
        preset: args.preset,
        exact: args.exact,
        neighbors: args.neighbors,
        metric,
    };
    let front = with_points!(points, |points| cluster(points, &options, &constraints, run))?;
    let members = front.members();
    super::check_solution(args.solution, members.len())?;

    let (labels, clusters) = (front.labels(args.solution), members[args.solution].n_clusters);
    let checked = constraints.check(labels.len())?;
    let review = checked.for_clusters(clusters)?.review(&labels);
    let headline = match args.solution {
        0 => format!("Recommended: {}. {}", plural(clusters, "cluster"), front.clarity()),
        solution => format!("Solution {solution} has {}.", plural(clusters, "cluster")),
    };
    let mut outcome = Outcome::new(labels, clusters, &constraints, review, headline);
    let others = (0..members.len()).filter(|&index| index != args.solution).take(args.alternatives);
    let names =
        |index: usize| cluster_names(&constraints.names.clusters, members[index].n_clusters);
    outcome.alternatives = others.map(|index| (front.labels(index), names(index))).collect();
    if members.len() > 1 {
        outcome.details.push(best_members(&front)?);
    }
    if outcome.alternatives.len() < args.alternatives {
        session.warn(&[format!(
            "The front holds only {}.",
            plural(outcome.alternatives.len(), "alternative")
        )]);
    }
    outcome.json = json!({
        "criteria": options.criteria.to_string(),
        "preset": options.preset.name(),
        "solution": args.solution,
        "clarity": front.clarity(),
        "front": members.iter().map(|member| member_json(&front, member)).collect::<Vec<_>>(),
    });
    let command = |index| {
        session.command_line()
            + &if index == 0 { String::new() } else { format!(" --solution {index}") }
    };
    outcome.explorer = Some(Explorer::of_front(&front, &checked, args.solution, command));
    if outputs.wants_model() {
        let predictor =
            with_points!(points, |points| Predictor::new(points, &outcome.labels, metric, run))?;
        outcome.model = Some(Model {
            recipe: dataset.recipe.clone(),
            cluster_names: outcome.cluster_names.clone(),
            assign_by: Assigner::Neighbors(predictor),
        });
    }
    outputs.finish(session, &table, &dataset, outcome)
}

fn member_json(front: &Front, member: &Member) -> Value {
    let objectives: Value = front.criteria_names().into_iter().zip(member.objectives).collect();
    json!({ "n_clusters": member.n_clusters, "objectives": objectives, "score": member.score })
}

fn best_members(front: &Front) -> Result<String> {
    let members = &front.members()[..front.members().len().min(LISTED)];
    // Some thousands of rows give the agreement to the two digits that are shown.
    let recommended = front.labels(0);
    let rows: Vec<u32> =
        (0..recommended.len() as u32).step_by(recommended.len().div_ceil(50_000)).collect();
    let agreement = |index| {
        Ok(format!(
            "{:.2}",
            adjusted_rand_index(&front.labels_at(0, &rows), &front.labels_at(index, &rows))?
        ))
    };
    let mut listing = Listing::default()
        .text("Solution", (0..members.len()).map(count))
        .numbers("Clusters", members.iter().map(|member| count(member.n_clusters)))
        .numbers("Likeness to 0", (0..members.len()).map(agreement).collect::<Result<Vec<_>>>()?);
    for (side, name) in front.criteria_names().iter().enumerate() {
        listing =
            listing.numbers(name, members.iter().map(|member| number(member.objectives[side])));
    }
    let all = plural(front.members().len(), "solution");
    Ok(format!(
        "The best of {all} (--solution N writes another; --report shows them all):\n{listing}"
    ))
}
