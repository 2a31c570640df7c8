//! The exact front of split against diameter (Delattre and Hansen, 1980).
//!
//! A partition has a split of at least `s` exactly when it keeps together the components that
//! the spanning tree's shorter edges form. It has a diameter under `t` exactly when no component
//! is that wide and those that are that far apart get different clusters: a graph colouring.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use crate::colouring::{Colouring, Graph};
use crate::error::require;
use crate::kmeans::means;
use crate::lists::Lists;
use crate::neighbors::{Edge, Effort, Neighborhood};
use crate::partition::Partition;
use crate::points::{Distinct, squared_distance};
use crate::union_find::UnionFind;
use crate::{Error, Points, Real, Result, Run};

/// The most rows of an exact front, which keeps the distance between every two.
pub const MAX_EXACT_ROWS: usize = 4_000;
/// The steps of all colourings of one front.
const BUDGET: u64 = 6_000_000_000;
/// Passes that move components to nearer clusters.
const TIDYING_PASSES: usize = 8;

/// One partition for each non-dominated pair of split and diameter, widest split first, among
/// those with an allowed number of clusters. One cluster has no split, and is never returned.
pub(crate) fn front<T: Real>(
    points: &Points<T>,
    clusters: RangeInclusive<usize>,
    run: &Run,
) -> Result<Vec<Partition>> {
    let rows = points.rows();
    require!(
        rows <= MAX_EXACT_ROWS,
        "the exact front takes at most {MAX_EXACT_ROWS} rows, not {rows}; search for it instead"
    );
    let (fewest, most) = (2.max(*clusters.start()), rows.min(*clusters.end()));
    if fewest > most {
        return Ok(Vec::new());
    }
    let mut search = Search::new(points, most, run)?;
    // How many edges each level contracts, widest split first. Equal edges go together.
    let lengths: Vec<f64> = search.tree.iter().map(|edge| edge.squared).collect();
    let is_level = |&joined: &usize| joined == 0 || lengths[joined - 1] < lengths[joined];
    let levels: Vec<usize> = (0..=rows - fewest).rev().filter(is_level).collect();

    let tightest = search.tightest(&search.level(0)?, f64::INFINITY)?.1;
    let (mut found, mut next, mut to_beat) = (Vec::new(), 0, f64::INFINITY);
    while to_beat > tightest {
        run.report("Colouring", next, levels.len())?;
        let joined = levels[search.first_level_under(&levels, &mut next, to_beat)?];
        let level = search.level(joined)?;
        let colours;
        (colours, to_beat) = search.tightest(&level, to_beat)?;
        found.push(level.tidied(points, colours, fewest, to_beat));
    }
    Ok(found)
}

/// All distances here are squared.
struct Search<'a> {
    rows: usize,
    distances: Vec<f64>,
    /// The spanning tree's edges, shortest first.
    tree: Vec<Edge>,
    colours: usize,
    budget: u64,
    run: &'a Run,
}

/// The components at one split, and the farthest pair of rows within and between them.
struct Level {
    of_row: Vec<u32>,
    count: usize,
    farthest: Vec<f64>,
}

impl<'a> Search<'a> {
    fn new<T: Real>(points: &Points<T>, colours: usize, run: &'a Run) -> Result<Self> {
        let rows = points.rows();
        let mut distances = vec![0.0; rows * rows];
        distances.par_chunks_mut(rows).enumerate().try_for_each(|(row, distances)| {
            for (distance, other) in distances.iter_mut().zip(points.iter()) {
                *distance = squared_distance(points.row(row), other).to_f64();
            }
            run.check()
        })?;
        let tree = Neighborhood::new(&Distinct::new(points), 1, true, Effort::Exact, run)?.tree;
        Ok(Self { rows, distances, tree, colours, budget: BUDGET, run })
    }

