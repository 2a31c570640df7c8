//! The default preset's starting partitions: several families, each for every number of clusters.

pub(crate) mod centroids;
pub(crate) mod edits;
mod gaussian;
mod hierarchy;
mod linkage;
pub(crate) mod mixture;
mod sample;
mod tree_cuts;

use rayon::prelude::*;

pub(crate) use gaussian::{Gaussian, dot};
pub(crate) use hierarchy::Dendrogram;
pub(crate) use sample::{CLOSE, SCALES, Sample, TIED, Tie};

use crate::partition::Partition;
use crate::{Result, Run};

/// The most components that the descent of Gaussian mixtures starts from.
const MOST_COMPONENTS: usize = 24;

/// A way of making starting partitions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// k-means, from Ward's merges.
    Centroids,
    /// Gaussian mixtures with full covariances.
    Mixtures,
    /// The spanning tree, cut at wide gaps.
    WideGaps,
    /// The spanning tree, cut between large parts.
    LargeParts,
    /// Density peaks, by the mass above the valley between them.
    Peaks,
    /// Smoothed density peaks, mostly by the valley's depth.
    DeepValleys,
    /// Clusters merged by the neighbours that they share.
    Neighbors,
    /// Clusters merged by ties that are short for both ends.
    Affinities,
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 8] = [
        Self::Centroids,
        Self::Mixtures,
        Self::Neighbors,
        Self::Affinities,
        Self::Peaks,
        Self::DeepValleys,
        Self::WideGaps,
        Self::LargeParts,
    ];

    /// The families that make nested partitions.
    pub(crate) const NESTED: [Self; 6] = [
        Self::Neighbors,
        Self::Affinities,
        Self::Peaks,
        Self::DeepValleys,
        Self::WideGaps,
        Self::LargeParts,
    ];

    fn merges(self, sample: &Sample) -> hierarchy::Merges {
        match self {
            Self::WideGaps => tree_cuts::by_gaps(sample, 0.3),
            Self::LargeParts => tree_cuts::by_gaps(sample, 1.0),
            Self::Peaks => tree_cuts::by_valleys(sample, 0, 1.0),
            Self::DeepValleys => tree_cuts::by_valleys(sample, 2, 0.3),
            Self::Neighbors => linkage::by_ties(sample, |tie| tie.wide + 1e-3 * tie.affinity, 1.0),
            _ => linkage::by_ties(sample, |tie| tie.affinity, 0.7),
        }
    }
}

pub(crate) struct Pool {
    /// First each nested family's partitions, one for each count; then the others.
    pub partitions: Vec<(Family, Partition)>,
    /// One for each nested family.
    pub dendrograms: Vec<Dendrogram>,
    /// The penalised log likelihood of the mixture of 1, 2, ... Gaussians.
    pub evidence: Vec<f64>,
}

impl Pool {
    /// `counts` ascend, start with 1 to `leaves`, and do not exceed the sample's rows.
    pub fn new(sample: &Sample, counts: &[usize], leaves: usize, run: &Run) -> Result<Self> {
        let nested = |family: &Family| {
            run.check()?;
            let merges = family.merges(sample);
            Ok((Dendrogram::new(&merges, leaves), hierarchy::cuts(&merges, counts)))
        };
        let modelled = || {
            let compact = centroids::descent(sample, counts, run)?;
            let components = MOST_COMPONENTS.min(sample.len() / (2 * sample.grain.len() + 6));
            let start = compact
                .iter()
                .rfind(|partition| partition.clusters <= components)
                .unwrap_or(&compact[0]);
            Ok((mixture::descent(sample, start, run)?, compact))
        };
        let (modelled, nested): (Result<_>, Result<(Vec<_>, Vec<_>)>) =
            rayon::join(modelled, || Family::NESTED.par_iter().map(nested).collect());
        let ((mixtures, compact), (dendrograms, cuts)) = (modelled?, nested?);

        let mut evidence = vec![0.0; mixtures.len()];
        mixtures.iter().for_each(|fit| evidence[fit.components - 1] = fit.evidence);
        let others = [
            (Family::Centroids, compact),
            (Family::Mixtures, mixtures.into_iter().map(|fit| fit.partition).collect()),
        ];
        let families = Family::NESTED.into_iter().zip(cuts).chain(others);
        let partitions = families
            .flat_map(|(family, made)| made.into_iter().map(move |partition| (family, partition)));
        Ok(Self { partitions: partitions.collect(), dendrograms, evidence })
    }
}
