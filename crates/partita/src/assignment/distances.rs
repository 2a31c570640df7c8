//! Squared distances to centres as costs: screened in single precision, decided in double.

use pulp::{Arch, Simd, WithSimd};

use super::UNASSIGNED;
use super::centre_tree::{CentreTree, Entries};
use super::costs::{
    Batch, Choice, Costs, Offer, Quotes, Shortlists, choose_each, keep_cheapest, shortlist_each,
};
use super::kernel::{BLOCK, Blocks, Ranking, rank};
use super::tiles::{TILE_ROWS, Tiles};
use crate::points::{squared_distance, vectorised};
use crate::{Points, Real};

/// The share of a squared distance that is set aside for the rounding of coordinates.
const COORDINATE_SHARE: f64 = 4e-6;
/// What that rounding can cost beyond its share, per squared distance from the origin.
const ORIGIN_ERROR: f64 = 8.0 * HALF_EPSILON * HALF_EPSILON / COORDINATE_SHARE;
const HALF_EPSILON: f64 = f32::EPSILON as f64 / 2.0;
/// What underflow can cost.
const UNDERFLOW_ERROR: f64 = 1e-32;
/// Coordinates are held within this, so that sums of their squares stay finite.
const FARTHEST: f64 = 1e15;

pub(super) struct Distances<'a, T: Real> {
    tiles: &'a Tiles<'a, T>,
    centres: &'a Points<'a, f64>,
    coordinates: Vec<[f32; BLOCK]>,
    /// Each centre's squared distance from the tiles' origin.
    reaches: Vec<f64>,
    tree: Option<CentreTree>,
}

impl<'a, T: Real> Distances<'a, T> {
    pub fn new(tiles: &'a Tiles<'a, T>, centres: &'a Points<'a, f64>) -> Self {
        let columns = centres.columns();
        let mut coordinates = vec![[0.0; BLOCK]; centres.rows().div_ceil(BLOCK) * columns];
        for (index, centre) in centres.iter().enumerate() {
            let block = &mut coordinates[index / BLOCK * columns..][..columns];
            for ((out, value), origin) in block.iter_mut().zip(centre).zip(&tiles.origin) {
                out[index % BLOCK] = (value - origin).clamp(-FARTHEST, FARTHEST) as f32;
            }
        }
        let reaches =
            centres.iter().map(|centre| squared_distance(centre, &tiles.origin)).collect();
        Self { tiles, centres, coordinates, reaches, tree: CentreTree::if_worthwhile(centres) }
    }

    #[inline(always)]
    fn widen(&self, row: u32, wide: &mut Vec<f64>) {
        wide.clear();
        wide.extend(self.tiles.row(row).iter().map(|value| value.to_f64()));
    }

    #[inline(always)]
    fn offer(&self, wide: &[f64], cluster: u32) -> Offer {
        Offer { cluster, cost: squared_distance(wide, self.centres.row(cluster as usize)) }
    }
}

impl<T: Real> Costs for Distances<'_, T> {
    fn cost(&self, row: u32, cluster: u32) -> f64 {
        let mut wide = Vec::new();
        self.widen(row, &mut wide);
        self.offer(&wide, cluster).cost
    }

    fn quotes(&self, prices: Vec<f64>) -> Box<dyn Quotes + '_> {
        Box::new(PricedDistances::new(self, prices))
    }
}

/// The kernel's value for a centre is a lower bound on `distance - price + level`, once the row's
/// own rounding error is taken off.
struct PricedDistances<'a, T: Real> {
    distances: &'a Distances<'a, T>,
    prices: Vec<f64>,
    /// A typical price: only differences matter, and small offsets round less.
    level: f64,
    relative_error: f64,
    offsets: Vec<[f32; BLOCK]>,
    /// Per centre: the part of a margin's error that does not depend on the row.
    slacks: Vec<f32>,
    /// The highest prices in the parts of the tree.
    ceilings: Vec<Vec<Entries>>,
}

