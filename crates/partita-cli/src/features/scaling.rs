//! Brings columns in different units to a common scale.

use partita::{Metric, Real};
use rayon::prelude::*;

use super::recipe::{Encoding, Recipe, Scale};
use super::roles;
use crate::args::ScaleChoice;
use crate::words::{number, quote};

/// Columns whose spreads differ by more than this are taken to be in different units.
const DIFFERENT_UNITS: f64 = 10.0;
const BLOCK_VALUES: usize = 1 << 16;
/// A column's range is cut into this many steps, which are summed as integers.
const STEPS: f64 = (1u64 << 44) as f64;

#[derive(Debug, Clone, Copy)]
pub struct Moments {
    pub mean: f64,
    pub deviation: f64,
}

/// Each column's mean and standard deviation, with the same bits in any order of the rows.
pub fn moments<T: Real>(values: &[T], width: usize) -> Vec<Moments> {
    let rows = (values.len() / width) as f64;
    let ranges = fold_columns(
        values,
        width,
        (f64::INFINITY, f64::NEG_INFINITY),
        |(low, high), _, value| {
            (if value < low { value } else { low }, if value > high { value } else { high })
        },
        |a, b| (a.0.min(b.0), a.1.max(b.1)),
    );
    // Halves, because the gap between two finite values can overflow.
    let half_range = |(low, high): (f64, f64)| (high * 0.5 - low * 0.5).max(f64::MIN_POSITIVE);
    let rulers: Vec<(f64, f64)> =
        ranges.iter().map(|&range| (range.0 * 0.5, half_range(range).recip())).collect();
    let sums = fold_columns(
        values,
        width,
        (0i128, 0i128),
        |(sum, squares), column, value| {
            let (origin, per_unit) = rulers[column];
            let steps = i128::from(((value * 0.5 - origin) * per_unit * STEPS + 0.5) as i64);
            (sum + steps, squares + steps * steps)
        },
        |a, b| (a.0 + b.0, a.1 + b.1),
    );
    let column = |(range, (sum, squares)): ((f64, f64), (i128, i128))| {
        let (mean, square) = (sum as f64 / rows / STEPS, squares as f64 / rows / STEPS / STEPS);
        Moments {
            mean: (range.0 * 0.5 + mean * half_range(range)) * 2.0,
            deviation: (square - mean * mean).max(0.0).sqrt() * 2.0 * half_range(range),
        }
    };
    ranges.into_iter().zip(sums).map(column).collect()
}

fn fold_columns<T: Real, A: Copy + Send + Sync>(
    values: &[T],
    width: usize,
    start: A,
    add: impl Fn(A, usize, f64) -> A + Sync,
    merge: impl Fn(A, A) -> A + Sync,
) -> Vec<A> {
    let block = |block: &[T]| {
        let mut totals = vec![start; width];
        for row in block.chunks_exact(width) {
            for (column, (total, value)) in totals.iter_mut().zip(row).enumerate() {
                *total = add(*total, column, value.to_f64());
            }
        }
        totals
    };
    let merge_all = |a: Vec<A>, b: Vec<A>| a.into_iter().zip(b).map(|(a, b)| merge(a, b)).collect();
    let blocks = values.par_chunks(BLOCK_VALUES.div_ceil(width).max(16) * width);
    blocks.map(block).reduce(|| vec![start; width], merge_all)
}

/// These quantiles of each column's finite values, or NaN if it has none.
fn quantiles<T: Real, const N: usize>(
    values: &[T],
    width: usize,
    shares: [f64; N],
) -> Vec<[f64; N]> {
    let column = |column: usize| {
        let cells = values[column..].iter().step_by(width).map(|value| value.to_f64());
        let mut cells: Vec<f64> = cells.filter(|value| value.is_finite()).collect();
        shares.map(|share| {
            let Some(last) = cells.len().checked_sub(1) else { return f64::NAN };
            let position = share * last as f64;
            let (_, &mut below, rest) =
                cells.select_nth_unstable_by(position as usize, f64::total_cmp);
            let above = rest.iter().copied().reduce(f64::min).unwrap_or(below);
            if above == below {
                below
            } else {
                below * (1.0 - position.fract()) + above * position.fract()
            }
        })
    };
    (0..width).into_par_iter().map(column).collect()
}

pub fn medians<T: Real>(values: &[T], width: usize) -> Vec<f64> {
    quantiles(values, width, [0.5]).into_flattened()
}

/// The recipe's columns of numbers, each with its place in a row.
fn numeric_columns(recipe: &mut Recipe) -> impl Iterator<Item = (usize, &mut Encoding)> {
    let placed = recipe.columns.iter_mut().scan(0, |offset, feature| {
        *offset += feature.width();
        Some((*offset - feature.width(), &mut feature.encoding))
    });
    placed.filter(|(_, encoding)| matches!(encoding, Encoding::Number { .. }))
}

