//! What a command says about its input and its clusters, to people and as JSON.

use partita::Metric;
use partita::constraints::{Reached, Review};
use serde_json::{Value, json};

use crate::features::{Dataset, Encoding, Scale};
use crate::listing::{self, Listing};
use crate::profile::Profiler;
use crate::table::{Table, describe};
use crate::words::{count, list, plural, shorten};

/// Above this many clusters the summary lists only the first few.
const MOST_CLUSTERS: usize = 60;
const FIRST_FEW: usize = 10;

/// What was read, used and passed over, and why.
pub fn input(table: &Table, dataset: &Dataset) -> Vec<String> {
    let recipe = &dataset.recipe;
    let mut lines =
        vec![format!("Read {} from {}.", plural(table.rows(), "row"), describe(&table.path))];
    lines.extend(dataset.notes.iter().cloned());
    let mut used = recipe.names();
    for feature in &recipe.columns {
        if let Encoding::Categories { values } = &feature.encoding {
            let named = used.iter_mut().filter(|name| **name == feature.name);
            named.for_each(|name| *name += &format!(" (as {} categories)", values.len()));
        }
    }
    lines.push(format!(
        "Columns used: {}.",
        if used.is_empty() { "none".into() } else { list(&used, 40) }
    ));
    let mut by_reason: Vec<(&str, Vec<&str>)> = Vec::new();
    for passed in &dataset.passed_over {
        match by_reason.iter().take(40).position(|(reason, _)| *reason == passed.reason) {
            Some(at) => by_reason[at].1.push(&passed.column),
            None => by_reason.push((&passed.reason, vec![&passed.column])),
        }
    }
    if !by_reason.is_empty() {
        let parts = by_reason
            .iter()
            .take(40)
            .map(|(reason, columns)| format!("{} ({reason})", list(columns, 20)));
        let more = if by_reason.len() > 40 { "; --json lists the rest" } else { "" };
        lines.push(format!("Passed over: {}{more}.", parts.collect::<Vec<_>>().join("; ")));
    }
    if used.is_empty() {
        return lines;
    }
    let scale = match recipe.scale {
        Scale::None => "none",
        Scale::Standard => "standardised",
        Scale::Robust => "robust, by median and interquartile range",
    };
    match recipe.metric {
        Metric::Geo if dataset.metric_is_inferred => {
            lines.push(
                "Metric: geo, in km, because the columns are named as latitude and longitude."
                    .into(),
            );
        }
        Metric::Geo => lines.push("Metric: geo, in km.".into()),
        Metric::Cosine => lines.push("Metric: cosine.".into()),
        Metric::Euclidean => {}
    }
    lines.push(format!("Scaling: {scale} ({}).", dataset.scale_reason));
    lines
}

/// Each cluster's size and loads beside their bounds, and what sets it apart.
pub fn clusters(dataset: &Dataset, labels: &[u32], names: &[String], review: &Review) -> String {
    let shown = if names.len() > MOST_CLUSTERS { FIRST_FEW } else { names.len() };
    let mut table = Listing::of_clusters(names, review, shown);
    if let (Ok(points), 2..) = (dataset.points(), names.len()) {
        let profiler = Profiler::new(points, &dataset.recipe);
        let traits = profiler.traits(labels, shown, 1);
        table = table.text(
            "What sets it apart (means)",
            traits.iter().map(|traits| profiler.describe(traits)),
        );
    }
    let mut lines = vec![table.to_string()];
    if shown < names.len() {
        lines.push(format!("... and {} more; --json lists them all.", count(names.len() - shown)));
        lines.push(range("Rows", &review.sizes, count));
        lines.extend(
            review.loads.iter().map(|load| range(&load.name, &load.clusters, listing::load_amount)),
        );
    }
    lines.extend(listing::rules_met(review));
    lines.join("\n")
}

fn range<V: Copy + PartialOrd>(
    name: &str,
    reached: &[Reached<V>],
    write: fn(V) -> String,
) -> String {
    let values = reached.iter().map(|reached| reached.value);
    let first = reached[0];
    let least =
        values.clone().fold(first.value, |least, value| if value < least { value } else { least });
    let most = values.fold(first.value, |most, value| if value > most { value } else { most });
    let bounds = if reached.iter().any(|other| (other.min, other.max) != (first.min, first.max)) {
        " (each within its own bounds)".into()
    } else if first.min.is_some() || first.max.is_some() {
        format!(" (bounds: {})", listing::bounds(&first, write))
    } else {
        String::new()
    };
    format!("{} per cluster: {} to {}{bounds}.", shorten(name), write(least), write(most))
}

/// The keys that every command's JSON has.
pub fn json(
    table: &Table,
    dataset: &Dataset,
    names: &[String],
    review: &Review,
    seed: u64,
) -> Value {
    json!({
        "n_rows": dataset.rows.len(),
        "n_skipped": table.rows() - dataset.rows.len(),
        "columns": dataset.recipe.names(),
        "passed_over": dataset.passed_over,
        "scale": dataset.recipe.scale,
        "metric": dataset.recipe.metric,
        "n_clusters": names.len(),
        "cluster_names": names,
        "sizes": review.sizes.iter().map(|size| size.value).collect::<Vec<_>>(),
        "seed": seed,
        "notes": dataset.notes,
        "warnings": dataset.warnings,
    })
}
