//! Neighbour search in many dimensions: Voronoi cells, scanned with SIMD.
//!
//! A single-precision scan only rules rows out, with room for its rounding. The rows that pass
//! are measured again directly, so the result is that of brute force.

use rayon::prelude::*;

use super::shortlist::{Foreign, NOBODY, Shortlist};
use crate::points::{Panel, Points, Real, TILE, median, position_of_least, squared_distance};
use crate::{Result, Run};

const QUERIES_PER_TASK: usize = 256;
const TRAINING_ROWS_PER_CELL: usize = 24;
const TRAINING_ROUNDS: usize = 3;
/// Larger cells are scanned in parts, to stay in the cache.
const PART_ROWS: usize = 1024;
/// Far above the squares that single precision loses to underflow.
const UNDERFLOW: f32 = 1e-17;
/// Keeps sums of squares finite.
const CLAMP: f32 = 1e15;

struct Cell {
    rows: Vec<u32>,
    parts: Vec<Panel>,
    radius: f32,
    /// For each other cell, the least by which a row here is nearer this centre, in squares.
    margins: Vec<f32>,
}

pub(super) struct Cells<'a, T: Real> {
    points: &'a Points<'a, T>,
    frame: Frame<T>,
    centres: Panel,
    /// Distances between centres, row by row.
    spacing: Vec<f32>,
    cells: Vec<Cell>,
    /// A bound on the relative error of a squared distance from a panel.
    error: f32,
}

/// Where single-precision copies are measured from, and in what unit.
struct Frame<T> {
    origin: Vec<T>,
    zoom: f64,
}

impl<T: Real> Frame<T> {
    /// Puts a typical row near 1, so that no outlier can push the rest into underflow.
    fn new(points: &Points<T>) -> Self {
        let origin = points.row(points.rows() / 2).to_vec();
        let spaced = points.iter().step_by(points.rows().div_ceil(63));
        let typical = median(spaced.map(|row| squared_distance(row, &origin).to_f64()))
            .map_or(0.0, f64::sqrt);
        Self { origin, zoom: if typical > 0.0 { 1.0 / typical } else { 1.0 } }
    }

    fn squared(&self, squared: T) -> f32 {
        (squared.to_f64() * self.zoom * self.zoom) as f32
    }
}

/// Clamping only ever shortens a distance, so it rules out no row wrongly.
fn narrowed<T: Real>(points: &Points<T>, rows: &[u32], frame: &Frame<T>) -> Points<'static, f32> {
    let Frame { origin, zoom } = frame;
    let mut values = Vec::with_capacity(rows.len() * origin.len());
    for &row in rows {
        let offsets = points.row(row as usize).iter().zip(origin);
        values.extend(offsets.map(|(&value, &origin)| {
            (((value - origin).to_f64() * zoom) as f32).clamp(-CLAMP, CLAMP)
        }));
    }
    Points::trusted(values, origin.len())
}

/// For each cell, the positions in `rows` of those nearest to its centre.
fn sort_into_cells<T: Real>(
    points: &Points<T>,
    rows: &[u32],
    frame: &Frame<T>,
    (centres, count): (&Panel, usize),
    run: &Run,
) -> Result<Vec<Vec<u32>>> {
    let mut homes = vec![0; rows.len()];
    let tasks = homes.par_chunks_mut(QUERIES_PER_TASK).zip(rows.par_chunks(QUERIES_PER_TASK));
    tasks.try_for_each(|(homes, rows)| {
        let narrow = narrowed(points, rows, frame);
        centres.scan(
            rows.len(),
            |at| narrow.row(at),
            &mut Vec::new(),
            #[inline(always)]
            |at, distances| {
                homes[at] = position_of_least(distances) as u32;
            },
        );
        run.check()
    })?;
    let mut cells = vec![Vec::new(); count];
    for (position, home) in (0..).zip(homes) {
        cells[home as usize].push(position);
    }
    Ok(cells)
}