    fn level(&self, joined: usize) -> Result<Level> {
        self.run.check()?;
        let mut components = UnionFind::new(self.rows);
        for edge in &self.tree[..joined] {
            components.union(edge.low, edge.high);
        }
        let (of_row, count) = components.labels();
        let members = Lists::by_label(count, &of_row);
        let mut farthest = vec![0.0; count * count];
        farthest.par_chunks_mut(count).enumerate().for_each(|(component, farthest)| {
            let mut to_row = vec![0.0; self.rows];
            for &row in members.get(component) {
                let distances = &self.distances[row as usize * self.rows..][..self.rows];
                to_row.iter_mut().zip(distances).for_each(|(most, &next)| *most = next.max(*most));
            }
            for (distance, &other) in to_row.into_iter().zip(&of_row) {
                farthest[other as usize] = distance.max(farthest[other as usize]);
            }
        });
        Ok(Level { of_row, count, farthest })
    }

    /// Colours of the components that give a diameter under `limit`, if there are any.
    fn under(&mut self, level: &Level, limit: f64) -> Result<Option<Vec<u32>>> {
        if (0..level.count).any(|component| level.between(component, component) >= limit) {
            return Ok(None);
        }
        let graph = Graph::from_fn(level.count, |a, b| level.between(a, b) >= limit);
        match graph.colour(self.colours, &mut self.budget, self.run)? {
            Colouring::Found(colours) => Ok(Some(colours)),
            Colouring::Impossible => Ok(None),
            Colouring::OutOfBudget => Err(Error::NotFound(format!(
                "the exact front of {} rows for up to {} clusters is past the budget of the \
                 search; lower the maximum number of clusters, or search for the front instead",
                self.rows, self.colours
            ))),
        }
    }

    /// The colours with the least diameter, and that diameter, which is known to be under `limit`.
    fn tightest(&mut self, level: &Level, limit: f64) -> Result<(Vec<u32>, f64)> {
        let (mut best, mut least, mut impossible) = (Vec::new(), limit, 0.0);
        // Asking for any gain proves the end; halving in between bounds the number of questions.
        for halve in [false, true].into_iter().cycle() {
            let asked = if halve { (impossible + least) / 2.0 } else { least };
            match self.under(level, asked)? {
                Some(colours) => (least, best) = (level.diameter(&colours), colours),
                None if halve => impossible = asked,
                None => break,
            }
        }
        Ok((best, least))
    }

    /// The first level from `next` on that allows a diameter under `limit`; the last one does.
    /// Leaves `next` just past it.
    fn first_level_under(
        &mut self,
        levels: &[usize],
        next: &mut usize,
        limit: f64,
    ) -> Result<usize> {
        let (mut allowed, mut stride) = (levels.len() - 1, 0);
        while *next < allowed {
            let probe = *next + stride.min((allowed - *next) / 2);
            match self.under(&self.level(levels[probe])?, limit)? {
                Some(_) => allowed = probe,
                None => *next = probe + 1,
            }
            stride = 2 * stride + 1;
        }
        *next = allowed + 1;
        Ok(allowed)
    }
}

impl Level {
    #[inline]
    fn between(&self, a: usize, b: usize) -> f64 {
        self.farthest[a * self.count + b]
    }

    fn diameter(&self, colours: &[u32]) -> f64 {
        let widest = |(farthest, &own): (&[f64], &u32)| {
            let inside =
                farthest.iter().zip(colours).map(|(&far, &at)| if at == own { far } else { 0.0 });
            inside.fold(0.0, f64::max)
        };
        self.farthest.chunks(self.count).zip(colours).map(widest).fold(0.0, f64::max)
    }

