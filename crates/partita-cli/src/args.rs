//! The flags that several commands share, as they are typed.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use partita::Metric;

use crate::table::{Decimal, Header, ReadOptions, SPACES};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Missing {
    /// Stop, and name the cell
    #[default]
    Error,
    /// Keep the row in the output, with an empty cluster
    Skip,
    /// Use the column's median
    Median,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ScaleChoice {
    /// Standardise if the columns are plainly in different units
    #[default]
    Auto,
    /// Take the values as they are
    None,
    /// Subtract the mean and divide by the standard deviation
    Standard,
    /// Subtract the median and divide by the interquartile range
    Robust,
}

/// How a file is read.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Input")]
pub struct FileArgs {
    /// What to do about a missing value
    #[arg(long, value_enum, default_value_t, value_name = "HOW")]
    pub missing: Missing,
    /// The workbook's sheet, by name or number [default: the first with a table]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The character between cells, or "tab" or "space" [default: found from the file]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    pub delimiter: Option<u8>,
    /// The decimal mark [default: found from the file]
    #[arg(long, value_enum, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// The line that names the columns [default: found from the file]
    #[arg(long, value_name = "N")]
    pub header_line: Option<usize>,
    /// The file has no header; call its columns x1, x2, ...
    #[arg(long, conflicts_with = "header_line")]
    pub no_header: bool,
}

impl FileArgs {
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions {
            sheet: self.sheet.clone(),
            delimiter: self.delimiter,
            decimal: self.decimal,
            header: if self.no_header {
                Header::Absent
            } else {
                self.header_line.map_or(Header::Find, Header::Line)
            },
            keep_gaps: self.missing == Missing::Skip,
        }
    }
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" | b"\t" => Ok(b'\t'),
        b"space" | b" " => Ok(SPACES),
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        &[byte] if byte.is_ascii_punctuation() && !b"\"-+.".contains(&byte) => Ok(byte),
        _ => Err("give one punctuation mark, such as ';', or the word tab or space"),
    }
}

/// Which numbers are clustered.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Columns")]
pub struct FeatureArgs {
    /// The columns to cluster on; text becomes categories [default: the measurements]
    #[arg(long, value_name = "A,B")]
    pub columns: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B")]
    pub ignore: Vec<String>,
    /// How to bring the columns to a common scale
    #[arg(long, value_enum, default_value_t, value_name = "HOW")]
    pub scale: ScaleChoice,
    /// How to measure distance [default: geo for latitude and longitude, else euclidean]
    #[arg(long, value_parser = PossibleValuesParser::new(["euclidean", "cosine", "geo"]).try_map(|name| name.parse::<Metric>()))]
    pub metric: Option<Metric>,
}

/// The seed, the threads and what is printed.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Run")]
pub struct RunArgs {
    /// Seeds every random choice; the same seed gives the same result
    #[arg(long, global = true, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// The number of threads, which never changes the result [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<usize>,
    /// Print one JSON object instead of the summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Print no summary and no progress
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

/// The files that a partition is written to.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Write the rows with a cluster column: .csv, .tsv, .xlsx, .parquet, .npy, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write a report that opens in a browser, offline
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Sizes")]
pub struct SizeArgs {
    /// Sizes differ by at most one
    #[arg(long)]
    pub balanced: bool,
    /// The size of each cluster: 50,30,20 or 50%,30%,20% or north=40,south=60
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', allow_negative_numbers = true)]
    pub sizes: Vec<String>,
    /// The fewest rows in a cluster, such as 50 or 2%: one value, or one per cluster
    #[arg(long, value_name = "SIZE", value_delimiter = ',', allow_negative_numbers = true)]
    pub min_size: Vec<String>,
    /// The most rows in a cluster: one value, or one per cluster
    #[arg(long, value_name = "SIZE", value_delimiter = ',', allow_negative_numbers = true)]
    pub max_size: Vec<String>,
    /// Balanced groups of at most N rows, as few as possible
    #[arg(long, value_name = "N")]
    pub group_size: Option<usize>,
}

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Rules")]
pub struct RuleArgs {
    /// The column that identifies a row, in link files, messages and the report
    #[arg(long, value_name = "COL")]
    pub id: Option<String>,
    /// Pairs of rows that share a cluster: two columns of ids
    #[arg(long, value_name = "FILE", requires = "id")]
    pub must_link: Vec<PathBuf>,
    /// Pairs of rows that never share a cluster: two columns of ids
    #[arg(long, value_name = "FILE", requires = "id")]
    pub cannot_link: Vec<PathBuf>,
    /// Rows with the same value in this column share a cluster (may repeat)
    #[arg(long, value_name = "COL")]
    pub together: Vec<String>,
    /// Rows with the same value in this column never share a cluster (may repeat)
    #[arg(long, value_name = "COL")]
    pub apart: Vec<String>,
    /// A column of cluster numbers or names; a row with one stays in that cluster
    #[arg(long, value_name = "COL")]
    pub pinned: Option<String>,
    #[command(flatten)]
    pub loads: LoadArgs,
}

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Loads")]
pub struct LoadArgs {
    /// A column, such as hours, whose sum in each cluster is bounded (may repeat)
    #[arg(long, value_name = "COL")]
    pub load: Vec<String>,
    /// The least sum: one value or one per cluster, as COL=... when there are several loads
    #[arg(long, value_name = "SUM", requires = "load", allow_negative_numbers = true)]
    pub min_load: Vec<String>,
    /// The greatest sum, written as for --min-load
    #[arg(long, value_name = "SUM", requires = "load", allow_negative_numbers = true)]
    pub max_load: Vec<String>,
    /// How far a cluster's sum may be from the mean sum, such as 5% or hours=5%
    #[arg(long, value_name = "SHARE", requires = "load")]
    pub load_tolerance: Vec<String>,
}
