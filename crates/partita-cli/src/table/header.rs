//! Tells the header from the title above it and from the data below.

use anyhow::{Context, Result};

use super::cell::{Cell, Grid};
use super::frame::filled;
use super::number::{any_value, is_currency, is_missing, is_unit, spelling};
use crate::words::plural;

/// How many rows may stand above the data.
const MOST_ABOVE: usize = 50;
const SAMPLE_ROWS: usize = 120;
const SAMPLE_CELLS: usize = 200_000;

/// Where the user says that the column names are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Header {
    #[default]
    Find,
    Absent,
    Line(usize),
}

pub struct Head {
    /// The grid's row that names the columns.
    pub row: Option<usize>,
    /// How many of the filled rows stand above the data.
    pub first_data: usize,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Missing,
    Number(f64),
    Word,
}

impl Kind {
    pub fn value(self) -> Option<f64> {
        if let Self::Number(value) = self { Some(value) } else { None }
    }
}

pub fn kind(cell: &Cell) -> Kind {
    match cell {
        Cell::Empty => Kind::Missing,
        Cell::Text(text) => match any_value(text) {
            Some(value) => Kind::Number(value),
            None if is_missing(text) => Kind::Missing,
            None => Kind::Word,
        },
        other => other.stored_number().map_or(Kind::Word, Kind::Number),
    }
}

/// Finds the header among `rows`, the rows of the grid that hold anything.
pub fn find(grid: &dyn Grid, rows: &[u32], header: Header) -> Result<Head> {
    let top = &rows[..rows.len().min(SAMPLE_ROWS)];
    let line = |at: usize| grid.line(rows[at] as usize);
    let (at, first_data) = match header {
        Header::Absent => return Ok(Head { row: None, first_data: 0, notes: Vec::new() }),
        Header::Line(wanted) => {
            let at = rows.binary_search_by_key(&wanted, |&row| grid.line(row as usize)).ok();
            let at =
                at.with_context(|| format!("line {wanted}, given as --header-line, is empty"))?;
            (Some(at), at + 1)
        }
        Header::Find => Sample::new(grid, top).locate(),
    };
    let mut notes = Vec::new();
    let above = at.unwrap_or(first_data);
    if above > 0 {
        notes.push(format!("Left out {} above line {}.", plural(above, "line"), line(above)));
    }
    match at {
        Some(at) if first_data > at + 1 && first_data < rows.len() => {
            notes.push(format!("Left out line {}, which holds units.", line(at + 1)));
        }
        Some(at) if header == Header::Find && holds_only_numbers(grid, rows[at]) => {
            notes.push(format!(
                "Took line {} as column names; --no-header takes it as data.",
                line(at)
            ));
        }
        Some(_) => {}
        None => notes.push(format!(
            "No header was found, so the columns are x1, x2 and so on. If line {0} names them, \
             add --header-line {0}.",
            line(first_data)
        )),
    }
    Ok(Head { row: at.map(|at| rows[at] as usize), first_data, notes })
}

fn holds_only_numbers(grid: &dyn Grid, row: u32) -> bool {
    filled(grid, row as usize).all(|(_, cell)| kind(&cell).value().is_some())
}

/// The first filled rows of a grid.
struct Sample<'a> {
    grid: &'a dyn Grid,
    rows: &'a [u32],
    kinds: Vec<Vec<Kind>>,
    /// The columns that hold numbers further down.
    numeric: Vec<usize>,
    /// How many cells a row further down fills.
    typical: usize,
}

