//! Learns what each column holds, and how its numbers are spelled.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::number::{self, Decimal, Spelling};
use super::{Cell, Table};
use crate::words::quote;

/// Rows that can show a column to be measurements, which spares a pass over the rest.
const FIRST_ROWS: usize = 1_000;
const BLOCK_CELLS: usize = 1 << 16;

/// What one column holds.
#[derive(Debug, Clone, Default)]
pub struct Content {
    pub numbers: usize,
    pub texts: usize,
    pub dates: usize,
    /// The first row that holds text.
    pub first_text: Option<usize>,
    /// Whether a whole number is written with a leading zero, as codes are.
    pub padded: bool,
    /// Whether a flag reads the cells as names, among which `1.10` is not `1.1`.
    pub holds_names: bool,
    /// Whether any value needs more than single precision.
    pub double: bool,
    pub decimal: Decimal,
    pub unit: &'static str,
    /// A row whose number has two readings, if nothing in the table decides between them.
    pub undecided: Option<usize>,
    /// A row whose number has two readings, decided by the delimiter alone.
    presumed: Option<usize>,
    /// The arrays are indexed by [`Decimal`]: cells with a fraction under that mark.
    fractions: [usize; 2],
    /// Cells that make sense under that mark only.
    proofs: [usize; 2],
    /// Cells like `1.234`, by the mark that they hold.
    doubts: [usize; 2],
    first_doubt: Option<usize>,
    with_unit: usize,
}

/// A cell of a column of measurements.
pub enum Reading {
    Number(f64),
    Missing,
    Unreadable,
}

/// The content of every column. `decimal` is the user's word on the decimal mark.
pub fn survey(table: &Table, decimal: Option<Decimal>) -> Vec<Content> {
    let all: Vec<usize> = (0..table.columns()).collect();
    let first_rows = FIRST_ROWS.min(table.rows());
    let mut contents = tally(table, &all, first_rows);
    if first_rows < table.rows() {
        let open: Vec<usize> = all.into_iter().filter(|&at| !contents[at].is_settled()).collect();
        for (&column, content) in open.iter().zip(tally(table, &open, table.rows())) {
            contents[column] = content;
        }
    }
    let numeric = contents.iter().filter(|content| content.is_numeric());
    let proofs = [0, 1].map(|mark| numeric.clone().map(|content| content.proofs[mark]).sum());
    for content in &mut contents {
        match decimal {
            Some(decimal) => content.decimal = decimal,
            None => content.decide(proofs, table.delimiter()),
        }
        if content.with_unit * 2 < content.numbers && !number::is_currency(content.unit) {
            content.unit = "";
        }
    }
    contents
}

/// A cell's text, and its value under each decimal mark.
fn readings(table: &Table, row: usize, column: usize) -> (String, [f64; 2]) {
    let text = table.cell(row, column).to_string();
    let values = number::spelling(&text).map(|spelling| spelling.values).unwrap_or_default();
    (text, values.map(Option::unwrap_or_default))
}

fn tally(table: &Table, columns: &[usize], rows: usize) -> Vec<Content> {
    let blank = || vec![Content::default(); columns.len()];
    let block_rows = (BLOCK_CELLS / columns.len().max(1)).max(64);
    let block = |block: usize| {
        let mut contents = blank();
        for row in block * block_rows..rows.min((block + 1) * block_rows) {
            for (content, &column) in contents.iter_mut().zip(columns) {
                content.count(row, &table.cell(row, column));
            }
        }
        contents
    };
    (0..rows.div_ceil(block_rows)).into_par_iter().map(block).reduce(blank, |mut above, below| {
        above.iter_mut().zip(&below).for_each(|(above, below)| above.merge(below));
        above
    })
}

impl Content {
    /// Whether this is a column of numbers, if need be with faults in it.
    pub fn is_numeric(&self) -> bool {
        self.numbers > 0 && self.numbers >= self.texts + self.dates
    }

    pub fn is_whole(&self) -> bool {
        self.fractions[self.decimal as usize] == 0
    }

    #[inline(always)]
    pub fn read(&self, cell: &Cell) -> Reading {
        let value = match cell {
            Cell::Empty => return Reading::Missing,
            Cell::Text(text) => match number::plain(text, self.decimal) {
                Some(value) if self.unit.is_empty() => Some(value),
                _ if number::is_missing(text) => return Reading::Missing,
                _ => self.read_spelled(text),
            },
            other => other.stored_number(),
        };
        match value {
            Some(value) if value.is_finite() => Reading::Number(value),
            Some(value) if value.is_nan() => Reading::Missing,
            _ => Reading::Unreadable,
        }
    }

    fn read_spelled(&self, text: &str) -> Option<f64> {
        let Spelling { values, unit } = number::spelling(text)?;
        let value = values[self.decimal as usize]?;
        let needs_no_unit = value == 0.0 || number::is_currency(self.unit);
        (unit == self.unit || (unit.is_empty() && needs_no_unit)).then_some(value)
    }

    /// Why a cell is [`Reading::Unreadable`], worded to follow its value.
    pub fn fault(&self, cell: &Cell) -> String {
        let text = cell.to_string();
        match number::spelling(&text) {
            _ if number::any_value(&text).is_some_and(f64::is_infinite) => "is not finite".into(),
            Some(Spelling { values, .. }) if values[self.decimal as usize].is_none() => {
                let mark = if self.decimal == Decimal::Point { "point" } else { "comma" };
                format!("does not fit the decimal {mark} of the other numbers (see --decimal)")
            }
            Some(_) if self.unit.is_empty() => "has a unit that the other numbers lack".into(),
            Some(_) => format!("is not in {}, as the other numbers are", self.unit),
            None => "is not a number, although most of the column is".into(),
        }
    }

