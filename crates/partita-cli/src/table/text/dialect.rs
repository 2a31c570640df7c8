//! How a text file is written: its encoding, delimiter and line ends.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::records::{Records, SPACES};
use crate::table::number::any_value;

/// In order of preference: a comma comes late, because it also stands inside numbers.
const DELIMITERS: [u8; 5] = [b'\t', b';', b'|', b',', SPACES];
const SAMPLE_LINES: usize = 200;
const SAMPLE_BYTES: usize = 1 << 18;

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub encoding: &'static Encoding,
    pub byte_order_mark: bool,
    pub delimiter: u8,
    pub line_end: &'static str,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { encoding: UTF_8, byte_order_mark: false, delimiter: b',', line_end: "\n" }
    }
}

impl Dialect {
    /// The text of a file, where its table starts, and how it is written.
    pub fn read(bytes: Vec<u8>, delimiter: Option<u8>) -> Result<(String, usize, Self)> {
        let byte_order_mark = Encoding::for_bom(&bytes).is_some();
        let (text, encoding) = decode(bytes);
        let mut start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        let first_line = text[start..].split_inclusive('\n').next().unwrap_or("");
        ensure!(
            !first_line.contains('\0'),
            "it is not CSV, Excel, Parquet or .npy: its first line holds NUL bytes. If it is \
             UTF-16 without a byte-order mark, save it again as UTF-8"
        );
        ensure!(
            !["{\"", "[{", "<?xml", "<!DOCTYPE", "<html", "%PDF"]
                .iter()
                .any(|mark| first_line.starts_with(mark)),
            "it is JSON, markup or PDF, not a table; save it as CSV, Excel, Parquet or .npy"
        );
        let line_end = if first_line.ends_with("\r\n") { "\r\n" } else { "\n" };
        let declared = match first_line.trim_end_matches(['\r', '\n']).trim_matches('"').as_bytes()
        {
            &[b's', b'e', b'p', b'=', delimiter] => Some(delimiter),
            _ => None,
        };
        if declared.is_some() {
            start += first_line.len();
        }
        let delimiter = delimiter.or(declared).unwrap_or_else(|| find_delimiter(&text, start));
        Ok((text, start, Self { encoding, byte_order_mark, delimiter, line_end }))
    }

    pub fn encode<'a>(&self, text: &'a str) -> Cow<'a, [u8]> {
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            self.encoding.encode(text).0
        }
    }
}

fn decode(bytes: Vec<u8>) -> (String, &'static Encoding) {
    String::from_utf8(bytes).map(|text| (text, UTF_8)).unwrap_or_else(|error| {
        let bytes = error.as_bytes();
        let end = bytes.len().min(error.utf8_error().valid_up_to() + SAMPLE_BYTES);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes[..end], end == bytes.len());
        let (text, encoding, _) = detector.guess(None, Utf8Detection::Deny).decode(bytes);
        (text.into_owned(), encoding)
    })
}

/// The delimiter that finds numbers, and gives the most lines the same width.
fn find_delimiter(text: &str, start: usize) -> u8 {
    let lines = text[start..].split_inclusive(['\n', '\r']).take(SAMPLE_LINES);
    let mut stop = start;
    for (index, line) in lines.enumerate() {
        if index > 10 && stop - start > SAMPLE_BYTES {
            break;
        }
        stop += line.len();
    }
    let several =
        DELIMITERS.into_iter().map(|delimiter| (fit(text, start, stop, delimiter), delimiter));
    // A single column wins no ties. It is written with semicolons if it has decimal commas.
    let single = if text[start..stop].contains(',') { b';' } else { b',' };
    let candidates = several.chain([(Some(fit_of_one_column(&text[start..stop])), single)]);
    candidates.rev().max_by_key(|&(fit, _)| fit).map_or(b',', |(_, delimiter)| delimiter)
}

/// Whether most rows of the commonest width hold a number, and how many such rows there are.
fn fit(text: &str, start: usize, stop: usize, delimiter: u8) -> Option<(bool, usize)> {
    let records = Records::split(text, start, stop, delimiter).ok();
    let Some(records) = records else {
        // A broken quote must reach the user as such, whichever delimiter wins.
        return text[start..stop].contains(delimiter as char).then_some((false, 1));
    };
    let mut by_width = BTreeMap::<usize, (usize, usize)>::new();
    for row in 0..records.count() {
        let cells: Vec<_> = (0..).map_while(|column| records.cell(text, row, column)).collect();
        let spans_other = |cell: &str| {
            cell.contains([',', ';']) && !cell.contains(' ') && any_value(cell).is_none()
        };
        let after_other = delimiter == SPACES
            && (cells[0].ends_with([',', ';', '|']) || cells.iter().any(|cell| spans_other(cell)));
        if cells.iter().any(|cell| !cell.trim().is_empty()) && !after_other {
            let (rows, numeric) = by_width.entry(cells.len()).or_default();
            *rows += 1;
            *numeric += usize::from(cells.iter().any(|cell| any_value(cell).is_some()));
        }
    }
    let (&width, &(rows, numeric)) = by_width.iter().max_by_key(|(_, (rows, _))| rows)?;
    (width > 1).then_some((numeric * 2 >= rows, rows))
}

fn fit_of_one_column(sample: &str) -> (bool, usize) {
    let (mut rows, mut numeric) = (0, 0);
    for line in sample.split(['\n', '\r']).filter(|line| !line.trim().is_empty()) {
        let is_number = any_value(line.trim_matches('"')).is_some();
        numeric += usize::from(is_number);
        rows += usize::from(is_number || !line.contains(['\t', ';', '|', ',']));
    }
    (numeric > 0 && numeric * 2 >= rows, rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delimiters_are_told_from_commas_and_spaces_in_cells() {
        for (text, delimiter) in [
            ("1,5;2,5\n3,5;4,5\n", b';'),
            ("tags,x\na;b,1\nc;d,2\n", b','),
            ("Sales report\nx, y\n1, 2\n3, 4\n", b','),
            ("full name\tage\nAb Cd\t3\nEf Gh\t4\n", b'\t'),
            ("x y\n1,5 2,5\n3,5 4,5\n", SPACES),
            ("weight\n1,5\n2,5\n", b';'),
            ("lat,lon\n60.1 N,24.9 E\n33.9 S,151.2 E\n", b','),
            ("x,y\n1,5\n2,5\n", b','),
        ] {
            assert_eq!(find_delimiter(text, 0), delimiter, "{text}");
        }
    }
}
