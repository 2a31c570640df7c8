//! The weighted distinct rows that the default preset studies, with their ties and densities.

use rand::RngExt;
use rayon::prelude::*;

use crate::lists::Lists;
use crate::neighbors::{Effort, Neighborhood};
use crate::points::{Distinct, Points, Real, median, median_row, principal_axes, squared_distance};
use crate::{Result, Run};

/// The neighbours of each row that are tied to it.
pub(crate) const TIED: usize = 20;
/// The neighbours behind the small scale of connectivity and of density.
pub(crate) const CLOSE: usize = 5;
/// Close, wide, and wide averaged over the graph.
pub(crate) const SCALES: usize = 3;
const WIDE_DENSITY: usize = 15;
const SMOOTHING_ROUNDS: usize = 4;
/// Principal components that centroids use, and that covariances use.
const REDUCED_COLUMNS: usize = 32;
const MODELLED_COLUMNS: usize = 12;

/// An edge of the neighbour graph or the spanning tree, seen from one end.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tie {
    pub length: f32,
    /// The connectivity that cutting it costs, over `CLOSE` and over `TIED` neighbours.
    pub close: f32,
    pub wide: f32,
    /// The part of `wide` that comes from this end's own list.
    pub outgoing: f32,
    /// Falls fast once the edge is long for the denser end, so it sees changes of density.
    pub affinity: f32,
    /// The log density at its weakest point, at each scale.
    pub saddle: [f32; SCALES],
    pub in_tree: bool,
}

/// What is known of one row's surroundings. Lengths are in units of a typical spacing.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Spot {
    pub log_nearest: f32,
    /// Root mean square distances to the close and to the wide neighbours.
    pub radii: [f32; 2],
    pub log_radii: [f32; 2],
    pub log_density: [f32; SCALES],
}

pub(crate) struct Sample {
    /// The distinct rows that were drawn.
    pub sites: Vec<u32>,
    /// The rows that each stands for, scaled to a mean of 1.
    pub weights: Vec<f32>,
    /// The mean number of copies of a distinct row.
    pub copies: f32,
    pub columns: usize,
    /// The typical spacing of rows, which is the unit of every length here.
    pub unit: f64,
    /// The leading principal components.
    pub reduced: Points<'static, f32>,
    /// For each modelled component, the variance between close neighbours.
    pub grain: Vec<f64>,
    /// The data's intrinsic dimension.
    pub dimension: f32,
    pub near: Neighborhood,
    pub spots: Vec<Spot>,
    /// The other end of each of a row's `ties`.
    pub tied: Lists,
    pub ties: Vec<Vec<Tie>>,
}

impl Sample {
    /// Draws at most `limit` distinct rows.
    pub fn new<T: Real>(distinct: &Distinct<T>, limit: usize, run: &Run) -> Result<Self> {
        let (sites, weights) = draw(distinct, limit, run);
        let points = distinct.points.select(&sites);
        let near = Neighborhood::new(&Distinct::new(&points), TIED, true, Effort::Exact, run)?;
        let distance = |a: usize, b: u32| {
            squared_distance(points.row(a), points.row(b as usize)).to_f64().sqrt()
        };
        let spacings = (0..sites.len()).filter_map(|row| {
            Some(distance(row, *near.graph.of(row).iter().take(CLOSE).next_back()?))
        });
        let unit = median(spacings.filter(|&spacing| spacing > 0.0)).unwrap_or(1.0);
        let mut sample = Self {
            copies: distinct.all_rows() as f32 / distinct.points.rows() as f32,
            columns: points.columns(),
            reduced: reduce(&points, unit),
            unit,
            sites,
            weights,
            grain: Vec::new(),
            dimension: 1.0,
            near,
            spots: Vec::new(),
            tied: Lists::new(),
            ties: Vec::new(),
        };
        run.check()?;
        sample.tie_rows(|a, b| (distance(a, b) / unit).clamp(1e-9, 1e9) as f32);
        sample.survey();
        sample.rate_ties();
        Ok(sample)
    }

    pub fn len(&self) -> usize {
        self.sites.len()
    }

