//! Describes partitions of the sample to the ranker, working out each distinct cluster once.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::baseline::{Baseline, Totals};
use super::nesting::{self, Nesting};
use super::network::{Ranker, Verdict};
use super::outline::{Outline, Scratch};
use super::shape::Shape;
use super::{Features, squash};
use crate::partition::{Catalogue, Partition, scramble};
use crate::pool::edits::plurality;
use crate::pool::{Dendrogram, Family, Pool, Sample};
use crate::{Result, Run};

/// A cluster is debris below both this many rows and this share of the mean cluster.
const DEBRIS_ROWS: f32 = 5.5;
const DEBRIS_SHARE: f32 = 0.15;
const DEBRIS_PENALTY: f32 = 1.0;
/// With the number of clusters fixed, the alternative to debris may be to split a real cluster.
const FIXED_COUNT_DEBRIS_PENALTY: f32 = 0.1;

/// A partition with what the ranker makes of it.
pub(crate) struct Candidate {
    pub partition: Partition,
    /// For each cluster, the one that it is most strongly tied to; itself if it is alone.
    pub rivals: Vec<u32>,
    /// For each cluster, its entry among the assessor's `pairings`.
    pub pairings: Vec<u32>,
    /// Each cluster's share of the rows.
    pub shares: Vec<f32>,
    pub totals: Totals,
    pub features: Features,
    pub logit: f32,
}

/// A distinct cluster beside one rival.
pub(crate) struct Pairing {
    pub cluster: u32,
    pub features: Features,
    verdict: Option<Verdict>,
}

impl Pairing {
    pub fn quality(&self) -> f32 {
        self.verdict.as_ref().map_or(0.0, |verdict| verdict.quality)
    }
}

struct Profile {
    outline: Outline,
    shape: Shape,
    nesting: Features,
}

pub(crate) struct Assessor<'a> {
    pub sample: &'a Sample,
    /// Every distinct partition seen so far.
    pub candidates: Vec<Candidate>,
    pub pairings: Vec<Pairing>,
    pub catalogue: Catalogue,
    /// Without one, features are made and every logit is 0.
    ranker: Option<&'a Ranker>,
    run: &'a Run,
    debris_penalty: f32,
    profiles: Vec<Profile>,
    nestings: Vec<Nesting<'a>>,
    baseline: Option<Baseline>,
    pairing_numbers: HashMap<(u32, u32), u32>,
    seen: HashSet<u64>,
}

impl<'a> Assessor<'a> {
    /// Studies the whole pool, and takes as candidates those partitions that `wanted` accepts.
    pub fn new(
        sample: &'a Sample,
        pool: Pool,
        dendrograms: &'a [Dendrogram],
        wanted: impl Fn(Family, &Partition) -> bool,
        fixed_count: bool,
        ranker: Option<&'a Ranker>,
        run: &'a Run,
    ) -> Result<Self> {
        let mut assessor = Self {
            sample,
            candidates: Vec::new(),
            pairings: Vec::new(),
            catalogue: Catalogue::default(),
            ranker,
            run,
            debris_penalty: if fixed_count { FIXED_COUNT_DEBRIS_PENALTY } else { DEBRIS_PENALTY },
            profiles: Vec::new(),
            nestings: Vec::new(),
            baseline: None,
            pairing_numbers: HashMap::new(),
            seen: HashSet::new(),
        };
        let numbers = assessor
            .catalogue
            .add(&pool.partitions.iter().map(|entry| &entry.1).collect::<Vec<_>>());
        let outlines = assessor.new_outlines()?;
        for (dendrogram, family) in dendrograms.iter().zip(Family::NESTED) {
            let first = pool.partitions.iter().take_while(|entry| entry.0 != family).count();
            assessor.nestings.push(Nesting::new(dendrogram, |count, row| {
                let at = first + count - 1;
                outlines[numbers[at][pool.partitions[at].1.labels[row as usize] as usize] as usize]
                    .separation
            }));
        }
        assessor.complete_profiles(outlines)?;
        let totals = numbers.iter().map(|numbers| assessor.totals(numbers));
        assessor.baseline =
            Some(Baseline::new(totals, pool.evidence, sample.len(), sample.grain.len()));
        let entries = pool
            .partitions
            .into_iter()
            .zip(numbers)
            .filter(|((family, partition), _)| wanted(*family, partition));
        assessor.admit(entries.map(|((_, partition), numbers)| (partition, numbers)).collect())?;
        Ok(assessor)
    }

