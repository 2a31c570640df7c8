//! The work on one set of rows: all of them, or a sample with its bounds scaled to match.

use super::Init;
use super::bisection::Bisection;
use super::exchange::Exchange;
use super::lloyd::{Solution, Stop, converge, descend, lloyd};
use super::momentum::Momentum;
use super::seeding::{as_centres, plus_plus, random_rows};
use super::sums::{Sums, squared_error};
use super::swaps::{Start, match_sizes, perturb};
use crate::assignment::{CentreAssigner, UNASSIGNED, systematic_sample};
use crate::run::Random;
use crate::{Points, Real, Result, Run};

/// Up to this many clusters k-means++ always seeds, and beyond the second it never does.
const PLUS_PLUS_CLUSTERS: [usize; 2] = [256, 2048];
/// The rows that k-means++ looks at: this many, or this many per cluster.
const SEEDING_ROWS: [usize; 2] = [4096, 12];
/// Iterations that show how many rows each centre draws by nature.
const NATURAL_ITERATIONS: usize = 10;
/// Exchanges gain about 1/size² of the error, so larger clusters do without them.
const MOST_EXCHANGE_SIZE: usize = 200;
const EXCHANGE_ROUNDS: usize = 4;
/// The clusters near a row that exchanges consider, its own included.
const NEAR_CLUSTERS: usize = 4;
/// The centres' following gains at most about this many squared distances, over the size.
const NEAR_MARGIN: f64 = 10.0;
/// What one start may spend on swaps, and the winner on converging fully, in multiplications.
const SWAP_BUDGET: usize = 800_000_000;
const FINISH_BUDGET: usize = 2_000_000_000;
/// A row's share of an iteration beyond its distances, in the same unit.
const ROW_OVERHEAD: usize = 4000;
/// The iterations that a swap gets to prove itself.
const TRIAL_ITERATIONS: usize = 12;
const FEW_ROWS: usize = 2000;
const SWAPS_PER_CLUSTER: usize = 4;

/// A solution with the prices that go with it.
pub(super) struct Candidate {
    pub solution: Solution,
    prices: Vec<f64>,
}

pub(super) struct Level<'a, T: Real> {
    pub points: Points<'a, T>,
    pub lower: Vec<usize>,
    pub upper: Vec<usize>,
    pub stop: Stop,
}