impl<'a, T: Real> PricedDistances<'a, T> {
    fn new(distances: &'a Distances<'a, T>, prices: Vec<f64>) -> Self {
        let mut visible: Vec<f64> = prices.iter().copied().filter(|p| p.is_finite()).collect();
        let level = match visible.len() {
            0 => 0.0,
            count => *visible.select_nth_unstable_by(count / 2, f64::total_cmp).1,
        };
        let relative_error =
            (distances.centres.columns() + 8) as f64 * HALF_EPSILON + 2.0 * COORDINATE_SHARE;
        let mut offsets = vec![[f32::INFINITY; BLOCK]; prices.len().div_ceil(BLOCK)];
        let mut slacks = vec![0.0; prices.len()];
        for (cluster, price) in prices.iter().enumerate().filter(|(_, price)| price.is_finite()) {
            let (offset, error) = (level - price, relative_error * (level - price).abs());
            offsets.as_flattened_mut()[cluster] = (offset - error).min(1e36) as f32;
            let from_origin = ORIGIN_ERROR * distances.reaches[cluster] + UNDERFLOW_ERROR;
            slacks[cluster] = (6.0 * error + 2.0 * from_origin) as f32;
        }
        let ceilings = distances.tree.as_ref().map_or(Vec::new(), |tree| tree.ceilings(&prices));
        Self { distances, prices, level, relative_error, offsets, slacks, ceilings }
    }

    #[inline(always)]
    fn rank_tiles<S: Simd, const DEPTH: usize>(
        &self,
        simd: S,
        batch: Batch,
        rows: usize,
        sink: &mut impl RankingSink<DEPTH>,
    ) {
        let blocks = Blocks {
            coordinates: &self.distances.coordinates,
            offsets: &self.offsets,
            shrink: (1.0 - self.relative_error) as f32,
        };
        let mut scratch = Vec::new();
        for first in (0..rows).step_by(TILE_ROWS) {
            let count = TILE_ROWS.min(rows - first);
            let tile = self.distances.tiles.tile(batch, first, count, &mut scratch);
            sink.take(first, count, &rank(simd, tile, &blocks));
        }
    }

    /// Runs the kernel over a batch with the best instructions that the processor has.
    fn rank_batch<const DEPTH: usize>(
        &self,
        batch: Batch,
        rows: usize,
        sink: &mut impl RankingSink<DEPTH>,
    ) {
        struct Task<'a, T: Real, R, const DEPTH: usize>(
            &'a PricedDistances<'a, T>,
            Batch<'a>,
            usize,
            &'a mut R,
        );
        impl<T: Real, R: RankingSink<DEPTH>, const DEPTH: usize> WithSimd for Task<'_, T, R, DEPTH> {
            type Output = ();
            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                self.0.rank_tiles(simd, self.1, self.2, self.3);
            }
        }
        Arch::new().dispatch(Task(self, batch, rows, sink));
    }
}

/// Takes the rankings of tiles. It is not a closure, as it must be inlined to use the same SIMD.
trait RankingSink<const DEPTH: usize> {
    fn take(&mut self, first: usize, count: usize, ranking: &Ranking<DEPTH>);
}

struct Chooser<'a> {
    slacks: &'a [f32],
    relative_error: f32,
    choices: &'a mut [Choice],
    /// Positions whose two best centres are too close to tell apart.
    unsure: Vec<usize>,
}

impl RankingSink<2> for Chooser<'_> {
    #[inline(always)]
    fn take(&mut self, first: usize, count: usize, ranking: &Ranking<2>) {
        let [best, second] = &ranking.values;
        for (lane, choice) in (0..TILE_ROWS).zip(&mut self.choices[first..first + count]) {
            let cluster = ranking.centres[0][lane];
            let slack = self.slacks.get(cluster as usize).unwrap_or(&f32::INFINITY);
            let error = 3.0 * self.relative_error * best[lane].abs() + slack;
            let margin = (second[lane] - best[lane]) * (1.0 - self.relative_error) - error;
            *choice = Choice { cluster, margin: margin.min(f32::MAX) };
            if margin.is_nan() || margin <= 0.0 {
                self.unsure.push(first + lane);
            }
        }
    }
}

