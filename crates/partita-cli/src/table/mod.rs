//! Tables in and out. Every format is read into a [`Table`], which keeps its cells as they came.

mod cell;
mod frame;
mod groups;
mod header;
mod input;
mod names;
mod npy;
mod number;
mod parquet;
mod survey;
mod text;
mod workbook;
mod write;

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use partita::Real;

pub use cell::Cell;
pub use groups::{Groups, key};
pub use header::Header;
pub use input::{is_standard_stream, read as read_file};
pub use names::{FreshNames, NameIndex, collapse_lists, list_name};
pub use number::{Decimal, is_missing, is_missing_name};
pub use survey::{Content, Reading};
pub use text::SPACES;
pub use write::{Format, NewColumn};

use self::parquet::ParquetFile;
use crate::words::{list, quote};
use cell::Grid;
use frame::Frame;
use input::Signature;
use npy::Array;
use text::TextFile;
use workbook::Sheet;

/// What the user has said about how a file is written.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    pub sheet: Option<String>,
    pub delimiter: Option<u8>,
    pub decimal: Option<Decimal>,
    pub header: Header,
    /// Whether a row of empty cells between data rows is a row.
    pub keep_gaps: bool,
}

enum Source {
    Text(TextFile),
    Sheet(Sheet),
    Parquet(ParquetFile),
    Array(Array),
}

/// Named columns and at least one row.
pub struct Table {
    pub path: PathBuf,
    /// A distinct name for each column.
    pub names: Vec<String>,
    /// What each column holds.
    pub contents: Vec<Content>,
    source: Source,
    frame: Frame,
}

