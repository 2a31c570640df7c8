//! A tree of boxes over many centres in few dimensions, searched by distance less price.

use super::costs::Offer;
use crate::points::vectorised;
use crate::{Points, Real};

/// The entries of a node, which are all measured at once with SIMD.
const WIDTH: usize = 16;
/// Beyond this, a tree prunes too little to beat scanning every centre.
const MOST_COLUMNS: usize = 12;

/// One value for each entry of a node.
pub(super) type Entries = [f64; WIDTH];

/// The entries of level 0 are the centres, and entry `n` of a higher level is node `n` below it.
pub(super) struct CentreTree {
    columns: usize,
    /// The centres' numbers in the tree's order.
    clusters: Vec<u32>,
    /// Per level, node and column: the entries' least and greatest values.
    boxes: Vec<Vec<[Entries; 2]>>,
}

impl CentreTree {
    pub fn if_worthwhile(centres: &Points<f64>) -> Option<Self> {
        let columns = centres.columns();
        (columns <= MOST_COLUMNS && centres.rows() >= 512 << (columns / 2))
            .then(|| Self::new(centres))
    }

    fn new(centres: &Points<f64>) -> Self {
        let columns = centres.columns();
        let mut clusters: Vec<u32> = (0..centres.rows() as u32).collect();
        arrange(centres, &mut clusters);
        let mut sides: Vec<[f64; 2]> =
            centres.select(&clusters).values().iter().map(|&value| [value; 2]).collect();
        let mut boxes = Vec::new();
        while boxes.is_empty() || sides.len() > columns {
            let nodes = (sides.len() / columns).div_ceil(WIDTH);
            let mut level = vec![[[0.0; WIDTH]; 2]; nodes * columns];
            let mut above = vec![[f64::INFINITY, f64::NEG_INFINITY]; nodes * columns];
            for (entry, sides) in sides.chunks(columns).enumerate() {
                for (at, &[least, most]) in (entry / WIDTH * columns..).zip(sides) {
                    (level[at][0][entry % WIDTH], level[at][1][entry % WIDTH]) = (least, most);
                    above[at] = [above[at][0].min(least), above[at][1].max(most)];
                }
            }
            boxes.push(level);
            sides = above;
        }
        Self { columns, clusters, boxes }
    }

    /// Per level and node, the highest price under each entry; minus infinity where there is none.
    pub fn ceilings(&self, prices: &[f64]) -> Vec<Vec<Entries>> {
        let mut highest: Vec<f64> = self.clusters.iter().map(|&at| prices[at as usize]).collect();
        let level = |_| {
            highest.resize(highest.len().next_multiple_of(WIDTH), f64::NEG_INFINITY);
            let nodes: Vec<Entries> = highest.as_chunks().0.to_vec();
            let top = |node: &Entries| node.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            highest = nodes.iter().map(top).collect();
            nodes
        };
        self.boxes.iter().map(level).collect()
    }

    /// Pushes a row's `depth` cheapest offers, and returns a floor under the others.
    pub fn cheapest<T: Real>(
        &self,
        row: &[T],
        prices: &[f64],
        ceilings: &[Vec<Entries>],
        depth: usize,
        offers: &mut Vec<Offer>,
    ) -> f64 {
        let mut wide = [0.0; MOST_COLUMNS];
        wide.iter_mut().zip(row).for_each(|(wide, value)| *wide = value.to_f64());
        let mut best = Best { prices, depth, offers, floor: f64::INFINITY };
        vectorised(
            #[inline(always)]
            || self.search(&wide[..self.columns], ceilings, &mut best),
        );
        best.floor
    }

    /// Depth first, and the most promising entry of each node first.
    #[inline(always)]
    fn search(&self, row: &[f64], ceilings: &[Vec<Entries>], best: &mut Best) {
        // Per level: the node in hand, and the least net cost of its entries that are still to do.
        let mut open = [(0, [0.0; WIDTH]); (u32::BITS / WIDTH.ilog2()) as usize];
        let (mut level, mut node) = (self.boxes.len() - 1, 0);
        loop {
            let mut costs = [0.0; WIDTH];
            for ([least, most], value) in self.boxes[level][node * row.len()..].iter().zip(row) {
                for entry in 0..WIDTH {
                    let gap = larger(larger(least[entry] - value, value - most[entry]), 0.0);
                    costs[entry] += gap * gap;
                }
            }
            let mut nets = ceilings[level][node];
            for entry in 0..WIDTH {
                nets[entry] = costs[entry] - nets[entry];
            }
            open[level] = (node, nets);
            loop {
                let (parent, nets) = &mut open[level];
                let (entry, net) = least(nets);
                if net >= best.floor {
                    level += 1;
                    if level == self.boxes.len() {
                        return;
                    }
                    continue;
                }
                nets[entry] = f64::INFINITY;
                let index = *parent * WIDTH + entry;
                if level > 0 {
                    (level, node) = (level - 1, index);
                    break;
                }
                best.admit(Offer { cluster: self.clusters[index], cost: costs[entry] }, net);
            }
        }
    }
}

/// Unlike `f64::max`, this is one instruction: no value here is NaN.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The first least entry and its value, without branches.
#[inline(always)]
fn least(entries: &Entries) -> (usize, f64) {
    let (mut values, mut half) = (*entries, WIDTH / 2);
    while half > 0 {
        for at in 0..half {
            values[at] =
                if values[at] < values[at + half] { values[at] } else { values[at + half] };
        }
        half /= 2;
    }
    let mut ties = 0u32;
    for (at, &entry) in entries.iter().enumerate() {
        ties |= u32::from(entry == values[0]) << at;
    }
    (ties.trailing_zeros() as usize % WIDTH, values[0])
}

/// Orders centres so that every aligned run of a power of two of them is a cell of a kd-tree.
fn arrange(centres: &Points<f64>, clusters: &mut [u32]) {
    if clusters.len() <= WIDTH {
        return;
    }
    let mut sides = [[f64::INFINITY, f64::NEG_INFINITY]; MOST_COLUMNS];
    for &cluster in clusters.iter() {
        for (side, &value) in sides.iter_mut().zip(centres.row(cluster as usize)) {
            *side = [side[0].min(value), side[1].max(value)];
        }
    }
    let width = |&column: &usize| sides[column][1] - sides[column][0];
    let widest = (0..centres.columns()).max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or(0);
    let value = |&cluster: &u32| centres.row(cluster as usize)[widest];
    let cut = clusters.len().next_power_of_two() / 2;
    clusters.select_nth_unstable_by(cut, |a, b| value(a).total_cmp(&value(b)));
    let (left, right) = clusters.split_at_mut(cut);
    rayon::join(|| arrange(centres, left), || arrange(centres, right));
}

/// The cheapest offers so far, ascending.
struct Best<'a> {
    prices: &'a [f64],
    depth: usize,
    offers: &'a mut Vec<Offer>,
    floor: f64,
}

impl Best<'_> {
    #[inline(always)]
    fn admit(&mut self, offer: Offer, net: f64) {
        if self.offers.len() < self.depth {
            self.offers.push(offer);
        }
        let mut place = self.offers.len() - 1;
        while place > 0 && self.offers[place - 1].net(self.prices) > net {
            self.offers[place] = self.offers[place - 1];
            place -= 1;
        }
        self.offers[place] = offer;
        if self.offers.len() == self.depth {
            self.floor = self.offers[self.depth - 1].net(self.prices);
        }
    }
}
