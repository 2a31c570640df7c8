//! The front under constraints: candidates that meet them, and the best others after repair.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::finish::{self, Findings, Ranking};
use super::improve::leaders;
use super::lab::Recipe;
use super::lift::Lift;
use super::misfit::Misfit;
use super::repair::{MoveCosts, stray_share};
use super::{Front, Job, Preset, paper, standard};
use crate::criteria::Pair;
use crate::partition::Partition;
use crate::points::Real;
use crate::pool::Sample;
use crate::search::decode;
use crate::selection::{Assessor, Candidate, logistic};
use crate::{Error, Result, rules};

/// Candidates that are repaired: as many as this many rows in all allow, within the bounds.
/// The square of their number may enter unchanged.
const REPAIRED_ROWS: usize = 60_000;
const REPAIRS: std::ops::RangeInclusive<usize> = 4..=10;
/// Further numbers of clusters that are tried when no repair has worked.
const LAST_RESORTS: usize = 16;
/// Logits lost if every row were cut off from the bulk of its cluster.
const PER_STRAY: f32 = 8.0;

/// A candidate's position, and its partition of the sorted rows that meets the constraints.
type Met = (usize, Partition);

pub(super) fn front<T: Real>(job: &Job<T>) -> Result<Front> {
    let sample = standard::sample(job)?;
    let lift = Lift::new(job, &sample)?;
    let misfit = Misfit::new(&job.constraints, &lift.frozen.labels);
    let published = job.options.preset == Preset::Paper;
    let near = if published { job.neighborhood(true)? } else { job.measuring_neighborhood()? };
    let (mut recipe, mut given) = (Recipe::shipped()?, Vec::new());
    if published {
        recipe = recipe.without_search();
        let archive = paper::search(job, &job.canonical.points, &near, 0)?.allowed;
        given.extend(
            archive.iter().map(|solution| Lift::restricted(job, &sample, &decode(&solution.genes))),
        );
    }
    let preference = |candidate: &Candidate| candidate.logit - misfit.penalty(candidate);
    let findings = standard::search(job, &sample, &recipe, &preference, |mut assessor, _| {
        if sample.len() <= *job.settings.clusters.start() {
            given.push(Partition::singletons(sample.len()));
        }
        assessor.assess(given)?;
        Repairer { job, sample: &sample, lift: &lift, misfit: &misfit }.findings(&mut assessor)
    })?;
    finish::front(job, &near, findings)
}

#[derive(Default)]
struct Outcomes {
    met: Vec<Met>,
    /// Why each number of clusters failed.
    failures: BTreeMap<usize, Error>,
}

