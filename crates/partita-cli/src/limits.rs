//! The largest input that the command takes. docs/tables.md states the same figures.

use anyhow::{Result, ensure};
use partita::points::MAX_COLUMNS;

use crate::words::count;

pub const MAX_ROWS: usize = 100_000_000;
pub const MAX_CELLS: usize = 2_000_000_000;
pub const MAX_LINE_BYTES: usize = 16 << 20;
pub const MAX_FILE_BYTES: u64 = 16 << 30;
/// The most values of one text column, each of which becomes a column of its own.
pub const MAX_CATEGORIES: usize = 1_000;

/// Any file may unpack to this size, however small it is.
const FREE_UNPACKED_BYTES: u64 = 256 << 20;

pub fn check_shape(rows: usize, columns: usize) -> Result<()> {
    for (found, limit, what) in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows.saturating_mul(columns), MAX_CELLS, "cells"),
    ] {
        ensure!(found <= limit, "it has {} {what}; the limit is {}", count(found), count(limit));
    }
    Ok(())
}

/// For text that is not yet split, in which the header is a line too.
pub fn check_lines(lines: usize) -> Result<()> {
    ensure!(lines <= MAX_ROWS + 1, "it has more rows than the limit of {}", count(MAX_ROWS));
    Ok(())
}

pub fn check_file_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_FILE_BYTES, "it is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30);
    Ok(())
}

pub fn check_line_length(bytes: usize) -> Result<()> {
    ensure!(
        bytes <= MAX_LINE_BYTES,
        "it has a line longer than the limit of {} MiB",
        MAX_LINE_BYTES >> 20
    );
    Ok(())
}

/// How far a compressed file may grow, so that a small file cannot fill the memory.
#[derive(Clone, Copy)]
pub struct Unpacked {
    pub most: u64,
    ratio: u64,
}

impl Unpacked {
    /// For gzip and workbooks.
    pub fn text(packed: usize) -> Self {
        Self::new(packed, 100)
    }

    /// For Parquet, whose dictionaries shrink repeated values much further.
    pub fn columns(packed: usize) -> Self {
        Self::new(packed, 1_000)
    }

    fn new(packed: usize, ratio: u64) -> Self {
        Self { most: (packed as u64 * ratio).clamp(FREE_UNPACKED_BYTES, MAX_FILE_BYTES), ratio }
    }

    pub fn check(self, bytes: u64) -> Result<()> {
        ensure!(
            bytes <= self.most,
            "it unpacks to more than {} MiB; the limit is {} times a file's size, between {} MiB \
             and {} GiB. If it is a real table, pass it as uncompressed CSV",
            count((self.most >> 20) as usize),
            count(self.ratio as usize),
            FREE_UNPACKED_BYTES >> 20,
            MAX_FILE_BYTES >> 30
        );
        Ok(())
    }
}