struct Lister<'a, T: Real> {
    quotes: &'a PricedDistances<'a, T>,
    rows: &'a [u32],
    lists: Shortlists,
    offers: Vec<Offer>,
    wide: Vec<f64>,
}

impl<T: Real, const DEPTH: usize> RankingSink<DEPTH> for Lister<'_, T> {
    #[inline(always)]
    fn take(&mut self, first: usize, count: usize, ranking: &Ranking<DEPTH>) {
        let (quotes, distances) = (self.quotes, self.quotes.distances);
        for (lane, &row) in (0..TILE_ROWS).zip(&self.rows[first..first + count]) {
            distances.widen(row, &mut self.wide);
            self.offers.clear();
            let mut best = f64::INFINITY;
            for centres in &ranking.centres {
                if centres[lane] != UNASSIGNED {
                    let offer = distances.offer(&self.wide, centres[lane]);
                    best = best.min(offer.net(&quotes.prices));
                    self.offers.push(offer);
                }
            }
            let reach = squared_distance(&self.wide, &distances.tiles.origin);
            let error = ORIGIN_ERROR * reach + UNDERFLOW_ERROR;
            let mut floor = f64::from(ranking.values[DEPTH - 1][lane]) - error - quotes.level;
            if floor < best {
                floor = quotes.cheapest(row, DEPTH, &mut self.offers);
            }
            self.lists.push(&self.offers, floor);
        }
    }
}

impl<T: Real> Quotes for PricedDistances<'_, T> {
    fn prices(&self) -> &[f64] {
        &self.prices
    }

    fn cheapest(&self, row: u32, depth: usize, offers: &mut Vec<Offer>) -> f64 {
        offers.clear();
        if let Some(tree) = &self.distances.tree {
            let row = self.distances.tiles.row(row);
            return tree.cheapest(row, &self.prices, &self.ceilings, depth, offers);
        }
        let mut wide = Vec::new();
        self.distances.widen(row, &mut wide);
        vectorised(
            #[inline(always)]
            || {
                for cluster in 0..self.prices.len() as u32 {
                    offers.push(self.distances.offer(&wide, cluster));
                }
            },
        );
        keep_cheapest(offers, depth, &self.prices)
    }

    fn shortlist(&self, rows: &[u32], depth: usize) -> Shortlists {
        if self.distances.tree.is_some() {
            return shortlist_each(self, rows, depth);
        }
        let (lists, offers, wide) = Default::default();
        let mut lister = Lister { quotes: self, rows, lists, offers, wide };
        if depth <= 4 {
            self.rank_batch::<4>(Batch::Picked(rows), rows.len(), &mut lister);
        } else {
            self.rank_batch::<8>(Batch::Picked(rows), rows.len(), &mut lister);
        }
        lister.lists
    }

    fn choose(&self, batch: Batch, choices: &mut [Choice]) {
        if self.distances.tree.is_some() {
            return choose_each(self, batch, choices);
        }
        let (rows, relative_error) = (choices.len(), self.relative_error as f32);
        let mut chooser = Chooser { slacks: &self.slacks, relative_error, choices, unsure: vec![] };
        self.rank_batch(batch, rows, &mut chooser);
        let unsure: Vec<u32> = chooser.unsure.iter().map(|&at| batch.row(at)).collect();
        for (&position, (offers, floor)) in
            chooser.unsure.iter().zip(self.shortlist(&unsure, 4).iter())
        {
            chooser.choices[position] = Choice::among(offers, floor, &self.prices);
        }
    }
}
