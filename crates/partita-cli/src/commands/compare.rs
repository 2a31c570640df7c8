//! `partita compare`: which pair of criteria suits this data?

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use partita::criteria::Pair;
use partita::study::{Method, Sample, StudyOptions, study};
use serde_json::{Map, Value, json};

use crate::args::{FeatureArgs, FileArgs};
use crate::features::{Claim, Dataset, Request, with_points};
use crate::listing::{self, Listing};
use crate::output::{files, summary};
use crate::profile;
use crate::report::Page;
use crate::session::Session;
use crate::table::{Groups, describe, is_standard_stream};
use crate::words::{number, plural};

const EXAMPLES: &str = "\
Examples:
  partita compare flame.csv jain.csv --truth label --report study.html
  partita compare customers.csv --runs 5 --criteria mock --criteria sse,split";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The tables; each is studied on its own
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A column of true groups, for the best ARI and the pictures
    #[arg(long, value_name = "COL")]
    truth: Option<String>,
    /// The runs of each pair of criteria
    #[arg(long, value_name = "N", default_value_t = StudyOptions::default().runs)]
    runs: usize,
    /// A pair to compare, by name or as two criteria (may repeat) [default: all five named pairs]
    #[arg(long, value_name = "PAIR")]
    criteria: Vec<Pair>,
    /// The neighbours that connectivity counts
    #[arg(long, value_name = "L", default_value_t = StudyOptions::default().neighbors)]
    neighbors: usize,
    /// Half the number of starting partitions; it does not cap the search [default: 50]
    #[arg(long, value_name = "N")]
    max_clusters: Option<usize>,
    /// Write a report that opens in a browser, offline
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    input: FileArgs,
}

/// One table, ready to study.
struct Input {
    name: String,
    dataset: Dataset,
    truth: Option<Vec<u32>>,
    summary: Vec<String>,
    json: Value,
}

pub fn run(args: &Args, session: &Session) -> Result<()> {
    let paths: Vec<&Path> = args.files.iter().map(PathBuf::as_path).collect();
    files::check(args.report.as_deref().as_slice(), &paths)?;
    // A fault in the last file should not come to light after minutes of work on the others.
    let inputs: Vec<Input> =
        paths.iter().map(|path| read(path, args, session)).collect::<Result<_>>()?;

    let legend = format!(
        "Medians over {} of the best value on each front; * marks the best in its row.",
        plural(args.runs, "run")
    );
    let mut page = Page::new("Pairs of criteria compared");
    page.paragraphs(None, [&legend, &session.command_line()]);
    let (mut paragraphs, mut results) = (Vec::new(), Vec::new());
    for Input { name, dataset, truth, summary, mut json } in inputs {
        let methods = with_points!(dataset.points()?, |points| {
            study(points, truth.as_deref(), &options(args, &dataset), &session.run)
        })?;
        let listing = listing(&methods);
        paragraphs.extend([summary.join("\n"), listing.to_string()]);
        if args.report.is_some() {
            page.listing(&name, listing);
            page.study(&name, &methods, &dataset, truth.as_deref())?;
            page.paragraphs(
                Some(&format!("{name}: input")),
                dataset.warnings.iter().chain(&summary),
            );
        }
        json["methods"] = methods.iter().map(method_json).collect();
        results.push(json);
    }
    paragraphs.push(legend);

    // The keys of a single file are also at the top, as they are for the other commands.
    let mut json = if let [only] = &results[..] { only.clone() } else { json!({}) };
    json["files"] = json!(results);
    for (key, value) in [
        ("runs", args.runs as u64),
        ("neighbors", args.neighbors as u64),
        ("seed", session.run.seed),
    ] {
        json[key] = json!(value);
    }
    if let Some(path) = &args.report {
        files::stage(path, |out| page.write(out))?;
        files::commit()?;
        if is_standard_stream(path) {
            let summary = session.summary(|| paragraphs.join("\n\n"), &json);
            return Ok(summary.map_or(Ok(()), |text| writeln!(std::io::stderr(), "{text}"))?);
        }
        paragraphs.push(format!("Wrote the report to {}.", path.display()));
    }
    session.print(|| paragraphs.join("\n\n"), &json)
}

