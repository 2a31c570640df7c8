//! Excel and OpenDocument workbooks.

use std::io::{self, Cursor, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};
use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};

use super::cell::{Cell, Grid};
use super::header::kind;
use super::input::Signature;
use super::{NewColumn, Source, Table};
use crate::limits::Unpacked;
use crate::words::{count, list, quote};

const DAMAGED: &str =
    "it is not a workbook, or it is damaged, cut short or protected by a password";
const MAX_ROWS: usize = 1_048_576;
const MAX_COLUMNS: usize = 16_384;
/// A larger sheet is written through a temporary file.
const MOST_CELLS_IN_MEMORY: usize = 500_000;
/// Excel keeps 15 digits, so longer whole numbers are written as text.
const MAX_INTEGER: u64 = 999_999_999_999_999;

struct Entry {
    row: u32,
    column: u32,
    style: u32,
    cell: Cell<'static>,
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
                entries.push(Entry { row, column, style: style as u32, cell });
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
        entries.sort_by_key(|entry| (entry.row, entry.column));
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

/// Fails if the table, with this many new columns, is too large for a sheet.
pub fn check_room(table: &Table, new: usize) -> Result<()> {
    ensure!(
        table.rows() < MAX_ROWS && table.columns() + new <= MAX_COLUMNS,
        "an Excel sheet holds at most {} rows and {} columns; write .csv or .parquet instead",
        count(MAX_ROWS - 1),
        count(MAX_COLUMNS)
    );
    Ok(())
}

pub fn write(table: &Table, new: &[NewColumn], out: &mut (dyn Write + Send)) -> Result<()> {
    check_room(table, new.len())?;
    let original = if let Source::Sheet(sheet) = &table.source { Some(sheet) } else { None };
    let as_format = |code: &str| Format::new().set_num_format(code);
    let codes = original.iter().flat_map(|sheet| &sheet.formats);
    let formats: Vec<_> = codes.map(|code| code.as_deref().map(as_format)).collect();
    let dates = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "[hh]:mm:ss"].map(as_format);

    let mut book = Workbook::new();
    let sheet = if table.rows() * table.columns() > MOST_CELLS_IN_MEMORY {
        book.add_worksheet_with_constant_memory()?
    } else {
        book.add_worksheet()
    };
    if let Some(original) = original {
        sheet.set_name(&original.name).ok();
    }
    let headings = (0..table.columns()).map(|column| table.heading(column));
    for (column, heading) in headings.chain(new.iter().map(|new| new.name.clone())).enumerate() {
        sheet.write_string_with_format(0, column as u16, &heading, &Format::new().set_bold())?;
        sheet
            .set_column_width(column as u16, (heading.chars().count() + 3).clamp(12, 40) as f64)?;
    }
    sheet.set_freeze_panes(1, 0)?;
    for row in 0..table.rows() {
        let at = |column: usize| (row as u32 + 1, column as u16);
        for column in 0..table.columns() {
            let entry = original.and_then(|sheet| {
                sheet.entry(table.grid_row(row), table.frame.columns.start + column)
            });
            let format = entry.and_then(|entry| formats.get(entry.style as usize)?.as_ref());
            write_cell(sheet, at(column), &table.typed_cell(row, column), format, &dates)
                .with_context(|| table.place(row, column))?;
        }
        for (index, column) in new.iter().enumerate() {
            write_cell(sheet, at(table.columns() + index), &column.cell(row), None, &dates)?;
        }
    }
    Ok(out.write_all(&book.save_to_buffer()?)?)
}

fn write_cell(
    sheet: &mut Worksheet,
    (row, column): (u32, u16),
    cell: &Cell,
    mut format: Option<&Format>,
    dates: &[Format; 3],
) -> Result<()> {
    let mut date_format = None;
    match *cell {
        Cell::Empty => return Ok(()),
        Cell::Bool(value) => sheet.write_boolean(row, column, value),
        Cell::Integer(value) if value.unsigned_abs() <= MAX_INTEGER => {
            sheet.write_number(row, column, value as f64)
        }
        Cell::Double(value) if value.is_finite() => sheet.write_number(row, column, value),
        // Through its shortest spelling, so that 0.1 does not show as 0.100000001.
        Cell::Single(value) if value.is_finite() => {
            sheet.write_number(row, column, cell.to_string().parse::<f64>()?)
        }
        Cell::Date(value) if (1900..=9999).contains(&value.year()) => {
            date_format = Some(&dates[usize::from(value.time() != NaiveTime::MIN)]);
            sheet.write_datetime(row, column, excel_date(value)?)
        }
        Cell::Time(days) => {
            date_format = Some(&dates[2]);
            sheet.write_number(row, column, days)
        }
        _ => {
            format = None;
            sheet.write_string(row, column, cell.to_string())
        }
    }?;
    if let Some(format) = format.or(date_format) {
        sheet.set_cell_format(row, column, format)?;
    }
    Ok(())
}

fn excel_date(value: NaiveDateTime) -> Result<ExcelDateTime> {
    let date =
        ExcelDateTime::from_ymd(value.year() as u16, value.month() as u8, value.day() as u8)?;
    let milli = (value.nanosecond() / 1_000_000) as u16;
    Ok(date.and_hms_milli(
        value.hour() as u16,
        value.minute() as u8,
        value.second() as u8,
        milli,
    )?)
}
