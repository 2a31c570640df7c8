//! Constraints on the number of rows in each cluster.

use std::str::FromStr;

use super::names::{tidy, written_sum};
use super::{Names, for_cluster};
use crate::error::{impossible_if, require};
use crate::{Error, Result};

/// A number of rows, or a share of all rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Amount {
    /// This many rows.
    Rows(usize),
    /// From 0 to 1. It rounds up as a minimum and down as a maximum.
    Share(f64),
}

impl Amount {
    pub(crate) fn as_minimum(self, rows: usize) -> usize {
        self.of(rows).ceil() as usize
    }

    pub(crate) fn as_maximum(self, rows: usize) -> usize {
        self.of(rows).floor() as usize
    }

    fn of(self, rows: usize) -> f64 {
        match self {
            Self::Rows(count) => count as f64,
            // 7% of 100 rows is 7, although 0.07 * 100 is a little more.
            Self::Share(share) => tidy(share * rows as f64),
        }
    }
}

impl From<usize> for Amount {
    fn from(rows: usize) -> Self {
        Self::Rows(rows)
    }
}

impl FromStr for Amount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.ends_with('%') {
            return parse_share(text).map(Self::Share);
        }
        text.parse().map(Self::Rows).map_err(|_| {
            Error::InvalidInput(format!(
                "{text:?} is not a size; give a whole number of rows such as 50, or a share such as 2%"
            ))
        })
    }
}

/// Reads a share from 0 to 1, written as `5%` or `0.05`.
pub fn parse_share(text: &str) -> Result<f64> {
    let share = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => text.trim().parse(),
    };
    share.ok().filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| {
        Error::InvalidInput(format!("{text:?} is not a share from 0% to 100%, such as 5%"))
    })
}

/// Constraints on cluster sizes. All that are set hold together, and bounds are inclusive.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sizes {
    /// Sizes differ by at most one.
    pub balanced: bool,
    /// The size of each cluster. Shares are rounded so that the sizes add up.
    pub exact: Vec<Amount>,
    /// One minimum for all clusters, or one each.
    pub min: Vec<Amount>,
    /// One maximum for all clusters, or one each.
    pub max: Vec<Amount>,
    /// Balanced, with the fewest clusters that keep every one at this size or under.
    pub group_size: Option<usize>,
}

impl Sizes {
    /// Sizes that differ by at most one.
    pub fn balanced() -> Self {
        Self { balanced: true, ..Self::default() }
    }

    /// One exact size per cluster.
    pub fn exact(sizes: impl IntoIterator<Item = usize>) -> Self {
        Self { exact: sizes.into_iter().map(Amount::Rows).collect(), ..Self::default() }
    }

    /// The same bounds for every cluster.
    pub fn between(min: usize, max: usize) -> Self {
        Self { min: vec![min.into()], max: vec![max.into()], ..Self::default() }
    }

    /// Each setting that fixes the number of clusters, with that number.
    pub(super) fn implications(&self, rows: usize) -> Result<Vec<(usize, String)>> {
        let mut found = Vec::new();
        if !self.exact.is_empty() {
            found.push((self.exact.len(), "the list of sizes".into()));
        }
        for (bounds, word) in [(&self.min, "minimum"), (&self.max, "maximum")] {
            if bounds.len() > 1 {
                found.push((bounds.len(), format!("the list of {word} sizes")));
            }
        }
        if let Some(size) = self.group_size {
            require!(size > 0, "the group size must be at least 1");
            found.push((rows.div_ceil(size), format!("a group size of {size} for {rows} rows")));
        }
        Ok(found)
    }

    pub(super) fn check(&self) -> Result<()> {
        for amount in self.exact.iter().chain(&self.min).chain(&self.max) {
            if let Amount::Share(share) = amount {
                require!(
                    (0.0..=1.0).contains(share),
                    "a share of the rows must be from 0 to 1, not {share}"
                );
            }
        }
        Ok(())
    }

