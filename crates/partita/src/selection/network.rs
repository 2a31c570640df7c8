//! The learned ranker: one small network rates each cluster, and another the partition.
//!
//! `training/train.py` makes the weights, and `docs/ranking.md` gives their format.

use crate::error::require;
use crate::{Error, Result};

/// Standardised features are cut off here, as in training.
const CLIP: f32 = 6.0;

struct Layer {
    biases: Vec<f32>,
    /// One row of outputs for each input.
    weights: Vec<f32>,
}

impl Layer {
    #[inline(always)]
    fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let mut outputs = self.biases.clone();
        for (input, weights) in inputs.iter().zip(self.weights.chunks_exact(self.biases.len())) {
            outputs.iter_mut().zip(weights).for_each(|(output, weight)| *output += input * weight);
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
        crate::points::vectorised(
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

/// What the first network makes of a cluster beside its rival.
pub(super) struct Verdict {
    embedding: Vec<f32>,
    /// The predicted overlap with a true cluster, from 0 to 1.
    pub quality: f32,
}

/// The weights of both networks.
pub struct Ranker {
    cluster: Network,
    partition: Network,
}

impl Ranker {
    /// The weights that Partita ships with.
    pub fn shipped() -> Result<Self> {
        Self::from_bytes(include_bytes!("ranker.bin"))
    }

    /// Reads arrays of little-endian `f32`, each after its length as a `u32`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut words = bytes.as_chunks::<4>().0.iter().copied();
        let mut next = || {
            let length = words.next().map_or(0, u32::from_le_bytes) as usize;
            require!(length > 0 && length <= words.len(), "the ranker's weights are cut short");
            Ok(words.by_ref().take(length).map(f32::from_le_bytes).collect())
        };
        Ok(Self { cluster: Network::read(&mut next)?, partition: Network::read(&mut next)? })
    }

    pub(super) fn rate_cluster(&self, features: &[f32]) -> Verdict {
        let (embedding, logit) = self.cluster.apply(features, &[]);
        Verdict { embedding, quality: logistic(logit.into()) as f32 }
    }

    /// The logit of a partition, from each cluster's verdict and share of the mass.
    pub(super) fn rate_partition(&self, features: &[f32], clusters: &[(&Verdict, f32)]) -> f32 {
        let width = self.cluster.layers[1].biases.len();
        let (mut by_mass, mut total) = (vec![0.0; width], vec![0.0; width]);
        for (verdict, share) in clusters {
            for ((by_mass, total), value) in
                by_mass.iter_mut().zip(&mut total).zip(&verdict.embedding)
            {
                *by_mass += share * value;
                *total += value;
            }
        }
        by_mass.extend(total.iter().map(|total| total / clusters.len() as f32));
        by_mass.extend(total.iter().map(|total| total.ln_1p()));
        self.partition.apply(features, &by_mass).1
    }
}

pub(crate) fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}
