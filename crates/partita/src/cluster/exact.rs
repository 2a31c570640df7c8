//! Delattre and Hansen's exact front, in the order of the default preset's ranker.

use super::finish::{self, Findings, Ranking};
use super::lab::Recipe;
use super::lift::Lift;
use super::{Front, Job, standard};
use crate::Result;
use crate::partition::Partition;
use crate::points::Real;
use crate::selection::logistic;

pub(super) fn front<T: Real>(job: &Job<T>) -> Result<Front> {
    let mut partitions =
        crate::exact::front(&job.canonical.points, job.settings.clusters.clone(), job.run)?;

    if partitions.is_empty() {
        partitions.push(Partition::whole(job.rows()));
    }
    let sample = standard::sample(job)?;
    let restricted =
        partitions.iter().map(|partition| Lift::restricted(job, &sample, partition)).collect();
    let recipe = Recipe::shipped()?.without_search();
    let logits = standard::search(job, &sample, &recipe, &|_| 0.0, |mut assessor, _| {
        assessor.logits(restricted)
    })?;
    let scores = logits.into_iter().map(|logit| logistic(logit.into())).collect();
    let findings = Findings {
        frozen: Partition::singletons(job.rows()),
        partitions,
        scores,
        ranking: Ranking::AsScored,
    };
    finish::front(job, &job.neighborhood(true)?, findings)
}
