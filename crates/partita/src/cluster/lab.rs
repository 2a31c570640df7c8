//! The default preset with its parts exposed, for training the ranker and for measuring what each
//! part adds. Unlike the rest of the crate, this module may change in any release.

use super::lift::Lift;
use super::{ClusterOptions, Front, standard, with_job};
use crate::points::{Points, Real};
pub use crate::pool::Family;
pub use crate::selection::Ranker;
use crate::{Constraints, Result, Run};

/// The parts of the default preset that run.
pub struct Recipe {
    /// The families whose partitions are candidates. The ranker's features use them all.
    pub families: Vec<Family>,
    /// Whether the best candidates are polished, merged and grafted.
    pub edits: bool,
    /// Whether PESA-II runs.
    pub evolution: bool,
    /// Without a ranker, every candidate is rated alike.
    pub ranker: Option<Ranker>,
}

impl Recipe {
    /// Every part, with the given ranker.
    pub fn with(ranker: Ranker) -> Self {
        Self { families: Family::ALL.to_vec(), edits: true, evolution: true, ranker: Some(ranker) }
    }

    /// Only the ranker, for partitions that come from elsewhere.
    pub(super) fn without_search(self) -> Self {
        Self { families: Vec::new(), edits: false, evolution: false, ..self }
    }

    /// The default preset.
    pub fn shipped() -> Result<Self> {
        Ranker::shipped().map(Self::with)
    }
}

/// [`cluster`](super::cluster) without constraints, by this recipe.
pub fn cluster_with<T: Real>(
    points: &Points<T>,
    options: &ClusterOptions,
    recipe: &Recipe,
    run: &Run,
) -> Result<Front> {
    with_job(points, options, &Constraints::default(), run, |job| standard::front(job, recipe))
}

/// Every candidate of one search, as the ranker sees it.
pub struct Examination {
    /// The sample row that stands for each input row.
    pub sample_rows: Vec<u32>,
    /// The candidates.
    pub partitions: Vec<ExaminedPartition>,
    /// Each cluster beside each of its rivals.
    pub pairings: Vec<ExaminedCluster>,
}

/// One candidate.
pub struct ExaminedPartition {
    /// Each sample row's cluster.
    pub labels: Vec<u32>,
    /// Each cluster's position among the pairings.
    pub pairings: Vec<u32>,
    /// The second network's features.
    pub features: Vec<f32>,
    /// The recipe's rating.
    pub logit: f32,
}

/// One cluster beside one rival.
pub struct ExaminedCluster {
    /// Its share of the rows.
    pub share: f32,
    /// The first network's features.
    pub features: Vec<f32>,
}

/// Runs the search on the sample, and returns what training needs.
pub fn examine<T: Real>(points: &Points<T>, recipe: &Recipe, run: &Run) -> Result<Examination> {
    with_job(points, &ClusterOptions::default(), &Constraints::default(), run, |job| {
        let sample = standard::sample(job)?;
        let sample_rows = job.canonical.to_input_order(&Lift::new(job, &sample)?.frozen.labels);
        standard::search(job, &sample, recipe, &|candidate| candidate.logit, |assessor, _| {
            let shares: Vec<f32> = (0..assessor.pairings.len() as u32)
                .map(|pairing| assessor.share(pairing))
                .collect();
            let pairings = assessor
                .pairings
                .into_iter()
                .zip(shares)
                .map(|(pairing, share)| ExaminedCluster { share, features: pairing.features });
            let partitions = assessor.candidates.into_iter().map(|candidate| ExaminedPartition {
                labels: candidate.partition.labels,
                pairings: candidate.pairings,
                features: candidate.features,
                logit: candidate.logit,
            });
            Ok(Examination {
                sample_rows,
                partitions: partitions.collect(),
                pairings: pairings.collect(),
            })
        })
    })
}
