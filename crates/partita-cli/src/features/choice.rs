//! Chooses the columns and the metric.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use partita::Metric;
use serde::Serialize;

use super::recipe::{Encoding, Feature, Recipe};
use super::{Request, roles};
use crate::args::ScaleChoice;
use crate::limits::MAX_CATEGORIES;
use crate::table::{Groups, NameIndex, Table, is_missing_name, list_name};
use crate::words::{count, list, quote};

/// A column that is not clustered on.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PassedOver {
    pub column: String,
    pub reason: String,
}

pub struct Choice {
    pub columns: Vec<usize>,
    pub passed_over: Vec<PassedOver>,
    pub metric: Metric,
}

pub fn choose(table: &Table, request: &Request) -> Result<Choice> {
    let args = request.features;
    let index = NameIndex::new(&table.names);
    let named = index.find_all(&args.columns, "--columns")?;
    ensure!(args.columns.is_empty() || !named.is_empty(), "--columns names no column");
    let mut reasons: Vec<Option<String>> = vec![None; table.columns()];
    if named.is_empty() {
        for (column, reason) in
            reasons.iter_mut().enumerate().filter(|(column, _)| table.fault(*column).is_none())
        {
            *reason = roles::reason_to_pass_over(table, column);
        }
        for claim in &request.claims {
            reasons[claim.column] = Some(format!("named by {}", claim.flag));
        }
    } else {
        reasons.fill(Some("not in --columns".into()));
        named.iter().for_each(|&column| reasons[column] = None);
    }
    let ignored: HashSet<usize> = index.find_all(&args.ignore, "--ignore")?.into_iter().collect();
    for &column in &ignored {
        reasons[column] = Some("named by --ignore".into());
    }
    let mut columns = if named.is_empty() { (0..table.columns()).collect() } else { named };
    for &column in columns.iter().filter(|column| !ignored.contains(column)) {
        roles::require_signed_degrees(table, column)?;
    }
    columns.retain(|&column| reasons[column].is_none());

    let pair = roles::geographic_pair(table, &columns);
    let rescaled = matches!(args.scale, ScaleChoice::Standard | ScaleChoice::Robust);
    let metric = args.metric.unwrap_or(match pair {
        Some(_) if columns.len() == 2 && !rescaled => Metric::Geo,
        _ => Metric::Euclidean,
    });
    if metric == Metric::Geo {
        ensure!(!rescaled, "--metric geo measures km on the globe, so it takes no --scale");
        if let Some(pair) = pair.filter(|_| columns.len() == 2 || args.columns.is_empty()) {
            for &column in columns.iter().filter(|column| !pair.contains(column)) {
                reasons[column] = Some("not a coordinate".into());
            }
            columns = pair.to_vec();
        }
        ensure!(
            columns.len() == 2 && columns.iter().all(|&column| table.contents[column].is_numeric()),
            "--metric geo needs two columns of numbers; name them as --columns LATITUDE,LONGITUDE"
        );
    }
    let passed_over = passed_over(table, reasons);
    if columns.is_empty() && !request.features_are_optional {
        let reasons: Vec<_> = passed_over
            .iter()
            .map(|passed| format!("{} ({})", passed.column, passed.reason))
            .collect();
        bail!(
            "no column of measurements was found among {}. Name the columns to cluster on with \
             --columns, or set --delimiter if the cells were not told apart",
            list(&reasons, 12)
        );
    }
    Ok(Choice { columns, passed_over, metric })
}

/// The columns that a model's recipe names. Those of a file without names go by their order.
pub fn follow(table: &Table, recipe: &Recipe) -> Result<Choice> {
    let index = NameIndex::new(&table.names);
    let by_order = !table.is_named()
        && table.columns() == recipe.columns.len()
        && recipe.columns.iter().any(|feature| index.find(&feature.name, "").is_err());
    let mut reasons = vec![Some("not in the model".to_owned()); table.columns()];
    let mut columns = Vec::new();
    for (position, feature) in recipe.columns.iter().enumerate() {
        let name = quote(&feature.name);
        let column =
            if by_order { position } else { index.find_one(&feature.name, "the model")? };
        if let Encoding::Number { unit, median, .. } = &feature.encoding {
            let found = table.contents[column].unit;
            let agrees = unit == found || unit.is_empty() || found.is_empty();
            ensure!(agrees, "column {name} is in {found}, but the model was fitted in {unit}");
            if let Some(median) = median.filter(|_| (unit == "%") != (found == "%")) {
                require_same_percent(table, column, median)?;
            }
            roles::require_signed_degrees(table, column)?;
        }
        reasons[column] = None;
        columns.push(column);
    }
    let (passed_over, used) = (passed_over(table, reasons), recipe.names());
    if let Some(list) = passed_over.iter().find(|passed| used.contains(&passed.column)) {
        bail!("column {} holds longer lists than the model was fitted on", quote(&list.column));
    }
    Ok(Choice { columns, passed_over, metric: recipe.metric })
}

/// `10%` is 0.1, so a bare `10` beside it is a hundred times too much, while a bare `0.1` is right.
fn require_same_percent(table: &Table, column: usize, fitted_median: f64) -> Result<()> {
    let values = roles::sorted_values(table, column);
    let ratio = values.get(values.len() / 2).map_or(1.0, |median| (median / fitted_median).abs());
    let has_sign = table.contents[column].unit == "%";
    let (here, there) = if has_sign { ("has", "had none") } else { ("lacks", "had one") };
    ensure!(
        !ratio.is_normal() || if has_sign { ratio > 0.05 } else { ratio < 20.0 },
        "column {} {here} a % sign, but in the fit it {there}, and 10% counts as 0.1; write it as \
         it was in the fit",
        quote(&table.names[column])
    );
    Ok(())
}

fn passed_over(table: &Table, reasons: Vec<Option<String>>) -> Vec<PassedOver> {
    let named = table.names.iter().zip(reasons).filter_map(|(name, reason)| {
        Some(PassedOver { column: list_name(name).unwrap_or(name).into(), reason: reason? })
    });
    let mut passed_over: Vec<_> = named.collect();
    passed_over.dedup();
    passed_over
}

/// How a chosen column becomes numbers, before any scaling.
pub fn feature(table: &Table, column: usize, warnings: &mut Vec<String>) -> Result<Feature> {
    let (name, content) = (&table.names[column], &table.contents[column]);
    if let Some(fault) = table.fault(column) {
        bail!("column {} {fault}; mend it, or leave it out with --ignore", quote(name));
    }
    if content.is_numeric() {
        return Ok(Feature::number(name, content.unit));
    }
    let mut groups = Groups::read(table, column, 0..table.rows());
    groups.names.retain(|value| !is_missing_name(value));
    ensure!(!groups.names.is_empty(), "column {} has no values", quote(name));
    ensure!(
        groups.names.len() <= MAX_CATEGORIES,
        "column {} is text with {} different values, such as {}; the limit for categories is {}",
        quote(name),
        count(groups.names.len()),
        quote(&groups.names[0]),
        count(MAX_CATEGORIES)
    );
    warnings.extend(groups.near_twins(name));
    Ok(Feature { name: name.clone(), encoding: Encoding::Categories { values: groups.names } })
}
