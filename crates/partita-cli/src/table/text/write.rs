//! Writes a table and its new columns as delimited text.

use std::fmt::Write as _;
use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use super::{Dialect, SPACES};
use crate::table::number::any_value;
use crate::table::{Cell, NewColumn, Source, Table};

/// About how many cells one thread writes at a time.
const BLOCK_CELLS: usize = 1 << 15;

/// Rows that keep their delimiter are repeated byte for byte; the rest is composed.
pub fn write(
    table: &Table,
    new: &[NewColumn],
    dialect: Dialect,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let delimiter = dialect.delimiter as char;
    let original = match &table.source {
        Source::Text(file) if file.dialect.delimiter == dialect.delimiter => Some(file),
        _ => None,
    };
    let cells = table.frame.columns.end;

    let mut head = String::from(if dialect.byte_order_mark { "\u{feff}" } else { "" });
    let mut names: Vec<String> = Vec::new();
    match original.zip(table.frame.header) {
        Some((file, header)) => head += &format!("{}{delimiter}", file.written(header, cells)),
        None => {
            let margin = original.map_or(0, |_| table.frame.columns.start);
            names.resize(margin, String::new());
            names.extend((0..table.columns()).map(|column| table.heading(column)));
        }
    }
    names.extend(new.iter().map(|column| column.name.clone()));
    push_row(&mut head, &names, delimiter);
    head += dialect.line_end;
    out.write_all(&dialect.encode(&head))?;

    let block = |rows: Range<usize>| {
        let mut text = String::with_capacity(BLOCK_CELLS * 24);
        for row in rows {
            if let Some(file) = original {
                text += file.written(table.grid_row(row), cells);
            } else {
                for column in 0..table.columns() {
                    text.extend((column > 0).then_some(delimiter));
                    push_cell(&mut text, &table.cell(row, column), delimiter);
                }
            }
            for column in new {
                text.push(delimiter);
                push_cell(&mut text, &column.cell(row), delimiter);
            }
            text += dialect.line_end;
        }
        if dialect.encoding == encoding_rs::UTF_8 {
            text.into_bytes()
        } else {
            dialect.encode(&text).into_owned()
        }
    };
    // One batch is written while the next is composed.
    let block_rows = BLOCK_CELLS.div_ceil(table.columns());
    let batch_rows = block_rows * 4 * rayon::current_num_threads();
    let mut ready: Vec<Vec<u8>> = Vec::new();
    for start in (0..table.rows() + batch_rows).step_by(batch_rows) {
        let end = table.rows().min(start + batch_rows);
        let starts = (start..end).into_par_iter().step_by(block_rows);
        let (written, next) = rayon::join(
            || ready.iter().try_for_each(|block| out.write_all(block)),
            || starts.map(|start| block(start..end.min(start + block_rows))).collect(),
        );
        written?;
        ready = next;
    }
    Ok(())
}

/// Appends cells of text, without a line end.
pub fn push_row(out: &mut String, cells: &[String], delimiter: char) {
    for (index, cell) in cells.iter().enumerate() {
        out.extend((index > 0).then_some(delimiter));
        push_cell(out, &Cell::Text(cell.into()), delimiter);
    }
}

fn push_cell(out: &mut String, cell: &Cell, delimiter: char) {
    let text = match cell {
        Cell::Text(text) => text,
        Cell::Empty => "",
        other => return write!(out, "{other}").expect("a string takes any text"),
    };
    // A spreadsheet would run such text as a formula.
    let is_formula = (text.starts_with(['\t', '\r'])
        || text.trim_start().starts_with(['=', '+', '-', '@']))
        && text.len() > 1
        && any_value(text).is_none();
    let guard = if is_formula { "'" } else { "" };
    // A spreadsheet may split at a semicolon or tab, whatever the delimiter is.
    let needs_quotes = text.contains([delimiter, ';', '\t', '"', '\n', '\r']);
    if needs_quotes || (text.is_empty() && delimiter == SPACES as char) {
        out.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
    } else {
        out.extend([guard, text]);
    }
}
