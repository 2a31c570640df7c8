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
    /// Clusters merged by the short ties between them.
    Neighbors,
    /// Clusters merged by ties that are short for both ends, which parts dense from sparse.
    Densities,
    /// The spanning tree, cut at wide gaps between large parts.
    Gaps,
    /// Peaks of a sharp density estimate, parted by how far they rise.
    Peaks,
    /// Plateaus of a smoother estimate, parted by how deep the valley is.
    Valleys,
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 7] = [
        Self::Centroids,
        Self::Mixtures,
        Self::Neighbors,
        Self::Densities,
        Self::Gaps,
        Self::Peaks,
        Self::Valleys,
    ];

    /// The families that make nested partitions.
    pub(crate) const NESTED: [Self; 5] =
        [Self::Neighbors, Self::Densities, Self::Gaps, Self::Peaks, Self::Valleys];

    fn merges(self, sample: &Sample) -> hierarchy::Merges {
        match self {
            Self::Gaps => tree_cuts::by_gaps(sample),
            Self::Peaks => tree_cuts::by_peaks(sample),
            Self::Valleys => tree_cuts::by_valleys(sample),
            Self::Densities => {
                linkage::by_ties(sample, |tie| tie.affinity.powi(3).max(1e-6 * tie.affinity), 0.75)
            }
            _ => linkage::by_ties(sample, |tie| tie.affinity * (tie.wide + 0.01), 1.1),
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