impl<'a> Sample<'a> {
    fn new(grid: &'a dyn Grid, rows: &'a [u32]) -> Self {
        let mut kinds: Vec<Vec<Kind>> = Vec::new();
        let mut cells = 0;
        for row in rows.iter().map(|&row| row as usize) {
            kinds.push((0..grid.width(row)).map(|column| kind(&grid.cell(row, column))).collect());
            cells += grid.width(row);
            if cells > SAMPLE_CELLS && kinds.len() >= 8 {
                break;
            }
        }
        let lower = kinds.len() / 2..kinds.len();
        let width = kinds[lower.clone()].iter().map(Vec::len).max().unwrap_or(0);
        let is_numeric = |&column: &usize| {
            let cells = kinds[lower.clone()].iter().filter_map(|row| row.get(column));
            let numbers = cells.clone().filter(|kind| kind.value().is_some()).count();
            numbers > cells.filter(|&&kind| kind == Kind::Word).count()
        };
        let numeric = (0..width).filter(is_numeric).collect();
        let mut fills: Vec<usize> =
            lower.map(|at| filled(grid, rows[at] as usize).count()).collect();
        fills.sort_unstable();
        Self { grid, rows, kinds, numeric, typical: fills[fills.len() / 2] }
    }

    /// The header, if there is one, and the first row of data.
    fn locate(&self) -> (Option<usize>, usize) {
        let top = 0..self.kinds.len().min(MOST_ABOVE);
        if self.numeric.is_empty() {
            let at = top.into_iter().find(|&at| self.filled(at) >= self.typical).unwrap_or(0);
            return (Some(at), at + 1);
        }
        let first_data = top.clone().find(|&at| self.is_data(at)).unwrap_or(top.end.min(1));
        let candidates = (0..first_data).filter(|&at| self.could_name_columns(at));
        let below_names =
            |at: usize| at > 0 && self.could_name_columns(at - 1) && self.holds_units(at);
        let words = |at: usize| self.kinds[at].iter().filter(|&&kind| kind == Kind::Word).count();
        let best = candidates
            .filter(|&at| !below_names(at))
            .max_by_key(|&at| (self.filled(at).min(self.typical), words(at).min(self.typical)));
        // Of two rows that could both be the header, the lower may be data with stray text. Taking
        // the upper gets that text named, where taking the lower would lose a row unseen.
        let yields = |at: usize| {
            at > 0
                && self.could_name_columns(at - 1)
                && self.filled(at - 1) >= self.filled(at)
                && !self.is_title_of(at)
        };
        match best.map(|at| at - usize::from(yields(at))) {
            Some(at) if at + 1 < first_data && self.holds_units(at + 1) => (Some(at), at + 2),
            Some(at) => (Some(at), at + 1),
            None if self.is_numbered_header(first_data) => (Some(first_data), first_data + 1),
            // Rows above that hold measurements are data with a fault, which will be named.
            None => (None, (0..first_data).find(|&at| self.is_wide(at)).unwrap_or(first_data)),
        }
    }

    fn cells(&self, at: usize) -> impl Iterator<Item = (usize, Cell<'_>)> {
        filled(self.grid, self.rows[at] as usize)
    }

    fn filled(&self, at: usize) -> usize {
        self.cells(at).count()
    }

    fn numeric_cells(&self, at: usize) -> impl Iterator<Item = Kind> + Clone {
        let row = self.kinds.get(at).map_or(&[][..], Vec::as_slice);
        self.numeric.iter().map(|&column| row.get(column).copied().unwrap_or(Kind::Missing))
    }

    /// Whether a row spans the table, as a title does not.
    fn is_wide(&self, at: usize) -> bool {
        let unnamed_index = self.kinds[at].first() == Some(&Kind::Missing) && self.typical == 2;
        self.filled(at) * 2 > self.typical || unnamed_index
    }

    /// Whether the row above this one reads as a title or a caption rather than as names.
    fn is_title_of(&self, at: usize) -> bool {
        let line = |at: usize| self.grid.line(self.rows[at] as usize);
        let is_prose = |at: usize| {
            self.cells(at).map(|(_, cell)| cell.to_string()).any(|text| {
                text.starts_with([' ', '#'])
                    || text.ends_with(':')
                    || text.split_whitespace().count() > 2
            })
        };
        line(at) > line(at - 1) + 1
            || (is_prose(at - 1) && !is_prose(at))
            || self.numeric_cells(at - 1).any(|kind| kind != Kind::Word)
    }

