//! Splits delimited text into records and cells.
//!
//! Only offsets are kept. That lets threads share the work, and lets the output repeat each
//! record byte for byte, which a reader that copies cells out cannot do.

use std::borrow::Cow;

use anyhow::{Result, bail};
use memchr::{memchr, memchr_iter, memchr2, memchr3};
use partita::Real;
use rayon::prelude::*;

use crate::limits;

/// Stands for any run of spaces and tabs.
pub const SPACES: u8 = b' ';
const CHUNK_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy)]
struct Record {
    start: usize,
    chunk: u32,
    /// Where the record's cells are in its chunk's `ends`.
    first_cell: u32,
    cells: u32,
}

/// The records that start in one stretch of the text.
#[derive(Default)]
struct Chunk {
    start: usize,
    end: usize,
    records: Vec<Record>,
    ends: Vec<u32>,
}

/// Where every cell of a text is.
pub struct Records {
    delimiter: u8,
    records: Vec<Record>,
    /// For each chunk, the end of each cell, counted from the start of its record.
    ends: Vec<Vec<u32>>,
}

impl Records {
    /// Splits the records that start in `text[start..stop]`. An empty line is no record.
    pub fn split(text: &str, start: usize, stop: usize, delimiter: u8) -> Result<Self> {
        let bytes = text.as_bytes();
        if stop - start > 8 * CHUNK_BYTES {
            let chunks = bytes[start..stop].par_chunks(CHUNK_BYTES);
            let count = |chunk: &[u8]| {
                [line_at(chunk, chunk.len()) - 1, memchr_iter(delimiter, chunk).count()]
            };
            let [lines, cells] =
                chunks.map(count).reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
            limits::check_lines(lines)?;
            partita::memory::require(
                3 * size_of::<Record>() * lines + size_of::<u32>() * (lines + cells),
            )?;
        }
        let mut bounds = vec![start];
        while let Some(&last) = bounds.last().filter(|&&last| last < stop) {
            let from = (last + CHUNK_BYTES).min(stop);
            let line_end = memchr2(b'\n', b'\r', &bytes[from..stop]);
            bounds.push(line_end.map_or(stop, |at| after_line_end(bytes, from + at)));
        }
        let scan = |start, stop| Chunk::scan(bytes, start, stop, delimiter);
        let guesses: Vec<_> =
            bounds.par_windows(2).map(|pair| scan(pair[0], pair[1]).ok()).collect();

        let total = guesses.iter().flatten().map(|chunk| chunk.records.len()).sum();
        let mut all = Self { delimiter, records: Vec::with_capacity(total), ends: Vec::new() };
        let mut position = start;
        for (guess, &stop) in guesses.into_iter().zip(&bounds[1..]) {
            // A guess is wrong if it began at a line break inside quotes.
            let chunk = match guess {
                Some(chunk) if chunk.start == position => chunk,
                _ => scan(position, stop)?,
            };
            position = chunk.end;
            let number = all.ends.len() as u32;
            all.records
                .extend(chunk.records.iter().map(|&record| Record { chunk: number, ..record }));
            all.ends.push(chunk.ends);
        }
        Ok(all)
    }

    pub fn count(&self) -> usize {
        self.records.len()
    }

    pub fn width(&self, row: usize) -> usize {
        self.records[row].cells as usize
    }

    #[inline]
    fn ends(&self, row: usize) -> (usize, &[u32]) {
        let Record { start, chunk, first_cell, cells } = self.records[row];
        (start, &self.ends[chunk as usize][first_cell as usize..][..cells as usize])
    }

    /// A record as it is written, up to the end of its first `cells` cells.
    pub fn written<'a>(&self, text: &'a str, row: usize, cells: usize) -> &'a str {
        let (start, ends) = self.ends(row);
        &text[start..start + ends[cells.clamp(1, ends.len()) - 1] as usize]
    }

    /// A cell without its quotes.
    #[inline(always)]
    pub fn cell<'a>(&self, text: &'a str, row: usize, column: usize) -> Option<Cow<'a, str>> {
        let (start, ends) = self.ends(row);
        let end = start + *ends.get(column)? as usize;
        let start = if column == 0 { start } else { start + ends[column - 1] as usize + 1 };
        let written = &text[start..end];
        Some(match written.as_bytes().first() {
            Some(b'"' | b' ' | b'\t') => self.unquote(written),
            _ => written.into(),
        })
    }

    /// Reads these cells of a record if each is a finite number and nothing else, as most are.
    #[inline]
    pub fn plain_numbers<T: Real>(
        &self,
        text: &str,
        row: usize,
        columns: impl Iterator<Item = usize>,
        out: &mut [T],
    ) -> Option<()> {
        let (start, ends) = self.ends(row);
        let record = &text.as_bytes()[start..];
        for (column, out) in columns.zip(out) {
            let start = if column == 0 { 0 } else { *ends.get(column - 1)? as usize + 1 };
            let value: f64 =
                fast_float2::parse(record.get(start..*ends.get(column)? as usize)?).ok()?;
            *out = T::from_f64(Some(value).filter(|value| value.is_finite())?);
        }
        Some(())
    }

    fn unquote<'a>(&self, written: &'a str) -> Cow<'a, str> {
        let trimmed = written.trim_ascii();
        match trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inner) if inner.contains('"') => inner.replace("\"\"", "\"").into(),
            Some(inner) => inner.into(),
            None if self.delimiter == SPACES => trimmed.into(),
            None => written.into(),
        }
    }

    pub fn line(&self, text: &str, row: usize) -> usize {
        line_at(text.as_bytes(), self.records[row].start)
    }
}

