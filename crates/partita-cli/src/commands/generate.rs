//! `partita generate`: seeded data with known clusters, for `compare`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use partita::generate::{Shape, generate};
use serde_json::json;

use crate::output::files;
use crate::session::Session;
use crate::table::is_standard_stream;
use crate::words::plural;

const EXAMPLES: &str = "\
Examples:
  partita generate gaussian -k 10 --dimensions 2 -o gaussian.csv
  partita generate elongated -k 4 --dimensions 100 --seed 7 | partita compare - --truth label";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The form of the clusters: gaussian or elongated
    shape: Shape,
    /// The number of clusters
    #[arg(short = 'k', long, value_name = "N", default_value_t = 4)]
    clusters: usize,
    /// The number of measurement columns
    #[arg(long, value_name = "N", default_value_t = 2)]
    dimensions: usize,
    /// The CSV file to write, with columns x1, x2, ... and label
    #[arg(short, long, value_name = "FILE.csv", default_value = "-")]
    output: PathBuf,
}

pub fn run(args: &Args, session: &Session) -> Result<()> {
    let path = args.output.as_path();
    ensure!(
        path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("csv")),
        "generate writes CSV, so {} should end in .csv",
        path.display()
    );
    files::check(&[path], &[])?;
    let data = generate(args.shape, args.dimensions, args.clusters, &session.run)?;
    session.clear_progress();
    files::stage(path, |out| {
        (1..=args.dimensions).try_for_each(|column| write!(out, "x{column},"))?;
        writeln!(out, "label")?;
        for (row, label) in data.points.iter().zip(&data.labels) {
            row.iter().try_for_each(|value| write!(out, "{value:.6},"))?;
            writeln!(out, "{}", label + 1)?;
        }
        Ok(())
    })?;
    files::commit()?;
    if is_standard_stream(path) {
        return Ok(());
    }
    let rows = data.labels.len();
    let text = || {
        let clusters = plural(args.clusters, "cluster");
        format!("Wrote {} in {clusters} to {}.", plural(rows, "row"), path.display())
    };
    session.print(
        text,
        &json!({"n_rows": rows, "n_clusters": args.clusters, "seed": session.run.seed}),
    )
}
