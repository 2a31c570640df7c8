//! A column read as names: labels, ids, categories.

use std::borrow::Cow;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::{Cell, Table};
use crate::words::quote;

/// The distinct values of a column, and which of them each row has.
pub struct Groups {
    /// In order of value if all are numbers, and of spelling otherwise.
    pub names: Vec<String>,
    /// An index into `names`, or `None` for an empty cell.
    pub of_row: Vec<Option<u32>>,
}

/// A cell as a name: without outer spaces, and with `7.0` the same as `7`.
pub fn key(cell: Cell<'_>) -> Option<Cow<'_, str>> {
    let text: Cow<str> = match cell {
        _ if cell.stored_number().is_some_and(f64::is_nan) => return None,
        Cell::Text(Cow::Borrowed(text)) if text.is_ascii() => text.trim().into(),
        other => other.to_string().trim().nfc().collect::<String>().into(),
    };
    match text.strip_suffix(".0") {
        Some(whole) if whole.parse::<i64>().is_ok() => Some(whole.to_owned().into()),
        _ => (!text.is_empty()).then_some(text),
    }
}

impl Groups {
    pub fn read(table: &Table, column: usize, rows: impl Iterator<Item = usize>) -> Self {
        let mut seen = HashMap::new();
        let mut of_row: Vec<Option<u32>> = rows
            .map(|row| {
                let next = seen.len() as u32;
                Some(*seen.entry(key(table.cell(row, column))?).or_insert(next))
            })
            .collect();
        let value = |name: &str| name.parse::<f64>().unwrap_or(f64::NAN);
        let mut sorted: Vec<_> =
            seen.into_iter().map(|(name, first)| (value(&name), name, first)).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        let mut rank = vec![0; sorted.len()];
        for (position, &(_, _, first)) in sorted.iter().enumerate() {
            rank[first as usize] = position as u32;
        }
        of_row.iter_mut().flatten().for_each(|group| *group = rank[*group as usize]);
        Self { names: sorted.into_iter().map(|(_, name, _)| name.into_owned()).collect(), of_row }
    }

    /// The labels of a column whose cells were all required.
    pub fn labels(&self) -> Vec<u32> {
        self.of_row.iter().flatten().copied().collect()
    }

    /// A warning if two names differ only in letter case, which is often a slip.
    pub fn near_twins(&self, column_name: &str) -> Option<String> {
        let mut seen = HashMap::new();
        let (a, b) = self
            .names
            .iter()
            .find_map(|name| Some((seen.insert(name.to_lowercase(), name)?, name)))?;
        Some(format!(
            "In {}, {} and {} count as different values.",
            quote(column_name),
            quote(a),
            quote(b)
        ))
    }
}
