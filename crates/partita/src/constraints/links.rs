//! Sets of rows that must, or must not, share a cluster.

use std::collections::HashMap;

use crate::Result;
use crate::error::require;

/// The most pairs of one kind that a call takes.
pub const MAX_LINKS: usize = 50_000_000;

/// Rows that are all linked to each other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    /// The phrase that messages use, such as `patient "P7"`.
    pub name: String,
    /// Row numbers, from 0.
    pub rows: Vec<u32>,
}

/// Links of one kind, as pairs and as groups. A group costs its rows, not its pairs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Links {
    /// Row numbers, from 0.
    pub pairs: Vec<[u32; 2]>,
    /// Sets in which every two rows are linked.
    pub groups: Vec<Group>,
}

impl From<Vec<[u32; 2]>> for Links {
    fn from(pairs: Vec<[u32; 2]>) -> Self {
        Self { pairs, groups: Vec::new() }
    }
}

impl Links {
    /// Whether no rows are linked.
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty() && self.groups.is_empty()
    }

    /// Links the rows that share a value of `column`, given one cell per row. Spaces around a
    /// value do not count, and a blank cell links nothing.
    pub fn add_column<'a>(&mut self, column: &str, cells: impl IntoIterator<Item = &'a str>) {
        let mut sharing: HashMap<&str, Vec<u32>> = HashMap::new();
        for (cell, row) in cells.into_iter().map(str::trim).zip(0..) {
            if !cell.is_empty() {
                sharing.entry(cell).or_default().push(row);
            }
        }
        let mut found: Vec<_> = sharing.into_iter().filter(|(_, rows)| rows.len() > 1).collect();
        found.sort_unstable_by_key(|&(value, _)| value);
        let named = |(value, rows)| Group { name: format!("{column} {value:?}"), rows };
        self.groups.extend(found.into_iter().map(named));
    }

    /// Every pair, then every group.
    pub(super) fn sets(&self) -> impl Iterator<Item = &[u32]> + Clone {
        let pairs = self.pairs.iter().map(|pair| &pair[..]);
        pairs.chain(self.groups.iter().map(|group| &group.rows[..]))
    }

    /// The name of an entry of [`Self::sets`], if it is a group.
    pub(super) fn name_of(&self, set: usize) -> Option<&str> {
        set.checked_sub(self.pairs.len()).map(|group| self.groups[group].name.as_str())
    }

    pub(super) fn check(&self, kind: &str, rows: usize) -> Result<()> {
        let pairs = self.pairs.len();
        require!(pairs <= MAX_LINKS, "there are {pairs} {kind} pairs; the limit is {MAX_LINKS}");
        for &row in self.sets().flatten() {
            require!(
                (row as usize) < rows,
                "a {kind} names row {row}, but there are only {rows} rows, numbered from 0"
            );
        }
        Ok(())
    }
}
