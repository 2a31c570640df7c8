//! Neighbour search in many dimensions: Voronoi cells, scanned with SIMD.
//!
//! A single-precision scan only rules rows out, with room for its rounding. The rows that pass
//! are measured again directly, so the result is that of brute force.

mod task;

use rayon::prelude::*;

use self::task::Task;
use super::shortlist::{Foreign, NOBODY};
use crate::points::{Panel, Points, Real, TILE, median, position_of_least, squared_distance};
use crate::{Result, Run};

const QUERIES_PER_TASK: usize = 256;
const TRAINING_ROWS_PER_CELL: usize = 24;
const TRAINING_ROUNDS: usize = 3;
/// Larger cells are scanned in parts, to stay in the cache.
const PART_ROWS: usize = 1024;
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
            for (at, (found, &row)) in found.chunks_mut(count).zip(&rows).enumerate() {
                let last = task.finish(at, found);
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