    /// Fails if the column's numbers have two readings.
    pub fn require_decided(&self, table: &Table, column: usize) -> Result<()> {
        let Some(row) = self.undecided else { return Ok(()) };
        let (text, [point, comma]) = readings(table, row, column);
        bail!(
            "{}: {} is ambiguous, and no other number shows which mark is the decimal one. Add \
             --decimal point to read it as {point}, or --decimal comma to read it as {comma}",
            table.place(row, column),
            quote(&text)
        )
    }

    /// A note if the column's numbers have two readings, and the delimiter chose one.
    pub fn presumption(&self, table: &Table, column: usize) -> Option<String> {
        let (text, values) = readings(table, self.presumed?, column);
        let [taken, other] = [0, 1].map(|other| values[self.decimal as usize ^ other]);
        Some(format!("Read {} as {taken}, not {other}; --decimal changes that.", quote(&text)))
    }

    #[inline]
    fn count(&mut self, row: usize, cell: &Cell) {
        match cell {
            Cell::Empty => {}
            Cell::Text(text) => self.count_text(row, text.trim_ascii()),
            Cell::Date(_) | Cell::Time(_) => self.dates += 1,
            Cell::Bool(_) => self.count_word(row),
            Cell::Integer(_) | Cell::Double(_) | Cell::Single(_) => {
                if let Some(value) = cell.stored_number().filter(|value| !value.is_nan()) {
                    self.count_number([value; 2]);
                    self.double |= !matches!(cell, Cell::Single(_));
                }
            }
        }
    }

    fn count_number(&mut self, values: [f64; 2]) {
        self.numbers += 1;
        for (fractions, value) in self.fractions.iter_mut().zip(values) {
            *fractions += usize::from(value.abs() < 1e18 && value != value as i64 as f64);
        }
    }

    fn count_word(&mut self, row: usize) {
        self.texts += 1;
        self.first_text.get_or_insert(row);
    }

    fn count_text(&mut self, row: usize, text: &str) {
        self.double = true;
        let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
        if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) {
            self.numbers += 1;
            self.padded |= text.len() > 1 && text.starts_with('0');
            return;
        }
        // `1.234` may be a thousand and more, so it takes the long way.
        let may_be_grouped = (5..=7).contains(&digits.len()) && digits[digits.len() - 4] == b'.';
        if let Some(value) = number::plain(text, Decimal::Point).filter(|_| !may_be_grouped) {
            if !value.is_nan() {
                self.count_number([value; 2]);
                self.proofs[0] += usize::from(digits.contains(&b'.'));
            }
            return;
        }
        let Some(Spelling { values, unit }) = number::spelling(text) else {
            if !number::is_missing(text) {
                self.count_word(row);
            }
            return;
        };
        match values {
            [Some(point), Some(comma)] if point != comma => {
                self.doubts[usize::from(text.contains([',', '\u{ff0c}']))] += 1;
                self.first_doubt.get_or_insert(row);
            }
            [Some(_), Some(_)] => {}
            [point, _] => self.proofs[usize::from(point.is_none())] += 1,
        }
        self.count_number(values.map(Option::unwrap_or_default));
        if self.unit.is_empty() {
            self.unit = unit;
        }
        self.with_unit += usize::from(!unit.is_empty());
    }

    fn merge(&mut self, below: &Self) {
        self.numbers += below.numbers;
        self.texts += below.texts;
        self.dates += below.dates;
        self.with_unit += below.with_unit;
        self.first_text = self.first_text.or(below.first_text);
        self.first_doubt = self.first_doubt.or(below.first_doubt);
        self.padded |= below.padded;
        self.double |= below.double;
        if self.unit.is_empty() {
            self.unit = below.unit;
        }
        for mark in 0..2 {
            self.fractions[mark] += below.fractions[mark];
            self.proofs[mark] += below.proofs[mark];
            self.doubts[mark] += below.doubts[mark];
        }
    }

    /// Whether the first rows are plainly measurements. Faults further down show when they are read.
    fn is_settled(&self) -> bool {
        let mark = usize::from(self.proofs[1] > 0);
        let proved = self.first_doubt.is_none() || self.proofs[mark] > 10;
        self.texts + self.dates == 0
            && self.fractions[mark] > 10
            && self.proofs[1 - mark] == 0
            && proved
    }

    /// Picks the decimal mark from this column's proofs, then the table's, then the delimiter.
    fn decide(&mut self, in_table: [usize; 2], delimiter: Option<u8>) {
        let likelier = |[point, comma]: [usize; 2]| {
            if comma > point { Decimal::Comma } else { Decimal::Point }
        };
        let own = likelier(self.proofs);
        // One slip must not turn a column of fractions into thousands.
        let convincing = self.proofs[own as usize] > self.doubts[1 - own as usize];
        let table = likelier(in_table);
        self.decimal = if convincing { own } else { table };
        let settled_by_table = in_table[table as usize] > 2 * in_table[1 - table as usize]
            && (in_table[table as usize] > 1 || self.doubts[1 - table as usize] <= 1);
        if convincing || settled_by_table || self.first_doubt.is_none() {
            return;
        }
        match (self.doubts, delimiter) {
            ([_, 0], delimiter) if delimiter != Some(b';') => self.decimal = Decimal::Point,
            ([0, _], Some(b';')) => {
                (self.decimal, self.presumed) = (Decimal::Comma, self.first_doubt)
            }
            ([0, _], Some(b',')) => {
                (self.decimal, self.presumed) = (Decimal::Point, self.first_doubt)
            }
            _ => self.undecided = self.first_doubt,
        }
    }
}
