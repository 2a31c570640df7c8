//! The exact phase: a flow between clusters, over rows that are woken and listed on demand.

use rayon::prelude::*;

use super::UNASSIGNED;
use super::costs::{Choice, Costs, Offer, Quotes, Shortlists};
use super::moves::{Moves, Slot};
use super::paths::Search;
use super::sleepers::Sleepers;
use super::transport::Bounds;
use crate::{Error, Result, Run};

/// The fewest rows of a cluster that are woken at the start, and at a time after that.
const FIRST_BATCH: usize = 4;
const LEAST_BATCH: usize = 16;
/// Clusters of up to this mean size have their members scanned, not queued.
const SMALL_CLUSTER: usize = 16;
/// Rows that are shortlisted together, and the fewest costs that are worth a thread.
const SHORTLIST_TASK: usize = 32;
const TASK_COSTS: usize = 32_768;
/// Rows whose fresh shortlists are held at one time.
const ASKED_AT_ONCE: usize = 16_384;

/// The rows to assign, each at its cheapest cluster under the starting prices.
pub(super) struct Supply<'a> {
    rows: Option<&'a [u32]>,
    weights: Option<&'a [u32]>,
    pub choices: &'a [Choice],
    pub sizes: Vec<i64>,
}

impl<'a> Supply<'a> {
    pub fn new(
        rows: Option<&'a [u32]>,
        weights: Option<&'a [u32]>,
        choices: &'a [Choice],
        clusters: usize,
    ) -> Self {
        let mut sizes = vec![0; clusters];
        for (position, choice) in choices.iter().enumerate() {
            sizes[choice.cluster as usize] += weights.map_or(1, |all| i64::from(all[position]));
        }
        Self { rows, weights, choices, sizes }
    }

    fn row(&self, position: u32) -> u32 {
        self.rows.map_or(position, |rows| rows[position as usize])
    }

    fn weight(&self, position: u32) -> u32 {
        self.weights.map_or(1, |weights| weights[position as usize])
    }
}

/// The part of a weighted row that one cluster gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Share {
    pub row: u32,
    pub cluster: u32,
    pub amount: u32,
}

/// Where the woken rows ended.
pub(super) struct Shares(Vec<Share>);

impl Shares {
    /// Labels every row, and returns the shares of those that are split, in order.
    pub fn write(self, choices: &[Choice], labels: &mut [u32]) -> Vec<Share> {
        labels.iter_mut().zip(choices).for_each(|(label, choice)| *label = choice.cluster);
        let mut split = Vec::new();
        for shares in self.0.chunk_by(|a, b| a.row == b.row) {
            labels[shares[0].row as usize] = shares[0].cluster;
            if shares.len() > 1 {
                split.extend_from_slice(shares);
            }
        }
        split.sort_unstable();
        split
    }
}

/// Nodes are the clusters and then one sink, which takes each cluster's quota of rows.
pub(super) struct Network<'a> {
    costs: &'a dyn Costs,
    supply: &'a Supply<'a>,
    /// Labels that met the bounds before, if any: listing them keeps the short lists feasible.
    earlier: &'a [u32],
    starting: Box<dyn Quotes + 'a>,
    sleepers: Sleepers<'a>,
    mean_size: usize,
    pub bounds: &'a Bounds,
    pub moves: Moves,
    /// Per node. They only ever fall.
    pub prices: Vec<f64>,
    /// Per cluster: the size that its price justifies.
    pub quotas: Vec<i64>,
    /// Per node: rows beyond its quota, or for the sink, quotas beyond the rows.
    pub excess: Vec<i64>,
}