impl Table {
    /// Reads a file of any format, or standard input for `-`.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        let read = || Self::parse(path, input::read(path)?, options);
        // The libraries that decode workbooks and Parquet panic on some damaged files.
        catch_unwind(AssertUnwindSafe(read))
            .unwrap_or_else(|_| Err(anyhow!("the file is damaged")))
            .with_context(|| format!("cannot read {}", describe(path)))
    }

    fn parse(path: &Path, bytes: Vec<u8>, options: &ReadOptions) -> Result<Self> {
        ensure!(!bytes.is_empty(), "it is empty");
        let source = match (Signature::of(&bytes), Format::of(path)) {
            (Signature::ZippedWorkbook | Signature::OldWorkbook, _) => {
                Source::Sheet(Sheet::read(&bytes, options.sheet.as_deref())?)
            }
            _ if options.sheet.is_some() => bail!("--sheet was given, but it is not a workbook"),
            (Signature::Parquet, _) | (_, Ok(Format::Parquet)) => {
                Source::Parquet(ParquetFile::read(bytes)?)
            }
            (Signature::Npy, _) | (_, Ok(Format::Npy)) => Source::Array(Array::read(&bytes)?),
            (Signature::Gzip, _) => bail!("it is gzipped twice; unpack it once"),
            (Signature::Text | Signature::Json, _) => {
                Source::Text(TextFile::read(bytes, options.delimiter)?)
            }
        };
        let grid = source.grid();
        let mut frame = match &source {
            Source::Text(_) | Source::Sheet(_) => {
                Frame::find(grid, options.header, options.keep_gaps)?
            }
            _ if grid.rows() == 0 || grid.width(0) == 0 => bail!("it has no rows or no columns"),
            _ => Frame::whole(grid.width(0)),
        };
        if let Source::Sheet(Sheet { name, others, .. }) = &source
            && !others.is_empty()
        {
            let note = format!(
                "Read the sheet {}; --sheet picks another: {}.",
                quote(name),
                list(others, 5)
            );
            frame.notes.insert(0, note);
        }
        let mut table =
            Self { path: path.into(), names: Vec::new(), contents: Vec::new(), source, frame };
        table.names = table.distinct_names();
        table.contents = survey::survey(&table, options.decimal);
        Ok(table)
    }

    fn distinct_names(&self) -> Vec<String> {
        let name = |column: usize| {
            let heading = self.heading(column);
            let name = if column == 0 { heading.strip_prefix("# ") } else { None };
            match name.unwrap_or(&heading).trim() {
                "" => format!("column_{}", column + 1),
                name => name.to_owned(),
            }
        };
        let names: Vec<String> = (0..self.columns()).map(name).collect();
        let (mut fresh, mut seen) = (FreshNames::beside(&names), HashSet::new());
        names
            .iter()
            .map(|name| if seen.insert(name) { name.clone() } else { fresh.take(name) })
            .collect()
    }

    pub fn rows(&self) -> usize {
        self.frame.rows.as_ref().map_or_else(|| self.source.grid().rows(), Vec::len)
    }

    pub fn columns(&self) -> usize {
        self.frame.columns.len()
    }

    /// What was left out of the file, in words for the summary.
    pub fn notes(&self) -> &[String] {
        &self.frame.notes
    }

    /// Whether the file names its columns.
    pub fn is_named(&self) -> bool {
        self.frame.header.is_some() || matches!(self.source, Source::Parquet(_))
    }

    /// A column's name as the file writes it.
    pub fn heading(&self, column: usize) -> String {
        match (&self.source, self.frame.header) {
            (Source::Parquet(file), _) => file.names[column].clone(),
            (source, Some(row)) => {
                source.grid().cell(row, self.frame.columns.start + column).to_string()
            }
            (_, None) => format!("x{}", column + 1),
        }
    }

    /// The one column of this name. `flag` is the option that gave the name.
    pub fn column(&self, name: &str, flag: &str) -> Result<usize> {
        NameIndex::new(&self.names).find_one(name, flag)
    }

    /// Why a column of measurements cannot be read as numbers, if it cannot.
    pub fn fault(&self, column: usize) -> Option<&str> {
        let Source::Parquet(file) = &self.source else { return None };
        file.faults.iter().find(|(at, _)| *at == column).map(|(_, fault)| fault.as_str())
    }

    /// Whether the file says that a column only labels its rows.
    pub fn is_index(&self, column: usize) -> bool {
        matches!(&self.source, Source::Parquet(file) if file.index.contains(&file.names[column]))
    }

    #[inline]
    fn grid_row(&self, row: usize) -> usize {
        self.frame.rows.as_ref().map_or(row, |rows| rows[row] as usize)
    }

    #[inline(always)]
    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let (row, column) = (self.grid_row(row), self.frame.columns.start + column);
        // Not through `Source::grid`, so that the loops over every cell can inline these.
        match &self.source {
            Source::Text(grid) => grid.cell(row, column),
            Source::Sheet(grid) => grid.cell(row, column),
            Source::Parquet(grid) => grid.cell(row, column),
            Source::Array(grid) => grid.cell(row, column),
        }
    }

    /// The quick way to read a row of a text file, for columns with a decimal point and no unit.
    /// It fails if any cell needs a closer look.
    #[inline]
    pub fn plain_numbers<T: Real>(&self, row: usize, columns: &[usize], out: &mut [T]) -> bool {
        let Source::Text(file) = &self.source else { return false };
        let columns = columns.iter().map(|column| self.frame.columns.start + column);
        file.plain_numbers(self.grid_row(row), columns, out)
    }

    /// A cell for a format with types: text from a text file becomes the number that it spells,
    /// where nothing is lost by that.
    fn typed_cell(&self, row: usize, column: usize) -> Cell<'_> {
        let (cell, content) = (self.cell(row, column), &self.contents[column]);
        let (Source::Text(_), Cell::Text(text)) = (&self.source, &cell) else { return cell };
        if text.is_empty() {
            return Cell::Empty;
        }
        if content.texts > 0
            || content.padded
            || !content.unit.is_empty()
            || content.undecided.is_some()
        {
            return cell;
        }
        let text = text.trim();
        let digits = text.strip_prefix('-').unwrap_or(text);
        let is_code = || match content.is_whole() {
            true => text.starts_with('+') || text.bytes().all(|byte| byte.is_ascii_alphanumeric()),
            false => content.holds_names,
        };
        match content.read(&cell) {
            Reading::Number(_) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                text.parse().map_or(cell.clone(), Cell::Integer)
            }
            Reading::Number(value) if !is_code() => Cell::Double(value),
            _ => cell,
        }
    }

    fn delimiter(&self) -> Option<u8> {
        if let Source::Text(file) = &self.source { Some(file.dialect.delimiter) } else { None }
    }

    /// A row as the user would look it up.
    pub fn row_name(&self, row: usize) -> String {
        let line = self.source.grid().line(self.grid_row(row));
        match self.source {
            Source::Text(_) if line != row + 1 => format!("row {} (line {line})", row + 1),
            Source::Sheet(_) => format!("row {line} of the sheet"),
            _ => format!("row {}", row + 1),
        }
    }

    /// A cell as the user would look it up.
    pub fn place(&self, row: usize, column: usize) -> String {
        format!("{}, column {}", self.row_name(row), quote(&self.names[column]))
    }
}

impl Source {
    fn grid(&self) -> &dyn Grid {
        match self {
            Self::Text(grid) => grid,
            Self::Sheet(grid) => grid,
            Self::Parquet(grid) => grid,
            Self::Array(grid) => grid,
        }
    }
}

/// A path in a message.
pub fn describe(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".into() } else { path.display().to_string() }
}