    /// Adds those partitions that are new to the candidates.
    pub fn assess(&mut self, partitions: Vec<Partition>) -> Result<()> {
        let numbers = self.catalogue.add(&partitions.iter().collect::<Vec<_>>());
        self.complete_profiles(self.new_outlines()?)?;
        self.admit(partitions.into_iter().zip(numbers).collect())
    }

    /// The logit of each partition, whether or not it has been seen.
    pub fn logits(&mut self, partitions: Vec<Partition>) -> Result<Vec<f32>> {
        let known = self.candidates.len();
        let numbers = self.catalogue.add(&partitions.iter().collect::<Vec<_>>());
        self.complete_profiles(self.new_outlines()?)?;
        self.rate(partitions.into_iter().zip(numbers).collect())?;
        Ok(self.candidates.drain(known..).map(|candidate| candidate.logit).collect())
    }

    fn new_outlines(&self) -> Result<Vec<Outline>> {
        let new = self.catalogue.clusters[self.profiles.len()..].par_iter();
        let outline = |scratch: &mut Scratch, rows: &Vec<u32>| {
            self.run.check().map(|()| Outline::new(self.sample, rows, scratch))
        };
        new.map_init(|| Scratch::new(self.sample), outline).collect()
    }

    fn complete_profiles(&mut self, outlines: Vec<Outline>) -> Result<()> {
        let new = self.catalogue.clusters[self.profiles.len()..].par_iter().zip(outlines);
        let profiles = new.map(|(rows, outline)| {
            self.run.check()?;
            Ok(Profile {
                shape: Shape::new(self.sample, rows, &outline),
                nesting: nesting::describe(&self.nestings, rows),
                outline,
            })
        });
        let profiles: Vec<Profile> = profiles.collect::<Result<_>>()?;
        self.profiles.extend(profiles);
        Ok(())
    }

    fn totals(&self, numbers: &[u32]) -> Totals {
        let mut totals = Totals { clusters: numbers.len(), ..Totals::default() };
        for Profile { outline, shape, .. } in
            numbers.iter().map(|&number| &self.profiles[number as usize])
        {
            let share = outline.mass / self.sample.len() as f32;
            totals.squared_error += shape.squared_error;
            (0..2).for_each(|scale| totals.cuts[scale] += outline.cuts[scale] / 2.0);
            totals.entropy -= share * share.ln();
            totals.misfit += share * (shape.log_volume - share.ln());
        }
        totals
    }

    fn admit(&mut self, mut entries: Vec<(Partition, Vec<u32>)>) -> Result<()> {
        let key = |numbers: &[u32]| {
            numbers.iter().map(|&number| scramble(number.into())).fold(0, u64::wrapping_add)
        };
        entries.retain(|(_, numbers)| self.seen.insert(key(numbers)));
        self.rate(entries)
    }

