//! One cell, and the grid of cells that every format is read into.

use std::borrow::Cow;
use std::fmt;

use chrono::{NaiveDateTime, NaiveTime};

#[derive(Debug, Clone, PartialEq)]
pub enum Cell<'a> {
    Empty,
    /// Text, which may spell a number.
    Text(Cow<'a, str>),
    Integer(i64),
    Double(f64),
    Single(f32),
    Bool(bool),
    Date(NaiveDateTime),
    /// A time of day or a length of time, in days, as spreadsheets keep it.
    Time(f64),
}

impl Cell<'_> {
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Empty => true,
            Self::Text(text) => text.trim_start().is_empty(),
            _ => false,
        }
    }

    /// The same cell, without a copy of its text.
    pub fn borrowed(&self) -> Cell<'_> {
        match self {
            Self::Text(text) => Cell::Text(text.as_ref().into()),
            other => other.clone(),
        }
    }

    /// The value, if the file stores it as a number.
    #[inline]
    pub fn stored_number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Double(value) => Some(value),
            Self::Single(value) => Some(value.into()),
            _ => None,
        }
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut float = zmij::Buffer::new();
        match self {
            Self::Empty => Ok(()),
            Self::Text(text) => out.write_str(text),
            Self::Integer(value) => value.fmt(out),
            Self::Double(value) => out.write_str(float.format(*value)),
            Self::Single(value) => out.write_str(float.format(*value)),
            Self::Bool(value) => value.fmt(out),
            Self::Date(value) if value.time() == NaiveTime::MIN => value.date().fmt(out),
            Self::Date(value) => value.fmt(out),
            Self::Time(days) => {
                let seconds = (days.abs() * 86_400.0).round() as u64;
                let sign = if *days < 0.0 { "-" } else { "" };
                write!(
                    out,
                    "{sign}{:02}:{:02}:{:02}",
                    seconds / 3600,
                    seconds / 60 % 60,
                    seconds % 60
                )
            }
        }
    }
}

/// Rows of cells as a file holds them, titles and empty rows included.
pub trait Grid: Sync {
    fn rows(&self) -> usize;
    /// The number of cells that the file holds for this row.
    fn width(&self, row: usize) -> usize;
    /// A cell, which is empty past the end of its row.
    fn cell(&self, row: usize, column: usize) -> Cell<'_>;
    /// The number, from 1, under which an editor shows this row.
    fn line(&self, row: usize) -> usize {
        row + 1
    }
    /// Whether every row must be as wide as the header, because cells are known only by order.
    fn is_positional(&self) -> bool {
        false
    }
}
