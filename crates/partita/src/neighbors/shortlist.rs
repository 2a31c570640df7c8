//! The nearest rows found so far for one query, and what a search may accept.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::points::Real;

/// Fills the places of neighbours that a search did not find.
pub(crate) const NOBODY: u32 = u32::MAX;

/// Gathers the best `count` rows by (squared distance, row). Taking a row is free of branches;
/// the surplus is dropped in bulk.
pub(super) struct Shortlist<T> {
    /// The distance's bits above the row, so that keys order as the pairs do.
    keys: Vec<u128>,
    len: usize,
    count: usize,
    limit: T,
}

fn squared_of(key: u128) -> f64 {
    f64::from_bits((key >> 64) as u64)
}

impl<T: Real> Shortlist<T> {
    /// At most `burst` rows are offered between two calls of [`Self::trim`].
    pub fn new(count: usize, burst: usize) -> Self {
        Self { keys: vec![0; 2 * count + burst], len: 0, count, limit: T::INFINITY }
    }

    /// Empties the list; it will take no row beyond the squared distance `limit`.
    #[inline(always)]
    pub fn restart(&mut self, limit: T) {
        (self.len, self.limit) = (0, limit);
    }

    /// The squared distance beyond which no row is taken.
    #[inline(always)]
    pub fn limit(&self) -> T {
        self.limit
    }

    #[inline(always)]
    pub fn offer(&mut self, squared: T, row: u32) {
        self.keys[self.len] = u128::from(squared.to_f64().to_bits()) << 64 | u128::from(row);
        self.len += usize::from(squared <= self.limit);
    }

    /// Drops the surplus and lowers the limit, once that is worth its cost.
    #[inline(always)]
    pub fn trim(&mut self) {
        if self.len >= 2 * self.count - 1 || (self.len >= self.count && self.limit == T::INFINITY) {
            let last = *self.keys[..self.len].select_nth_unstable(self.count - 1).1;
            (self.len, self.limit) = (self.count, T::from_f64(squared_of(last)));
        }
    }

    pub fn is_full(&self) -> bool {
        self.len >= self.count
    }

    /// Writes the best rows, nearest first, and returns the last one's squared distance.
    pub fn finish(&mut self, out: &mut [u32]) -> Option<f64> {
        self.keys[..self.len].sort_unstable();
        let best = &self.keys[..self.len.min(self.count)];
        out[best.len()..].fill(NOBODY);
        out.iter_mut().zip(best).for_each(|(out, &key)| *out = key as u32);
        best.last().copied().map(squared_of)
    }
}

/// Restricts a search among an index's own rows to those outside the query's group, and no
/// farther than the best that the group has found.
pub(super) struct Foreign<'a> {
    pub group: &'a [u32],
    limits: Vec<AtomicU64>,
}

impl<'a> Foreign<'a> {
    pub fn new(group: &'a [u32], squared_limits: impl Iterator<Item = f64>) -> Self {
        Self {
            group,
            limits: squared_limits.map(|limit| AtomicU64::new(limit.to_bits())).collect(),
        }
    }

    pub fn limit<T: Real>(&self, row: u32) -> T {
        T::from_f64(f64::from_bits(self.slot(row).load(Ordering::Relaxed)))
    }

    /// Threads race here, but a limit only ever hides rows that are not the group's best.
    pub fn record(&self, row: u32, found: Option<f64>) {
        if let Some(squared) = found {
            self.slot(row).fetch_min(squared.to_bits(), Ordering::Relaxed);
        }
    }

    /// The one group of all these rows, or [`NOBODY`] if they are mixed.
    pub fn sole_group(&self, rows: &[u32]) -> u32 {
        let mut groups = rows.iter().map(|&row| self.group[row as usize]);
        groups.next().filter(|&first| groups.all(|group| group == first)).unwrap_or(NOBODY)
    }

    fn slot(&self, row: u32) -> &AtomicU64 {
        &self.limits[self.group[row as usize] as usize]
    }
}
