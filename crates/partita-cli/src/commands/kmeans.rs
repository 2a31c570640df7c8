//! `partita kmeans`: compact groups of the sizes that the user needs.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use partita::constraints::Sizes;
use partita::kmeans::{Centres, KMeansOptions, kmeans};
use partita::{Metric, Points, Real};
use serde_json::json;

use super::job::{Job, JobArgs};
use super::tradeoff::Curve;
use crate::features::{Recipe, with_points};
use crate::model::{Assigner, Model};
use crate::output::Outcome;
use crate::profile;
use crate::session::Session;
use crate::words::{plural, significant};

const EXAMPLES: &str = "\
Examples:
  partita kmeans customers.csv -k 4 --balanced -o groups.csv
  partita kmeans samples.csv --group-size 16 --together patient -o batches.csv
  partita kmeans stores.csv -k 6 --load hours --load-tolerance 5% --report territories.html
  partita kmeans customers.csv -k 4 --tradeoff";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The number of clusters, unless a list of sizes or --group-size gives it
    #[arg(short = 'k', long = "clusters", value_name = "N")]
    n_clusters: Option<usize>,
    /// The number of starts; the best is kept
    #[arg(long, value_name = "N", default_value_t = KMeansOptions::default().n_init)]
    n_init: usize,
    /// Show what each step from free to equal sizes costs in compactness
    #[arg(long)]
    tradeoff: bool,
    /// Write this step of --tradeoff, in place of size flags [default: 0, free sizes]
    #[arg(long, value_name = "N", requires = "tradeoff")]
    solution: Option<usize>,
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
    let rows = dataset.rows.len();
    ensure!(
        args.n_clusters.is_some() || constraints.implied_clusters(rows)?.is_some(),
        "say how many clusters to make, with -k, --sizes or --group-size. To have the number found, use `partita cluster`"
    );
    let clusters = constraints.clusters(rows, args.n_clusters)?;
    let options = KMeansOptions {
        n_clusters: Some(clusters),
        n_init: args.n_init,
        metric,
        ..KMeansOptions::default()
    };
    let has_sizes = constraints.sizes != Sizes::default();
    ensure!(
        !(has_sizes && args.solution.is_some()),
        "--solution writes a step of the trade-off, which has sizes of its own; drop it or the size flags"
    );
    let step = args.solution.or((args.tradeoff && !has_sizes).then_some(0));
    let fit = step
        .is_none()
        .then(|| with_points!(points, |points| kmeans(points, &options, &constraints, run)))
        .transpose()?;
    let curve =
        args.tradeoff.then(|| Curve::trace(points, &options, &constraints, run)).transpose()?;

    let (labels, centres, inertia, review) = match fit {
        Some(fit) => {
            let review = constraints.resolve(rows, clusters)?.review(&fit.labels);
            (fit.labels, fit.centres, fit.inertia, review)
        }
        None => {
            let (curve, step) = curve.as_ref().zip(step).context("--solution needs --tradeoff")?;
            let (labels, inertia, review) = curve.step(step)?;
            let centres =
                with_points!(points, |points| centres_of(points, &labels, clusters, metric))?;
            (labels, centres, inertia, review)
        }
    };
    let headline = format!(
        "Made {}. Inertia (the sum of squared distances to the centres): {}.",
        plural(clusters, "cluster"),
        significant(inertia, 6)
    );
    let mut outcome = Outcome::new(labels, clusters, &constraints, review, headline);
    outcome.json = json!({ "inertia": inertia });
    if session.wants_json() {
        outcome.json["centres"] = json!(in_table_units(&centres, &dataset.recipe));
    }
    if let Some(curve) = &curve {
        let size_flags = ["--sizes", "--min-size", "--max-size", "--group-size"];
        let mut for_steps = session.command_line_without(&["--balanced"], &size_flags);
        if args.n_clusters.is_none() {
            for_steps += &format!(" -k {clusters}");
        }
        curve.add_to(&mut outcome, step, inertia, [for_steps, session.command_line()]);
    }
    outcome.model = outputs.wants_model().then(|| Model {
        recipe: dataset.recipe.clone(),
        cluster_names: outcome.cluster_names.clone(),
        assign_by: Assigner::Centres(centres),
    });
    outputs.finish(session, &table, &dataset, outcome)
}

fn centres_of<T: Real>(
    points: &Points<T>,
    labels: &[u32],
    clusters: usize,
    metric: Metric,
) -> Result<Centres> {
    let embedded = metric.embed(points)?;
    let mut means = profile::means(&embedded, labels, clusters, 1);
    // An empty cluster has no mean, so it repeats another's.
    let first = means[labels[0] as usize].clone();
    means.iter_mut().filter(|mean| mean.is_empty()).for_each(|mean| mean.clone_from(&first));
    Ok(Centres::new(&Points::new(means.concat(), embedded.columns())?, metric))
}

fn in_table_units(centres: &Centres, recipe: &Recipe) -> Vec<Vec<f64>> {
    let dimensions = recipe.dimensions();
    let restore = |centre: Vec<f64>| {
        centre.iter().zip(&dimensions).map(|(&value, dimension)| dimension.restore(value)).collect()
    };
    centres.coordinates().into_iter().map(restore).collect()
}
