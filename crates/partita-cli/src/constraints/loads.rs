//! The load flags.

use anyhow::{Context, Result, bail, ensure};
use partita::constraints::{Load, parse_share};

use crate::args::LoadArgs;
use crate::features::Dataset;
use crate::table::{Reading, Table};
use crate::words::quote;

impl LoadArgs {
    pub fn resolve(&self, table: &Table, dataset: &Dataset) -> Result<Vec<Load>> {
        let columns: Vec<usize> =
            self.load.iter().map(|name| table.column(name, "--load")).collect::<Result<_>>()?;
        let mut loads: Vec<Load> =
            columns.iter().map(|&column| read(table, column, dataset)).collect::<Result<_>>()?;
        let number = |text: &str, flag: &str| {
            text.trim()
                .parse::<f64>()
                .ok()
                .with_context(|| format!("{} in {flag} is not a number", quote(text)))
        };
        for (load, text) in by_load(&self.min_load, table, &columns, "--min-load")? {
            loads[only(load, &columns, "--min-load")?].min.push(number(text, "--min-load")?);
        }
        for (load, text) in by_load(&self.max_load, table, &columns, "--max-load")? {
            loads[only(load, &columns, "--max-load")?].max.push(number(text, "--max-load")?);
        }
        for (load, text) in by_load(&self.load_tolerance, table, &columns, "--load-tolerance")? {
            let share = parse_share(text).context("in --load-tolerance")?;
            let chosen =
                loads.iter_mut().enumerate().filter(|&(at, _)| load.is_none_or(|load| load == at));
            chosen.for_each(|(_, load)| load.tolerance = Some(share));
        }
        Ok(loads)
    }
}

/// Each value of a flag, with the load that the last `COL=` before it names.
fn by_load<'a>(
    values: &'a [String],
    table: &Table,
    columns: &[usize],
    flag: &str,
) -> Result<Vec<(Option<usize>, &'a str)>> {
    let mut found = Vec::new();
    for value in values {
        let mut load = None;
        for mut text in value.split(',') {
            if let Some((name, rest)) = text.rsplit_once('=') {
                let column = table.column(name, flag)?;
                load = columns.iter().position(|&known| known == column);
                ensure!(load.is_some(), "{flag} names {}, which is not a --load", quote(name));
                text = rest;
            }
            found.push((load, text));
        }
    }
    Ok(found)
}

fn only(load: Option<usize>, columns: &[usize], flag: &str) -> Result<usize> {
    let sole = (columns.len() == 1).then_some(0);
    load.or(sole).with_context(|| format!("with several loads, write {flag} as COLUMN=VALUE"))
}

fn read(table: &Table, column: usize, dataset: &Dataset) -> Result<Load> {
    let content = &table.contents[column];
    content.require_decided(table, column)?;
    let value = |row| {
        let cell = table.cell(row, column);
        let fault = match content.read(&cell) {
            Reading::Number(value) if value >= 0.0 => return Ok(value),
            Reading::Number(_) => "is negative".into(),
            _ if content.is_numeric() => content.fault(&cell),
            _ => "is not a number".into(),
        };
        bail!("{}: the load {} {fault}", table.place(row, column), quote(&cell.to_string()))
    };
    let values = dataset.table_rows().map(value).collect::<Result<_>>()?;
    Ok(Load { name: table.names[column].clone(), values, ..Load::default() })
}
