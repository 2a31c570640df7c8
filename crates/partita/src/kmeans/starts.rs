//! The search over starts: explore on a sample, then carry the best to ever more rows.

use rayon::prelude::*;

use super::Init;
use super::level::{Candidate, Level};
use super::lloyd::{Solution, Stop};
use crate::{Points, Real, Result, Run};

/// Each level has one row in this many of the next.
const THINNING: usize = 6;
/// A sample keeps at least this many rows per cluster, and in all.
const LEAST_PER_CLUSTER: usize = 64;
const LEAST_ROWS: usize = 2048;
/// One candidate in this many goes on to the next level.
const SURVIVAL: usize = 3;
/// Up to this many values, starts run side by side; beyond it their memory would add up.
const PARALLEL_VALUES: usize = 1 << 22;
const MANY_CLUSTERS: usize = 256;
/// Starts that are run before the worse ones are dropped.
const STARTS_AT_ONCE: usize = 16;

/// Size-bounded k-means on working rows.
pub(crate) struct Starts<'a, T: Real> {
    /// All rows first, then ever thinner samples.
    levels: Vec<Level<'a, T>>,
    init: Init,
}

impl<'a, T: Real> Starts<'a, T> {
    /// The bounds must admit the rows, and given centres are in working coordinates.
    pub fn new(
        points: &'a Points<T>,
        lower: &[usize],
        upper: &[usize],
        init: Init,
        stop: Stop,
    ) -> Self {
        let all =
            Level { points: points.view(), lower: lower.to_vec(), upper: upper.to_vec(), stop };
        let least = LEAST_ROWS.max(LEAST_PER_CLUSTER * lower.len());
        let mut levels = vec![all];
        while let Some(last) = levels.last()
            && !matches!(init, Init::Centres(_))
            && last.can_thin(THINNING, least)
        {
            levels.push(last.thinned(THINNING));
        }
        Self { levels, init }
    }

    /// Good drawn centres from start number `start`, for a descent under further constraints.
    pub fn centres(&self, start: u64, run: &Run) -> Result<Points<'static, f64>> {
        Ok(self.coarsest().explore(&self.init, start, run)?.solution.centres)
    }

    /// The best partition from `starts` starts.
    pub fn best(mut self, starts: usize, run: &Run) -> Result<Solution> {
        if let Init::Centres(given) = &self.init {
            return self.levels[0].descend_from(given.clone(), run);
        }
        let (coarsest, mut candidates) = (self.coarsest(), Vec::new());
        let starts = self.worth_running(starts, run)?;
        let kept = starts.len().div_ceil(SURVIVAL).min(STARTS_AT_ONCE);
        let at_once = Self::at_once(coarsest);
        for (index, batch) in starts.chunks(at_once).enumerate() {
            run.report("Trying starts", index * at_once, starts.len())?;
            let batch = batch.par_iter().map(|&start| coarsest.explore(&self.init, start, run));
            candidates.extend(batch.collect::<Result<Vec<_>>>()?);
            keep_best(&mut candidates, kept);
        }
        let levels = self.levels.len();
        for done in 1..levels {
            run.report("Refining on more rows", done, levels)?;
            self.levels.pop();
            let level = self.coarsest();
            let mut refined = Vec::new();
            for batch in candidates.chunks(Self::at_once(level)) {
                let batch = batch.par_iter().map(|candidate| level.refine(candidate, run));
                refined.extend(batch.collect::<Result<Vec<_>>>()?);
                keep_best(&mut refined, candidates.len().div_ceil(SURVIVAL));
            }
            candidates = refined;
        }
        self.levels[0].finish(candidates.swap_remove(0), run)
    }

    /// Among very many clusters luck evens out, so only the most promising start is followed.
    fn worth_running(&self, starts: usize, run: &Run) -> Result<Vec<u64>> {
        let level = self.coarsest();
        if starts == 1 || level.lower.len() <= MANY_CLUSTERS || level.points.rows() <= LEAST_ROWS {
            return Ok((0..starts as u64).collect());
        }
        let mut best = (f64::INFINITY, 0);
        for start in 0..starts {
            run.report("Seeding", start, starts)?;
            let error = level.preview(&self.init, start as u64, run)?;
            if error < best.0 {
                best = (error, start as u64);
            }
        }
        Ok(vec![best.1])
    }

    fn coarsest(&self) -> &Level<'a, T> {
        &self.levels[self.levels.len() - 1]
    }

    fn at_once(level: &Level<T>) -> usize {
        if level.points.values().len() <= PARALLEL_VALUES { STARTS_AT_ONCE } else { 1 }
    }
}

fn keep_best(candidates: &mut Vec<Candidate>, count: usize) {
    candidates.sort_by(|a, b| a.solution.sse.total_cmp(&b.solution.sse));
    candidates.truncate(count);
}
