//! The nearest rows found so far for one query, and what a search may accept.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::points::Real;

/// Fills the places of neighbours that a search did not find.
pub(crate) const NOBODY: u32 = u32::MAX;

/// The best `count` rows by (squared distance, row).
pub(super) struct Shortlist<T> {
    entries: Vec<(T, u32)>,
    found: usize,
    limit: T,
}

impl<T: Real> Shortlist<T> {
    pub fn new(count: usize) -> Self {
        Self { entries: vec![(T::INFINITY, NOBODY); count], found: 0, limit: T::INFINITY }
    }

    /// Empties the list; it will take no row beyond the squared distance `limit`.
    #[inline(always)]
    pub fn restart(&mut self, limit: T) {
        self.found = 0;
        self.limit = limit;
    }

    /// The squared distance beyond which no row is taken.
    #[inline(always)]
    pub fn limit(&self) -> T {
        self.limit
    }

    #[inline(always)]
    pub fn offer(&mut self, squared: T, row: u32) {
        if squared > self.limit {
            return;
        }
        let entries = &mut self.entries[..];
        let last = entries.len() - 1;
        let beats =
            |(other, other_row): (T, u32)| squared < other || (squared == other && row < other_row);
        if self.found > last && !beats(entries[last]) {
            return;
        }
        let mut place = self.found.min(last);
        while place > 0 && beats(entries[place - 1]) {
            entries[place] = entries[place - 1];
            place -= 1;
        }
        entries[place] = (squared, row);
        self.found += 1;
        if self.found > last {
            self.limit = entries[last].0;
        }
    }

    pub fn entries(&self) -> &[(T, u32)] {
        &self.entries[..self.found.min(self.entries.len())]
    }

    pub fn write(&self, out: &mut [u32]) {
        out.fill(NOBODY);
        for (out, &(_, row)) in out.iter_mut().zip(self.entries()) {
            *out = row;
        }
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
    pub fn record<T: Real>(&self, row: u32, found: &Shortlist<T>) {
        if let Some((squared, _)) = found.entries().first() {
            self.slot(row).fetch_min(squared.to_f64().to_bits(), Ordering::Relaxed);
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
