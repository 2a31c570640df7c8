//! The default preset: a pool of partitions of a sample, improved, ranked and carried to all rows.

use std::ops::RangeInclusive;

use super::finish::{self, Findings, Ranking};
use super::improve::Preference;
use super::lab::Recipe;
use super::lift::Lift;
use super::{Front, Job, MAX_MEMBERS, default_max_clusters, evolution, improve};
use crate::Result;
use crate::criteria::Pair;
use crate::error::require;
use crate::partition::Partition;
use crate::points::Real;
use crate::pool::{Pool, Sample, TIED};
use crate::search::dominates;
use crate::selection::{Assessor, Candidate, logistic};

/// Distinct rows in the sample, unless many clusters need more.
const SAMPLE_ROWS: usize = 8192;
const SAMPLE_ROWS_PER_CLUSTER: usize = 8;
/// Beyond the default bound, a family's partitions hold about this many clusters in all.
const EXTRA_CLUSTERS: usize = 40_000;
/// The best-rated partitions of each number of clusters that the criteria choose among.
const SHORTLIST: usize = 4;

pub(super) fn front<T: Real>(job: &Job<T>, recipe: &Recipe) -> Result<Front> {
    let (fewest, distinct) = (*job.settings.clusters.start(), job.distinct.points.rows());
    require!(
        fewest <= distinct,
        "{fewest} clusters were asked for, but only {distinct} of the {} rows are distinct",
        job.rows()
    );
    let sample = sample(job)?;
    let carry = || {
        let covered = sample.len() == job.rows() && job.settings.neighbors <= TIED;
        let near = if covered { None } else { Some(job.measuring_neighborhood()?) };
        Ok((Lift::new(job, &sample)?, near))
    };
    let choose = || {
        search(job, &sample, recipe, &|candidate| candidate.logit, |assessor, evolved| {
            Ok(shortlist(job, assessor.candidates, evolved))
        })
    };
    let (chosen, carried): (_, Result<_>) = rayon::join(choose, carry);
    let (chosen, (lift, near)) = (chosen?, carried?);
    let near = near.as_ref().unwrap_or(&sample.near);

    let scores: Vec<f64> =
        chosen.iter().map(|(candidate, _)| logistic(candidate.logit.into())).collect();
    let (partitions, spared) =
        chosen.into_iter().map(|(candidate, spared)| (candidate.partition, spared)).unzip();
    let (frozen, partitions) = lift.carry(job, &sample, &near.graph, partitions, &scores)?;
    finish::front(
        job,
        near,
        Findings { frozen, partitions, scores, ranking: Ranking::Filtered { spared } },
    )
}

pub(super) fn sample<T: Real>(job: &Job<T>) -> Result<Sample> {
    Sample::new(
        &job.distinct,
        SAMPLE_ROWS.max(SAMPLE_ROWS_PER_CLUSTER * job.settings.clusters.end()),
        job.run,
    )
}

/// Makes and rates the candidates. `then` also gets the position of the first evolved one.
pub(super) fn search<T: Real, R>(
    job: &Job<T>,
    sample: &Sample,
    recipe: &Recipe,
    preference: &Preference,
    then: impl FnOnce(Assessor, usize) -> Result<R>,
) -> Result<R> {
    let run = job.run;
    run.report("Making starting partitions", 0, 3)?;
    let leaves = default_max_clusters(job.rows()).min(sample.len());
    let mut pool =
        Pool::new(sample, &counts(leaves, &job.settings.clusters, sample.len()), leaves, run)?;
    run.report("Rating partitions", 1, 3)?;
    let dendrograms = std::mem::take(&mut pool.dendrograms);
    // One cluster too few or too many is an edit away from an allowed number.
    let near_allowed = |k: usize| job.allows(k) || job.allows(k - 1) || job.allows(k + 1);
    let wanted = |family, partition: &Partition| {
        recipe.families.contains(&family) && near_allowed(partition.clusters)
    };
    let mut assessor = Assessor::new(
        sample,
        pool,
        &dendrograms,
        wanted,
        job.options.n_clusters.is_some(),
        recipe.ranker.as_ref(),
        run,
    )?;
    run.report("Improving the best", 2, 3)?;
    if recipe.edits {
        improve::improve(&mut assessor, &job.settings.clusters, preference)?;
    }
    let evolved = assessor.candidates.len();
    if recipe.evolution {
        evolution::evolve_candidates(job, &mut assessor)?;
    }
    then(assessor, evolved)
}

/// The numbers of clusters in the pool: all up to `leaves`, and a spread of the allowed rest.
fn counts(leaves: usize, allowed: &RangeInclusive<usize>, rows: usize) -> Vec<usize> {
    let (low, high) = ((leaves + 1).max(*allowed.start()), rows.min(*allowed.end()));
    let step =
        (high + 1).saturating_sub(low).div_ceil((EXTRA_CLUSTERS / high).clamp(10, 100)).max(1);
    (1..=leaves).chain((low..=high).step_by(step)).collect()
}

/// The candidates that may enter the front, best first, and whether each is spared the filter.
fn shortlist<T: Real>(
    job: &Job<T>,
    candidates: Vec<Candidate>,
    evolved: usize,
) -> Vec<(Candidate, bool)> {
    let mut order: Vec<usize> =
        (0..candidates.len()).filter(|&at| job.allows(candidates[at].partition.clusters)).collect();
    let by_logit = |a: &Candidate, b: &Candidate| b.logit.total_cmp(&a.logit);
    order.sort_by(|&a, &b| {
        candidates[a]
            .totals
            .clusters
            .cmp(&candidates[b].totals.clusters)
            .then(by_logit(&candidates[a], &candidates[b]))
    });
    let mock = job.options.criteria == Pair::MOCK;
    let mut verdicts = vec![None; candidates.len()];
    for niche in
        order.chunk_by(|&a, &b| candidates[a].totals.clusters == candidates[b].totals.clusters)
    {
        let costs = |at: usize, scale: usize| {
            [candidates[at].totals.squared_error.into(), candidates[at].totals.cuts[scale].into()]
        };
        let is_trade_off = |at: usize, scale: usize| {
            !niche.iter().any(|&other| dominates(costs(other, scale), costs(at, scale)))
        };
        for (rank, &at) in niche.iter().enumerate() {
            // Twenty neighbours reach across thin clusters, so MOCK also keeps what five favour.
            let spared = mock && (rank < SHORTLIST / 2 || is_trade_off(at, 0));
            if spared || is_trade_off(at, 1) || rank < SHORTLIST || at >= evolved {
                verdicts[at] = Some(spared);
            }
        }
    }
    let mut chosen: Vec<(Candidate, bool)> = candidates
        .into_iter()
        .zip(verdicts)
        .filter_map(|(candidate, spared)| Some((candidate, spared?)))
        .collect();
    chosen.sort_by(|a, b| by_logit(&a.0, &b.0));
    chosen.truncate(MAX_MEMBERS);
    chosen
}