impl<'a, T: Real> Cells<'a, T> {
    pub fn new(points: &'a Points<'a, T>, run: &Run) -> Result<Self> {
        let columns = points.columns();
        let frame = Frame::new(points);
        let all: Vec<u32> = (0..points.rows() as u32).collect();
        let centre_rows = Self::train_centres(points, &frame, run)?;
        let count = centre_rows.rows();
        let centres = Panel::new(centre_rows.iter(), columns);
        let mut spacing = Vec::with_capacity(count * count);
        centres.scan(
            count,
            |at| centre_rows.row(at),
            &mut Vec::new(),
            |_, distances| {
                spacing.extend(distances[..count].iter().map(|squared| squared.sqrt()));
            },
        );
        let members = sort_into_cells(points, &all, &frame, (&centres, count), run)?;
        let error = (columns + 8) as f32 * f32::EPSILON;
        let mut index = Self { points, frame, centres, spacing, cells: Vec::new(), error };
        let cells = members.into_par_iter().enumerate();
        index.cells = cells
            .map(|(own, rows)| run.check().map(|()| index.fill(own, rows, count)))
            .collect::<Result<_>>()?;
        Ok(index)
    }

    /// A few rounds of k-means on evenly spaced rows. Centres affect only the speed.
    fn train_centres(
        points: &Points<T>,
        frame: &Frame<T>,
        run: &Run,
    ) -> Result<Points<'static, f32>> {
        let (rows, columns) = (points.rows(), points.columns());
        let count = (rows.isqrt() * 2 / 3).min(rows / (4 * TILE)).max(1);
        let spaced = |wanted: usize| -> Vec<u32> {
            (0..wanted).map(|at| (at * rows / wanted) as u32).collect()
        };
        let training = narrowed(points, &spaced((count * TRAINING_ROWS_PER_CELL).min(rows)), frame);
        let all: Vec<u32> = (0..training.rows() as u32).collect();
        let mut centres = narrowed(points, &spaced(count), frame);
        for _ in 0..TRAINING_ROUNDS {
            let panel = Panel::new(centres.iter(), columns);
            let cells = sort_into_cells(
                &training,
                &all,
                &Frame { origin: vec![0.0; columns], zoom: 1.0 },
                (&panel, centres.rows()),
                run,
            )?;
            let mut means = Vec::new();
            for members in cells.iter().filter(|members| !members.is_empty()) {
                let mut mean = vec![0.0; columns];
                for &member in members {
                    for (mean, value) in mean.iter_mut().zip(training.row(member as usize)) {
                        *mean += value / members.len() as f32;
                    }
                }
                means.extend(mean);
            }
            centres = Points::trusted(means, columns);
        }
        Ok(centres)
    }

    fn fill(&self, own: usize, rows: Vec<u32>, count: usize) -> Cell {
        let narrow = narrowed(self.points, &rows, &self.frame);
        let columns = narrow.columns();
        let mut margins = vec![f32::INFINITY; count];
        let mut farthest = 0.0f32;
        self.centres.scan(
            rows.len(),
            |at| narrow.row(at),
            &mut Vec::new(),
            #[inline(always)]
            |_, distances| {
                let here = distances[own];
                farthest = farthest.max(here);
                for (margin, &there) in margins.iter_mut().zip(distances) {
                    *margin = margin.min(there - here - self.error * (there + here));
                }
            },
        );
        let parts = narrow.values().chunks(PART_ROWS * columns);
        let parts = parts.map(|part| Panel::new(part.chunks_exact(columns), columns)).collect();
        Cell { rows, parts, radius: farthest.sqrt() * (1.0 + self.error), margins }
    }

    /// `budget` caps the rows scanned for a query; the search is exact while none reaches it.
    /// It does not bind a search for foreign rows, whose racing limits would make it matter.
    pub fn search(
        &self,
        queries: &Points<T>,
        rows: &[u32],
        count: usize,
        foreign: Option<&Foreign>,
        budget: usize,
        run: &Run,
    ) -> Result<Vec<u32>> {
        let homes =
            sort_into_cells(queries, rows, &self.frame, (&self.centres, self.cells.len()), run)?;
        let cell_groups: Vec<u32> = (self.cells.iter())
            .map(|cell| foreign.map_or(NOBODY, |foreign| foreign.sole_group(&cell.rows)))
            .collect();
        let tasks: Vec<(usize, &[u32])> = (homes.iter().enumerate())
            .flat_map(|(home, positions)| {
                positions.chunks(QUERIES_PER_TASK).map(move |task| (home, task))
            })
            .collect();
        let results = tasks.par_iter().map(|&(home, positions)| {
            let rows: Vec<u32> =
                positions.iter().map(|&position| rows[position as usize]).collect();
            let mut task = Task::new(self, queries, &rows, count, foreign);
            task.scan_cells(home, &cell_groups, budget, run)?;
            let mut found = vec![NOBODY; rows.len() * count];
            for ((query, found), &row) in
                task.queries.iter_mut().zip(found.chunks_mut(count)).zip(&rows)
            {
                let last = query.list.finish(found);
                foreign.inspect(|foreign| foreign.record(row, last));
            }
            Ok(found)
        });
        let results: Vec<Vec<u32>> = results.collect::<Result<_>>()?;
        let mut found = vec![NOBODY; rows.len() * count];
        for ((_, positions), results) in tasks.iter().zip(results) {
            for (&position, result) in positions.iter().zip(results.chunks(count)) {
                found[position as usize * count..][..count].copy_from_slice(result);
            }
        }
        Ok(found)
    }
}