    /// The least and the most rows of each cluster.
    pub(super) fn bounds(
        &self,
        rows: usize,
        clusters: usize,
        names: &Names,
    ) -> Result<(Vec<usize>, Vec<usize>)> {
        let each = |amounts: &[Amount], round: fn(Amount, usize) -> usize, default| {
            let rounded: Vec<usize> = amounts.iter().map(|&amount| round(amount, rows)).collect();
            (0..clusters).map(|at| for_cluster(&rounded, at).unwrap_or(default)).collect()
        };
        let mut min: Vec<usize> = each(&self.min, Amount::as_minimum, 0);
        let mut max: Vec<usize> = each(&self.max, Amount::as_maximum, rows);
        check_totals(&min, &max, rows)?;
        let exact = self.exact_rows(rows)?;
        let balanced = self.balanced || self.group_size.is_some();
        for cluster in 0..clusters {
            let (min, max) = (&mut min[cluster], &mut max[cluster]);
            impossible_if!(
                min > max,
                "the minimum size of {}, {min}, is above its maximum, {max}",
                names.of_cluster(cluster)
            );
            let mut narrow = |low: usize, high: usize, source: &str| {
                impossible_if!(
                    low > *max || high < *min,
                    "{source} gives {} {} rows, but its other bounds allow {min} to {max}",
                    names.of_cluster(cluster),
                    if low == high { low.to_string() } else { format!("{low} or {high}") }
                );
                (*min, *max) = (low.max(*min), high.min(*max));
                Ok(())
            };
            narrow(0, rows, "the data")?;
            if balanced {
                narrow(rows / clusters, rows.div_ceil(clusters), "balancing")?;
            }
            if let Some(&size) = exact.get(cluster) {
                narrow(size, size, "the list of sizes")?;
            }
        }
        check_totals(&min, &max, rows)?;
        Ok((min, max))
    }

    /// The exact sizes as rows; the shares with the largest remainders round up.
    fn exact_rows(&self, rows: usize) -> Result<Vec<usize>> {
        let wanted: Vec<f64> = self.exact.iter().map(|amount| amount.of(rows)).collect();
        let mut sizes: Vec<usize> = wanted.iter().map(|&size| size as usize).collect();
        if sizes.is_empty() {
            return Ok(sizes);
        }
        let gap = tidy(wanted.iter().sum()) - rows as f64;
        impossible_if!(
            gap.abs() >= 0.5,
            "the sizes add up to {}, but there are {rows} rows; {} {} in all",
            written_sum(&wanted),
            if gap > 0.0 { "lower them by" } else { "raise them by" },
            tidy(gap.abs())
        );
        let mut by_remainder: Vec<usize> = (0..sizes.len()).collect();
        by_remainder.sort_by(|&a, &b| wanted[b].fract().total_cmp(&wanted[a].fract()));
        let missing = rows - sizes.iter().sum::<usize>();
        for &cluster in &by_remainder[..missing] {
            sizes[cluster] += 1;
        }
        Ok(sizes)
    }
}

/// Refuses bounds that need more rows than there are, or have no room for them all.
pub(super) fn check_totals(min: &[usize], max: &[usize], rows: usize) -> Result<()> {
    let clusters = min.len();
    let total = |bounds: &[usize]| bounds.iter().fold(0usize, |sum, &b| sum.saturating_add(b));
    let written = |bounds: &[usize]| {
        written_sum(&bounds.iter().map(|&bound| bound as f64).collect::<Vec<_>>())
    };
    let alike = |bounds: &[usize]| bounds.iter().all(|&bound| bound == bounds[0]);
    if total(min) > rows {
        let remedy = match (alike(min), rows / min[0].max(1)) {
            (false, _) => format!("lower the minimum sizes by {} in all", total(min) - rows),
            (true, 0) => format!("use a minimum size of at most {}", rows / clusters),
            (true, most) => {
                format!(
                    "use at most {most} clusters, or a minimum size of at most {}",
                    rows / clusters
                )
            }
        };
        return Err(Error::Infeasible(format!(
            "the minimum sizes need more rows than there are: {} > {rows}; {remedy}",
            written(min)
        )));
    }
    if total(max) < rows {
        let enough = rows.div_ceil(clusters);
        let remedy = match (alike(max), max[0]) {
            (false, _) => format!("raise the maximum sizes by {} in all", rows - total(max)),
            (true, 0) => format!("use a maximum size of at least {enough}"),
            (true, size) => format!(
                "use at least {} clusters, or a maximum size of at least {enough}",
                rows.div_ceil(size)
            ),
        };
        return Err(Error::Infeasible(format!(
            "the maximum sizes leave room for {} rows, but there are {rows}; {remedy}",
            written(max)
        )));
    }
    Ok(())
}
