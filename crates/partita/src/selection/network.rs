//! The learned ranker: one small network rates each cluster, and another the partition.
//!
//! `training/train.py` makes the weights, and `docs/ranking.md` gives their format.

use crate::error::require;
use crate::points::vectorised;
use crate::{Error, Result};

/// Standardised features are cut off here, as in training.
const CLIP: f32 = 6.0;
const BLOCK: usize = 32;

struct Layer {
    biases: Vec<f32>,
    /// One row of outputs for each input.
    weights: Vec<f32>,
}

impl Layer {
    #[inline(always)]
    fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let (mut outputs, width) = (self.biases.clone(), self.biases.len());
        // A block of outputs stays in registers over all the inputs.
        let (blocks, rest) = outputs.as_chunks_mut::<BLOCK>();
        for (block, outputs) in blocks.iter_mut().enumerate() {
            let mut sums = *outputs;
            for (input, weights) in inputs.iter().zip(self.weights.chunks_exact(width)) {
                let weights = &weights.as_chunks::<BLOCK>().0[block];
                (0..BLOCK).for_each(|lane| sums[lane] += input * weights[lane]);
            }
            *outputs = sums;
        }
        for (input, weights) in inputs.iter().zip(self.weights.chunks_exact(width)) {
            rest.iter_mut()
                .rev()
                .zip(weights.iter().rev())
                .for_each(|(output, weight)| *output += input * weight);
        }
        outputs
    }
}

/// Standardisation, two hidden layers and one output.
struct Network {
    means: Vec<f32>,
    scales: Vec<f32>,
    layers: [Layer; 3],
}

impl Network {
    fn read(next: &mut impl FnMut() -> Result<Vec<f32>>) -> Result<Self> {
        let (means, scales) = (next()?, next()?);
        let mut layer = || Ok::<_, Error>(Layer { weights: next()?, biases: next()? });
        Ok(Self { means, scales, layers: [layer()?, layer()?, layer()?] })
    }

    /// The last hidden layer and the output; `learned` inputs follow the features unscaled.
    fn apply(&self, features: &[f32], learned: &[f32]) -> (Vec<f32>, f32) {
        debug_assert_eq!(features.len(), self.means.len(), "the weights are for other features");
        let standard =
            features.iter().zip(&self.means).zip(&self.scales).map(|((value, mean), scale)| {
                if value.is_nan() { 0.0 } else { ((value - mean) * scale).clamp(-CLIP, CLIP) }
            });
        let mut hidden: Vec<f32> = standard.chain(learned.iter().copied()).collect();
        vectorised(
            #[inline(always)]
            || {
                for layer in &self.layers[..2] {
                    hidden = layer.apply(&hidden);
                    hidden.iter_mut().for_each(|value| *value = value.max(0.0));
                }
            },
        );
        let output = self.layers[2].apply(&hidden)[0];
        (hidden, output)
    }
}

/// What the cluster networks make of a cluster beside its rival.
pub(super) struct Verdict {
    /// One for each member of the ensemble.
    embeddings: Vec<Vec<f32>>,
    /// The predicted overlap with a true cluster, from 0 to 1.
    pub quality: f32,
}

/// An ensemble, whose members each have a network for clusters and one for partitions.
pub struct Ranker {
    members: Vec<[Network; 2]>,
}

impl Ranker {
    /// The weights that Partita ships with.
    pub fn shipped() -> Result<Self> {
        Self::from_bytes(include_bytes!("ranker.bin"))
    }

    /// Reads arrays of little-endian `f32`, each after its length as a `u32`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut words = bytes.as_chunks::<4>().0.iter();
        let mut members = Vec::new();
        while members.is_empty() || words.len() > 0 {
            let mut next = || {
                let length = words.next().map_or(0, |&word| u32::from_le_bytes(word)) as usize;
                require!(length > 0 && length <= words.len(), "the ranker's weights are cut short");
                Ok(words.by_ref().take(length).map(|&word| f32::from_le_bytes(word)).collect())
            };
            members.push([Network::read(&mut next)?, Network::read(&mut next)?]);
        }
        Ok(Self { members })
    }

    pub(super) fn rate_cluster(&self, features: &[f32]) -> Verdict {
        let outputs = self.members.iter().map(|[network, _]| network.apply(features, &[]));
        let (embeddings, logits): (Vec<_>, Vec<f32>) = outputs.unzip();
        let logit = logits.iter().sum::<f32>() / logits.len() as f32;
        Verdict { embeddings, quality: logistic(logit.into()) as f32 }
    }

    /// The logit of a partition, from each cluster's verdict and share of the mass.
    pub(super) fn rate_partition(&self, features: &[f32], clusters: &[(&Verdict, f32)]) -> f32 {
        let logit = |(member, [first, second]): (usize, &[Network; 2])| {
            let width = first.layers[1].biases.len();
            let (mut pooled, mut total) = (vec![0.0; width], vec![0.0; width]);
            for (verdict, share) in clusters {
                for ((by_mass, total), value) in
                    pooled.iter_mut().zip(&mut total).zip(&verdict.embeddings[member])
                {
                    *by_mass += share * value;
                    *total += value;
                }
            }
            pooled.extend(total.iter().map(|total| total / clusters.len() as f32));
            pooled.extend(total.iter().map(|total| total.ln_1p()));
            second.apply(features, &pooled).1
        };
        self.members.iter().enumerate().map(logit).sum::<f32>() / self.members.len() as f32
    }
}

pub(crate) fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}
