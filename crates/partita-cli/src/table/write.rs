//! The output table: its format, and the columns that are added to the input's.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::text::{Dialect, SPACES};
use super::{Cell, Source, Table, npy, parquet, text, workbook};

/// A column of cluster labels.
pub struct NewColumn {
    pub name: String,
    /// A cluster for each row of the table, unless the row was skipped.
    pub(super) labels: Vec<Option<u32>>,
    /// How each cluster is written.
    labels_as: Vec<Cell<'static>>,
}

impl NewColumn {
    /// `cluster_names` says how each label is written.
    pub fn new(name: String, labels: Vec<Option<u32>>, cluster_names: &[String]) -> Self {
        let as_integer =
            |name: &String| name.parse().ok().filter(|value: &i64| value.to_string() == *name);
        let integers: Option<Vec<_>> =
            cluster_names.iter().map(|name| as_integer(name).map(Cell::Integer)).collect();
        let texts = || cluster_names.iter().map(|name| Cell::Text(name.clone().into())).collect();
        Self { name, labels, labels_as: integers.unwrap_or_else(texts) }
    }

    pub(super) fn cell(&self, row: usize) -> Cell<'_> {
        self.labels[row].map_or(Cell::Empty, |label| self.labels_as[label as usize].borrowed())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text { extension: TextExtension, gzip: bool },
    Excel,
    Parquet,
    Npy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextExtension {
    Csv,
    Tsv,
    Other,
}

impl Format {
    /// The format that a path's extension asks for.
    pub fn of(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let inner = name.strip_suffix(".gz");
        let text = |extension| Ok(Self::Text { extension, gzip: inner.is_some() });
        match inner.unwrap_or(&name).rsplit_once('.').map(|(_, extension)| extension) {
            Some("csv") => text(TextExtension::Csv),
            Some("tsv" | "tab") => text(TextExtension::Tsv),
            Some("txt" | "dat" | "data") | None => text(TextExtension::Other),
            Some("xlsx") if inner.is_none() => Ok(Self::Excel),
            Some("parquet" | "pq") if inner.is_none() => Ok(Self::Parquet),
            Some("npy") if inner.is_none() => Ok(Self::Npy),
            _ => bail!(
                "the extension of {} picks no format; use .csv, .tsv or .txt (with .gz if you \
                 like), .xlsx, .parquet or .npy",
                path.display()
            ),
        }
    }

    /// Fails before the work is done if the result could not be written.
    pub fn check_room(self, table: &Table) -> Result<()> {
        if self == Self::Excel { workbook::write::check_room(table, 1) } else { Ok(()) }
    }

    pub fn write(
        self,
        table: &Table,
        new: &[NewColumn],
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        match self {
            Self::Text { extension, gzip: false } => {
                text::write::write(table, new, dialect(table, extension), out)
            }
            Self::Text { extension, gzip: true } => {
                let mut packer = GzEncoder::new(out, Compression::new(3));
                text::write::write(table, new, dialect(table, extension), &mut packer)?;
                Ok(packer.try_finish()?)
            }
            Self::Excel => workbook::write::write(table, new, out),
            Self::Parquet => parquet::write::write(table, new, out),
            Self::Npy => npy::write(new, out),
        }
    }
}

/// The input's dialect, unless the extensions ask for a change of delimiter.
fn dialect(table: &Table, extension: TextExtension) -> Dialect {
    let mut dialect = match &table.source {
        Source::Text(file) => file.dialect,
        _ => Dialect::default(),
    };
    let was_csv =
        matches!(Format::of(&table.path), Ok(Format::Text { extension: TextExtension::Csv, .. }));
    match extension {
        TextExtension::Tsv => dialect.delimiter = b'\t',
        TextExtension::Csv if !was_csv && [b'\t', SPACES].contains(&dialect.delimiter) => {
            dialect.delimiter = b','
        }
        _ => {}
    }
    dialect
}
