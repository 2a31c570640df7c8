//! Recognises numeric columns that are not measurements, and coordinates.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::table::{Reading, Table, list_name};
use crate::words::{self, among, quote};

const ID_ENDINGS: &str = "id ids uid uuid guid key pk code zip zipcode postcode plz phone telephone \
    tel fax ssn sku isbn ean upc fips no nr number";
const POSTCODES: &str = "zip zipcode postcode postalcode postal plz postleitzahl";
const COUNTERS: &str =
    "index idx row rownum rownumber rownames rowindex unnamed indexlevel obs seq serial";
/// Things that tables number. A column named after one is an id if no two rows share a value.
const ENTITIES: &str = "customer client account patient subject participant respondent order user \
    employee student member invoice record sample case store site item product ticket ref reference \
    mobile num";
/// Words that end in `id` by accident.
const NOT_IDS: &str = "paid unpaid prepaid repaid acid lipid bid grid fluid liquid solid valid humid \
    mid aid centroid rapid void";
const LABEL_ENDINGS: &str = "label labels class cluster clusters truth";
const LABELS: &str = "target group category segment species type ytrue groundtruth";
const DATES: &str = "date datetime timestamp datum dob birthdate";
/// Words that make a column one of dates if its values are a spreadsheet's days or Unix times.
const EVENTS: &str = "date time ts day at on created updated modified joined signed signup registered \
    opened closed started ended start end since born birth hired ordered shipped due expires";
const QUANTITIES: &str =
    "per amount balance total sum salary income price cost revenue value count";
const LATITUDES: &str = "lat latitude breitengrad latitud";
const LONGITUDES: &str = "lon lng long longitude längengrad longitud";
const VECTORS: &str = "emb embed embedding vec vector dim pc pca umap tsne latent coord";
const AXES: &str = "x y z easting northing east north lat latitude lon lng long longitude";

/// Why a column is not clustered on unless the user names it.
pub fn reason_to_pass_over(table: &Table, column: usize) -> Option<String> {
    let content = &table.contents[column];
    if !content.is_numeric() {
        return Some(non_numeric(table, column));
    }
    let name = &table.names[column];
    if list_name(name).is_some() {
        return None;
    }
    if table.is_index(column) {
        return Some("the index".into());
    }
    let mut words = if table.is_named() { words::of_name(name) } else { Vec::new() };
    words.retain(|word| !word.starts_with(|letter: char| letter.is_ascii_digit()));
    let whole_name = words.concat();
    let (first, last) =
        (words.first().map_or("", String::as_str), words.last().map_or("", String::as_str));
    let all = |test: fn(f64) -> bool| values(table, column).all(test);

    let is_event = (among(first, EVENTS) || among(last, EVENTS))
        && !words.iter().any(|word| among(word, QUANTITIES));
    let may_be_days = last != "time" && (first == "date" || among(last, EVENTS));
    if among(last, DATES)
        || (is_event && (all(is_unix_time) || (may_be_days && all(is_day_number))))
    {
        return Some("dates".into());
    }
    if !content.is_whole() {
        return None;
    }
    let is_distinct = || sorted_values(table, column).is_sorted_by(|a, b| a < b);
    let reason = if among(last, LABEL_ENDINGS)
        || among(&whole_name, LABELS)
        || whole_name == "clusteralt"
    {
        "labels"
    } else if words.iter().any(|word| among(word, POSTCODES))
        && (among(last, POSTCODES) || among(last, ID_ENDINGS))
    {
        "postcodes"
    } else if whole_name == "no" && !is_distinct() {
        // Nitric oxide, or a count of votes.
        return None;
    } else if among(last, ID_ENDINGS) || first == "id" {
        "an id"
    } else if among(&whole_name, COUNTERS) || name == "#" || is_counter(table, column, &whole_name)
    {
        "a row counter"
    } else if content.padded {
        "codes with leading zeros"
    } else if all(is_compact_date) {
        "dates"
    } else if (among(&whole_name, ENTITIES) || (last.ends_with("id") && !among(last, NOT_IDS)))
        && is_distinct()
    {
        "an id"
    } else if column == 0 && table.heading(0).trim().is_empty() && is_distinct() {
        "a row counter"
    } else {
        return None;
    };
    Some(reason.into())
}

fn non_numeric(table: &Table, column: usize) -> String {
    let content = &table.contents[column];
    let Some(row) = content.first_text.filter(|_| content.texts >= content.dates) else {
        return if content.dates > 0 { "dates" } else { "no values" }.into();
    };
    let example = table.cell(row, column).to_string();
    let parts: Vec<&str> = example.trim().splitn(3, ['-', '/', '.']).collect();
    let starts_with_digit = |part: &&str| part.starts_with(|letter: char| letter.is_ascii_digit());
    if parts.len() == 3 && parts.iter().all(starts_with_digit) && parts[1].len() <= 2 {
        "dates".into()
    } else if content.numbers > 0 {
        format!(
            "{} among text such as {}",
            words::plural(content.numbers, "number"),
            quote(&example)
        )
    } else if starts_with_digit(&example.trim()) {
        format!("text such as {}", quote(&example))
    } else {
        "text".into()
    }
}