impl<'a> Network<'a> {
    pub fn new(
        costs: &'a dyn Costs,
        supply: &'a Supply<'a>,
        bounds: &'a Bounds,
        prices: &[f64],
        earlier: &'a [u32],
    ) -> Self {
        let clusters = prices.len();
        let quotas = bounds.quotas(&supply.sizes, prices);
        let mut excess: Vec<i64> = supply.sizes.iter().zip(&quotas).map(|(a, b)| a - b).collect();
        excess.push(-excess.iter().sum::<i64>());
        let imbalance = excess.iter().map(|&excess| excess.max(0) as usize).sum::<usize>();
        let mean_size = supply.sizes.iter().sum::<i64>() as usize / clusters;
        let scanned_members = if mean_size <= SMALL_CLUSTER { 3 * SMALL_CLUSTER } else { 0 };
        Self {
            costs,
            supply,
            earlier,
            starting: costs.quotes(prices.to_vec()),
            sleepers: Sleepers::new(
                supply.choices,
                clusters,
                FIRST_BATCH * clusters + 2 * imbalance,
            ),
            mean_size,
            bounds,
            moves: Moves::new(clusters, scanned_members),
            prices: [prices, &[0.0]].concat(),
            quotas,
            excess,
        }
    }

    pub fn sink(&self) -> usize {
        self.quotas.len()
    }

    /// Moves rows until the bounds hold and no row prefers another cluster.
    pub fn settle(&mut self, run: &Run) -> Result<()> {
        self.wake_borders(run)?;
        let mut search = Search::new(self.sink() + 1);
        loop {
            // Clusters first: they may hand rows to the sink, which never hands an excess back.
            while let Some(first) = self.excess.iter().position(|&excess| excess > 0) {
                for source in first..=self.sink() {
                    while self.excess[source] > 0 {
                        run.check()?;
                        if !search.relieve(self, source)? {
                            self.list_ways_out(search.reached(), self.excess[source], run)?;
                        }
                    }
                }
            }
            if !self.list_better_offers(run)? {
                return Ok(());
            }
        }
    }

    /// The prices relative to the sink's, rid of the rounding that could give one the wrong sign.
    pub fn prices(&self) -> Vec<f64> {
        let price = |cluster: usize| {
            let (quota, mut price) = (self.quotas[cluster], self.prices[cluster]);
            price -= self.prices[self.sink()];
            if quota > self.bounds.lower[cluster] {
                price = price.min(0.0);
            }
            if quota < self.bounds.upper[cluster] {
                price = price.max(0.0);
            }
            price
        };
        (0..self.sink()).map(price).collect()
    }

    pub fn into_shares(self) -> Shares {
        let mut shares = Vec::with_capacity(self.moves.items.len());
        for (index, item) in (0..).zip(&self.moves.items) {
            let held = self.moves.slots(index).iter().filter(|slot| slot.held > 0);
            let row = item.position;
            shares.extend(held.map(|slot| Share { row, cluster: slot.cluster, amount: slot.held }));
        }
        Shares(shares)
    }

    /// How much further a cluster's price can fall before a sleeping row may want to leave.
    pub fn sleep_left(&self, cluster: usize) -> Option<f64> {
        let fall = self.starting.prices()[cluster] - self.prices[cluster];
        self.sleepers.margin(cluster).map(|margin| (margin - fall).max(0.0))
    }

    /// Wakes more rows of a cluster.
    pub fn wake(&mut self, cluster: usize) {
        let count = self.sleepers.woken(cluster).max(LEAST_BATCH);
        self.sleepers.restock(cluster);
        let positions: Vec<u32> = self.sleepers.wake(cluster, count).collect();
        self.admit(&positions);
    }

    fn wake_borders(&mut self, run: &Run) -> Result<()> {
        let clusters = self.sink();
        let mean_gap = self.excess.iter().map(|excess| excess.abs()).sum::<i64>() / clusters as i64;
        let least = if self.mean_size <= SMALL_CLUSTER { 2 * SMALL_CLUSTER } else { FIRST_BATCH };
        let mut positions = Vec::new();
        for (cluster, &excess) in self.excess[..clusters].iter().enumerate() {
            let count = least + (mean_gap + 2 * excess.max(0)) as usize;
            positions.extend(self.sleepers.wake(cluster, count));
        }
        positions.chunks(ASKED_AT_ONCE).try_for_each(|positions| {
            self.admit(positions);
            run.check()
        })
    }

