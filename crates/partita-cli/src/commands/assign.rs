//! `partita assign`: which groups do these new rows belong to?

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use partita::Constraints;
use partita::constraints::Names;

use crate::args::{FileArgs, OutputArgs, SizeArgs};
use crate::constraints::row_namer;
use crate::features::{Dataset, with_points};
use crate::model::{Assigner, Model};
use crate::output::{Outcome, Outputs};
use crate::session::Session;
use crate::words::plural;
use crate::{listing, profile};

const EXAMPLES: &str = "\
Examples:
  partita assign model.json new_customers.csv -o labelled.csv
  partita assign model.json new_orders.csv --max-size 40 -o labelled.csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file that --save-model wrote
    model: PathBuf,
    /// The new rows, with the model's columns in any order
    file: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    sizes: SizeArgs,
    #[command(flatten)]
    input: FileArgs,
}

pub fn run(args: &Args, session: &Session) -> Result<()> {
    let outputs = Outputs::check(&args.output, None, &[&args.model, &args.file])?;
    let Model { recipe, cluster_names, assign_by } = Model::read(&args.model)?;
    let table = Arc::new(session.read(&args.file, &args.input)?);
    outputs.check_room(&table)?;
    let dataset = Dataset::follow(&table, recipe, args.input.missing)?;
    let (points, rows, clusters) = (dataset.points()?, dataset.rows.len(), cluster_names.len());
    let sizes = args.sizes.resolve(&cluster_names)?;
    let names = Names { row: Some(row_namer(&table, None, &dataset)), clusters: cluster_names };
    let constraints = Constraints { sizes, names, ..Constraints::default() };

    let (labels, review, method) = match &assign_by {
        Assigner::Centres(centres) => {
            let resolved = constraints.resolve(rows, clusters)?;
            let labels = with_points!(points, |points| centres.assign(
                points,
                &constraints.sizes,
                &session.run
            ))?;
            let review = resolved.review(&labels);
            (labels, review, "centres")
        }
        Assigner::Neighbors(predictor) => {
            ensure!(
                constraints.is_empty(),
                "size bounds need a model from `partita kmeans`; with this one, assign the rows first and then use `partita resize`"
            );
            let labels = with_points!(points, |points| predictor.predict(points, &session.run))?;
            ensure!(
                labels.iter().all(|&label| (label as usize) < clusters),
                "the model is damaged: it holds a cluster that has no name"
            );
            let review = listing::unconstrained(profile::sizes(&labels, clusters));
            (labels, review, "neighbours")
        }
    };
    let headline = format!(
        "Assigned {} to the model's {}, by their {method}.",
        plural(rows, "row"),
        plural(clusters, "cluster")
    );
    outputs.finish(
        session,
        &table,
        &dataset,
        Outcome::new(labels, clusters, &constraints, review, headline),
    )
}
