//! Numbers as people and spreadsheets spell them.

use unicode_normalization::UnicodeNormalization;

use crate::words::among;

const MISSING: &str = "na n/a n.a. n.a nan -nan null none nil missing unknown nd n.d. k.a. <na> \\n \
    - -- --- \u{2013} \u{2014} ? . .. ... #n/a #na #div/0! #value! #ref! #name? #num! #null! #nv";
const CURRENCIES: &str = "$ € £ ¥ ₹ ₩ ₽ R$ US$ USD EUR GBP CHF JPY CAD AUD INR kr zł";
const UNITS: &str = "% ‰ ° °C °F deg mm cm m km μm nm in ft mi mg g kg t lb lbs oz ml l s sec ms \
    min h hr hrs hours days weeks months y yr yrs years m2 m3 km2 ha km/h m/s mph W kW MW Wh kWh \
    V mV Hz kHz Pa kPa hPa bar psi mmHg kB MB GB dB kcal ppm mg/l mg/dl mmol/l pcs units";

/// The mark between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    /// 1,234.5
    #[default]
    #[value(alias = ".")]
    Point,
    /// 1.234,5
    #[value(alias = ",")]
    Comma,
}

/// What a text means under each decimal mark.
#[derive(Debug, Clone, PartialEq)]
pub struct Spelling {
    /// Indexed by [`Decimal`].
    pub values: [Option<f64>; 2],
    /// The currency or unit beside the digits, or nothing.
    pub unit: &'static str,
}

pub fn is_missing(text: &str) -> bool {
    let text = text.trim();
    text.is_empty() || (text.len() <= 8 && among(text, MISSING))
}

/// Stricter than [`is_missing`], because `none` and `NA` (North America) are fair names.
pub fn is_missing_name(text: &str) -> bool {
    is_missing(text) && (text.contains(['/', '#', '<']) || text.eq_ignore_ascii_case("nan"))
}

pub fn is_currency(unit: &str) -> bool {
    among(unit, CURRENCIES)
}

pub fn is_unit(text: &str) -> bool {
    known_unit(&text.nfkc().collect::<String>()).is_some()
}

fn known_unit(text: &str) -> Option<&'static str> {
    let mut known = CURRENCIES.split_ascii_whitespace().chain(UNITS.split_ascii_whitespace());
    known.find(|unit| *unit == text || (unit.len() > 2 && unit.eq_ignore_ascii_case(text)))
}

/// A number with nothing but a sign, digits, the decimal mark and an exponent.
#[inline]
pub fn plain(text: &str, decimal: Decimal) -> Option<f64> {
    let text = text.as_bytes().trim_ascii();
    if decimal == Decimal::Point {
        return fast_float2::parse(text).ok();
    }
    let mut buffer = [0; 40];
    let swapped = buffer.get_mut(..text.len())?;
    for (swapped, &byte) in swapped.iter_mut().zip(text) {
        *swapped = match byte {
            b',' => b'.',
            b'.' => b',',
            other => other,
        };
    }
    fast_float2::parse(swapped).ok()
}

/// Reads thousands separators, accountants' negatives, currencies and units too.
pub fn spelling(text: &str) -> Option<Spelling> {
    let normal: String;
    let mut text = text.trim();
    if text.len() > 400 {
        return None;
    }
    if !text.is_ascii() {
        normal = text.nfkc().collect::<String>().replace(['\u{2212}', '\u{2013}'], "-");
        text = normal.trim();
    }
    let mut start = text.find(|letter: char| letter.is_ascii_digit())?;
    let end = text.rfind(|letter: char| letter.is_ascii_digit())? + 1;
    // No sign and currency are this long, so most words are turned away before any work.
    if start > 7
        || text[..start].bytes().any(|byte| byte.is_ascii_lowercase() && !b"krz".contains(&byte))
    {
        return None;
    }
    if text[..start].ends_with(['.', ',']) {
        start -= 1;
    }
    let (negative, unit) = affixes(&text[..start], &text[end..])?;
    let values = [('.', ','), (',', '.')].map(|(mark, separator)| {
        let value = digits(&text[start..end], mark, separator, unit == "%")?;
        Some(if negative { -value } else { value })
    });
    values.iter().any(Option::is_some).then_some(Spelling { values, unit })
}

/// The sign and the unit in what stands before and after the digits.
fn affixes(before: &str, after: &str) -> Option<(bool, &'static str)> {
    let signs = ['-', '+', '(', ')', ' '];
    let marks: String =
        before.chars().chain(after.chars()).filter(|c| "-+()".contains(*c)).collect();
    let negative = match marks.as_str() {
        "" => false,
        "+" if before.contains('+') => false,
        "-" => true,
        "()" if before.contains('(') => true,
        _ => return None,
    };
    let unit = match (before.trim_matches(signs), after.trim_matches(signs)) {
        ("", "") => "",
        ("", unit) => known_unit(unit)?,
        // `EUR-12` is more likely a code than a debt.
        (unit, "") if is_currency(unit) && !(unit.len() == 3 && unit.is_ascii() && negative) => {
            known_unit(unit)?
        }
        _ => return None,
    };
    Some((negative, unit))
}

fn digits(text: &str, mark: char, separator: char, percent: bool) -> Option<f64> {
    let end_of_whole = text.find([mark, 'e', 'E']).unwrap_or(text.len());
    let (whole, rest) = text.split_at(end_of_whole);
    let groups: Vec<&str> = whole.split([separator, ' ', '\'', '\u{2019}']).collect();
    if let [first, middle @ .., last] = groups.as_slice() {
        // Groups of two are the Indian way: 12,34,567.
        let grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| matches!(group.len(), 2 | 3))
            && last.len() == 3;
        if !grouped {
            return None;
        }
    }
    if rest.contains(separator) {
        return None;
    }
    // A spreadsheet stores 12.3% as 0.123, and an exponent gives exactly those bits.
    let shift = if percent { "e-2" } else { "" };
    fast_float2::parse(format!("{}{}{shift}", groups.concat(), rest.replace(mark, "."))).ok()
}

/// The value under either decimal mark, for telling numbers from words.
pub fn any_value(text: &str) -> Option<f64> {
    let spelled = || spelling(text)?.values.into_iter().flatten().next();
    plain(text, Decimal::Point).filter(|value| !value.is_nan()).or_else(spelled)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> [Option<f64>; 2] {
        spelling(text).map_or([None; 2], |spelling| spelling.values)
    }

    #[test]
    fn separators_show_the_decimal_mark() {
        assert_eq!(values("1,234.5"), [Some(1234.5), None]);
        assert_eq!(values("1.234,5"), [None, Some(1234.5)]);
        assert_eq!(values("1\u{a0}234,5"), [None, Some(1234.5)]);
        assert_eq!(values("0,123"), [None, Some(0.123)]);
        assert_eq!(values("1,234"), [Some(1234.0), Some(1.234)]);
    }

    #[test]
    fn signs_and_units_are_read() {
        for text in ["(12.5)", "12.5-", "\u{2212}12.5", "-$12.5", "-12.5 kg", "-１２.５", "-1250%"]
        {
            assert_eq!(values(text)[0], Some(-12.5), "{text}");
        }
    }

    #[test]
    fn dates_codes_and_ranges_are_not_numbers() {
        for text in ["01.02.2024", "2024-01-02", "A12", "12B", "3-5", "65+", "<5", "12:30", "1,2,3"]
        {
            assert_eq!(spelling(text), None, "{text}");
        }
    }
}
