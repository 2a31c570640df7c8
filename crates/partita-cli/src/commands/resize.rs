//! `partita resize`: meet new sizes, and change as little as possible.

use anyhow::{Result, ensure};
use partita::Points;
use partita::resize::{Pairing, ResizeOptions, resize};
use serde_json::json;

use super::job::{Job, JobArgs};
use crate::features::with_points;
use crate::listing::Listing;
use crate::output::Outcome;
use crate::session::Session;
use crate::words::{count, number, plural, shorten};

/// The most kinds of move that the summary lists.
const LISTED: usize = 20;
const EXAMPLES: &str = "\
Examples:
  partita resize staff.csv --labels team --sizes 12,12,16 -o teams.csv
  partita resize staff.csv --labels office --sizes north=40,south=60 -o offices.csv
  partita resize pupils.csv --labels class --max-size 28 --apart family -o classes.csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The column that holds the present groups. Measurements, if any, decide which rows move
    #[arg(long, value_name = "COL")]
    labels: String,
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(args: &Args, session: &Session) -> Result<()> {
    let Job { outputs, table, dataset, constraints, given: before } =
        args.job.open(None, Some(&args.labels), session)?;
    ensure!(
        !constraints.is_empty(),
        "say which sizes to meet, with --sizes, --balanced, --min-size or --max-size"
    );

    let pairing =
        if args.job.sizes.cluster_names().is_empty() { Pairing::Best } else { Pairing::AsGiven };
    let (options, run) = (ResizeOptions { pairing, metric: dataset.recipe.metric }, &session.run);
    let resized = match dataset.points() {
        Ok(points) => with_points!(points, |points| resize(
            &before,
            Some(points),
            &options,
            &constraints,
            run
        )),
        Err(_) => resize(&before, None::<&Points<f64>>, &options, &constraints, run),
    }?;

    let proof = if resized.proved_best {
        ""
    } else {
        " This meets every rule, but is not proved to be the best answer."
    };
    let headline = format!(
        "Moved {} of {}. The distance between the two partitions is {}.{proof}",
        count(resized.moved),
        plural(before.len(), "row"),
        number(resized.distance)
    );
    let clusters = resized.review.sizes.len();
    let mut outcome =
        Outcome::new(resized.labels, clusters, &constraints, resized.review, headline);
    outcome.json = json!({ "moved": resized.moved, "distance": resized.distance, "proved_best": resized.proved_best });
    if resized.moved > 0 {
        let (heading, listing) = moves(&before, &outcome.labels, &outcome.cluster_names);
        outcome.details.push(format!("{heading}:\n{listing}"));
        outcome.listings.push((heading, listing));
    }
    outputs.finish(session, &table, &dataset, outcome)
}

/// How many rows went from each cluster to each other, most first.
fn moves(before: &[u32], after: &[u32], names: &[String]) -> (&'static str, Listing) {
    let mut moves: Vec<_> = before.iter().zip(after).filter(|(from, to)| from != to).collect();
    moves.sort_unstable();
    let mut kinds: Vec<_> = moves.chunk_by(PartialEq::eq).collect();
    kinds.sort_by_key(|kind| std::cmp::Reverse(kind.len()));
    let heading = if kinds.len() > LISTED { "The largest moves" } else { "Moves" };
    kinds.truncate(LISTED);
    let name = |&cluster: &u32| shorten(&names[cluster as usize]);
    let listing = Listing::default()
        .text("From", kinds.iter().map(|kind| name(kind[0].0)))
        .text("To", kinds.iter().map(|kind| name(kind[0].1)))
        .numbers("Rows", kinds.iter().map(|kind| count(kind.len())));
    (heading, listing)
}