impl<T: Real> Level<'_, T> {
    /// Whether one row in `stride` leaves `least` rows, and a few for even the smallest cluster.
    pub fn can_thin(&self, stride: usize, least: usize) -> bool {
        self.points.rows() / stride >= least && self.upper.iter().all(|&upper| upper >= 4 * stride)
    }

    pub fn thinned(&self, stride: usize) -> Level<'static, T> {
        let points = self.points.select(&systematic_sample(self.points.rows(), None, stride).0);
        let (lower, upper) =
            scale_bounds(&self.lower, &self.upper, points.rows(), self.points.rows());
        Level { points, lower, upper, stop: self.stop }
    }

    /// Lloyd's iteration alone.
    pub fn descend_from(&self, centres: Points<'static, f64>, run: &Run) -> Result<Solution> {
        converge(&self.points, &mut self.assigner(), centres, self.stop, run)
    }

    /// One start: seed, descend, and then swap centres for as long as the budget lasts.
    pub fn explore(&self, init: &Init, start: u64, run: &Run) -> Result<Candidate> {
        let (mut assigner, mut random) = (self.assigner(), run.random("k-means", start));
        let (centres, labels) = self.seed(init, start, &mut random, run)?;
        let solution = self.hasten(&mut assigner, centres, labels, self.stop, run)?;
        let mut best = self.exchange(&mut assigner, solution, self.stop, run)?;
        let clusters = self.lower.len();
        let brief = Stop { max_iter: TRIAL_ITERATIONS.min(self.stop.max_iter), ..self.stop };
        let alike = (1..clusters)
            .all(|at| (self.lower[at], self.upper[at]) == (self.lower[0], self.upper[0]));
        // Swaps gain most on few rows, and where they also decide which cluster gets which bounds.
        let budget =
            if alike && self.points.rows() > FEW_ROWS { SWAP_BUDGET / 2 } else { SWAP_BUDGET };
        let affordable = budget / (TRIAL_ITERATIONS * self.iteration_cost());
        for _ in 0..affordable.min(SWAPS_PER_CLUSTER * (clusters - 1)) {
            let Candidate { solution, prices } = &best;
            let start = perturb(&self.points, self.bounds(), solution, prices, &mut random);
            let trial = self.descend(&mut assigner, start, brief, run)?;
            let trial = self.exchange(&mut assigner, trial, brief, run)?;
            if trial.solution.sse < solution.sse * (1.0 - 1e-9) {
                best = self.resume(&mut assigner, trial, self.stop, run)?;
            }
        }
        Ok(best)
    }

    /// The error of a start's first centres, before any descent.
    pub fn preview(&self, init: &Init, start: u64, run: &Run) -> Result<f64> {
        let (centres, labels) = self.seed(init, start, &mut run.random("k-means", start), run)?;
        if labels[0] == UNASSIGNED {
            return Ok(lloyd(&self.points, centres, 1, run)?.sse);
        }
        Ok(squared_error(&self.points, &labels, &centres))
    }

    /// Carries on from a candidate of a thinner level.
    pub fn refine(&self, coarse: &Candidate, run: &Run) -> Result<Candidate> {
        let start =
            Start { centres: coarse.solution.centres.clone(), prices: coarse.prices.clone() };
        let mut assigner = self.assigner();
        let solution = self.descend(&mut assigner, start, self.stop, run)?;
        Ok(Candidate { solution, prices: assigner.prices().to_vec() })
    }

    /// Where it is cheap, goes on until no label changes, so that the centres reproduce them.
    pub fn finish(&self, best: Candidate, run: &Run) -> Result<Solution> {
        let spent = best.solution.iterations;
        let max_iter = (FINISH_BUDGET / self.iteration_cost()).min(self.stop.max_iter - spent);
        if max_iter < TRIAL_ITERATIONS {
            return Ok(best.solution);
        }
        let stop = Stop { max_iter, tolerance: 0.0 };
        let solution = self.resume(&mut self.assigner(), best, stop, run)?.solution;
        Ok(Solution { iterations: spent + solution.iterations, ..solution })
    }

    fn bounds(&self) -> (&[usize], &[usize]) {
        (&self.lower, &self.upper)
    }

    fn assigner(&self) -> CentreAssigner<'_, T> {
        CentreAssigner::new(&self.points, &self.lower, &self.upper)
    }

    fn iteration_cost(&self) -> usize {
        self.points.rows().saturating_mul(self.lower.len() * self.points.columns() + ROW_OVERHEAD)
    }

    fn hasten(
        &self,
        assigner: &mut CentreAssigner<T>,
        centres: Points<'static, f64>,
        labels: Vec<u32>,
        stop: Stop,
        run: &Run,
    ) -> Result<Solution> {
        descend(&self.points, assigner, centres, labels, stop, Momentum::new(), run)
    }

    fn descend(
        &self,
        assigner: &mut CentreAssigner<T>,
        start: Start,
        stop: Stop,
        run: &Run,
    ) -> Result<Solution> {
        assigner.set_prices(&start.prices);
        self.hasten(assigner, start.centres, vec![UNASSIGNED; self.points.rows()], stop, run)
    }

    fn resume(
        &self,
        assigner: &mut CentreAssigner<T>,
        Candidate { solution, prices }: Candidate,
        stop: Stop,
        run: &Run,
    ) -> Result<Candidate> {
        assigner.set_prices(&prices);
        let Solution { centres, labels, .. } = solution;
        let solution = self.hasten(assigner, centres, labels, stop, run)?;
        self.exchange(assigner, solution, stop, run)
    }

    /// Alternates exchanges of rows with descents. `assigner` has just produced `solution`.
    fn exchange(
        &self,
        assigner: &mut CentreAssigner<T>,
        mut solution: Solution,
        stop: Stop,
        run: &Run,
    ) -> Result<Candidate> {
        let small = self.points.rows() <= MOST_EXCHANGE_SIZE * self.lower.len();
        for _ in 0..if small { EXCHANGE_ROUNDS } else { 0 } {
            let spent = solution.iterations;
            if spent >= stop.max_iter {
                break;
            }
            let reach = NEAR_MARGIN * self.lower.len() as f64 / self.points.rows() as f64;
            let near = assigner.near_clusters(&solution.centres, (NEAR_CLUSTERS, reach), run)?;
            let exchange = Exchange::new(&self.points, self.bounds(), &mut solution);
            let Some(centres) = exchange.improve(&near, run)? else { break };
            let rest = Stop { max_iter: stop.max_iter - spent, ..stop };
            solution = self.hasten(assigner, centres, solution.labels, rest, run)?;
            solution.iterations += spent;
        }
        Ok(Candidate { solution, prices: assigner.prices().to_vec() })
    }

    /// First centres, and labels if they came with any.
    fn seed(
        &self,
        init: &Init,
        start: u64,
        random: &mut Random,
        run: &Run,
    ) -> Result<(Points<'static, f64>, Vec<u32>)> {
        let (points, (lower, upper)) = (&self.points, self.bounds());
        let (rows, clusters) = (points.rows(), lower.len());
        let loose =
            2 * lower.iter().sum::<usize>() < rows && upper.iter().sum::<usize>() > 2 * rows;
        let centres = if *init == Init::Random {
            as_centres(points, &random_rows(rows, clusters, random))
        } else if clusters <= PLUS_PLUS_CLUSTERS[usize::from(loose)] {
            let count = SEEDING_ROWS[0].max(SEEDING_ROWS[1] * clusters).min(rows);
            plus_plus(&points.select(&random_rows(rows, count, random)), clusters, random, run)?
        } else {
            let labels = Bisection { points, lower, upper, start, run }.labels()?;
            let if_empty = as_centres(points, &random_rows(rows, clusters, random));
            let means = Sums::of(points, &labels, clusters).means(&if_empty);
            return Ok((Points::trusted(means, points.columns()), labels));
        };
        let alike = |bounds: &[usize]| bounds.iter().all(|&bound| bound == bounds[0]);
        if alike(lower) && alike(upper) {
            return Ok((centres, vec![UNASSIGNED; rows]));
        }
        let least = vec![lower.iter().copied().min().unwrap_or(0); clusters];
        let most = vec![upper.iter().copied().max().unwrap_or(rows); clusters];
        let stop = Stop { max_iter: NATURAL_ITERATIONS, ..self.stop };
        let mut relaxed = CentreAssigner::new(points, &least, &most);
        let natural = converge(points, &mut relaxed, centres, stop, run)?;
        Ok((match_sizes(&natural, lower, upper), vec![UNASSIGNED; rows]))
    }
}

/// Bounds for `kept` out of `all` rows, rounded outwards so that they admit them.
pub(crate) fn scale_bounds(
    lower: &[usize],
    upper: &[usize],
    kept: usize,
    all: usize,
) -> (Vec<usize>, Vec<usize>) {
    let lower = lower.iter().map(|lower| lower * kept / all).collect();
    (lower, upper.iter().map(|&upper| (upper.min(all) * kept).div_ceil(all)).collect())
}