    /// A row's components that covariances use.
    #[inline(always)]
    pub fn modelled(&self, row: u32) -> &[f32] {
        &self.reduced.row(row as usize)[..self.grain.len()]
    }

    #[inline(always)]
    pub fn ties_of(&self, row: u32) -> impl Iterator<Item = (u32, &Tie)> {
        self.tied.get(row as usize).iter().copied().zip(&self.ties[row as usize])
    }

    /// Each row's ties start with its own neighbours, nearest first.
    fn tie_rows(&mut self, length: impl Fn(usize, u32) -> f32 + Sync) {
        let (graph, rows) = (&self.near.graph, self.len());
        let listed = (0..rows).flat_map(|row| {
            graph.of(row).iter().zip(0..).map(move |(&to, rank)| (to, (row * TIED + rank) as u32))
        });
        let listed_by = Lists::grouped(rows, listed);
        let in_tree = Lists::grouped(
            rows,
            self.near.tree.iter().flat_map(|edge| [(edge.low, edge.high), (edge.high, edge.low)]),
        );
        let ties_of = |row: usize| {
            let (mut others, mut ties) =
                (graph.of(row).to_vec(), vec![Tie::default(); graph.width()]);
            let mut place = |other: u32, searched: usize, ties: &mut Vec<Tie>| {
                others.iter().take(searched).position(|&known| known == other).unwrap_or_else(
                    || {
                        others.push(other);
                        ties.push(Tie::default());
                        ties.len() - 1
                    },
                )
            };
            let add_rank = |tie: &mut Tie, rank: usize| {
                tie.wide += 1.0 / (rank + 1) as f32;
                tie.close += if rank < CLOSE { 1.0 / (rank + 1) as f32 } else { 0.0 };
            };
            for (rank, tie) in ties.iter_mut().enumerate() {
                add_rank(tie, rank);
                tie.outgoing = tie.wide;
            }
            for &entry in listed_by.get(row) {
                let at = place(entry / TIED as u32, graph.width(), &mut ties);
                add_rank(&mut ties[at], entry as usize % TIED);
            }
            for &other in in_tree.get(row) {
                let at = place(other, usize::MAX, &mut ties);
                ties[at].in_tree = true;
            }
            ties.iter_mut().zip(&others).for_each(|(tie, &other)| tie.length = length(row, other));
            (others, ties)
        };
        let (others, ties): (Vec<Vec<u32>>, _) = (0..rows).into_par_iter().map(ties_of).unzip();
        others.into_iter().for_each(|others| self.tied.push(others));
        self.ties = ties;
    }

    /// The intrinsic dimension, the grain and every row's spot.
    fn survey(&mut self) {
        let (rows, graph) = (self.len(), &self.near.graph);
        // Few rows need fewer neighbours, or every neighbourhood would span several clusters.
        let counts = [CLOSE.min(rows.div_ceil(10)), WIDE_DENSITY.min(rows.div_ceil(5))]
            .map(|count| count.min(graph.width()));
        let log_spreads = self.ties.iter().filter_map(|ties| {
            let (last, inner) = ties[..counts[1]].split_last()?;
            Some(
                inner.iter().map(|tie| f64::from((last.length / tie.length).ln())).sum::<f64>()
                    / inner.len().max(1) as f64,
            )
        });
        // Levina and Bickel's estimate, capped because densities in many dimensions swing wildly.
        let dimension = 1.0 / median(log_spreads).unwrap_or(1.0).max(1e-3);
        self.dimension = (dimension as f32).clamp(1.0, self.columns.min(20) as f32);
        let spot = |row: usize| {
            let radii = counts.map(|count| {
                let squares: f32 =
                    self.ties[row][..count].iter().map(|tie| tie.length.powi(2)).sum();
                if count == 0 { 1.0 } else { (squares / count as f32).sqrt() }
            });
            let [close, wide] = [0, 1].map(|scale| {
                let others = graph.of(row)[..counts[scale]]
                    .iter()
                    .map(|&other| self.weights[other as usize]);
                ((others.sum::<f32>() + self.weights[row]) / (counts[scale] + 1) as f32).ln()
                    - self.dimension * radii[scale].ln()
            });
            Spot {
                log_nearest: self.ties[row].first().map_or(0.0, |tie| tie.length.ln()),
                radii,
                log_radii: radii.map(f32::ln),
                log_density: [close, wide, wide],
            }
        };
        let mut spots: Vec<Spot> = (0..rows).map(spot).collect();
        for _ in 0..SMOOTHING_ROUNDS {
            let before: Vec<f32> = spots.iter().map(|spot| spot.log_density[2]).collect();
            for (row, spot) in spots.iter_mut().enumerate() {
                let others = graph.of(row)[..counts[1]].iter().map(|&other| before[other as usize]);
                spot.log_density[2] = (others.sum::<f32>() + before[row]) / (counts[1] + 1) as f32;
            }
        }
        let grain = |column: usize| {
            let value = |row: usize| f64::from(self.reduced.row(row)[column]);
            let variance = |row: usize| {
                let others = &graph.of(row)[..counts[0]];
                others
                    .iter()
                    .map(|&other| {
                        (value(row) - value(other as usize)).powi(2) / (2 * others.len()) as f64
                    })
                    .sum()
            };
            median((0..rows).step_by(rows.div_ceil(512)).map(variance)).unwrap_or(0.0).max(1e-8)
        };
        self.grain = (0..self.reduced.columns().min(MODELLED_COLUMNS)).map(grain).collect();
        self.spots = spots;
    }

