//! Rows that the solver has not looked at yet, handed out in order of margin.

use super::costs::Choice;

/// When more rows are needed, this many times the need is put in order.
const SORT_AHEAD: usize = 2;
/// Margins that the first limit is estimated from.
const LIMIT_SAMPLE: usize = 1024;
/// The rows under the first limit, as a multiple of those expected to wake.
const HEADROOM: usize = 16;

/// The sleeping rows of every cluster. Most are never needed, so at first only those with a margin
/// under a limit are sorted into clusters.
pub(super) struct Sleepers<'a> {
    choices: &'a [Choice],
    limit: f32,
    clusters: Vec<Queue>,
}

#[derive(Debug, Clone, Default)]
struct Queue {
    /// The margin's bits above the row's position: margins are not negative, so these sort alike.
    keys: Vec<u64>,
    woken: usize,
    sorted: usize,
}

impl<'a> Sleepers<'a> {
    pub fn new(choices: &'a [Choice], clusters: usize, expected: usize) -> Self {
        let mut sleepers = Self { choices, limit: 0.0, clusters: vec![Queue::default(); clusters] };
        let mut limit = f32::INFINITY;
        if 2 * HEADROOM * expected < choices.len() {
            let sample = choices.iter().step_by(choices.len().div_ceil(LIMIT_SAMPLE));
            let mut margins: Vec<f32> = sample.map(|choice| choice.margin).collect();
            let rank = (margins.len() * HEADROOM * expected).div_ceil(choices.len());
            limit = margins.select_nth_unstable_by(rank, f32::total_cmp).1.next_up();
        }
        sleepers.raise_limit(limit);
        sleepers
    }

    /// A lower bound on the margins of a cluster's sleeping rows, if it may have any.
    pub fn margin(&self, cluster: usize) -> Option<f64> {
        let queue = &self.clusters[cluster];
        let next = queue.keys.get(queue.woken).map(|key| f32::from_bits((key >> 32) as u32));
        next.or(self.limit.is_finite().then_some(self.limit)).map(f64::from)
    }

    pub fn woken(&self, cluster: usize) -> usize {
        self.clusters[cluster].woken
    }

    /// Looks past the limit if the cluster has no sleeping row under it.
    pub fn restock(&mut self, cluster: usize) {
        if self.clusters[cluster].woken == self.clusters[cluster].keys.len() {
            self.raise_limit(f32::INFINITY);
        }
    }

    /// The positions of a cluster's next `count` rows, or of all that are under the limit.
    pub fn wake(&mut self, cluster: usize, count: usize) -> impl Iterator<Item = u32> {
        let queue = &mut self.clusters[cluster];
        let (start, end) = (queue.woken, (queue.woken + count).min(queue.keys.len()));
        queue.sort_past(end);
        queue.woken = end;
        queue.keys[start..end].iter().map(|&key| key as u32)
    }

    fn raise_limit(&mut self, limit: f32) {
        let margins = std::mem::replace(&mut self.limit, limit)..limit;
        for (position, choice) in (0..).zip(self.choices) {
            if margins.contains(&choice.margin) {
                let key = u64::from(choice.margin.to_bits()) << 32 | position;
                self.clusters[choice.cluster as usize].keys.push(key);
            }
        }
        for queue in self.clusters.iter_mut().filter(|_| margins.start > 0.0) {
            queue.sort_past(queue.woken);
        }
    }
}

impl Queue {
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
