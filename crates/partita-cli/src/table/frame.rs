//! Finds the table in a grid: below its title, and without empty rows, totals and footnotes.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::cell::{Cell, Grid};
use super::header::{self, Header, Kind, kind};
use crate::limits;
use crate::words::{self, among, plural, quote};

const TOTALS: &str = "total totals sum sums grand subtotal summe gesamt totale totaal somme suma";
const AVERAGES: &str = "average avg mean mittelwert moyenne";

/// The part of a grid that is the table.
pub struct Frame {
    pub header: Option<usize>,
    /// The grid's rows that hold data, or `None` for all.
    pub rows: Option<Vec<u32>>,
    pub columns: Range<usize>,
    /// What was left out, in words for the summary.
    pub notes: Vec<String>,
}

impl Frame {
    /// For formats that hold nothing but the table.
    pub fn whole(columns: usize) -> Self {
        Self { header: None, rows: None, columns: 0..columns, notes: Vec::new() }
    }

    /// With `keep_gaps`, a row of empty cells between data rows counts as a row.
    pub fn find(grid: &dyn Grid, header: Header, keep_gaps: bool) -> Result<Self> {
        let all = (0..grid.rows() as u32).into_par_iter().with_min_len(4096);
        let mut rows: Vec<u32> = all.filter(|&row| !is_blank(grid, row as usize)).collect();
        ensure!(!rows.is_empty(), "it is empty");
        let widest = rows.iter().map(|&row| grid.width(row as usize)).max();
        limits::check_shape(1, widest.unwrap_or(0))?;

        let head = header::find(grid, &rows, header)?;
        let mut notes = head.notes;
        rows.drain(..head.first_data);
        drop_footnotes(grid, &mut rows, &mut notes);
        drop_totals(grid, &mut rows, &mut notes);
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else {
            bail!("it has a header but no rows");
        };
        let columns = columns(grid, head.row, &rows)?;
        limits::check_shape(rows.len(), columns.len())?;

        if keep_gaps && columns.len() > 1 {
            let is_gap = |row| is_blank(grid, row) && grid.width(row) >= columns.end;
            rows.extend((first..last).filter(|&row| is_gap(row as usize)));
            rows.sort_unstable();
        }
        let left_out = (last - first) as usize + 1 - rows.len();
        if left_out > 0 {
            notes.push(format!("Left out {} without data.", plural(left_out, "row")));
        }
        Ok(Self { header: head.row, rows: Some(rows), columns, notes })
    }
}

fn is_blank(grid: &dyn Grid, row: usize) -> bool {
    filled(grid, row).next().is_none()
}

/// The cells of a row that hold something, with their columns.
pub fn filled(grid: &dyn Grid, row: usize) -> impl DoubleEndedIterator<Item = (usize, Cell<'_>)> {
    let cells = (0..grid.width(row)).map(move |column| (column, grid.cell(row, column)));
    cells.filter(|(_, cell)| !cell.is_blank())
}

/// The text of a row that holds nothing else.
fn lone_text(grid: &dyn Grid, row: usize) -> Option<String> {
    let mut cells = filled(grid, row);
    match (cells.next(), cells.next()) {
        (Some((_, cell)), None) if kind(&cell) == Kind::Word => Some(cell.to_string()),
        _ => None,
    }
}

fn drop_footnotes(grid: &dyn Grid, rows: &mut Vec<u32>, notes: &mut Vec<String>) {
    if rows.iter().take(20).all(|&row| filled(grid, row as usize).nth(1).is_none()) {
        return;
    }
    let is_comment = |row| {
        grid.width(row) == 1 && lone_text(grid, row).is_some_and(|text| text.starts_with('#'))
    };
    rows.retain(|&row| !is_comment(row as usize));
    let lone =
        rows.iter().rev().take_while(|&&row| lone_text(grid, row as usize).is_some()).count();
    // Without an empty row above it, a lone cell may be a row that was cut short.
    let apart = |&at: &usize| grid.line(rows[at] as usize) > grid.line(rows[at - 1] as usize) + 1;
    if lone <= 20
        && let Some(at) = ((rows.len() - lone).max(1)..rows.len()).find(apart)
    {
        let line = grid.line(rows[at] as usize);
        notes.push(format!("Left out the text below the table, from line {line}."));
        rows.truncate(at);
    }
}

