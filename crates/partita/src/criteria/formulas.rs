//! The built-in criteria, for partitions of atoms.

use rayon::prelude::*;

use super::Builtin;
use super::atoms::{Atoms, widen};
use crate::neighbors::{Effort, farthest_pair};
use crate::partition::{Catalogue, Partition};
use crate::points::{Points, Real, squared_distance, vectorised};
use crate::{Result, Run};

/// Atoms, or centroids, whose sums are added up in one fixed order.
const CHUNK: usize = 256;
const BATCH: usize = 32;

impl<T: Real> Atoms<'_, T> {
    /// One criterion in O(atoms). Deviation takes each atom's rows to be at their root mean
    /// square distance, so it is exact only for atoms of identical rows.
    pub fn estimate(
        &self,
        kind: Builtin,
        partition: &Partition,
        effort: Effort,
        run: &Run,
    ) -> Result<f64> {
        let labels = &partition.labels[..];
        let apart = |a: u32, b: u32| labels[a as usize] != labels[b as usize];
        let clusters = partition.clusters as f64;
        Ok(match kind {
            Builtin::Deviation => self.sum_errors(partition, |mass, error| (mass * error).sqrt()),
            Builtin::Sse => self.sum_errors(partition, |_, error| error),
            Builtin::Connectivity => self
                .links
                .iter()
                .filter(|link| apart(link.low, link.high))
                .fold(0.0, |sum, link| sum + link.weight),
            Builtin::Split => self
                .tree
                .iter()
                .find(|edge| apart(edge.low, edge.high))
                .map_or(f64::NAN, |edge| edge.squared.sqrt()),
            Builtin::Diameter => {
                let members = partition.members();
                let mut clusters: Vec<&[u32]> = members.iter().collect();
                clusters.sort_by_key(|atoms| std::cmp::Reverse(atoms.len()));
                clusters
                    .into_iter()
                    .try_fold(0.0, |floor, atoms| self.diameter(atoms, floor, effort, run))?
            }
            Builtin::MinCentroidDistance => {
                centroid_distances(&self.centroids(partition), run)?.least
            }
            Builtin::SumCentroidDistances => {
                centroid_distances(&self.centroids(partition), run)?.sum
            }
            Builtin::ClustersPerCentroidDistance => {
                clusters * clusters * (clusters - 1.0)
                    / centroid_distances(&self.centroids(partition), run)?.sum
            }
        })
    }

    /// The true value of one criterion for each partition; `effort` is the diameter's.
    pub fn measure(
        &self,
        kind: Builtin,
        partitions: &[&Partition],
        effort: Effort,
        run: &Run,
    ) -> Result<Vec<f64>> {
        if kind == Builtin::Connectivity {
            let batches = partitions
                .par_chunks(BATCH)
                .map(|batch| run.check().map(|()| self.connectivities(batch)));
            return Ok(batches.collect::<Result<Vec<_>>>()?.concat());
        }
        if !matches!(kind, Builtin::Deviation | Builtin::Diameter) {
            let estimate = |partition: &&Partition| {
                run.check().and_then(|()| self.estimate(kind, partition, effort, run))
            };
            return partitions.par_iter().map(estimate).collect();
        }
        let mut catalogue = Catalogue::default();
        let numbers = catalogue.add(partitions);
        let (values, join): (Vec<f64>, fn(f64, f64) -> f64) = if kind == Builtin::Deviation {
            (self.deviations(&catalogue.clusters, run)?, |a, b| a + b)
        } else {
            let diameters =
                catalogue.clusters.par_iter().map(|atoms| self.diameter(atoms, 0.0, effort, run));
            (diameters.collect::<Result<_>>()?, f64::max)
        };
        let total = |numbers: &Vec<u32>| {
            numbers.iter().map(|&number| values[number as usize]).fold(0.0, join)
        };
        Ok(numbers.iter().map(total).collect())
    }

    pub fn centroids(&self, partition: &Partition) -> Points<'static, f64> {
        let columns = self.means.columns();
        let origin = self.means.row(0);
        let mut sums = vec![0.0; partition.clusters * columns];
        let mut masses = vec![0.0; partition.clusters];
        for ((&label, mean), bulk) in
            partition.labels.iter().zip(self.means.iter()).zip(&self.bulks)
        {
            masses[label as usize] += bulk.mass;
            for ((sum, mean), origin) in
                sums[label as usize * columns..].iter_mut().zip(mean).zip(origin)
            {
                *sum += bulk.mass * (mean - origin);
            }
        }
        for (sums, mass) in sums.chunks_mut(columns).zip(masses) {
            for (sum, origin) in sums.iter_mut().zip(origin) {
                *sum = origin + *sum / mass;
            }
        }
        Points::trusted(sums, columns)
    }

    fn centroid(&self, atoms: &[u32]) -> Vec<f64> {
        let mut centroid = self.means.row(atoms[0] as usize).to_vec();
        let mut mass = 0.0;
        for &atom in atoms {
            mass += self.mass(atom as usize);
            let share = self.mass(atom as usize) / mass;
            for (centroid, mean) in centroid.iter_mut().zip(self.means.row(atom as usize)) {
                *centroid += share * (mean - *centroid);
            }
        }
        centroid
    }

    /// One pass over the links serves a batch of partitions, one in each SIMD lane.
    fn connectivities(&self, batch: &[&Partition]) -> Vec<f64> {
        let mut labels = vec![[0; BATCH]; self.len()];
        for (lane, partition) in batch.iter().enumerate() {
            labels
                .iter_mut()
                .zip(&partition.labels)
                .for_each(|(lanes, &label)| lanes[lane] = label);
        }
        vectorised(
            #[inline(always)]
            || {
                let mut sums = [0.0; BATCH];
                for link in &self.links {
                    let (low, high) = (&labels[link.low as usize], &labels[link.high as usize]);
                    for lane in 0..BATCH {
                        sums[lane] += if low[lane] == high[lane] { 0.0 } else { link.weight };
                    }
                }
                sums[..batch.len()].to_vec()
            },
        )
    }

    /// Adds up `term(mass, squared error)` over the atoms.
    fn sum_errors(&self, partition: &Partition, term: impl Fn(f64, f64) -> f64) -> f64 {
        let centroids = self.centroids(partition);
        let atoms = partition.labels.iter().zip(self.means.iter()).zip(&self.bulks);
        atoms.fold(0.0, |sum, ((&label, mean), bulk)| {
            sum + term(
                bulk.mass,
                bulk.scatter + bulk.mass * squared_distance(mean, centroids.row(label as usize)),
            )
        })
    }

    /// Goes atom by atom, so that each row is read once however many clusters hold it.
    fn deviations(&self, clusters: &[Vec<u32>], run: &Run) -> Result<Vec<f64>> {
        let columns = self.means.columns();
        let centroids: Vec<Vec<f64>> =
            clusters.par_iter().map(|atoms| self.centroid(atoms)).collect();
        let mut holders = vec![Vec::new(); self.len()];
        for (cluster, atoms) in (0u32..).zip(clusters) {
            atoms.iter().for_each(|&atom| holders[atom as usize].push(cluster));
        }
        let chunk = CHUNK.max(self.len().div_ceil(64));
        let sum_chunk = |(number, holders): (usize, &[Vec<u32>])| {
            let (mut sums, mut wide) = (vec![0.0; clusters.len()], vec![0.0; CHUNK * columns]);
            for (atom, holders) in (number * chunk..).zip(holders) {
                run.check()?;
                for rows in self.rows.get(atom).chunks(CHUNK) {
                    for (&row, wide) in rows.iter().zip(wide.chunks_mut(columns)) {
                        widen(self.points.row(row as usize), wide);
                    }
                    for &cluster in holders {
                        sums[cluster as usize] += sum_distances(
                            &wide[..rows.len() * columns],
                            &centroids[cluster as usize],
                        );
                    }
                }
            }
            Ok(sums)
        };
        let chunks: Vec<Vec<f64>> =
            holders.par_chunks(chunk).enumerate().map(sum_chunk).collect::<Result<_>>()?;
        Ok((0..clusters.len())
            .map(|cluster| chunks.iter().map(|sums| sums[cluster]).sum())
            .collect())
    }

    /// The larger of `floor` and one cluster's diameter.
    fn diameter(&self, atoms: &[u32], floor: f64, effort: Effort, run: &Run) -> Result<f64> {
        run.check()?;
        let mut rows: Vec<u32> =
            atoms.iter().map(|&atom| self.rows.get(atom as usize)[0]).collect();
        let floor = farthest_pair(self.points, &mut rows, floor, effort, run)?;
        if atoms.iter().all(|&atom| self.bulks[atom as usize].radius == 0.0) {
            return Ok(floor);
        }
        let centroid = self.centroid(atoms);
        let reach = |&atom: &u32| {
            squared_distance(self.means.row(atom as usize), &centroid).sqrt()
                + self.bulks[atom as usize].radius
        };
        let radius = atoms.iter().map(reach).fold(0.0, f64::max);
        let rim = atoms.iter().filter(|atom| (reach(atom) + radius) * (1.0 + 1e-4) > floor);
        let mut rows: Vec<u32> =
            rim.flat_map(|&atom| self.rows.get(atom as usize)).copied().collect();
        farthest_pair(self.points, &mut rows, floor, effort, run)
    }
}