    fn rate_ties(&mut self) {
        let Self { ties, tied, spots, dimension, .. } = self;
        ties.par_iter_mut().enumerate().for_each(|(row, ties)| {
            for (tie, &other) in ties.iter_mut().zip(tied.get(row)) {
                let (here, there) = (&spots[row], &spots[other as usize]);
                let stretch = (tie.length / here.radii[0].min(there.radii[0])).powi(2);
                // The floor keeps the graph connected, and orders its bridges by length.
                tie.affinity = (-0.5 * stretch).exp().max(1e-6 / stretch);
                let overreach = [0, 1].map(|scale| {
                    let ratio = tie.length / (1.4 * here.radii[scale].max(there.radii[scale]));
                    if ratio > 1.0 { *dimension * ratio.ln() } else { 0.0 }
                });
                tie.saddle = std::array::from_fn(|scale| {
                    here.log_density[scale].min(there.log_density[scale]) - overreach[scale.min(1)]
                });
            }
        });
    }
}

/// Priority sampling, which keeps every heavy row and leaves the weights unbiased.
fn draw<T: Real>(distinct: &Distinct<T>, limit: usize, run: &Run) -> (Vec<u32>, Vec<f32>) {
    let copies = |site: u32| distinct.copies(site as usize).len() as f32;
    let mut sites: Vec<u32> = (0..distinct.points.rows() as u32).collect();
    let mut threshold = 0.0;
    if sites.len() > limit {
        let mut random = run.random("sample", 0);
        let mut keyed: Vec<(f32, u32)> = sites
            .iter()
            .map(|&site| ((1.0 - random.random::<f32>()) / copies(site), site))
            .collect();
        threshold = 1.0
            / keyed
                .select_nth_unstable_by(limit, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
                .1
                .0;
        sites = keyed[..limit].iter().map(|entry| entry.1).collect();
        sites.sort_unstable();
    }
    let weights: Vec<f32> = sites.iter().map(|&site| copies(site).max(threshold)).collect();
    let mean =
        (weights.iter().map(|&weight| f64::from(weight)).sum::<f64>() / sites.len() as f64) as f32;
    (sites, weights.iter().map(|weight| weight / mean).collect())
}

/// Measured from the median and clamped, so that a wild outlier leaves the rest their digits.
fn reduce<T: Real>(points: &Points<T>, unit: f64) -> Points<'static, f32> {
    let origin = median_row(points.iter());
    let offsets = points.values().iter().zip(origin.iter().cycle());
    let values: Vec<f64> = offsets
        .map(|(value, origin)| ((value.to_f64() - origin) / unit).clamp(-1e9, 1e9))
        .collect();
    let moved = Points::trusted(values, points.columns());
    principal_axes(&moved, REDUCED_COLUMNS).rotate(&moved)
}
