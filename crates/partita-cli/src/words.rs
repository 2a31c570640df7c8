//! Numbers, names and lists as people read them.

use unicode_normalization::UnicodeNormalization;

/// A whole number with thousands separators.
pub fn count(value: usize) -> String {
    group_thousands(&value.to_string())
}

/// A count with its noun: `1 row`, `2,000 rows`.
pub fn plural(value: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(value), if value == 1 { "" } else { "s" })
}

/// A measurement to four significant digits.
pub fn number(value: f64) -> String {
    significant(value, 4)
}

/// A measurement to this many significant digits, or to the unit if it has more.
pub fn significant(value: f64, digits: i32) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "undefined".into() } else { value.to_string() };
    }
    if value == 0.0 {
        return "0".into();
    }
    let magnitude = value.abs().log10().floor() as i32;
    if !(-4..15).contains(&magnitude) {
        return format!("{value:.*e}", digits as usize - 1);
    }
    let text = format!("{:.*}", (digits - 1 - magnitude).max(0) as usize, value.abs());
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let fraction = fraction.trim_end_matches('0');
    let sign = if value < 0.0 { "-" } else { "" };
    let point = if fraction.is_empty() { "" } else { "." };
    format!("{sign}{}{point}{fraction}", group_thousands(whole))
}

fn group_thousands(digits: &str) -> String {
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// The first `most` items, and how many more there are.
pub fn list<S: AsRef<str>>(items: &[S], most: usize) -> String {
    let shown: Vec<_> = items.iter().take(most).map(|item| shorten(item.as_ref())).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), count(more)),
    }
}

/// A user's text in quotes, cut short if it is long.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", shorten(text))
}

/// A user's text on one line, cut short if it is long.
pub fn shorten(text: &str) -> String {
    const MOST: usize = 80;
    let mut short: String = text.chars().take(MOST).collect();
    if short.len() < text.len() {
        short.push_str("...");
    }
    short.replace(char::is_control, " ")
}

/// Text without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

/// The lower-case words of a name: `customerID 2` gives `customer`, `id` and `2`.
pub fn of_name(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for letter in name.nfkc() {
        if letter.is_alphanumeric() {
            let starts = !previous.is_alphanumeric()
                || (previous.is_lowercase() && letter.is_uppercase())
                || previous.is_numeric() != letter.is_numeric();
            match words.last_mut() {
                Some(word) if !starts => word.extend(letter.to_lowercase()),
                _ => words.push(letter.to_lowercase().collect()),
            }
        }
        previous = letter;
    }
    words
}

/// Whether `word` is in a list separated by spaces.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_grouped() {
        let written = [0.0, -1234567.8, 12.3456, 0.00123456, 9.99999, 1e300].map(number);
        assert_eq!(written, ["0", "-1,234,568", "12.35", "0.001235", "10", "1.000e300"]);
    }

    #[test]
    fn names_split_at_case_digits_and_punctuation() {
        assert_eq!(of_name(" customerID_2 (new)"), ["customer", "id", "2", "new"]);
    }
}
