//! What it costs to put must-linked rows in a cluster: their number times the squared distance
//! from their mean to its centre.

use rayon::prelude::*;

use crate::assignment::Offer;
use crate::constraints::Items;
use crate::points::{squared_distance, vectorised};
use crate::rules::ItemCosts;
use crate::{Points, Result, Run};

/// With more clusters than this, an item tries only those around its own.
const MOST_TO_TRY_ALL: usize = 256;
const NEIGHBOURS: usize = 48;

pub(super) struct ItemDistances<'a> {
    items: &'a Items,
    means: &'a Points<'a, f64>,
    centres: &'a Points<'a, f64>,
    /// The centres' first coordinates, then their second, and so on.
    by_column: Vec<f64>,

    /// Empty, or what [`Self::neighbours`] gave for these or similar centres.
    pub neighbours: &'a [Vec<u32>],
}

impl<'a> ItemDistances<'a> {
    pub fn new(items: &'a Items, means: &'a Points<f64>, centres: &'a Points<f64>) -> Self {
        let column = |at: usize| centres.iter().map(move |centre| centre[at]);
        let by_column = (0..centres.columns()).flat_map(column).collect();
        Self { items, means, centres, by_column, neighbours: &[] }
    }

    #[inline]
    pub fn of(&self, item: usize, cluster: u32) -> f64 {
        let centre = self.centres.row(cluster as usize);
        self.items.weights_of(item)[0] as f64 * squared_distance(self.means.row(item), centre)
    }

    /// Each cluster with those nearest to it; nothing if there are few clusters.
    pub fn neighbours(&self, run: &Run) -> Result<Vec<Vec<u32>>> {
        let clusters = self.centres.rows();
        if clusters <= MOST_TO_TRY_ALL {
            return Ok(Vec::new());
        }
        let nearest = |(distances, order): &mut (Vec<f64>, Vec<u32>), cluster: usize| {
            self.distances(self.centres.row(cluster), distances);
            distances[cluster] = -1.0;
            let by_distance = |a: &u32, b: &u32| {
                distances[*a as usize].total_cmp(&distances[*b as usize]).then(a.cmp(b))
            };

            order.select_nth_unstable_by(NEIGHBOURS, by_distance);
            let mut nearest = order[..NEIGHBOURS].to_vec();
            nearest.sort_unstable();
            run.check().map(|()| nearest)
        };
        let buffers = || (vec![0.0; clusters], (0..clusters as u32).collect());
        (0..clusters).into_par_iter().map_init(buffers, nearest).collect()
    }

    fn distances(&self, from: &[f64], out: &mut [f64]) {
        vectorised(
            #[inline(always)]
            || {
                out.fill(0.0);
                for (value, column) in from.iter().zip(self.by_column.chunks_exact(out.len())) {
                    for (out, centre) in out.iter_mut().zip(column) {
                        *out += (value - centre) * (value - centre);
                    }
                }
            },
        );
    }
}

impl ItemCosts for ItemDistances<'_> {
    fn all(&self, item: usize, costs: &mut [f64]) {
        self.distances(self.means.row(item), costs);
        let rows = self.items.weights_of(item)[0] as f64;
        costs.iter_mut().for_each(|cost| *cost *= rows);
    }

    fn around(&self, item: usize, own: u32, offers: &mut Vec<Offer>) {
        let near = self.neighbours.get(own as usize).into_iter().flatten();
        offers.extend(near.map(|&cluster| Offer { cluster, cost: self.of(item, cluster) }));
    }
}
