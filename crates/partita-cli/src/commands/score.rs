//! `partita score`: how good is this partition?

use std::path::PathBuf;

use anyhow::Result;
use partita::criteria::{self, Agreement, DEFAULT_NEIGHBORS};
use serde_json::json;

use crate::args::{FeatureArgs, FileArgs};
use crate::features::{Claim, Dataset, Request, with_points};
use crate::listing::{self, Listing};
use crate::output::summary;
use crate::profile;
use crate::session::Session;
use crate::table::Groups;
use crate::words::significant;

/// In the order of [`criteria::Criteria::named`].
const MEANINGS: [&str; 7] = [
    "less is better: distances to the centres, summed",
    "less is better: how often near neighbours are parted",
    "less is better: the width of the widest cluster",
    "more is better: the least gap between two clusters",
    "less is better: squared distances to the centres, summed",
    "more is better: the distance between the two nearest centres",
    "more is better: distances between centres, each pair twice",
];
const EXAMPLES: &str = "\
Examples:
  partita score groups.csv --labels cluster
  partita score groups.csv --labels cluster --truth species --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The table, with its measurements and its labels
    file: PathBuf,
    /// The column that holds the partition
    #[arg(long, value_name = "COL")]
    labels: String,
    /// A column of true groups, for ARI, NMI and accuracy
    #[arg(long, value_name = "COL")]
    truth: Option<String>,
    /// The neighbours that connectivity counts
    #[arg(long, value_name = "L", default_value_t = DEFAULT_NEIGHBORS)]
    neighbors: usize,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    input: FileArgs,
}

pub fn run(args: &Args, session: &Session) -> Result<()> {
    let table = session.read(&args.file, &args.input)?;
    let claim = Claim::required(&table, &args.labels, "--labels")?;
    let truth =
        args.truth.as_ref().map(|name| Claim::required(&table, name, "--truth")).transpose()?;
    let request = Request::new(
        &args.features,
        args.input.missing,
        truth.into_iter().chain([claim]).collect(),
    );
    // Labels can be compared with the truth even in a table that has no measurements.
    let mut dataset =
        Dataset::prepare(&table, &Request { features_are_optional: truth.is_some(), ..request })?;
    let groups = Groups::read(&table, claim.column, dataset.table_rows());
    dataset.warnings.extend(groups.near_twins(&table.names[claim.column]));
    session.warn(&dataset.warnings);

    let labels = groups.labels();
    let mut measures = Vec::new();
    if let Ok(points) = dataset.points() {
        let metric = dataset.recipe.metric;
        let found = with_points!(points, |points| criteria::evaluate(
            points,
            &labels,
            metric,
            args.neighbors,
            &session.run
        ))?;
        measures.extend(found.named().into_iter().zip(MEANINGS));
    }
    if let Some(truth) = truth {
        let truth = Groups::read(&table, truth.column, dataset.table_rows()).labels();
        let Agreement { ari, nmi, accuracy } = criteria::agreement(&labels, &truth)?;
        measures.extend([
            (("ari", ari), "1 is perfect, 0 is chance: adjusted Rand index"),
            (("nmi", nmi), "1 is perfect: normalised mutual information"),
            (("accuracy", accuracy), "1 is perfect: rows that agree under the best matching"),
        ]);
    }

    let review = listing::unconstrained(profile::sizes(&labels, groups.names.len()));
    let mut json = summary::json(&table, &dataset, &groups.names, &review, session.run.seed);
    measures.iter().for_each(|&((name, value), _)| json[name] = json!(value));
    let text = || {
        let listing = Listing::default()
            .text("Measure", measures.iter().map(|((name, _), _)| name.to_string()))
            .numbers("Value", measures.iter().map(|&((_, value), _)| significant(value, 6)))
            .text("Meaning", measures.iter().map(|(_, meaning)| meaning.to_string()));
        let clusters = summary::clusters(&dataset, &labels, &groups.names, &review);
        [summary::input(&table, &dataset).join("\n"), clusters, listing.to_string()].join("\n\n")
    };
    session.print(text, &json)
}