impl Chunk {
    fn scan(bytes: &[u8], start: usize, stop: usize, delimiter: u8) -> Result<Self> {
        let mut chunk = Self { start, end: start, ..Self::default() };
        while chunk.end < stop {
            let (start, first_cell) = (chunk.end, chunk.ends.len());
            if matches!(bytes[start], b'\n' | b'\r') {
                chunk.end = after_line_end(bytes, start);
                continue;
            }
            let mut at = start;
            loop {
                at = cell_end(bytes, at, delimiter)?;
                limits::check_line_length(at - start)?;
                chunk.ends.push((at - start) as u32);
                if delimiter == SPACES {
                    at = skip_blanks(bytes, at, delimiter);
                }
                match bytes.get(at) {
                    None | Some(b'\n' | b'\r') => break,
                    Some(_) if delimiter == SPACES => {}
                    Some(_) => at += 1,
                }
            }
            let cells = (chunk.ends.len() - first_cell) as u32;
            chunk.records.push(Record { start, chunk: 0, first_cell: first_cell as u32, cells });
            chunk.end = after_line_end(bytes, at);
        }
        Ok(chunk)
    }
}

#[inline]
fn skip_blanks(bytes: &[u8], mut at: usize, delimiter: u8) -> usize {
    while bytes.get(at).is_some_and(|&byte| byte == b' ' || (byte == b'\t' && delimiter != b'\t')) {
        at += 1;
    }
    at
}

#[inline]
fn cell_end(bytes: &[u8], start: usize, delimiter: u8) -> Result<usize> {
    let mut at = skip_blanks(bytes, start, delimiter);
    if bytes.get(at) == Some(&b'"') {
        at = after_quotes(bytes, at, delimiter)?;
    }
    let rest = &bytes[at..];
    let length = match delimiter {
        SPACES => rest.iter().position(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')),
        _ => find_separator(rest, delimiter),
    };
    Ok(at + length.unwrap_or(rest.len()))
}

/// Looks at eight bytes at once. Most cells are so short that a call to `memchr3` costs more.
#[inline]
fn find_separator(bytes: &[u8], delimiter: u8) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let mut at = 0;
    while let Some(&word) = bytes[at..].first_chunk::<8>().filter(|_| at < 32) {
        let marks = |byte: u8| {
            let gaps = u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
            gaps.wrapping_sub(ONES) & !gaps & (ONES << 7)
        };
        match marks(delimiter) | marks(b'\n') | marks(b'\r') {
            0 => at += 8,
            found => return Some(at + found.trailing_zeros() as usize / 8),
        }
    }
    Some(at + memchr3(delimiter, b'\n', b'\r', &bytes[at..])?)
}

fn after_quotes(bytes: &[u8], open: usize, delimiter: u8) -> Result<usize> {
    let reach = &bytes[..bytes.len().min(open + limits::MAX_LINE_BYTES)];
    let mut at = open + 1;
    while let Some(length) = memchr(b'"', &reach[at.min(reach.len())..]) {
        at += length + 1;
        if bytes.get(at) == Some(&b'"') {
            at += 1;
            continue;
        }
        let next = bytes.get(skip_blanks(bytes, at, delimiter));
        let ends_cell = next.is_none_or(|byte| [delimiter, b'\n', b'\r'].contains(byte));
        // Otherwise a stray quote has swallowed whole rows, up to the next quoted cell.
        if ends_cell || memchr2(b'\n', b'\r', &bytes[open..at]).is_none() {
            return Ok(at);
        }
        if delimiter == SPACES && matches!(bytes.get(at), Some(b' ' | b'\t')) {
            return Ok(at);
        }
        break;
    }
    bail!("the quote that opens a cell on line {} is never closed", line_at(bytes, open))
}

fn after_line_end(bytes: &[u8], at: usize) -> usize {
    (at + if bytes[at..].starts_with(b"\r\n") { 2 } else { 1 }).min(bytes.len())
}

fn line_at(bytes: &[u8], at: usize) -> usize {
    1 + memchr_iter(b'\n', &bytes[..at]).count().max(memchr_iter(b'\r', &bytes[..at]).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(text: &str, delimiter: u8) -> Vec<Vec<String>> {
        let records = Records::split(text, 0, text.len(), delimiter).unwrap();
        let row = |row| (0..).map_while(|at| records.cell(text, row, at)).map(Into::into).collect();
        (0..records.count()).map(row).collect()
    }

    #[test]
    fn quotes_hold_delimiters_quotes_and_line_breaks() {
        let text = "a, \"b,\"\"c\"\"\",\r\n\"x\ny\",5\" disk,\"\"";
        assert_eq!(cells(text, b','), [["a", "b,\"c\"", ""], ["x\ny", "5\" disk", ""]]);
    }

    #[test]
    fn a_separator_is_found_at_any_offset() {
        for (length, separator) in (0..50).zip([b';', b'\n', b'\r'].into_iter().cycle()) {
            let mut bytes: Vec<u8> =
                b":\x0b\x0c\xbb<".iter().cycle().take(length).copied().collect();
            assert_eq!(find_separator(&bytes, b';'), None);
            bytes.extend([separator, b';'].repeat(length % 7 + 1));
            assert_eq!(find_separator(&bytes, b';'), Some(length));
        }
    }

    #[test]
    fn runs_of_blanks_are_one_delimiter() {
        assert_eq!(cells("  1 \t 2  \n\"a b\" c", SPACES), [["1", "2"], ["a b", "c"]]);
    }

    #[test]
    fn a_chunk_may_start_inside_quotes() {
        let note = format!("{}end", "1,2\n".repeat(50));
        let rows = cells(&format!("7,\"{note}\"\n").repeat(20_000), b',');
        assert_eq!(rows.len(), 20_000);
        assert!(rows.iter().all(|row| row == &["7", note.as_str()]));
    }
}
