//! The scan of the cells for a batch of queries.

use super::{CLAMP, Cells, PART_ROWS, narrowed};
use crate::neighbors::shortlist::{Foreign, Shortlist};
use crate::points::{Panel, Points, Real, TILE, squared_distance, vectorised};
use crate::{Result, Run};

/// Far above the squares that single precision loses to underflow.
const UNDERFLOW: f32 = 1e-17;

struct Query<'a, T> {
    exact: &'a [T],
    group: Option<u32>,
    list: Shortlist<T>,
    /// Rows that passed the scan: its distance's bits above the row. Most are overtaken before they
    /// need measuring directly, which would cost each a cache miss.
    pending: Vec<u64>,
    /// What narrowing the query and a near row can add to their distance.
    slack: f32,
    /// The single-precision distance beyond which no row can enter the list.
    reach: f32,
    scanned: usize,
}

impl<T: Real> Query<'_, T> {
    #[inline(always)]
    fn widened(&self, squared: f32, error: f32) -> f32 {
        squared.sqrt() * (1.0 + 2.0 * error) + self.slack
    }

    /// Lowers the reach, given that enough rows lie within a squared distance from the scan.
    #[inline(always)]
    fn tighten(&mut self, squared: f32, error: f32) {
        let reach = self.widened(self.widened(squared, error).powi(2), error);
        // Near the clamp, a distance may be far too short to serve as a limit.
        if reach + self.slack / f32::EPSILON < CLAMP / 2.0 {
            self.reach = self.reach.min(reach);
        }
    }

    /// Drops the pending rows that cannot be among the nearest `count`.
    #[inline(always)]
    fn prune(&mut self, count: usize, error: f32) {
        let squared = |key: u64| f32::from_bits((key >> 32) as u32);
        if self.pending.len() > count {
            let last = *self.pending.select_nth_unstable(count - 1).1;
            self.tighten(squared(last), error);
            let limit = self.reach * self.reach;
            self.pending.retain(|&key| squared(key) <= limit);
        }
    }

    #[inline(always)]
    fn measure_pending(&mut self, index: &Cells<T>) {
        for row in self.pending.drain(..).map(|key| key as u32) {
            self.list.offer(squared_distance(self.exact, index.points.row(row as usize)), row);
            self.list.trim();
        }
        let limit = index.frame.squared(self.list.limit());
        self.reach = self.reach.min(self.widened(limit, index.error));
    }
}

/// Queries with one home cell, which mostly scan the same cells.
pub(super) struct Task<'a, T: Real> {
    index: &'a Cells<'a, T>,
    foreign: Option<&'a Foreign<'a>>,
    narrow: Points<'static, f32>,
    queries: Vec<Query<'a, T>>,
    count: usize,
}

impl<'a, T: Real> Task<'a, T> {
    pub fn new(
        index: &'a Cells<'a, T>,
        source: &'a Points<T>,
        rows: &[u32],
        count: usize,
        foreign: Option<&'a Foreign<'a>>,
    ) -> Self {
        let narrow = narrowed(source, rows, &index.frame);
        let queries = rows.iter().zip(narrow.iter()).map(|(&row, narrow)| {
            let mut list = Shortlist::new(count, 1);
            list.restart(foreign.map_or(T::INFINITY, |foreign| foreign.limit(row)));
            let length = narrow.iter().map(|value| value * value).sum::<f32>().sqrt();
            let mut query = Query {
                exact: source.row(row as usize),
                group: foreign.map(|foreign| foreign.group[row as usize]),
                list,
                pending: Vec::with_capacity(2 * count + TILE),
                slack: 4.0 * f32::EPSILON * length + UNDERFLOW,
                reach: 0.0,
                scanned: 0,
            };
            query.reach = query.widened(index.frame.squared(query.list.limit()), index.error);
            query
        });
        Self { index, foreign, queries: queries.collect(), narrow, count }
    }