fn values(table: &Table, column: usize) -> impl ParallelIterator<Item = f64> {
    let rows = (0..table.rows()).into_par_iter().with_min_len(4096);
    rows.filter_map(move |row| match table.contents[column].read(&table.cell(row, column)) {
        Reading::Number(value) => Some(value),
        _ => None,
    })
}

pub fn sorted_values(table: &Table, column: usize) -> Vec<f64> {
    let mut values: Vec<f64> = values(table, column).collect();
    values.par_sort_unstable_by(f64::total_cmp);
    values
}

/// Whether the values are consecutive, in any order. A few rows may be so by chance.
fn is_counter(table: &Table, column: usize, whole_name: &str) -> bool {
    let rows = table.rows();
    let beside = |name: &str| table.names.iter().any(|other| other.eq_ignore_ascii_case(name));
    // R calls its row numbers X, so an x is a coordinate only beside a y.
    let is_axis = among(whole_name, AXES) && (whole_name != "x" || beside("y"));
    if rows < 5 || is_axis || [1, rows].contains(&table.columns()) {
        return false;
    }
    let mut head: Vec<_> =
        (0..rows.min(2_000)).filter_map(|row| crate::table::key(table.cell(row, column))).collect();
    head.sort_unstable();
    if head.windows(2).any(|pair| pair[0] == pair[1]) {
        return false;
    }
    let values = sorted_values(table, column);
    values.len() == rows
        && values.windows(2).all(|pair| pair[1] - pair[0] == 1.0)
        && (rows >= 20 || values[0] == 0.0 || values[0] == 1.0)
}

/// Whether a number is a day from 1941 to 2064 as spreadsheets count them.
fn is_day_number(value: f64) -> bool {
    (15_000.0..60_000.0).contains(&value)
}

/// Whether a number is a time since 1985 in seconds or in a finer unit.
fn is_unix_time(value: f64) -> bool {
    (5e8..4e9).contains(&value) || value > 5e11
}

/// Whether a number reads as a date such as 20240131.
fn is_compact_date(value: f64) -> bool {
    let value = value as i64;
    (1900..2100).contains(&(value / 10_000))
        && (1..=12).contains(&(value / 100 % 100))
        && (1..=31).contains(&(value % 100))
}

/// The one latitude and the one longitude among the columns, by their names.
pub fn geographic_pair(table: &Table, columns: &[usize]) -> Option<[usize; 2]> {
    let only = |names: &str| {
        let mut found = columns.iter().filter(|&&column| is_called(table, column, names));
        found.next().copied().filter(|_| found.next().is_none())
    };
    Some([only(LATITUDES)?, only(LONGITUDES)?])
}

fn is_called(table: &Table, column: usize, coordinate: &str) -> bool {
    let mut words = words::of_name(&table.names[column]);
    words.retain(|word| !among(word, "deg degrees dd wgs 84 n e"));
    // `long` must be the last word, or `long_jump` would be a longitude.
    words.last().is_some_and(|word| among(word, coordinate))
}

/// Fails for coordinates such as `74.0W`, which would be passed over as text or read as watts.
pub fn require_signed_degrees(table: &Table, column: usize) -> Result<()> {
    if !is_called(table, column, LATITUDES) && !is_called(table, column, LONGITUDES) {
        return Ok(());
    }
    let mut cells = (0..table.rows()).map(|row| (row, table.cell(row, column)));
    let Some((row, cell)) = cells.find(|(_, cell)| !cell.is_blank()) else {
        return Ok(());
    };
    let (text, letters) = (cell.to_string(), ['N', 'S', 'E', 'W']);
    let has_letter = text.trim().ends_with(letters) || text.trim().starts_with(letters);
    ensure!(
        !(has_letter && text.contains(|letter: char| letter.is_ascii_digit())),
        "{}: {} gives its hemisphere by a letter. Write decimal degrees, negative for south and \
         west, or leave the column out with --ignore",
        table.place(row, column),
        quote(&text)
    );
    Ok(())
}

/// Whether the names say that the columns share one unit: axes, or the parts of a long vector.
pub fn share_a_unit(names: &[&str]) -> Option<&'static str> {
    const LONG_VECTOR: usize = 50;
    let stem = |name: &str| {
        words::of_name(name)
            .into_iter()
            .filter(|word| word.parse::<u64>().is_err())
            .collect::<Vec<_>>()
    };
    let is_axis = |name: &&str| {
        words::of_name(name)
            .iter()
            .rev()
            .find(|word| !among(word, "coord m km"))
            .is_some_and(|word| among(word, AXES))
    };
    let one_stem = names.iter().all(|name| stem(name) == stem(names[0]));
    let is_called_a_vector =
        list_name(names[0]).is_some() || stem(names[0]).iter().any(|word| among(word, VECTORS));
    if names.len() <= 3 && names.iter().all(is_axis) {
        Some("the columns are coordinates")
    } else if one_stem && (names.len() >= LONG_VECTOR || is_called_a_vector) {
        Some("the columns are parts of one vector")
    } else {
        None
    }
}