struct Query<'a, T> {
    exact: &'a [T],
    group: Option<u32>,
    list: Shortlist<T>,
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
}

/// Queries with one home cell, which mostly scan the same cells.
struct Task<'a, T: Real> {
    index: &'a Cells<'a, T>,
    foreign: Option<&'a Foreign<'a>>,
    narrow: Points<'static, f32>,
    queries: Vec<Query<'a, T>>,
    count: usize,
}

impl<'a, T: Real> Task<'a, T> {
    fn new(
        index: &'a Cells<'a, T>,
        source: &'a Points<T>,
        rows: &[u32],
        count: usize,
        foreign: Option<&'a Foreign<'a>>,
    ) -> Self {
        let narrow = narrowed(source, rows, &index.frame);
        let queries = rows.iter().zip(narrow.iter()).map(|(&row, narrow)| {
            let mut list = Shortlist::new(count, TILE);
            list.restart(foreign.map_or(T::INFINITY, |foreign| foreign.limit(row)));
            let length = narrow.iter().map(|value| value * value).sum::<f32>().sqrt();
            let mut query = Query {
                exact: source.row(row as usize),
                group: foreign.map(|foreign| foreign.group[row as usize]),
                list,
                slack: 4.0 * f32::EPSILON * length + UNDERFLOW,
                reach: 0.0,
                scanned: 0,
            };
            query.reach = query.widened(index.frame.squared(query.list.limit()), index.error);
            query
        });
        Self { index, foreign, queries: queries.collect(), narrow, count }
    }

    fn scan_cells(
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
                    // A first limit from the scan itself spares most of the direct measurements.
                    ranked.clear();
                    ranked.extend(distances[..rows.len()].iter().map(|squared| squared.to_bits()));
                    let last = f32::from_bits(*ranked.select_nth_unstable(*count - 1).1);
                    let reach =
                        query.widened(query.widened(last, index.error).powi(2), index.error);
                    // Near the clamp, a distance may be far too short to serve as a limit.
                    if reach + query.slack / f32::EPSILON < CLAMP / 2.0 {
                        query.reach = reach;
                    }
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
                        let row = rows[hits.trailing_zeros() as usize];
                        hits &= hits - 1;
                        if foreign
                            .is_none_or(|foreign| Some(foreign.group[row as usize]) != query.group)
                        {
                            query.list.offer(
                                squared_distance(query.exact, index.points.row(row as usize)),
                                row,
                            );
                        }
                    }
                    query.list.trim();
                    query.reach = query
                        .reach
                        .min(query.widened(index.frame.squared(query.list.limit()), index.error));
                }
            },
        );
    }
}
