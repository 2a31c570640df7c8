//! Excel and OpenDocument workbooks.

pub mod write;

use std::io::{self, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Sheets};
use chrono::NaiveDate;

use super::cell::{Cell, Grid};
use super::header::kind;
use super::input::Signature;
use crate::limits::Unpacked;
use crate::words::{list, quote};

const DAMAGED: &str =
    "it is not a workbook, or it is damaged, cut short or protected by a password";
/// Merged cells may add this many cells for each that the sheet holds.
const MOST_COPIES: usize = 16;
/// Excel keeps 15 digits, so longer whole numbers are written as text.
const MAX_INTEGER: u64 = 999_999_999_999_999;

#[derive(Clone)]
struct Entry {
    row: u32,
    column: u32,
    style: u32,
    cell: Cell<'static>,
    /// The cell is a number that is shown with leading zeros, and is held as that text.
    is_padded: bool,
}

impl Entry {
    /// Gives a number with a format such as `00000` the zeros that the user sees.
    fn pad(&mut self, format: &str) {
        if let Cell::Integer(value @ 0..) = self.cell
            && (3..=20).contains(&format.len())
            && format.bytes().all(|byte| byte == b'0')
        {
            self.cell = Cell::Text(format!("{value:00$}", format.len()).into());
            self.is_padded = true;
        }
    }

    /// The number behind a padded cell.
    fn unpadded(&self) -> Option<Cell<'static>> {
        self.is_padded.then(|| self.cell.to_string().parse().ok().map(Cell::Integer))?
    }
}

/// The cells of one sheet that hold something. A far-off cell costs no more than a near one.
pub struct Sheet {
    pub name: String,
    /// The other sheets that could have been read.
    pub others: Vec<String>,
    entries: Vec<Entry>,
    /// Where each filled row starts in `entries`, and where the last one ends.
    starts: Vec<usize>,
    /// The number format of each style.
    formats: Vec<Option<String>>,
}

impl Sheet {
    /// Reads the named sheet, or else the first visible one with rows of numbers.
    pub fn read(bytes: &[u8], wanted: Option<&str>) -> Result<Self> {
        if Signature::of(bytes) == Signature::ZippedWorkbook {
            check_unpacked_size(bytes)?;
        }
        let mut book =
            calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).ok().context(DAMAGED)?;
        if let Some(wanted) = wanted {
            let names = book.sheet_names();
            let by_name = names
                .iter()
                .find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
            let by_number = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
            let Some(name) = by_name.or_else(by_number) else {
                bail!("it has no sheet {}; its sheets are {}", quote(wanted), list(&names, 20));
            };
            return Self::load(&mut book, name).context(DAMAGED);
        }
        let names: Vec<String> = (book.sheets_metadata().iter())
            .filter(|sheet| {
                sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
            })
            .map(|sheet| sheet.name.clone())
            .collect();
        let mut best: Option<Self> = None;
        for name in &names {
            let sheet = Self::load(&mut book, name).context(DAMAGED)?;
            let is_table = sheet.has_rows_of_numbers();
            if is_table || best.as_ref().is_none_or(|best| sheet.entries.len() > best.entries.len())
            {
                best = Some(sheet);
            }
            if is_table {
                break;
            }
        }
        let mut sheet = best.context("it has no visible sheet; name one with --sheet")?;
        sheet.others = names.into_iter().filter(|name| *name != sheet.name).collect();
        Ok(sheet)
    }

    fn load(book: &mut Sheets<Cursor<&[u8]>>, name: &str) -> Result<Self> {
        let (mut entries, mut formats) = (Vec::new(), Vec::new());
        let mut push = |(row, column): (u32, u32), style: usize, data: Data| {
            let cell = to_cell(data);
            if cell != Cell::Empty {
                entries.push(Entry { row, column, style: style as u32, cell, is_padded: false });
            }
        };
        if let Sheets::Xlsx(book) = book {
            let mut reader = book.worksheet_cells_reader(name)?;
            while let Some((cell, style)) = reader.next_cell_with_style_id()? {
                push(cell.get_position(), style, cell.get_value().clone().into());
            }
            let codes = reader
                .styles()
                .iter()
                .map(|style| Some(&style.number_format.as_ref()?.format_code));
            formats.extend(
                codes.map(|code| {
                    code.filter(|code| !code.is_empty() && *code != "General").cloned()
                }),
            );
        } else {
            let range = book.worksheet_range(name)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                push((top + row as u32, left + column as u32), 0, data.clone());
            }
        }
        for entry in &mut entries {
            if let Some(Some(format)) = formats.get(entry.style as usize) {
                entry.pad(format);
            }
        }
        entries.sort_by_key(|entry| (entry.row, entry.column));
        let merged = match book {
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(name)?,
            Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(name)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(name)?,
            Sheets::Ods(_) => Vec::new(),
        };
        fill_down(&mut entries, &merged)?;
        let is_start = |&at: &usize| at == 0 || entries[at - 1].row != entries[at].row;
        let starts = (0..entries.len()).filter(is_start).chain([entries.len()]).collect();
        Ok(Self { name: name.into(), others: Vec::new(), entries, starts, formats })
    }

    fn has_rows_of_numbers(&self) -> bool {
        let has_number =
            |&row: &usize| self.row(row).iter().any(|entry| kind(&entry.cell).value().is_some());
        (0..self.rows()).filter(has_number).nth(4).is_some()
    }

    fn row(&self, row: usize) -> &[Entry] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    fn entry(&self, row: usize, column: usize) -> Option<&Entry> {
        let row = self.row(row);
        let at_its_place = row.get(column).filter(|entry| entry.column as usize == column);
        at_its_place.or_else(|| {
            Some(&row[row.binary_search_by_key(&column, |entry| entry.column as usize).ok()?])
        })
    }
}

