//! From flags, columns and files to the library's description of constraints.

mod links;
mod loads;
mod sizes;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use partita::Constraints;
use partita::constraints::{Links, Names};

use crate::args::{RuleArgs, SizeArgs};
use crate::features::{Claim, Dataset};
use crate::table::{FreshNames, Groups, Table, is_missing, is_missing_name, key};
use crate::words::{list, quote};
use links::Ids;

impl RuleArgs {
    /// The columns that the rules name.
    pub fn claims(&self, table: &Table) -> Result<Vec<Claim>> {
        let optional = [
            (self.id.as_slice(), "--id"),
            (&self.together, "--together"),
            (&self.apart, "--apart"),
            (self.pinned.as_slice(), "--pinned"),
        ];
        let optional = optional.into_iter().flat_map(|(names, flag)| {
            names.iter().map(move |name| Claim::optional(table, name, flag))
        });
        optional
            .chain(self.loads.load.iter().map(|name| Claim::required(table, name, "--load")))
            .collect()
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.must_link.iter().chain(&self.cannot_link)
    }

    /// `clusters` are the names that clusters have already; named sizes and pins may add to them.
    pub fn constraints(
        &self,
        sizes: &SizeArgs,
        table: &Arc<Table>,
        dataset: &mut Dataset,
        mut clusters: Vec<String>,
    ) -> Result<Constraints> {
        let id = self.id.as_ref().map(|name| table.column(name, "--id")).transpose()?;
        let ids =
            id.filter(|_| self.files().next().is_some()).map(|id| Ids::new(table, id, dataset));
        let mut links = |files: &[PathBuf], columns: &[String], flag| -> Result<Links> {
            let mut links = Links::default();
            for (ids, path) in ids.iter().cycle().zip(files) {
                links.pairs.extend(ids.read_pairs(path, dataset)?);
            }
            for name in columns {
                let column = table.column(name, flag)?;
                let groups = read_groups(table, column, dataset);
                let cells = groups
                    .of_row
                    .iter()
                    .map(|group| group.map_or("", |group| &groups.names[group as usize]));
                links.add_column(&table.names[column], cells);
            }
            Ok(links)
        };
        let must_link = links(&self.must_link, &self.together, "--together")?;
        let cannot_link = links(&self.cannot_link, &self.apart, "--apart")?;

        let are_fixed = !clusters.is_empty();
        if !are_fixed {
            clusters = sizes.cluster_names();
        }
        let mut pinned = Vec::new();
        if let Some(name) = &self.pinned {
            let groups = read_groups(table, table.column(name, "--pinned")?, dataset);
            pinned = pins(&groups, &mut clusters, are_fixed)?;
        }
        Ok(Constraints {
            sizes: sizes.resolve(&clusters)?,
            must_link,
            cannot_link,
            pinned,
            loads: self.loads.resolve(table, dataset)?,
            names: Names { row: Some(row_namer(table, id, dataset)), clusters },
        })
    }
}

/// A column of names over the dataset's rows. A marker such as `n/a` names nothing.
fn read_groups(table: &Table, column: usize, dataset: &mut Dataset) -> Groups {
    let mut groups = Groups::read(table, column, dataset.table_rows());
    let name = &table.names[column];
    dataset.warnings.extend(groups.near_twins(name));
    let is_empty: Vec<bool> = groups.names.iter().map(|value| is_missing_name(value)).collect();
    for (value, &is_empty) in
        groups.names.iter().zip(&is_empty).filter(|(value, _)| is_missing(value))
    {
        let found = format!("In {}, {} counts as", quote(name), quote(value));
        if is_empty {
            dataset.notes.push(format!("{found} an empty cell."));
        } else {
            dataset
                .warnings
                .push(format!("{found} a value; empty those cells to leave their rows free."));
        }
    }
    groups
        .of_row
        .iter_mut()
        .for_each(|group| *group = group.filter(|&group| !is_empty[group as usize]));
    groups
}

/// Whole numbers are clusters' numbers, with -1 for none, unless the clusters have names.
fn pins(groups: &Groups, clusters: &mut Vec<String>, are_fixed: bool) -> Result<Vec<(u32, u32)>> {
    let is_free = |name: &str| is_missing_name(name) || name == "-1";
    let by_number = clusters.is_empty()
        && groups.names.iter().all(|name| is_free(name) || name.parse::<u32>().is_ok());
    let mut known: HashMap<String, u32> = clusters.iter().cloned().zip(0..).collect();
    let mut cluster_of = Vec::new();
    for name in &groups.names {
        if !by_number && !is_free(name) && !known.contains_key(name) {
            ensure!(
                !are_fixed,
                "--pinned holds {}, but the clusters are {}",
                quote(name),
                list(clusters, 20)
            );
            known.insert(name.clone(), clusters.len() as u32);
            clusters.push(name.clone());
        }
        cluster_of.push(if by_number { name.parse().ok() } else { known.get(name).copied() });
    }
    let pin = |(row, group): (u32, &Option<u32>)| Some((row, cluster_of[(*group)? as usize]?));
    Ok((0..).zip(&groups.of_row).filter_map(pin).collect())
}

/// Names a point by its id, or else by its row in the table.
pub fn row_namer(
    table: &Arc<Table>,
    id: Option<usize>,
    dataset: &Dataset,
) -> Arc<dyn Fn(usize) -> String + Send + Sync> {
    let (table, rows) = (Arc::clone(table), dataset.rows.clone());
    Arc::new(move |point| {
        let row = rows[point] as usize;
        let by_id = |id| Some(format!("{} {}", table.names[id], quote(&key(table.cell(row, id))?)));
        id.and_then(by_id).unwrap_or_else(|| format!("row {}", row + 1))
    })
}

/// A name for each of `count` clusters: those given, then numbers.
pub fn cluster_names(given: &[String], count: usize) -> Vec<String> {
    let mut fresh = FreshNames::beside(given);
    let numbers = (given.len()..count).map(|number| match given {
        [] => number.to_string(),
        _ => fresh.take(&number.to_string()),
    });
    given.iter().take(count).cloned().chain(numbers).collect()
}