/// Drops last rows that are called a total or an average and are one.
fn drop_totals(grid: &dyn Grid, rows: &mut Vec<u32>, notes: &mut Vec<String>) {
    let label_of = |row: u32| {
        let mut cells = filled(grid, row as usize);
        Some(cells.find(|(_, cell)| kind(cell) == Kind::Word)?.1.to_string())
    };
    let label = |row: u32| {
        let label = label_of(row)?;
        let word = words::of_name(&label).into_iter().next()?;
        (among(&word, TOTALS) || among(&word, AVERAGES)).then(|| (among(&word, AVERAGES), label))
    };
    let labelled = rows.iter().rev().take(3).take_while(|&&row| label(row).is_some()).count();
    let (data, summaries) = rows.split_at(rows.len() - labelled);
    let mut found = Vec::new();
    for &row in summaries {
        let Some((is_average, label)) = label(row) else { return };
        let numbers = filled(grid, row as usize)
            .filter_map(|(column, cell)| Some((column, kind(&cell).value()?)));
        let agreements: Vec<bool> = numbers
            .map(|(column, stated)| {
                let values = data.iter().map(|&row| kind(&grid.cell(row as usize, column)).value());
                let sum: f64 = values.flatten().sum();
                let expected = if is_average { sum / data.len() as f64 } else { sum };
                stated != 0.0 && (stated - expected).abs() <= 0.005 * stated.abs()
            })
            .collect();
        let agreeing = agreements.iter().filter(|&&agrees| agrees).count();
        // Any row is near the mean of a column such as the year, and `Average` is also a grade.
        let is_grade = || data.iter().any(|&row| label_of(row).as_ref() == Some(&label));
        let adds_up = match is_average {
            true => 2 * agreeing > agreements.len() && !is_grade(),
            false => agreeing > 0,
        };
        if !adds_up || data.len() < 2 {
            return;
        }
        let line = grid.line(row as usize);
        found.push(format!(
            "Left out line {line}, {}, which sums up the rows above.",
            quote(&label)
        ));
    }
    notes.extend(found);
    rows.truncate(rows.len() - labelled);
}

/// The columns from the first that holds anything to the last.
fn columns(grid: &dyn Grid, header: Option<usize>, rows: &[u32]) -> Result<Range<usize>> {
    let span = |row: usize| {
        let first = filled(grid, row).next().map_or(usize::MAX, |(column, _)| column);
        (first, filled(grid, row).next_back().map_or(0, |(column, _)| column + 1))
    };
    let widen = |a: (usize, usize), b: (usize, usize)| (a.0.min(b.0), a.1.max(b.1));
    let model = header.unwrap_or(rows[0] as usize);
    let known = span(model);
    let (start, end) = (rows.par_iter().with_min_len(4096).map(|&row| row as usize))
        .filter(|&row| known.0 > 0 || grid.width(row) > known.1)
        .map(span)
        .reduce(|| known, widen);
    if grid.is_positional() {
        let room = grid.width(model);
        let misfits = |&&row: &&u32| {
            let width = grid.width(row as usize);
            width < end.min(room) || (width > room && span(row as usize).1 > room)
        };
        if let Some(&row) = rows.par_iter().with_min_len(4096).find_first(misfits) {
            let width = grid.width(row as usize);
            let advice = if width > room {
                "Put cells that hold the delimiter in quotes, name every column, or set --delimiter"
            } else {
                "The row may have been cut short; a missing value needs an empty cell"
            };
            bail!(
                "line {} has {}, but line {} has {}. {advice}",
                grid.line(row as usize),
                plural(width, "cell"),
                grid.line(model),
                words::count(room),
            );
        }
    }
    Ok(start..end)
}