fn sum_distances(rows: &[f64], to: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            // With the length known, short rows need no inner loop.
            let mut sum = 0.0;
            match *to {
                [x, y] => {
                    let (blocks, rest) = rows.as_chunks::<16>();
                    let mut sums = [0.0; 8];
                    for block in blocks {
                        for lane in 0..8 {
                            sums[lane] += squared_distance(&block[2 * lane..][..2], &[x, y]).sqrt();
                        }
                    }
                    rest.as_chunks::<2>()
                        .0
                        .iter()
                        .for_each(|row| sum += squared_distance(row, &[x, y]).sqrt());
                    sum += sums.iter().sum::<f64>();
                }
                _ => {
                    for row in rows.chunks_exact(to.len()) {
                        sum += squared_distance(row, to).sqrt();
                    }
                }
            }
            sum
        },
    )
}

pub(super) struct CentroidDistances {
    pub least: f64,
    pub sum: f64,
}

/// Both are NaN for one cluster.
pub(super) fn centroid_distances(centroids: &Points<f64>, run: &Run) -> Result<CentroidDistances> {
    const LANES: usize = 8;
    let count = centroids.rows();
    if count < 2 {
        return Ok(CentroidDistances { least: f64::NAN, sum: f64::NAN });
    }
    let columns: Vec<Vec<f64>> = (0..centroids.columns())
        .map(|column| centroids.iter().map(|row| row[column]).collect())
        .collect();
    let from_chunk = |first: usize| {
        let (mut least, mut sums) = ([f64::INFINITY; LANES], [0.0; LANES]);
        let mut buffer = vec![0.0; count];
        for row in first..count.min(first + CHUNK) {
            run.check()?;
            let squares = &mut buffer[..row];
            vectorised(
                #[inline(always)]
                || {
                    squares.fill(0.0);
                    for (column, &own) in columns.iter().zip(centroids.row(row)) {
                        for (square, &other) in squares.iter_mut().zip(column) {
                            *square += (own - other) * (own - other);
                        }
                    }
                    let (blocks, rest) = squares.as_chunks::<LANES>();
                    for block in blocks {
                        for lane in 0..LANES {
                            least[lane] =
                                if block[lane] < least[lane] { block[lane] } else { least[lane] };
                            sums[lane] += block[lane].sqrt();
                        }
                    }
                    for &square in rest {
                        least[0] = least[0].min(square);
                        sums[0] += square.sqrt();
                    }
                },
            );
        }
        Ok((least.into_iter().fold(f64::INFINITY, f64::min), sums.iter().sum::<f64>()))
    };
    let chunks: Vec<(f64, f64)> =
        (0..count).into_par_iter().step_by(CHUNK).map(from_chunk).collect::<Result<_>>()?;
    Ok(CentroidDistances {
        least: chunks.iter().map(|chunk| chunk.0).fold(f64::INFINITY, f64::min).sqrt(),
        sum: 2.0 * chunks.iter().map(|chunk| chunk.1).sum::<f64>(),
    })
}
