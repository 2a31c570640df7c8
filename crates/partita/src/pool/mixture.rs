//! Gaussian mixtures with full covariances, fitted by EM on blocks of rows.

use super::Sample;
use super::gaussian::{Gaussian, dot};
use crate::partition::Partition;
use crate::points::vectorised;
use crate::{Result, Run};

const BLOCK: usize = 64;
/// Between full passes, a block only visits the components that had a share in it.
const FULL_PASS_EVERY: usize = 6;
const NEGLIGIBLE_SHARE: f32 = 2e-3;
/// EM stops at this gain in log likelihood per row.
const TOLERANCE: f64 = 2e-5;
/// The least iterations of a fit, and those shared out among components: few that overlap are
/// slow to converge, and cheap.
const DESCENT_ITERATIONS: usize = 4;
const FINAL_ITERATIONS: usize = 14;
const SHARED_ITERATIONS: usize = 80;

type Lanes = [f32; BLOCK];

struct Block {
    rows: Vec<u32>,
    columns: Vec<Lanes>,
    /// Zero for the padding.
    weights: Lanes,
    visited: Vec<usize>,
}

struct Mixture<'a> {
    sample: &'a Sample,
    blocks: Vec<Block>,
    components: Vec<Gaussian>,
    labels: Vec<u32>,
    log_likelihood: f64,
}

/// A mixture's partition, with its number of components and its penalised log likelihood.
pub(super) struct Fitted {
    pub partition: Partition,
    pub components: usize,
    pub evidence: f64,
}

/// A mixture for each number of components up to that of `start`, by merging the closest two.
pub(super) fn descent(sample: &Sample, start: &Partition, run: &Run) -> Result<Vec<Fitted>> {
    let mut mixture = Mixture::new(sample, start);
    let size = sample.grain.len() as f64;
    let penalty = (size * (size + 3.0) / 2.0 + 1.0) * (sample.len() as f64).ln() / 2.0;
    let mut fits = Vec::new();
    loop {
        run.check()?;
        let components = mixture.components.len();
        let partition = mixture.fit(DESCENT_ITERATIONS);
        fits.push(Fitted {
            partition,
            components,
            evidence: mixture.log_likelihood - penalty * components as f64,
        });
        if components == 1 {
            return Ok(fits);
        }
        mixture.merge_closest();
    }
}

/// EM from a partition. A component may end without rows.
pub(crate) fn fitted(sample: &Sample, start: &Partition) -> Partition {
    Mixture::new(sample, start).fit(FINAL_ITERATIONS)
}

/// One component during a pass: what gives its density, and the moments that it gathers.
struct Working {
    mean: Vec<f32>,
    /// The lower triangle of the inverse Cholesky factor, row by row.
    whitener: Vec<f32>,
    log_scale: f32,
    mass: f64,
    sums: Vec<f64>,
    products: Vec<f64>,
}

impl Working {
    fn new(gaussian: &Gaussian) -> Self {
        let size = gaussian.mean.len();
        let mut inverse = faer::Mat::<f64>::identity(size, size);
        gaussian.root().solve_lower_triangular_in_place(&mut inverse);
        let whitener: Vec<f32> = (0..size)
            .flat_map(|i| (0..=i).map(move |j| (i, j)))
            .map(|at| inverse[at] as f32)
            .collect();
        Self {
            mean: gaussian.mean.iter().map(|&mean| mean as f32).collect(),
            log_scale: (gaussian.mass.ln() + (0..size).map(|i| inverse[(i, i)].ln()).sum::<f64>())
                as f32,
            mass: 0.0,
            sums: vec![0.0; size],
            products: vec![0.0; whitener.len()],
            whitener,
        }
    }

    #[inline(always)]
    fn centre(&self, block: &Block, centred: &mut [Lanes]) {
        for ((centred, column), mean) in centred.iter_mut().zip(&block.columns).zip(&self.mean) {
            (0..BLOCK).for_each(|lane| centred[lane] = column[lane] - mean);
        }
    }

    #[inline(always)]
    fn log_density(&self, centred: &[Lanes]) -> Lanes {
        let (mut total, mut factors) = ([self.log_scale; BLOCK], self.whitener.iter());
        for axis in 0..centred.len() {
            let mut whitened = [0.0; BLOCK];
            for (column, factor) in centred[..=axis].iter().zip(&mut factors) {
                (0..BLOCK).for_each(|lane| whitened[lane] += factor * column[lane]);
            }
            (0..BLOCK).for_each(|lane| total[lane] -= 0.5 * whitened[lane] * whitened[lane]);
        }
        total
    }

    #[inline(always)]
    fn gather(&mut self, centred: &[Lanes], shares: &Lanes) {
        let mut products = self.products.iter_mut();
        for (axis, sum) in self.sums.iter_mut().enumerate() {
            let mut weighted = *shares;
            (0..BLOCK).for_each(|lane| weighted[lane] *= centred[axis][lane]);
            *sum += f64::from(dot(shares, &centred[axis]));
            for (column, product) in centred[..=axis].iter().zip(&mut products) {
                *product += f64::from(dot(&weighted, column));
            }
        }
    }