    fn is_data(&self, at: usize) -> bool {
        let is_caption = self
            .cells(at)
            .next()
            .is_some_and(|(_, cell)| cell.to_string().trim_end().ends_with(':'));
        let mut cells = self.numeric_cells(at);
        self.is_wide(at)
            && !is_caption
            && cells.clone().any(|kind| kind.value().is_some())
            && cells.all(|kind| kind != Kind::Word)
    }

    fn could_name_columns(&self, at: usize) -> bool {
        let mut cells = self.numeric_cells(at);
        let words = cells.clone().filter(|&kind| kind == Kind::Word).count();
        let numbers: Vec<f64> = cells.by_ref().filter_map(Kind::value).collect();
        // Years or wavelengths may be names too, but they come in order.
        let in_order = numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b);
        let named_by_numbers =
            in_order && (numbers.len() > 3 || numbers.iter().all(|n| n.fract() == 0.0));
        // `Na` is sodium, not a missing value, when no number stands beside it.
        let named = words > 0 || (numbers.is_empty() && self.filled(at) >= self.typical && at == 0);
        self.is_wide(at) && named && (words > numbers.len() || named_by_numbers)
    }

    fn holds_units(&self, at: usize) -> bool {
        let (mut units, mut others) = (0, 0);
        for (_, cell) in
            self.cells(at).filter(|(column, _)| self.numeric.binary_search(column).is_ok())
        {
            let text = cell.to_string();
            if text.trim().starts_with(['(', '[']) || is_unit(text.trim()) {
                units += 1;
            } else if !is_missing(&text) {
                others += 1;
            }
        }
        units > others && self.numeric_cells(at).all(|kind| kind.value().is_none())
    }

    /// Whether a row counts the columns, as pandas does, or names them by years, wavelengths or
    /// quantities such as `100m`.
    fn is_numbered_header(&self, at: usize) -> bool {
        let names: Vec<f64> = self.numeric_cells(at).filter_map(Kind::value).collect();
        let has_point = |(column, cell): (usize, Cell)| {
            self.numeric.binary_search(&column).is_ok() && cell.to_string().contains(['.', ','])
        };
        if at + 1 >= self.kinds.len() || self.cells(at).any(has_point) {
            return false;
        }
        let below = (at + 1..self.kinds.len()).flat_map(|at| self.numeric_cells(at));
        let below: Vec<f64> = below.filter_map(Kind::value).collect();
        let fractions = below.iter().filter(|value| value.fract() != 0.0).count() * 3 > below.len();
        let is_year = |value: &f64| (1800.0..2200.0).contains(value);
        let step = names.get(1).map_or(1.0, |second| second - names[0]);
        let even = step > 0.0 && names.windows(2).all(|pair| pair[1] - pair[0] == step);
        // In a square table, 0, 1, 2 may be the first row of distances.
        let counts =
            names.first() == Some(&0.0) && step == 1.0 && even && names.len() != self.kinds.len();
        let in_order = names.len() > 1
            && (names.is_sorted_by(|a, b| a < b) || names.is_sorted_by(|a, b| a > b));
        let years = in_order && names.iter().all(is_year);
        let units = |at: usize| {
            let cells = self.cells(at).filter_map(|(_, cell)| spelling(&cell.to_string()));
            cells.filter(|found| !found.unit.is_empty() && !is_currency(found.unit)).count()
        };
        let quantities = in_order
            && units(at) == names.len()
            && (at + 1..self.kinds.len()).all(|at| units(at) == 0);
        quantities
            || (counts && (names.len() > 3 || (names.len() > 1 && fractions && below.len() > 20)))
            || (even && fractions && names.len() > 2)
            || (years && below.iter().filter(|value| is_year(value)).count() * 2 < below.len())
    }
}
