//! Files of linked pairs.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::features::Dataset;
use crate::table::{Header, ReadOptions, Table, describe, key};
use crate::words::{plural, quote};

#[derive(Clone, Copy)]
enum Place {
    Point(u32),
    /// The row has a missing value and gets no cluster.
    Skipped,
    /// These two rows of the table have the id.
    Repeated(usize, usize),
}

/// Finds rows by their ids.
pub struct Ids<'a> {
    table: &'a Table,
    column: usize,
    places: HashMap<Cow<'a, str>, (usize, Place)>,
}

impl<'a> Ids<'a> {
    pub fn new(table: &'a Table, column: usize, dataset: &Dataset) -> Self {
        let mut places = HashMap::with_capacity(table.rows());
        for row in 0..table.rows() {
            let Some(id) = key(table.cell(row, column)) else { continue };
            let point = dataset.rows.binary_search(&(row as u32));
            places
                .entry(id)
                .and_modify(|(first, place)| *place = Place::Repeated(*first, row))
                .or_insert((row, point.map_or(Place::Skipped, |point| Place::Point(point as u32))));
        }
        Self { table, column, places }
    }

    /// The pairs in a file, without those that hold a skipped row.
    pub fn read_pairs(&self, path: &Path, dataset: &mut Dataset) -> Result<Vec<[u32; 2]>> {
        let file =
            Table::read(path, &ReadOptions { header: Header::Absent, ..ReadOptions::default() })?;
        let name = describe(path);
        ensure!(
            file.columns() == 2,
            "{name} has {}; a file of links has two, of ids",
            plural(file.columns(), "column")
        );
        let ids = |row| [0, 1].map(|column| key(file.cell(row, column)).unwrap_or_default());
        let is_name = |id: &Cow<str>| {
            !self.places.contains_key(id) && id.parse::<f64>().is_err() && !self.resembles_an_id(id)
        };
        let has_header = !file.is_named() && ids(0).iter().all(is_name);
        if has_header {
            let [a, b] = ids(0).map(|id| quote(&id));
            ensure!(file.rows() > 1, "{name} holds no links: {a} and {b} are not ids of the table");
            dataset.notes.push(format!("Took {a} and {b} in {name} as column names."));
        }
        let mut pairs = Vec::new();
        for row in usize::from(has_header)..file.rows() {
            let [a, b] = ids(row).map(|id| {
                self.find(&id).with_context(|| format!("{name}, {}", file.row_name(row)))
            });
            pairs.extend(a?.zip(b?).map(<[u32; 2]>::from));
        }
        Ok(pairs)
    }

    /// Whether text is an id in another letter case, or has the shape of the table's first id, as
    /// `C999` has that of `C001`.
    fn resembles_an_id(&self, text: &str) -> bool {
        let shape = |text: &str| text.replace(|letter: char| letter.is_ascii_digit(), "");
        let first = key(self.table.cell(0, self.column)).unwrap_or_default();
        (shape(text) != text && shape(text) == shape(&first))
            || self.places.keys().any(|id| id.eq_ignore_ascii_case(text))
    }

    fn find(&self, id: &str) -> Result<Option<u32>> {
        let column = || quote(&self.table.names[self.column]);
        match self.places.get(id).map(|&(_, place)| place) {
            Some(Place::Point(point)) => Ok(Some(point)),
            Some(Place::Skipped) => Ok(None),
            Some(Place::Repeated(a, b)) => bail!(
                "the id {} is in both {} and {} of column {}",
                quote(id),
                self.table.row_name(a),
                self.table.row_name(b),
                column()
            ),
            None => bail!("no row has the id {} in column {}", quote(id), column()),
        }
    }
}