fn read(path: &Path, args: &Args, session: &Session) -> Result<Input> {
    let table = session.read(path, &args.input)?;
    let prepare = || {
        let claim =
            args.truth.as_ref().map(|name| Claim::required(&table, name, "--truth")).transpose()?;
        let request = Request::new(&args.features, args.input.missing, claim.into_iter().collect());
        anyhow::Ok((claim, Dataset::prepare(&table, &request)?))
    };
    let (claim, dataset) = prepare().with_context(|| format!("in {}", describe(path)))?;
    session.warn(&dataset.warnings);
    let groups = claim.map(|claim| Groups::read(&table, claim.column, dataset.table_rows()));
    let truth = groups.as_ref().map(Groups::labels);
    let names = groups.map_or(Vec::new(), |groups| groups.names);
    let sizes = profile::sizes(truth.as_deref().unwrap_or_default(), names.len());
    let mut json =
        summary::json(&table, &dataset, &names, &listing::unconstrained(sizes), session.run.seed);
    json["file"] = json!(path.to_string_lossy());
    if truth.is_none() {
        json["n_clusters"] = Value::Null;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(Input { name, summary: summary::input(&table, &dataset), dataset, truth, json })
}

fn options(args: &Args, dataset: &Dataset) -> StudyOptions {
    let Args { runs, neighbors, max_clusters, .. } = *args;
    let pairs = if args.criteria.is_empty() {
        StudyOptions::default().pairs
    } else {
        args.criteria.clone()
    };
    StudyOptions { pairs, runs, neighbors, max_clusters, metric: dataset.recipe.metric }
}

/// A row for each measure and a column for each pair.
fn listing(methods: &[Method]) -> Listing {
    type Better = Option<fn(f64, f64) -> f64>;
    let medians = |of: &dyn Fn(&Method) -> Option<&Sample>| -> Vec<f64> {
        methods.iter().filter_map(of).map(|sample| sample.median).collect()
    };
    let mut rows: Vec<(String, Vec<f64>, Better)> = vec![
        ("front size".into(), medians(&|method| Some(&method.front_size)), None),
        ("ARI (max)".into(), medians(&|method| method.best_ari.as_ref()), Some(f64::max)),
    ];
    for (at, (criterion, _)) in methods[0].best.iter().enumerate() {
        let (aim, better): (_, Better) = if criterion.is_maximised() {
            ("max", Some(f64::max))
        } else {
            ("min", Some(f64::min))
        };
        let values = medians(&|method| Some(&method.best[at].1));
        rows.push((format!("{} ({aim})", criterion.name()), values, better));
    }
    rows.retain(|row| !row.1.is_empty());
    let names = Listing::default().text("Measure", rows.iter().map(|row| row.0.clone()));
    methods.iter().enumerate().fold(names, |listing, (at, method)| {
        let cell = |(_, values, better): &(String, Vec<f64>, Better)| {
            let best = better.map(|better| values.iter().copied().fold(f64::NAN, better));
            format!("{}{}", if best == Some(values[at]) { "*" } else { "" }, number(values[at]))
        };
        listing.numbers(&method.pair.to_string(), rows.iter().map(cell))
    })
}

fn method_json(method: &Method) -> Value {
    let best: Map<String, Value> = method
        .best
        .iter()
        .map(|(criterion, sample)| (criterion.name().into(), json!(sample)))
        .collect();
    json!({
        "criteria": method.pair.to_string(),
        "front_size": method.front_size,
        "best": best,
        "best_ari": method.best_ari,
        "at_true_k": method.at_true_k,
    })
}
