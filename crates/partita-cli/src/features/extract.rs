//! Reads the chosen columns into one matrix, and deals with missing values.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use partita::Real;
use rayon::prelude::*;

use super::recipe::{Encoding, Feature, Recipe};
use super::{Claim, Missing, scaling};
use crate::table::{Content, Decimal, Reading, Table, is_missing_name, key};
use crate::words::{plural, quote};
use crate::{limits, memory};

const BLOCK_VALUES: usize = 1 << 15;

pub struct Extracted<T> {
    /// Unscaled, one row after another.
    pub values: Vec<T>,
    /// The table's row behind each row of `values`.
    pub rows: Vec<u32>,
    pub notes: Vec<String>,
}

/// Where one column of the table goes in a row of the matrix.
struct Slot<'a> {
    column: usize,
    content: &'a Content,
    offset: usize,
    categories: Option<HashMap<&'a str, usize>>,
}

pub struct Extraction<'a> {
    pub table: &'a Table,
    /// The table's column behind each of the recipe's.
    pub columns: &'a [usize],
    pub claims: &'a [Claim],
    pub missing: Missing,
}

impl Extraction<'_> {
    /// Medians that the recipe lacks and `--missing median` needs are added to it.
    pub fn run<T: Real>(&self, recipe: &mut Recipe) -> Result<Extracted<T>> {
        let (table, width) = (self.table, recipe.width());
        limits::check_shape(table.rows(), width)
            .context("with a column for each category, the table is too large")?;
        let unknown = AtomicUsize::new(0);
        let mut values = self.read::<T>(recipe, &unknown)?;
        let mut notes = Vec::new();
        if let unknown @ 1.. = unknown.into_inner() {
            notes.push(format!(
                "{} held a category that the model has not seen.",
                plural(unknown, "cell")
            ));
        }
        if self.missing == Missing::Median {
            let filled = values.iter().filter(|value| !value.is_finite()).count();
            if filled > 0 {
                fill(&mut values, recipe)?;
                notes.push(format!(
                    "Filled {} with the column's median.",
                    plural(filled, "missing value")
                ));
            }
        }
        let mut rows = Vec::with_capacity(table.rows());
        for row in 0..table.rows() {
            let range = row * width..(row + 1) * width;
            let has_gap = self.missing == Missing::Skip
                && !values[range.clone()].iter().all(|value| value.is_finite());
            if !has_gap && self.has_required_cells(row)? {
                if rows.len() < row {
                    values.copy_within(range, rows.len() * width);
                }
                rows.push(row as u32);
            }
        }
        ensure!(
            !rows.is_empty(),
            "every row has a missing value; fill the gaps with --missing median, or use fewer columns"
        );
        values.truncate(rows.len() * width);
        if rows.len() < table.rows() {
            notes.push(format!(
                "Skipped {} with missing values.",
                plural(table.rows() - rows.len(), "row")
            ));
        }
        Ok(Extracted { values, rows, notes })
    }

    /// The matrix, with NaN for a missing value.
    fn read<T: Real>(&self, recipe: &Recipe, unknown: &AtomicUsize) -> Result<Vec<T>> {
        let (table, width) = (self.table, recipe.width());
        let mut slots = Vec::new();
        let mut offset = 0;
        for (&column, feature) in self.columns.iter().zip(&recipe.columns) {
            let content = &table.contents[column];
            let categories = match &feature.encoding {
                Encoding::Number { .. } => content.require_decided(table, column).map(|()| None)?,
                Encoding::Categories { values } => {
                    Some(values.iter().map(String::as_str).zip(0..).collect())
                }
            };
            slots.push(Slot { column, content, offset, categories });
            offset += feature.width();
        }
        let mut values = memory::zeroed(table.rows() * width)?;
        if width == 0 {
            return Ok(values);
        }
        let is_plain = slots.iter().all(|Slot { categories, content, .. }| {
            categories.is_none() && content.decimal == Decimal::Point && content.unit.is_empty()
        });
        let block_rows = BLOCK_VALUES.div_ceil(width);
        let read_block = |(block, values): (usize, &mut [T])| {
            let mut rows = (block * block_rows..).zip(values.chunks_exact_mut(width));
            rows.try_for_each(|(row, out)| {
                if is_plain && table.plain_numbers(row, self.columns, out) {
                    return Ok(());
                }
                slots.iter().try_for_each(|slot| self.read_cell(row, slot, out, unknown))
            })
            .err()
        };
        let fault =
            values.par_chunks_mut(block_rows * width).enumerate().find_map_first(read_block);
        fault.map_or(Ok(values), Err)
    }

    #[inline(always)]
    fn read_cell<T: Real>(
        &self,
        row: usize,
        slot: &Slot,
        out: &mut [T],
        unknown: &AtomicUsize,
    ) -> Result<()> {
        let cell = self.table.cell(row, slot.column);
        let Some(categories) = &slot.categories else {
            out[slot.offset] = T::from_f64(match slot.content.read(&cell) {
                Reading::Number(value) => value,
                Reading::Missing if self.missing != Missing::Error => f64::NAN,
                _ => return Err(self.fault(row, slot.column)),
            });
            return Ok(());
        };
        match key(cell)
            .filter(|value| !is_missing_name(value))
            .map(|value| categories.get(&*value).copied())
        {
            Some(Some(category)) => out[slot.offset + category] = T::from_f64(1.0),
            Some(None) => drop(unknown.fetch_add(1, Ordering::Relaxed)),
            None if self.missing == Missing::Error => {
                return Err(self.missing_value(row, slot.column));
            }
            None => out[slot.offset..][..categories.len()].fill(T::from_f64(f64::NAN)),
        }
        Ok(())
    }

    #[cold]
    fn fault(&self, row: usize, column: usize) -> Error {
        let (cell, content) = (self.table.cell(row, column), &self.table.contents[column]);
        if matches!(content.read(&cell), Reading::Missing) {
            return self.missing_value(row, column);
        }
        let is_text = |&column: &usize| {
            let content = &self.table.contents[column];
            !content.is_numeric()
                || matches!(content.read(&self.table.cell(row, column)), Reading::Unreadable)
        };
        let may_be_header = row < 20 && self.columns.iter().all(is_text);
        let hint = if may_be_header {
            ". If this row names the columns, give it as --header-line"
        } else {
            ""
        };
        anyhow!(
            "{}: {} {}. Correct or empty the cell, or leave the column out with --ignore{hint}",
            self.table.place(row, column),
            quote(&cell.to_string()),
            content.fault(&cell)
        )
    }

    fn missing_value(&self, row: usize, column: usize) -> Error {
        let cell = self.table.cell(row, column);
        let shown = if cell.is_blank() {
            String::new()
        } else {
            format!(" ({})", quote(&cell.to_string()))
        };
        anyhow!(
            "{}: the value is missing{shown}. Add --missing skip to leave such rows without a \
             cluster, or --missing median to fill the gaps",
            self.table.place(row, column)
        )
    }

    #[inline]
    fn has_required_cells(&self, row: usize) -> Result<bool> {
        for &Claim { column, flag, .. } in self.claims.iter().filter(|claim| claim.is_required) {
            let (cell, content) = (self.table.cell(row, column), &self.table.contents[column]);
            if key(cell.borrowed()).is_none()
                || (content.is_numeric() && matches!(content.read(&cell), Reading::Missing))
            {
                if self.missing == Missing::Skip {
                    return Ok(false);
                }
                bail!(
                    "{}: the value is missing, and {flag} needs one for every row. Fill it in, or \
                     add --missing skip to leave such rows out",
                    self.table.place(row, column)
                );
            }
        }
        Ok(true)
    }
}

/// Replaces NaN by the median. A category's median is 1 only if most rows have it.
fn fill<T: Real>(values: &mut [T], recipe: &mut Recipe) -> Result<()> {
    let width = recipe.width();
    let mut medians = scaling::medians(values, width);
    let mut offset = 0;
    for feature in &mut recipe.columns {
        let (at, Feature { name, encoding }) = (offset, &mut *feature);
        match encoding {
            Encoding::Number { median, .. } => {
                medians[at] = *median.get_or_insert(medians[at]);
                ensure!(
                    medians[at].is_finite(),
                    "column {} has no values to take a median of",
                    quote(name)
                );
            }
            Encoding::Categories { values } => {
                medians[at..at + values.len()]
                    .iter_mut()
                    .for_each(|median| *median = median.max(0.0));
            }
        }
        offset += feature.width();
    }
    for (value, &median) in values.iter_mut().zip(medians.iter().cycle()) {
        if !value.is_finite() {
            *value = T::from_f64(median);
        }
    }
    Ok(())
}
