//! `partita resize`: meet new sizes, and change as little as possible.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use partita::Points;
use partita::resize::{Pairing, ResizeOptions, resize};
use serde_json::json;

use crate::args::{FeatureArgs, FileArgs, OutputArgs, RuleArgs, SizeArgs};
use crate::features::{Claim, Dataset, Request, with_points};
use crate::listing::Listing;
use crate::output::{Outcome, Outputs};
use crate::session::Session;
use crate::table::Groups;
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
    /// The table. Its measurements, if it has any, decide which rows move
    file: PathBuf,
    /// The column that holds the present groups
    #[arg(long, value_name = "COL")]
    labels: String,
    #[command(flatten)]
    sizes: SizeArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    input: FileArgs,
}

pub fn run(args: &Args, session: &Session) -> Result<()> {
    let outputs = Outputs::check(&args.output, None, &super::inputs(&args.file, &args.rules))?;
    let table = session.read(&args.file, &args.input)?;
    outputs.check_room(&table)?;
    let claim = Claim::required(&table, &args.labels, "--labels")?;
    let claims = [args.rules.claims(&table)?, vec![claim]].concat();
    let request = Request {
        features_are_optional: true,
        ..Request::new(&args.features, args.input.missing, claims)
    };
    let mut dataset = Dataset::prepare(&table, &request)?;
    let groups = Groups::read(&table, claim.column, dataset.table_rows());
    dataset.warnings.extend(groups.near_twins(&table.names[claim.column]));
    let before = groups.labels();
    let constraints = args.rules.constraints(&args.sizes, &table, &mut dataset, groups.names)?;
    ensure!(
        !constraints.is_empty(),
        "say which sizes to meet, with --sizes, --balanced, --min-size or --max-size"
    );
    session.warn(&dataset.warnings);

    let pairing =
        if args.sizes.cluster_names().is_empty() { Pairing::Best } else { Pairing::AsGiven };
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
