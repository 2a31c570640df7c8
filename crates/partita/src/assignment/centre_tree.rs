//! A kd-tree over many centres in few dimensions, searched by distance less price.

use super::costs::Offer;
use crate::points::squared_distance;
use crate::{Points, Real};

const LEAF_SIZE: usize = 16;
/// Beyond this, a tree prunes too little to beat scanning every centre.
const MOST_COLUMNS: usize = 12;

/// A complete binary tree in an array: the children of node `n` are `2n` and `2n + 1`.
pub(super) struct CentreTree {
    columns: usize,
    leaves: usize,
    /// The centres, leaf after leaf, and their numbers.
    coordinates: Vec<f64>,
    clusters: Vec<u32>,
    /// Per node, the least and greatest value in each column.
    boxes: Vec<[f64; 2]>,
}

impl CentreTree {
    pub fn if_worthwhile(centres: &Points<f64>) -> Option<Self> {
        let columns = centres.columns();
        (columns <= MOST_COLUMNS && centres.rows() >= 1024 << (columns / 2))
            .then(|| Self::new(centres))
    }

    fn new(centres: &Points<f64>) -> Self {
        let (count, columns) = (centres.rows(), centres.columns());
        let leaves = count.div_ceil(LEAF_SIZE).next_power_of_two();
        let boxes = vec![[f64::INFINITY, f64::NEG_INFINITY]; 2 * leaves * columns];
        let clusters = (0..count as u32).collect();
        let mut tree = Self { columns, leaves, coordinates: Vec::new(), clusters, boxes };
        for node in 1..2 * leaves {
            let range = tree.range(node);
            let left = if node < leaves { tree.range(2 * node).len() } else { 0 };
            let (own, sides) = (&mut tree.clusters[range], &mut tree.boxes[node * columns..]);
            for &cluster in own.iter() {
                for (side, &value) in sides.iter_mut().zip(centres.row(cluster as usize)) {
                    *side = [side[0].min(value), side[1].max(value)];
                }
            }
            if node < leaves {
                let width = |&column: &usize| sides[column][1] - sides[column][0];
                let widest = (0..columns).max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or(0);
                let value = |&cluster: &u32| centres.row(cluster as usize)[widest];
                own.select_nth_unstable_by(left, |a, b| value(a).total_cmp(&value(b)));
            }
        }
        tree.coordinates = centres.select(&tree.clusters).values().to_vec();
        tree
    }

    fn range(&self, node: usize) -> std::ops::Range<usize> {
        let level = node.ilog2();
        let index = node - (1 << level);
        (index * self.clusters.len()) >> level..((index + 1) * self.clusters.len()) >> level
    }

    /// The highest price under each node.
    pub fn ceilings(&self, prices: &[f64]) -> Vec<f64> {
        let mut ceilings = vec![f64::NEG_INFINITY; 2 * self.leaves];
        for node in (1..2 * self.leaves).rev() {
            ceilings[node] = if node < self.leaves {
                ceilings[2 * node].max(ceilings[2 * node + 1])
            } else {
                let own = self.clusters[self.range(node)].iter();
                own.map(|&cluster| prices[cluster as usize]).fold(f64::NEG_INFINITY, f64::max)
            };
        }
        ceilings
    }

    /// Pushes a row's `depth` cheapest offers, and returns a floor under the others.
    pub fn cheapest<T: Real>(
        &self,
        row: &[T],
        prices: &[f64],
        ceilings: &[f64],
        depth: usize,
        offers: &mut Vec<Offer>,
    ) -> f64 {
        let mut wide = [0.0; MOST_COLUMNS];
        wide.iter_mut().zip(row).for_each(|(wide, value)| *wide = value.to_f64());
        let row = &wide[..self.columns];
        let mut query = Query { row, prices, ceilings, depth, offers, floor: f64::INFINITY };
        self.visit(1, &mut query);
        query.floor
    }

    fn visit(&self, node: usize, query: &mut Query) {
        if node >= self.leaves {
            for index in self.range(node) {
                let centre = &self.coordinates[index * self.columns..][..self.columns];
                let cost = squared_distance(query.row, centre);
                query.consider(Offer { cluster: self.clusters[index], cost });
            }
            return;
        }
        let mut children = [2 * node, 2 * node + 1].map(|node| (self.least_net(node, query), node));
        if children[1].0 < children[0].0 {
            children.swap(0, 1);
        }
        for (least, child) in children {
            if least < query.floor {
                self.visit(child, query);
            }
        }
    }

    fn least_net(&self, node: usize, query: &Query) -> f64 {
        let gaps = self.boxes[node * self.columns..].iter().zip(query.row);
        let gaps = gaps.map(|([least, most], value)| (least - value).max(value - most).max(0.0));
        gaps.map(|gap| gap * gap).sum::<f64>() - query.ceilings[node]
    }
}

struct Query<'a> {
    row: &'a [f64],
    prices: &'a [f64],
    ceilings: &'a [f64],
    depth: usize,
    /// The cheapest so far, ascending.
    offers: &'a mut Vec<Offer>,
    floor: f64,
}

impl Query<'_> {
    #[inline]
    fn consider(&mut self, offer: Offer) {
        let net = offer.net(self.prices);
        if net < self.floor {
            let place = self.offers.partition_point(|other| other.net(self.prices) <= net);
            self.offers.insert(place, offer);
            if self.offers.len() >= self.depth {
                self.offers.truncate(self.depth);
                self.floor = self.offers[self.depth - 1].net(self.prices);
            }
        }
    }
}