    fn admit(&mut self, positions: &[u32]) {
        let lists = self.shortlist_all(&*self.starting, positions);
        for (&position, (offers, floor)) in
            positions.iter().zip(lists.iter().flat_map(Shortlists::iter))
        {
            let item = self.moves.add(position, offers, floor, self.is_heavy(position));
            if let Some(&earlier) = self.earlier.get(position as usize)
                && earlier != UNASSIGNED
            {
                self.slot_for(item, earlier);
            }
            let slot = self.slot_for(item, self.supply.choices[position as usize].cluster);
            self.moves.put(item, slot, self.supply.weight(position));
        }
    }

    /// The slot of a cluster, which is added to the item's list if need be.
    fn slot_for(&mut self, item: u32, cluster: u32) -> u32 {
        let slots = self.moves.slots(item);
        let listed = slots.iter().position(|slot| slot.cluster == cluster);
        let end = slots.len();
        if listed.is_none() {
            let row = self.supply.row(self.moves.items[item as usize].position);
            self.moves.extend(item, &[Offer { cluster, cost: self.costs.cost(row, cluster) }]);
        }
        listed.unwrap_or(end) as u32
    }

    fn is_heavy(&self, position: u32) -> bool {
        self.supply.weight(position) as usize > self.mean_size.max(1)
    }

    fn shortlist(&self, quotes: &dyn Quotes, positions: &[u32]) -> Shortlists {
        let depth = if self.mean_size > 4 * SMALL_CLUSTER { 4 } else { 8 };
        let rows: Vec<u32> = positions.iter().map(|&at| self.supply.row(at)).collect();
        let lists = quotes.shortlist(&rows, depth);
        if !positions.iter().any(|&position| self.is_heavy(position)) {
            return lists;
        }
        let (mut longer, mut own) = (Shortlists::default(), Vec::new());
        for (&position, (offers, floor)) in positions.iter().zip(lists.iter()) {
            if self.is_heavy(position) {
                let spread = self.supply.weight(position) as usize / self.mean_size.max(1);
                let floor =
                    quotes.cheapest(self.supply.row(position), depth + 2 * spread, &mut own);
                longer.push(&own, floor);
            } else {
                longer.push(offers, floor);
            }
        }
        longer
    }

    fn shortlist_all(&self, quotes: &dyn Quotes, positions: &[u32]) -> Vec<Shortlists> {
        let least_tasks = (TASK_COSTS / (SHORTLIST_TASK * self.sink())).clamp(1, 32);
        let tasks = positions.par_chunks(SHORTLIST_TASK).with_min_len(least_tasks);
        tasks.map(|positions| self.shortlist(quotes, positions)).collect()
    }

    /// Shows `visit` each item's cheapest offers under `prices`, and the floor under its others.
    fn ask_again(
        &mut self,
        items: &[u32],
        prices: Vec<f64>,
        run: &Run,
        mut visit: impl FnMut(&mut Self, u32, &[Offer], f64),
    ) -> Result<()> {
        let quotes = self.costs.quotes(prices);
        items.chunks(ASKED_AT_ONCE).try_for_each(|items| {
            let position = |&item: &u32| self.moves.items[item as usize].position;
            let positions: Vec<u32> = items.iter().map(position).collect();
            let lists = self.shortlist_all(&*quotes, &positions);
            for (&item, (offers, floor)) in
                items.iter().zip(lists.iter().flat_map(Shortlists::iter))
            {
                visit(self, item, offers, floor);
            }
            run.check()
        })
    }

    /// One of the slots that hold an item; they all have the same net cost.
    fn home(&self, item: u32) -> Slot {
        let slots = self.moves.slots(item);
        *slots.iter().find(|slot| slot.held > 0).unwrap_or(&slots[0])
    }

    /// The net cost that an offer must be under to be better by more than rounding.
    fn net_to_beat(&self, item: u32) -> f64 {
        let home = self.home(item);
        let price = self.prices[home.cluster as usize];
        home.cost - price - 16.0 * f64::EPSILON * (home.cost.abs() + price.abs())
    }