/// Records the medians, with which a saved model fills the gaps in new rows.
pub fn record_medians<T: Real>(values: &[T], recipe: &mut Recipe) {
    let medians = medians(values, recipe.width());
    for (at, encoding) in numeric_columns(recipe) {
        if let Encoding::Number { median, .. } = encoding {
            median.get_or_insert(medians[at]);
        }
    }
}

/// Sets the recipe's scaling from the values, and returns the reason for it.
pub fn fit<T: Real>(values: &[T], recipe: &mut Recipe, choice: ScaleChoice) -> String {
    let width = recipe.width();
    let asked = String::from("as asked");
    if choice == ScaleChoice::None {
        return asked;
    }
    if choice == ScaleChoice::Auto && recipe.metric != Metric::Euclidean {
        return format!("the {} metric takes the values as they are", recipe.metric.name());
    }
    let moments = moments(values, width);
    let reason;
    (recipe.scale, reason) = match choice {
        ScaleChoice::Standard => (Scale::Standard, asked),
        ScaleChoice::Robust => (Scale::Robust, asked),
        _ => decide(recipe, &moments),
    };
    let scale = recipe.scale;
    let quartiles = (scale == Scale::Robust).then(|| quantiles(values, width, [0.25, 0.5, 0.75]));
    for (at, encoding) in numeric_columns(recipe).filter(|_| scale != Scale::None) {
        let Encoding::Number { centre, spread, .. } = encoding else { continue };
        let Moments { mean, deviation } = moments[at];
        let (middle, reach) = quartiles.as_ref().map_or((mean, deviation), |quartiles| {
            let [lower, median, upper] = quartiles[at];
            (median, upper - lower)
        });
        *centre = middle;
        *spread = [reach, deviation].into_iter().find(|spread| spread.is_normal()).unwrap_or(1.0);
    }
    reason
}

fn decide(recipe: &Recipe, moments: &[Moments]) -> (Scale, String) {
    let dimensions = recipe.dimensions();
    let numbers = dimensions
        .iter()
        .zip(moments)
        .filter(|(dimension, moments)| !dimension.is_category && moments.deviation > 0.0);
    let spreads: Vec<(&str, f64)> =
        numbers.map(|(dimension, moments)| (dimension.name.as_str(), moments.deviation)).collect();
    let by_spread = |a: &&(&str, f64), b: &&(&str, f64)| a.1.total_cmp(&b.1);
    let (Some(narrow), Some(wide)) =
        (spreads.iter().min_by(by_spread), spreads.iter().max_by(by_spread))
    else {
        return (Scale::None, "there is nothing to rescale".into());
    };
    if dimensions.iter().any(|dimension| dimension.is_category) {
        return (Scale::Standard, "numbers stand beside categories".into());
    }
    let ratio = wide.1 / narrow.1;
    if ratio <= DIFFERENT_UNITS {
        let reason = if spreads.len() > 1 {
            "the columns have similar spreads"
        } else {
            "one column varies"
        };
        return (Scale::None, reason.into());
    }
    let names: Vec<&str> = spreads.iter().map(|&(name, _)| name).collect();
    match roles::share_a_unit(&names) {
        Some(reason) => (Scale::None, reason.into()),
        None => {
            let ratio = number(ratio.round());
            (
                Scale::Standard,
                format!("{} spreads {ratio} times as far as {}", quote(wide.0), quote(narrow.0)),
            )
        }
    }
}

pub fn apply<T: Real>(values: &mut [T], recipe: &Recipe) {
    if recipe.scale == Scale::None {
        return;
    }
    let dimensions = recipe.dimensions();
    values.par_chunks_mut(dimensions.len()).with_min_len(1024).for_each(|row| {
        for (value, dimension) in row.iter_mut().zip(&dimensions) {
            *value = T::from_f64(dimension.scale(value.to_f64()));
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_are_right_at_any_magnitude_and_in_any_order() {
        for unit in [1.0, 1e300, 1e-300] {
            let mut values = [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0].map(|value| value * unit);
            let found = moments(&values, 1)[0];
            assert!((found.mean / unit - 5.0).abs() < 1e-10, "{found:?}");
            assert!((found.deviation / unit - 2.0).abs() < 1e-10, "{found:?}");
            values.rotate_left(3);
            assert_eq!(moments(&values, 1)[0].deviation, found.deviation);
        }
    }

    #[test]
    fn quantiles_interpolate_and_pass_over_gaps() {
        assert_eq!(quantiles(&[4.0, f64::NAN, 1.0, 2.0, 3.0], 1, [0.25, 0.5]), [[1.75, 2.5]]);
    }
}
