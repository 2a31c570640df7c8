//! The means of labelled rows.

use super::sums::Sums;
use crate::{Points, Real};

/// The mean of each of `count` groups; the origin for an empty one.
pub(crate) fn means<T: Real>(
    points: &Points<T>,
    labels: &[u32],
    count: usize,
) -> Points<'static, f64> {
    let origins = Points::trusted(vec![0.0; count * points.columns()], points.columns());
    Points::trusted(Sums::of(points, labels, count).means(&origins), points.columns())
}
