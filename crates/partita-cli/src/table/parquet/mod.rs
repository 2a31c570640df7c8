//! Parquet files. A list of numbers of one length becomes the columns `name[0]`, `name[1]`, ...

mod leaf;
pub mod write;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use parquet::file::reader::{FileReader, SerializedFileReader};
use rayon::prelude::*;

use super::cell::{Cell, Grid};
use crate::limits::{self, Unpacked};
use crate::words::{count, plural};
use leaf::Leaf;

const DAMAGED: &str = "the Parquet file is damaged or cut short";

/// How a column of the table comes from a leaf.
#[derive(Clone, Copy)]
enum Part {
    Value,
    Element(usize),
    WholeList,
}

pub struct ParquetFile {
    pub names: Vec<String>,
    pub index: Vec<String>,
    /// Columns that cannot be clustered although they hold measurements, and why.
    pub faults: Vec<(usize, String)>,
    bytes: Bytes,
    reader: SerializedFileReader<Bytes>,
    leaves: Vec<Leaf>,
    columns: Vec<(usize, Part)>,
    rows: usize,
}

impl ParquetFile {
    pub fn read(bytes: Vec<u8>) -> Result<Self> {
        let bytes = Bytes::from(bytes);
        let reader = SerializedFileReader::new(bytes.clone()).context(DAMAGED)?;
        let metadata = reader.metadata();
        let schema = metadata.file_metadata().schema_descr_ptr();
        let rows = usize::try_from(metadata.file_metadata().num_rows()).context(DAMAGED)?;
        limits::check_shape(rows, schema.num_columns())?;
        let mut in_groups =
            metadata.row_groups().iter().map(|group| usize::try_from(group.num_rows()).ok());
        ensure!(
            in_groups.try_fold(0, |sum: usize, rows| sum.checked_add(rows?)) == Some(rows),
            DAMAGED
        );
        let chunks = metadata.row_groups().iter().flat_map(|group| group.columns());
        let sizes = chunks.map(|chunk| {
            (chunk.num_values() as u64).saturating_mul(4).max(chunk.uncompressed_size() as u64)
        });
        Unpacked::columns(bytes.len()).check(sizes.fold(0, u64::saturating_add))?;

        let leaves =
            (0..schema.num_columns()).into_par_iter().map(|index| Leaf::read(&reader, index, rows));
        let leaves: Vec<Leaf> = leaves.collect::<Result<_>>().context(DAMAGED)?;
        let (mut names, mut columns, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        for (index, leaf) in leaves.iter().enumerate() {
            let column = schema.column(index);
            let is_wrapper = |part: &str| {
                leaf.is_list() && ["list", "element", "item", "array", "bag"].contains(&part)
            };
            let parts = column
                .path()
                .parts()
                .iter()
                .enumerate()
                .filter(|(depth, part)| *depth == 0 || !is_wrapper(part));
            let name = parts.map(|(_, part)| part.as_str()).collect::<Vec<_>>().join(".");
            let part = if leaf.is_list() { Part::WholeList } else { Part::Value };
            match (leaf.is_list() && leaf.holds_numbers()).then(|| common_length(leaf, rows)) {
                Some(Ok(length)) if length > 0 => {
                    limits::check_shape(rows, names.len() + length)?;
                    names.extend((0..length).map(|at| format!("{name}[{at}]")));
                    columns.extend((0..length).map(|at| (index, Part::Element(at))));
                    continue;
                }
                Some(Err(fault)) if leaf.holds_floats() => faults.push((names.len(), fault)),
                _ => {}
            }
            names.push(name);
            columns.push((index, part));
        }
        let index = Self::index_names(&reader).unwrap_or_default();
        Ok(Self { names, index, faults, bytes, reader, leaves, columns, rows })
    }

    /// The columns that pandas marked as its index.
    fn index_names(reader: &SerializedFileReader<Bytes>) -> Option<Vec<String>> {
        let pairs = reader.metadata().file_metadata().key_value_metadata()?;
        let text = pairs.iter().find(|pair| pair.key == "pandas")?.value.as_ref()?;
        let pandas: serde_json::Value = serde_json::from_str(text).ok()?;
        let names = pandas["index_columns"].as_array()?.iter();
        Some(names.filter_map(|name| name.as_str().map(Into::into)).collect())
    }
}

/// The length of every list that is not empty, or which rows differ.
fn common_length(leaf: &Leaf, rows: usize) -> Result<usize, String> {
    let mut lengths =
        (0..rows).map(|row| (row + 1, leaf.list(row).len())).filter(|&(_, length)| length > 0);
    let Some((first_row, first)) = lengths.next() else { return Ok(0) };
    match lengths.find(|&(_, length)| length != first) {
        None => Ok(first),
        Some((row, length)) => Err(format!(
            "holds lists of different lengths: row {} has {} and row {} has {}",
            count(first_row),
            plural(first, "value"),
            count(row),
            count(length)
        )),
    }
}

impl Grid for ParquetFile {
    fn rows(&self) -> usize {
        self.rows
    }

    fn width(&self, _: usize) -> usize {
        self.columns.len()
    }

    #[inline]
    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let (leaf, part) = self.columns[column];
        let leaf = &self.leaves[leaf];
        match part {
            Part::Value => leaf.cell(row),
            Part::Element(at) => leaf.list(row).nth(at).map_or(Cell::Empty, |at| leaf.cell(at)),
            Part::WholeList => whole_list(leaf, row),
        }
    }
}

fn whole_list(leaf: &Leaf, row: usize) -> Cell<'static> {
    let items = leaf.list(row).map(|at| match leaf.cell(at) {
        Cell::Empty => "null".into(),
        Cell::Text(text) => serde_json::Value::from(text).to_string(),
        other => other.to_string(),
    });
    Cell::Text(format!("[{}]", items.collect::<Vec<_>>().join(", ")).into())
}