    fn rate(&mut self, entries: Vec<(Partition, Vec<u32>)>) -> Result<()> {
        let rivals: Vec<Vec<u32>> = entries
            .par_iter()
            .map(|(partition, numbers)| self.rivals(partition, numbers))
            .collect();
        let (mut new, mut pairings) = (Vec::new(), Vec::new());
        for ((_, numbers), rivals) in entries.iter().zip(&rivals) {
            let keys =
                numbers.iter().zip(rivals).map(|(&own, &rival)| (own, numbers[rival as usize]));
            let number = |key| {
                *self.pairing_numbers.entry(key).or_insert_with(|| {
                    new.push(key);
                    (self.pairings.len() + new.len() - 1) as u32
                })
            };
            pairings.push(keys.map(number).collect::<Vec<u32>>());
        }
        let new: Vec<Pairing> = new
            .into_par_iter()
            .map(|(own, rival)| self.run.check().map(|()| self.pair(own, rival)))
            .collect::<Result<_>>()?;
        self.pairings.extend(new);

        let candidates = entries.into_par_iter().zip(rivals).zip(pairings).map(
            |(((partition, numbers), rivals), pairings)| {
                let totals = self.totals(&numbers);
                let mut features = self.context().to_vec();
                features
                    .extend(self.baseline.iter().flat_map(|baseline| baseline.describe(&totals)));
                let verdict = |&pairing: &u32| {
                    Some((self.pairings[pairing as usize].verdict.as_ref()?, self.share(pairing)))
                };
                let verdicts: Vec<_> = pairings.iter().filter_map(verdict).collect();
                let logit = self.ranker.map_or(0.0, |ranker| {
                    ranker.rate_partition(&features, &verdicts) - self.debris(&verdicts)
                });
                let shares = pairings.iter().map(|&pairing| self.share(pairing)).collect();
                Candidate { partition, rivals, pairings, shares, totals, features, logit }
            },
        );
        let candidates: Vec<Candidate> = candidates.collect();
        self.candidates.extend(candidates);
        Ok(())
    }

    /// What a partition's logit loses for clusters that are only a few stray rows.
    fn debris(&self, clusters: &[(&Verdict, f32)]) -> f32 {
        let rows = self.sample.len() as f32 * self.sample.copies;
        let least = (DEBRIS_ROWS / rows).min(DEBRIS_SHARE / clusters.len() as f32);
        self.debris_penalty
            * (clusters.iter().filter(|(_, share)| *share < least).count() as f32).sqrt()
    }

    /// The share of the sample's mass in a pairing's cluster.
    pub fn share(&self, pairing: u32) -> f32 {
        self.profiles[self.pairings[pairing as usize].cluster as usize].outline.mass
            / self.sample.len() as f32
    }

    fn rivals(&self, partition: &Partition, numbers: &[u32]) -> Vec<u32> {
        let mut tally = Vec::new();
        let rival = |(own, &number): (u32, &u32)| {
            let contacts = self.profiles[number as usize].outline.contacts.iter();
            plurality(
                contacts.map(|&(row, pull)| (partition.labels[row as usize], pull)),
                &mut tally,
            )
            .unwrap_or(own)
        };
        (0..).zip(numbers).map(rival).collect()
    }

    /// What both networks know of the data as a whole.
    fn context(&self) -> [f32; 4] {
        let sample = self.sample;
        [
            (sample.len() as f32).ln(),
            (sample.columns.min(128) as f32).ln(),
            sample.dimension.ln(),
            squash(sample.copies.ln()),
        ]
    }

    fn pair(&self, cluster: u32, rival: u32) -> Pairing {
        let [own, other] = [cluster, rival].map(|number| &self.profiles[number as usize]);
        let rows = [cluster, rival].map(|number| &self.catalogue.clusters[number as usize][..]);
        let mut versus = Shape::bridge(self.sample, [&own.shape, &other.shape], rows);
        versus.extend([
            1.0,
            (other.outline.rows as f32).ln(),
            squash((other.outline.mass / own.outline.mass).ln()),
        ]);
        versus.push(squash(own.outline.mean_density[0] - other.outline.mean_density[0]));
        versus.push(squash(own.outline.gap.ln() - other.outline.log_radius));
        versus.extend(other.outline.separation);
        if cluster == rival {
            versus.fill(0.0);
        }
        let features = [
            &self.context()[..],
            &own.outline.features,
            &own.shape.features,
            &own.nesting,
            &versus,
        ]
        .concat();
        Pairing {
            cluster,
            verdict: self.ranker.map(|ranker| ranker.rate_cluster(&features)),
            features,
        }
    }
}
