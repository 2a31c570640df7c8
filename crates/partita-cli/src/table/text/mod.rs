//! Delimited text: CSV, TSV and columns separated by spaces.

mod dialect;
mod records;
pub mod write;

use anyhow::Result;
use partita::Real;

pub use dialect::Dialect;
use records::Records;
pub use records::SPACES;

use super::cell::{Cell, Grid};

pub struct TextFile {
    pub dialect: Dialect,
    text: String,
    records: Records,
}

impl TextFile {
    pub fn read(bytes: Vec<u8>, delimiter: Option<u8>) -> Result<Self> {
        let (text, mut start, dialect) = Dialect::read(bytes, delimiter)?;
        // NumPy writes its header after "# ", which would count as a cell.
        if dialect.delimiter == SPACES && text[start..].starts_with("# ") {
            start += 2;
        }
        let records = Records::split(&text, start, text.len(), dialect.delimiter)?;
        Ok(Self { dialect, text, records })
    }

    #[inline]
    pub fn plain_numbers<T: Real>(
        &self,
        row: usize,
        columns: impl Iterator<Item = usize>,
        out: &mut [T],
    ) -> bool {
        self.records.plain_numbers(&self.text, row, columns, out).is_some()
    }

    /// A row as it is written, up to the end of its first `cells` cells.
    fn written(&self, row: usize, cells: usize) -> &str {
        self.records.written(&self.text, row, cells)
    }
}

impl Grid for TextFile {
    fn rows(&self) -> usize {
        self.records.count()
    }

    fn width(&self, row: usize) -> usize {
        self.records.width(row)
    }

    #[inline(always)]
    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.records.cell(&self.text, row, column).map_or(Cell::Empty, Cell::Text)
    }

    fn line(&self, row: usize) -> usize {
        self.records.line(&self.text, row)
    }

    fn is_positional(&self) -> bool {
        true
    }
}
