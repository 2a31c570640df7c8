//! Small tables for people, in the terminal and in the report.

use std::fmt;

use partita::constraints::{Reached, Review};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::words::{count, plural, shorten, significant};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Listing {
    pub columns: Vec<Column>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Column {
    pub heading: String,
    pub is_numeric: bool,
    pub cells: Vec<String>,
    /// For the report, how far each cell is from the usual, in standard deviations.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shades: Vec<f32>,
}

impl Listing {
    /// Adds a column that is aligned to the left.
    pub fn text(self, heading: &str, cells: impl IntoIterator<Item = String>) -> Self {
        self.with(heading, false, cells.into_iter().collect())
    }

    /// Adds a column that is aligned to the right.
    pub fn numbers(self, heading: &str, cells: impl IntoIterator<Item = String>) -> Self {
        self.with(heading, true, cells.into_iter().collect())
    }

    /// Shades the last column's cells in the report.
    pub fn shaded(mut self, shades: Vec<f32>) -> Self {
        if let Some(column) = self.columns.last_mut() {
            column.shades = shades;
        }
        self
    }

    fn with(mut self, heading: &str, is_numeric: bool, cells: Vec<String>) -> Self {
        self.columns.push(Column {
            heading: shorten(heading),
            is_numeric,
            cells,
            shades: Vec::new(),
        });
        self
    }

    /// The first `shown` clusters, with each size and load beside its bounds.
    pub fn of_clusters(names: &[String], review: &Review, shown: usize) -> Self {
        let total: usize = review.sizes.iter().map(|size| size.value).sum();
        let sizes = &review.sizes[..shown];
        let mut listing = Self::default()
            .text("Cluster", names[..shown].iter().map(|name| shorten(name)))
            .numbers("Rows", sizes.iter().map(|size| count(size.value)))
            .with_bounds(sizes, count)
            .numbers("Share", sizes.iter().map(|size| share(size.value, total)));
        for load in &review.loads {
            let sums = &load.clusters[..shown];
            listing = listing
                .numbers(&load.name, sums.iter().map(|sum| load_amount(sum.value)))
                .with_bounds(sums, load_amount);
        }
        listing
    }

    fn with_bounds<V: Copy + PartialEq>(
        self,
        reached: &[Reached<V>],
        write: fn(V) -> String,
    ) -> Self {
        if reached.iter().all(|reached| reached.min.is_none() && reached.max.is_none()) {
            return self;
        }
        self.text("Bounds", reached.iter().map(|reached| bounds(reached, write)))
    }
}

fn share(rows: usize, total: usize) -> String {
    let percent = 100.0 * rows as f64 / total as f64;
    if rows > 0 && percent < 0.05 { "<0.1%".into() } else { format!("{percent:.1}%") }
}

pub fn load_amount(value: f64) -> String {
    significant(value, 6)
}

pub fn bounds<V: Copy + PartialEq>(reached: &Reached<V>, write: fn(V) -> String) -> String {
    match (reached.min, reached.max) {
        (Some(min), Some(max)) if min == max => format!("exactly {}", write(min)),
        (Some(min), Some(max)) => format!("{} to {}", write(min), write(max)),
        (Some(min), None) => format!("at least {}", write(min)),
        (None, Some(max)) => format!("at most {}", write(max)),
        (None, None) => "any".into(),
    }
}

/// A sentence on the links and pins, if there are any.
pub fn rules_met(review: &Review) -> Option<String> {
    let kinds = [
        (review.must_links, "set", " of rows kept together"),
        (review.cannot_links, "set", " of rows kept apart"),
        (review.pins, "pinned row", ""),
    ];
    let met = kinds
        .iter()
        .filter(|kind| kind.0 > 0)
        .map(|&(number, noun, rest)| plural(number, noun) + rest);
    let met: Vec<String> = met.collect();
    (!met.is_empty()).then(|| format!("Every rule holds: {}.", met.join(", ")))
}

/// The review of a partition that has no constraints.
pub fn unconstrained(sizes: Vec<usize>) -> Review {
    let sizes = sizes.into_iter().map(|value| Reached { min: None, value, max: None }).collect();
    Review { sizes, loads: Vec::new(), must_links: 0, cannot_links: 0, pins: 0 }
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.columns.first().map_or(0, |column| column.cells.len());
        let mut lines = vec![String::new(); rows + 1];
        for column in &self.columns {
            let cells = || [&column.heading].into_iter().chain(&column.cells);
            let width = cells().map(|cell| cell.width()).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(cells()) {
                let padding = " ".repeat(width - cell.width());
                line.extend(if column.is_numeric {
                    [&padding, cell, "  "]
                } else {
                    [cell, &padding, "  "]
                });
            }
        }
        let lines: Vec<&str> = lines.iter().map(|line| line.trim_end()).collect();
        out.write_str(&lines.join("\n"))
    }
}