    fn unlisted(&self, item: u32, offers: &[Offer]) -> Vec<Offer> {
        let mut listed: Vec<u32> = self.moves.slots(item).iter().map(|slot| slot.cluster).collect();
        listed.sort_unstable();
        offers
            .iter()
            .copied()
            .filter(|offer| listed.binary_search(&offer.cluster).is_err())
            .collect()
    }

    /// Lists new offers, and moves the item if one of them beats where it is.
    fn accept(&mut self, item: u32, offers: &[Offer]) {
        let (first, mut to_beat) = (self.moves.slots(item).len() as u32, self.net_to_beat(item));
        self.moves.extend(item, offers);
        let mut best = None;
        for (slot, offer) in (first..).zip(offers) {
            if offer.net(&self.prices) < to_beat {
                (best, to_beat) = (Some((slot, offer.cluster)), offer.net(&self.prices));
            }
        }
        let Some((to, target)) = best else { return };
        for from in 0..first {
            let Slot { cluster, held, .. } = self.moves.slots(item)[from as usize];
            if held > 0 {
                self.moves.take(item, from, held);
                self.moves.put(item, to, held);
                self.excess[cluster as usize] -= i64::from(held);
                self.excess[target as usize] += i64::from(held);
            }
        }
    }

    /// Asks again about items whose net cost has risen past their floor; true if any moved.
    fn list_better_offers(&mut self, run: &Run) -> Result<bool> {
        let in_doubt = |&item: &u32| self.net_to_beat(item) > self.moves.items[item as usize].floor;
        let items: Vec<u32> = (0..self.moves.items.len() as u32).filter(in_doubt).collect();
        if items.is_empty() {
            return Ok(false);
        }
        let (prices, mut moved) = (self.prices[..self.sink()].to_vec(), false);
        self.ask_again(&items, prices, run, |network, item, offers, mut floor| {
            let offers = network.unlisted(item, offers);
            let nets = offers.iter().map(|offer| offer.net(&network.prices));
            // The best offer can equal the floor, where more clusters tie than a list holds.
            let best = nets.fold(f64::INFINITY, f64::min);
            if best < network.net_to_beat(item) {
                network.accept(item, &offers);
                moved = true;
            } else {
                floor = floor.min(best);
            }
            network.moves.items[item as usize].floor = floor;
        })?;
        Ok(moved)
    }

    /// Lists moves out of a set of nodes that has rows to spare and no listed way to pass them on.
    fn list_ways_out(&mut self, closed: &[u32], excess: i64, run: &Run) -> Result<()> {
        let mut hidden = self.prices.clone();
        closed.iter().for_each(|&node| hidden[node as usize] = f64::NEG_INFINITY);
        hidden.pop();
        let inside = |&item: &u32| hidden[self.home(item).cluster as usize].is_infinite();
        let items: Vec<u32> = (0..self.moves.items.len() as u32).filter(inside).collect();
        let mut ways = Vec::new();
        self.ask_again(&items, hidden, run, |network, item, offers, _| {
            let net = network.net_to_beat(item);
            ways.extend(offers.iter().map(|&offer| (offer, offer.cost - net, item)));
        })?;
        if ways.is_empty() {
            let reason = "the clusters that the rows may join cannot meet the size bounds";
            return Err(Error::Infeasible(reason.into()));
        }
        ways.sort_unstable_by(|a, b| a.0.cluster.cmp(&b.0.cluster).then(a.1.total_cmp(&b.1)));
        let mut kept = Vec::new();
        for ways in ways.chunk_by(|a, b| a.0.cluster == b.0.cluster) {
            let useful = excess.min(self.bounds.upper[ways[0].0.cluster as usize]) as usize;
            kept.extend(ways.iter().take(useful + 4).map(|&(offer, _, item)| (item, offer)));
        }
        kept.sort_by_key(|&(item, _)| item);
        for ways in kept.chunk_by(|a, b| a.0 == b.0) {
            let offers: Vec<Offer> = ways.iter().map(|way| way.1).collect();
            self.accept(ways[0].0, &offers);
        }
        Ok(())
    }
}
