//! What the solver may ask about costs: only ever a row's few cheapest clusters.

use super::UNASSIGNED;

/// A cluster that a row may join, and what that costs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Offer {
    /// The cluster, counting from 0.
    pub cluster: u32,
    /// The cost before the cluster's price is taken off.
    pub cost: f64,
}

impl Offer {
    #[inline]
    pub(super) fn net(self, prices: &[f64]) -> f64 {
        self.cost - prices[self.cluster as usize]
    }
}

/// A row's cheapest cluster, and a lower bound on how much dearer any other is.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Choice {
    pub cluster: u32,
    pub margin: f32,
}

impl Choice {
    /// `floor` bounds the net cost of every cluster that is not among `offers`. A tie goes to the
    /// lowest number, so that a row chooses alike in any company.
    pub fn among(offers: &[Offer], floor: f64, prices: &[f64]) -> Self {
        let (mut cluster, mut best, mut second) = (UNASSIGNED, f64::INFINITY, floor);
        for offer in offers {
            let net = offer.net(prices);
            second = second.min(net.max(best));
            if (net, offer.cluster) < (best, cluster) {
                (cluster, best) = (offer.cluster, net);
            }
        }
        Self { cluster, margin: round_down(second - best) }
    }
}

/// A margin in single precision that is still a lower bound, and never negative.
#[inline]
pub(super) fn round_down(margin: f64) -> f32 {
    if margin > 0.0 { (margin as f32).next_down().max(0.0) } else { 0.0 }
}

/// For each of some rows, offers that include its cheapest, and a floor under all other net costs.
#[derive(Debug, Default)]
pub(super) struct Shortlists {
    offers: Vec<Offer>,
    ends_and_floors: Vec<(usize, f64)>,
}

impl Shortlists {
    pub fn push(&mut self, offers: &[Offer], floor: f64) {
        self.offers.extend_from_slice(offers);
        self.ends_and_floors.push((self.offers.len(), floor));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[Offer], f64)> {
        let mut start = 0;
        self.ends_and_floors.iter().map(move |&(end, floor)| {
            (&self.offers[std::mem::replace(&mut start, end)..end], floor)
        })
    }
}

/// The rows that a question is about.
#[derive(Debug, Clone, Copy)]
pub(super) enum Batch<'a> {
    /// Consecutive rows from this one, which is a multiple of [`ROWS_PER_TASK`].
    From(u32),
    Picked(&'a [u32]),
}

impl Batch<'_> {
    #[inline]
    pub fn row(self, position: usize) -> u32 {
        match self {
            Self::From(first) => first + position as u32,
            Self::Picked(rows) => rows[position],
        }
    }
}

/// The rows that one thread takes at a time.
pub(super) const ROWS_PER_TASK: usize = 512;

/// The cost of each row in each cluster.
pub(super) trait Costs: Sync {
    /// Infinite if the row may not join the cluster.
    fn cost(&self, row: u32, cluster: u32) -> f64;
    /// Prepares for questions under `prices`. A price of minus infinity hides its cluster.
    fn quotes(&self, prices: Vec<f64>) -> Box<dyn Quotes + '_>;
}

/// Costs under one set of prices.
pub(super) trait Quotes: Sync {
    fn prices(&self) -> &[f64];

    /// Replaces `offers` by the row's `depth` cheapest, and returns a floor under the others.
    fn cheapest(&self, row: u32, depth: usize, offers: &mut Vec<Offer>) -> f64;

    fn shortlist(&self, rows: &[u32], depth: usize) -> Shortlists {
        shortlist_each(self, rows, depth)
    }

    fn choose(&self, batch: Batch, choices: &mut [Choice]) {
        choose_each(self, batch, choices);
    }
}

/// [`Quotes::shortlist`], a row at a time.
pub(super) fn shortlist_each<Q>(quotes: &Q, rows: &[u32], depth: usize) -> Shortlists
where
    Q: Quotes + ?Sized,
{
    let (mut lists, mut offers) = (Shortlists::default(), Vec::new());
    for &row in rows {
        let floor = quotes.cheapest(row, depth, &mut offers);
        lists.push(&offers, floor);
    }
    lists
}

/// [`Quotes::choose`], a row at a time.
pub(super) fn choose_each<Q: Quotes + ?Sized>(quotes: &Q, batch: Batch, choices: &mut [Choice]) {
    let mut offers = Vec::new();
    for (position, choice) in choices.iter_mut().enumerate() {
        let floor = quotes.cheapest(batch.row(position), 2, &mut offers);
        *choice = Choice::among(&offers, floor, quotes.prices());
    }
}

/// Cuts `offers` down to the `depth` cheapest, and returns the least net cost that was dropped.
pub(super) fn keep_cheapest(offers: &mut Vec<Offer>, depth: usize, prices: &[f64]) -> f64 {
    offers.retain(|offer| offer.net(prices) < f64::INFINITY);
    if offers.len() <= depth {
        return f64::INFINITY;
    }
    let by_net = |a: &Offer, b: &Offer| {
        a.net(prices).total_cmp(&b.net(prices)).then(a.cluster.cmp(&b.cluster))
    };
    let floor = offers.select_nth_unstable_by(depth, by_net).1.net(prices);
    offers.truncate(depth);
    floor
}

type ListOffers<'a> = &'a (dyn Fn(usize, &mut Vec<Offer>) + Sync);

/// Costs that a caller lists row by row.
pub(super) struct Listed<'a>(pub ListOffers<'a>);

impl Costs for Listed<'_> {
    fn cost(&self, row: u32, cluster: u32) -> f64 {
        let mut offers = Vec::new();
        self.0(row as usize, &mut offers);
        let offer = offers.iter().find(|offer| offer.cluster == cluster);
        offer.map_or(f64::INFINITY, |offer| offer.cost)
    }

    fn quotes(&self, prices: Vec<f64>) -> Box<dyn Quotes + '_> {
        Box::new(ListedQuotes { list: self.0, prices })
    }
}

struct ListedQuotes<'a> {
    list: ListOffers<'a>,
    prices: Vec<f64>,
}

impl Quotes for ListedQuotes<'_> {
    fn prices(&self) -> &[f64] {
        &self.prices
    }

    fn cheapest(&self, row: u32, depth: usize, offers: &mut Vec<Offer>) -> f64 {
        offers.clear();
        (self.list)(row as usize, offers);
        keep_cheapest(offers, depth, &self.prices)
    }
}
