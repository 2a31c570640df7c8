//! Rows that the solver has not looked at yet, handed out in order of margin.

use rayon::prelude::*;

use super::costs::Choice;

/// When more rows are needed, this many times the need is put in order.
const SORT_AHEAD: usize = 4;

/// The sleeping rows of one cluster.
#[derive(Debug, Default)]
pub(super) struct Sleepers {
    /// The margin's bits above the row's position: margins are not negative, so these sort alike.
    keys: Vec<u64>,
    woken: usize,
    sorted: usize,
}

impl Sleepers {
    /// Sorts `choices` into clusters, ready to wake `first_batch(cluster)` rows in each.
    pub fn by_cluster(
        choices: &[Choice],
        sizes: &[i64],
        first_batch: impl Fn(usize) -> usize + Sync,
    ) -> Vec<Self> {
        let with_room = |&size: &i64| Vec::with_capacity((size as usize).min(choices.len()));
        let mut keys: Vec<Vec<u64>> = sizes.iter().map(with_room).collect();
        for (position, choice) in (0..).zip(choices) {
            keys[choice.cluster as usize].push(u64::from(choice.margin.to_bits()) << 32 | position);
        }
        let min_len = (8192 * sizes.len()).div_ceil(choices.len().max(1));
        let clusters = keys.into_par_iter().enumerate().with_min_len(min_len);
        clusters
            .map(|(cluster, keys)| {
                let mut sleepers = Self { keys, woken: 0, sorted: 0 };
                sleepers.sort_past(first_batch(cluster));
                sleepers
            })
            .collect()
    }

    /// The least margin of any row still asleep.
    pub fn margin(&self) -> Option<f64> {
        self.keys.get(self.woken).map(|key| f32::from_bits((key >> 32) as u32).into())
    }

    pub fn woken(&self) -> usize {
        self.woken
    }

    /// The positions of the next `count` rows, or of all that are left.
    pub fn wake(&mut self, count: usize) -> impl Iterator<Item = u32> {
        let (start, end) = (self.woken, (self.woken + count).min(self.keys.len()));
        self.sort_past(end);
        self.woken = end;
        self.keys[start..end].iter().map(|&key| key as u32)
    }

    fn sort_past(&mut self, position: usize) {
        if self.sorted <= position {
            let rest = &mut self.keys[self.sorted..];
            let count = (SORT_AHEAD * (position + 1)).min(rest.len());
            if count < rest.len() {
                rest.select_nth_unstable(count);
            }
            rest[..count].sort_unstable();
            self.sorted += count;
        }
    }
}
