//! Writes a table and its new columns as an Excel workbook.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use chrono::{Datelike, NaiveDateTime, NaiveTime, Timelike};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};

use super::{Entry, MAX_INTEGER};
use crate::table::{Cell, NewColumn, Source, Table};
use crate::words::count;

const MAX_ROWS: usize = 1_048_576;
const MAX_COLUMNS: usize = 16_384;
/// A larger sheet is written through a temporary file.
const MOST_CELLS_IN_MEMORY: usize = 500_000;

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
            let cell = entry.and_then(Entry::unpadded);
            let cell = cell.unwrap_or_else(|| table.typed_cell(row, column));
            write_cell(sheet, at(column), &cell, format, &dates)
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