impl Outcomes {
    fn record(
        &mut self,
        at: usize,
        clusters: usize,
        result: Result<Option<Partition>>,
    ) -> Result<()> {
        match result {
            Ok(Some(partition)) if self.met.iter().all(|(_, known)| *known != partition) => {
                self.met.push((at, partition))
            }
            Ok(_) => {}
            Err(error @ (Error::Infeasible(_) | Error::NotFound(_))) => {
                self.failures.insert(clusters, error);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

struct Repairer<'a, T: Real> {
    job: &'a Job<'a, T>,
    sample: &'a Sample,
    lift: &'a Lift,
    misfit: &'a Misfit<'a>,
}

impl<T: Real> Repairer<'_, T> {
    fn findings(&self, assessor: &mut Assessor) -> Result<Findings> {
        self.job.run.report("Meeting the constraints", 0, 1)?;
        let penalties: Vec<f32> = assessor
            .candidates
            .par_iter()
            .map(|candidate| self.misfit.penalty(candidate))
            .collect();
        let met = self.meet_best(&assessor.candidates, &penalties)?;
        let restricted =
            met.iter().map(|(_, partition)| Lift::restricted(self.job, self.sample, partition));
        let restricted: Vec<Partition> = restricted.collect();
        let strays: Vec<f32> =
            restricted.par_iter().map(|partition| stray_share(self.sample, partition)).collect();
        let repaired = assessor.logits(restricted)?;
        // A forced cut is unlike anything that the ranker has learned from, so its origin counts too.
        let logit = |place: usize, at: usize| {
            (repaired[place] + assessor.candidates[at].logit) / 2.0
                - penalties[at]
                - PER_STRAY * strays[place]
        };
        let scores = met
            .iter()
            .enumerate()
            .map(|(place, (at, _))| logistic(logit(place, *at).into()))
            .collect();
        let mut frozen = Partition::whole(self.job.rows());
        met.iter().for_each(|(_, partition)| frozen.refine(&partition.labels));
        let representatives = frozen.representatives();
        let partitions: Vec<Partition> =
            met.iter().map(|(_, partition)| partition.at(&representatives)).collect();
        let spared = vec![self.job.options.criteria == Pair::MOCK; partitions.len()];
        Ok(Findings { frozen, partitions, scores, ranking: Ranking::Filtered { spared } })
    }

    fn meet_best(&self, candidates: &[Candidate], penalties: &[f32]) -> Result<Vec<Met>> {
        let allowed = &self.job.settings.clusters;
        // With fewer distinct rows than clusters, the finest candidate stands in.
        let usable = self.sample.len().min(*allowed.start())..=*allowed.end();
        let logits: Vec<f32> = candidates
            .iter()
            .zip(penalties)
            .map(|(candidate, penalty)| candidate.logit - penalty)
            .collect();
        let mut ranked: Vec<usize> = (0..candidates.len())
            .filter(|&at| usable.contains(&candidates[at].partition.clusters))
            .collect();
        ranked.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));

        let repairs = (REPAIRED_ROWS / self.job.rows()).clamp(*REPAIRS.start(), *REPAIRS.end());
        let mut tried = leaders(candidates, &logits, &usable, repairs - repairs / 3);
        let others: Vec<usize> = ranked.iter().copied().filter(|at| !tried.contains(at)).collect();
        // Near-copies of the best differ in just the rows that a repair moves.
        let (copies, others) = others.split_at(others.len().min(repairs / 3));
        tried.extend(copies);
        let repaired = tried.len();
        tried.extend(others.iter().filter(|&&at| penalties[at] == 0.0).take(repairs * repairs));
        let meet = |(place, &at): (usize, &usize)| self.meet(&candidates[at], place < repaired);
        let results: Vec<_> = tried.par_iter().enumerate().map(meet).collect();
        let mut outcomes = Outcomes::default();
        for (at, result) in tried.into_iter().zip(results) {
            outcomes.record(at, self.clusters(&candidates[at]), result)?;
        }

        // More clusters ease cannot-links, so the largest number is tried early.
        let finest = ranked.iter().rev().max_by_key(|&&at| candidates[at].partition.clusters);
        let mut budget = LAST_RESORTS;
        for &at in ranked.iter().take(30).chain(finest).chain(&ranked) {
            let clusters = self.clusters(&candidates[at]);
            if outcomes.met.is_empty() && budget > 0 && !outcomes.failures.contains_key(&clusters) {
                budget -= usize::from(self.job.constraints.for_clusters(clusters).is_ok());
                outcomes.record(at, clusters, self.meet(&candidates[at], true))?;
            }
        }
        if outcomes.met.is_empty() {
            Err(self.verdict(outcomes.failures))
        } else {
            Ok(outcomes.met)
        }
    }

    fn clusters(&self, candidate: &Candidate) -> usize {
        candidate.partition.clusters.max(*self.job.settings.clusters.start())
    }

    /// The candidate on all rows if it meets the constraints; otherwise its repair, if wanted.
    fn meet(&self, candidate: &Candidate, repair: bool) -> Result<Option<Partition>> {
        let bounds = self.job.constraints.for_clusters(self.clusters(candidate))?.non_empty()?;
        let sources = self.misfit.sources(candidate, &bounds);
        let mut slots = vec![0; candidate.partition.clusters];
        (0..).zip(&sources).for_each(|(slot, &source)| slots[source as usize] = slot);
        let atoms = &self.lift.frozen.labels;
        let mut labels: Vec<u32> = atoms
            .iter()
            .map(|&atom| slots[candidate.partition.labels[atom as usize] as usize])
            .collect();
        if !bounds.holds(&labels) {
            if !repair {
                return Ok(None);
            }
            let costs = MoveCosts::new(self.job, self.sample, &candidate.partition, atoms);
            labels =
                rules::assign(&bounds, |row, out| costs.write(row, &sources, out), self.job.run)?;
            bounds.verify(&labels)?;
        }
        let clusters = bounds.clusters();
        Ok(Some(if bounds.interchangeable() {
            Partition::renumbered(labels, clusters)
        } else {
            Partition { labels, clusters }
        }))
    }

    /// Impossible only with a proof for every number of clusters that the user allows.
    fn verdict(&self, mut failures: BTreeMap<usize, Error>) -> Error {
        let settings = &self.job.settings;
        let (low, high) = (*settings.clusters.start(), *settings.clusters.end());
        let proved = settings
            .clusters
            .clone()
            .all(|k| matches!(failures.get(&k), Some(Error::Infeasible(_))));
        match failures.pop_last() {
            Some((_, error)) if low == high && settings.complete => error,
            Some((k, error)) if proved && settings.complete => Error::Infeasible(format!(
                "no number of clusters from {low} to {high} can meet the constraints; with {k}, {error}"
            )),
            last => Error::NotFound(format!(
                "no partition into {low} to {high} clusters that meets the constraints was found{}; try giving the number of clusters",
                last.map_or(String::new(), |(k, error)| format!(" (with {k}, {error})"))
            )),
        }
    }
}