/// Repeats the value of cells that are merged down one column, in each row that holds anything.
fn fill_down(entries: &mut Vec<Entry>, merged: &[Dimensions]) -> Result<()> {
    if merged.is_empty() {
        return Ok(());
    }
    let place = |entry: &Entry| (entry.row, entry.column);
    let mut rows: Vec<u32> = entries.iter().map(|entry| entry.row).collect();
    rows.dedup();
    let mut copies = Vec::new();
    for Dimensions { start, end } in merged.iter().filter(|range| range.start.1 == range.end.1) {
        let Ok(top) = entries.binary_search_by_key(start, place) else { continue };
        let below = rows[rows.partition_point(|&row| row <= start.0)..].iter();
        let covered = below.take_while(|&&row| row <= end.0);
        copies.extend(covered.map(|&row| Entry { row, ..entries[top].clone() }));
        ensure!(copies.len() <= MOST_COPIES * entries.len(), "its merged cells overlap");
    }
    entries.extend(copies);
    entries.sort_by_key(place);
    entries.dedup_by_key(|entry| place(entry));
    Ok(())
}

/// Unpacks the archive into nothing, because the sizes that it states may be false.
fn check_unpacked_size(bytes: &[u8]) -> Result<()> {
    let limit = Unpacked::text(bytes.len());
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok().context(DAMAGED)?;
    let mut total = 0;
    for index in 0..archive.len() {
        let part = archive.by_index(index).context(DAMAGED)?;
        total += io::copy(&mut part.take(limit.most + 1), &mut io::sink()).context(DAMAGED)?;
        limit.check(total)?;
    }
    Ok(())
}

fn to_cell(data: Data) -> Cell<'static> {
    match data {
        Data::Empty => Cell::Empty,
        Data::Int(value) => Cell::Integer(value),
        Data::Float(value) if value.fract() == 0.0 && value.abs() <= MAX_INTEGER as f64 => {
            Cell::Integer(value as i64)
        }
        Data::Float(value) => Cell::Double(value),
        Data::Bool(value) => Cell::Bool(value),
        Data::DateTime(value) if value.is_duration() || value.as_f64() < 1.0 => {
            Cell::Time(value.as_f64())
        }
        Data::DateTime(value) => {
            let (year, month, day, hour, minute, second, milli) = value.to_ymd_hms_milli();
            NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())
                .and_then(|date| {
                    date.and_hms_milli_opt(hour.into(), minute.into(), second.into(), milli.into())
                })
                .map_or(Cell::Double(value.as_f64()), Cell::Date)
        }
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            Cell::Text(text.into())
        }
        Data::Error(error) => Cell::Text(error.to_string().into()),
    }
}

impl Grid for Sheet {
    fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    fn width(&self, row: usize) -> usize {
        self.row(row).last().map_or(0, |entry| entry.column as usize + 1)
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.entry(row, column).map_or(Cell::Empty, |entry| entry.cell.borrowed())
    }

    fn line(&self, row: usize) -> usize {
        self.row(row)[0].row as usize + 1
    }
}