    fn updated(&self, sample: &Sample) -> Gaussian {
        let shift = |i: usize| self.sums[i] / self.mass;
        let mean = (0..self.mean.len()).map(|i| f64::from(self.mean[i]) + shift(i)).collect();
        Gaussian::regularised(sample, self.mass, mean, |i, j| {
            self.products[i * (i + 1) / 2 + j] / self.mass - shift(i) * shift(j)
        })
    }
}

/// `exp` for arguments up to 0, as (1 + x/256)^256: close enough for shares, and it vectorises.
#[inline(always)]
fn rough_exp(value: f32) -> f32 {
    let mut power = 1.0 + if value > -30.0 { value / 256.0 } else { -30.0 / 256.0 };
    (0..8).for_each(|_| power *= power);
    power
}

impl<'a> Mixture<'a> {
    fn new(sample: &'a Sample, start: &Partition) -> Self {
        let members = start.members();
        // Rows of one cluster share a block, so most components have no share in it.
        let order: Vec<u32> = members.iter().flatten().copied().collect();
        let block = |rows: &[u32]| Block {
            rows: rows.to_vec(),
            columns: (0..sample.grain.len())
                .map(|column| {
                    std::array::from_fn(|lane| sample.modelled(rows[lane % rows.len()])[column])
                })
                .collect(),
            weights: std::array::from_fn(|lane| {
                rows.get(lane).map_or(0.0, |&row| sample.weights[row as usize])
            }),
            visited: Vec::new(),
        };
        Self {
            sample,
            blocks: order.chunks(BLOCK).map(block).collect(),
            components: members.iter().map(|rows| Gaussian::fit(sample, rows)).collect(),
            labels: start.labels.clone(),
            log_likelihood: f64::NEG_INFINITY,
        }
    }

    fn fit(&mut self, iterations: usize) -> Partition {
        for iteration in 0..iterations + SHARED_ITERATIONS / self.components.len() {
            let before = self.log_likelihood;
            vectorised(
                #[inline(always)]
                || self.pass(iteration % FULL_PASS_EVERY == 0),
            );
            if iteration > 0 && self.log_likelihood - before < TOLERANCE * self.sample.len() as f64
            {
                break;
            }
        }
        Partition::renumbered(self.labels.clone(), self.components.len())
    }

    /// One E step and one M step.
    #[inline(always)]
    fn pass(&mut self, full: bool) {
        let mut working: Vec<Working> = self.components.iter().map(Working::new).collect();
        let mut centred = vec![[0.0; BLOCK]; self.sample.grain.len()];
        let mut shares: Vec<Lanes> = Vec::new();
        self.log_likelihood = 0.0;
        for block in &mut self.blocks {
            if full {
                block.visited = (0..working.len()).collect();
            }
            let (mut highest, mut likeliest) = ([f32::MIN; BLOCK], [0u32; BLOCK]);
            shares.clear();
            for &component in &block.visited {
                working[component].centre(block, &mut centred);
                let density = working[component].log_density(&centred);
                for lane in 0..BLOCK {
                    let higher = density[lane] > highest[lane];
                    likeliest[lane] = if higher { component as u32 } else { likeliest[lane] };
                    highest[lane] = if higher { density[lane] } else { highest[lane] };
                }
                shares.push(density);
            }
            let mut totals = [0.0; BLOCK];
            for shares in &mut shares {
                for lane in 0..BLOCK {
                    shares[lane] = rough_exp(shares[lane] - highest[lane]);
                    totals[lane] += shares[lane];
                }
            }
            for (lane, &row) in block.rows.iter().enumerate() {
                self.labels[row as usize] = likeliest[lane];
                highest[lane] += totals[lane].ln();
            }
            self.log_likelihood += f64::from(dot(&highest, &block.weights));
            (0..BLOCK).for_each(|lane| totals[lane] = block.weights[lane] / totals[lane]);
            let mut visited = Vec::new();
            for (&component, shares) in block.visited.iter().zip(&mut shares) {
                let mass = dot(shares, &totals);
                if mass > NEGLIGIBLE_SHARE * block.weights[0].min(1.0) {
                    (0..BLOCK).for_each(|lane| shares[lane] *= totals[lane]);
                    working[component].centre(block, &mut centred);
                    working[component].mass += f64::from(mass);
                    working[component].gather(&centred, shares);
                    visited.push(component);
                }
            }
            block.visited = visited;
        }
        for (component, working) in
            self.components.iter_mut().zip(working).filter(|(_, working)| working.mass > 0.0)
        {
            *component = working.updated(self.sample);
        }
    }

    /// Merges the two whose union loses the least likelihood (Runnalls' bound).
    fn merge_closest(&mut self) {
        let components = &self.components;
        let bulk = |gaussian: &Gaussian| gaussian.mass * gaussian.log_volume();
        let bulks: Vec<f64> = components.iter().map(bulk).collect();
        let pairs = (0..components.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let losses = pairs.map(|(a, b)| {
            (bulk(&components[a].merged(&components[b])) - bulks[a] - bulks[b], a, b)
        });
        if let Some((_, a, b)) = losses.min_by(|x, y| x.0.total_cmp(&y.0)) {
            let absorbed = self.components.swap_remove(a);
            self.components[b] = self.components[b].merged(&absorbed);
        }
    }
}