    pub fn scan_cells(
        &mut self,
        home: usize,
        cell_groups: &[u32],
        budget: usize,
        run: &Run,
    ) -> Result<()> {
        let index = self.index;
        let (cells, queries, error) = (index.cells.len(), self.queries.len(), index.error);
        let mut buffer = Vec::new();
        let mut to_centres = vec![0.0; cells * queries];
        index.centres.scan(
            queries,
            |at| self.narrow.row(at),
            &mut buffer,
            |at, distances| {
                for (cell, &squared) in distances[..cells].iter().enumerate() {
                    to_centres[cell * queries + at] = squared;
                }
            },
        );
        let spacing = &index.spacing[home * cells..][..cells];
        let mut order: Vec<usize> = (0..cells).collect();
        order.sort_by(|&a, &b| spacing[a].total_cmp(&spacing[b]));

        let mut active = Vec::with_capacity(queries);
        for number in order {
            run.check()?;
            let cell = &index.cells[number];
            let distances =
                to_centres[number * queries..].iter().zip(&to_centres[home * queries..]);
            active.clear();
            for (at, (query, (&there, &here))) in self.queries.iter_mut().zip(distances).enumerate()
            {
                // `here - there` is linear in the query, with a slope of twice the centres' spacing.
                let lean = here - there + error * (here + there);
                let beyond_plane = cell.margins[home] - lean
                    > 2.0 * spacing[number] * (1.0 + error) * query.reach + UNDERFLOW * UNDERFLOW;
                let beyond_ball = there * (1.0 - 2.0 * error) > (cell.radius + query.reach).powi(2);
                let spent = self.foreign.is_none() && query.scanned >= budget.max(self.count);
                if !(beyond_plane
                    | beyond_ball
                    | spent
                    | (query.group == Some(cell_groups[number])))
                {
                    query.scanned += cell.rows.len();
                    active.push(at);
                }
            }
            for (part, rows) in cell.parts.iter().zip(cell.rows.chunks(PART_ROWS)) {
                self.scan_part(part, rows, &active, &mut buffer);
            }
        }
        Ok(())
    }

    /// Writes a query's nearest rows, and returns the last one's squared distance.
    pub fn finish(&mut self, at: usize, found: &mut [u32]) -> Option<f64> {
        let query = &mut self.queries[at];
        query.prune(self.count, self.index.error);
        vectorised(
            #[inline(always)]
            || query.measure_pending(self.index),
        );
        query.list.finish(found)
    }

    fn scan_part(&mut self, part: &Panel, rows: &[u32], active: &[usize], buffer: &mut Vec<f32>) {
        let Self { index, foreign, narrow, queries, count } = self;
        let mut ranked = Vec::new();
        part.scan(
            active.len(),
            |at| narrow.row(active[at]),
            buffer,
            #[inline(always)]
            |at, distances| {
                let query = &mut queries[active[at]];
                if query.reach == f32::INFINITY && foreign.is_none() && rows.len() > *count {
                    // A first limit from the scan itself spares most rows a place in the list.
                    ranked.clear();
                    ranked.extend(distances[..rows.len()].iter().map(|squared| squared.to_bits()));
                    let last = f32::from_bits(*ranked.select_nth_unstable(*count - 1).1);
                    query.tighten(last, index.error);
                }
                for (tile, rows) in distances.as_chunks::<TILE>().0.iter().zip(rows.chunks(TILE)) {
                    let limit = query.reach * query.reach;
                    if !tile.iter().fold(false, |any, &squared| any | (squared <= limit)) {
                        continue;
                    }
                    let mut hits = (0..TILE)
                        .fold(0u32, |hits, lane| hits | u32::from(tile[lane] <= limit) << lane);
                    hits &= u32::MAX >> (TILE - rows.len());
                    while hits != 0 {
                        let lane = hits.trailing_zeros() as usize % TILE;
                        let row = rows[lane];
                        hits &= hits - 1;
                        if foreign
                            .is_none_or(|foreign| Some(foreign.group[row as usize]) != query.group)
                        {
                            query
                                .pending
                                .push(u64::from(tile[lane].to_bits()) << 32 | u64::from(row));
                        }
                    }
                    if query.pending.len() >= 2 * *count {
                        query.prune(*count, index.error);
                        // Only direct measurement can part rows that tie in the scan.
                        if 2 * query.pending.len() > 3 * *count {
                            query.measure_pending(index);
                        }
                    }
                }
            },
        );
    }
}