    /// A partition of the rows with at least `fewest` clusters. A colouring puts a component in
    /// any cluster that can take it, so each then moves to the nearest such, which changes
    /// neither criterion.
    fn tidied<T: Real>(
        &self,
        points: &Points<T>,
        colours: Vec<u32>,
        fewest: usize,
        diameter: f64,
    ) -> Partition {
        let Partition { labels: mut colours, clusters: used } = Partition::from_labels(&colours);
        let mut components = vec![0; used];
        colours.iter().for_each(|&colour| components[colour as usize] += 1);
        for colour in &mut colours {
            if components.len() < fewest && components[*colour as usize] > 1 {
                components[*colour as usize] -= 1;
                *colour = components.len() as u32;
                components.push(1);
            }
        }

        let of_rows = |colours: &[u32]| -> Vec<u32> {
            self.of_row.iter().map(|&component| colours[component as usize]).collect()
        };
        let own_means = means(points, &self.of_row, self.count);
        for _ in 0..TIDYING_PASSES {
            let centres = means(points, &of_rows(&colours), components.len());
            for (component, mean) in own_means.iter().enumerate() {
                let mut costs: Vec<f64> =
                    centres.iter().map(|centre| squared_distance(mean, centre)).collect();
                for other in (0..self.count).filter(|&at| self.between(component, at) > diameter) {
                    costs[colours[other] as usize] = f64::INFINITY;
                }
                let own = colours[component] as usize;
                let nearest =
                    (0..costs.len()).fold(own, |a, b| if costs[b] < costs[a] { b } else { a });
                if components[own] > 1 {
                    components[own] -= 1;
                    components[nearest] += 1;
                    colours[component] = nearest as u32;
                }
            }
        }
        Partition::from_labels(&of_rows(&colours))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    fn split_and_diameter(points: &Points<f64>, labels: &[u32]) -> (f64, f64) {
        let (mut split, mut diameter) = (f64::INFINITY, 0.0f64);
        for (a, b) in (0..labels.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let distance = squared_distance(points.row(a), points.row(b)).sqrt();
            if labels[a] == labels[b] {
                diameter = diameter.max(distance);
            } else {
                split = split.min(distance);
            }
        }
        (split, diameter)
    }

    /// Every partition of `rows` rows into at most `most` clusters, with their number.
    fn partitions(rows: usize, most: u32) -> Vec<(Vec<u32>, u32)> {
        let grow = |(labels, used): (Vec<u32>, u32)| {
            (0..most.min(used + 1))
                .map(move |next| ([&labels[..], &[next]].concat(), used.max(next + 1)))
        };
        (0..rows).fold(vec![(Vec::new(), 0)], |all, _| all.into_iter().flat_map(grow).collect())
    }

    #[test]
    fn the_front_equals_enumeration_with_ties_and_duplicates() {
        for seed in 0..150 {
            let run = Run::seeded(seed).on_threads(1);
            let random = &mut run.random("points", 0);
            let (rows, grid) = (random.random_range(2..=10), [3, 6, 1000][seed as usize % 3]);
            let mut pairs: Vec<[i32; 2]> =
                (0..rows).map(|_| [(); 2].map(|()| random.random_range(0..grid))).collect();
            pairs.sort_unstable();
            let points =
                Points::new(pairs.concat().into_iter().map(f64::from).collect::<Vec<_>>(), 2)
                    .unwrap();
            let most = random.random_range(2..=5);
            let allowed = if seed % 4 == 0 { random.random_range(2..=most) } else { 2 }..=most;

            let mut expected: Vec<(f64, f64)> = (partitions(rows, most as u32).iter())
                .filter(|(_, used)| allowed.contains(&(*used as usize)))
                .map(|(labels, _)| split_and_diameter(&points, labels))
                .collect();
            expected.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.total_cmp(&b.1)));
            expected.dedup_by(|later, kept| later.1 >= kept.1);

            let found = run.install(|| front(&points, allowed.clone(), &run)).unwrap();
            let pairs: Vec<_> =
                found.iter().map(|at| split_and_diameter(&points, &at.labels)).collect();
            assert_eq!(pairs, expected, "seed {seed}");
            assert!(found.iter().all(|partition| allowed.contains(&partition.clusters)));
        }
    }

    #[test]
    fn too_many_rows_are_refused() {
        let points = Points::new(vec![0.0; MAX_EXACT_ROWS + 1], 1).unwrap();
        assert!(matches!(front(&points, 2..=3, &Run::default()), Err(Error::InvalidInput(_))));
    }
}
