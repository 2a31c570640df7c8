//! A partition's totals, set against the best that the pool reaches with as many clusters.

use std::collections::BTreeMap;

use super::{Features, squash};

/// Sums over the clusters of one partition. All but `clusters` are better when lower.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Totals {
    pub clusters: usize,
    pub squared_error: f32,
    /// Connectivity over close neighbours and over all.
    pub cuts: [f32; 2],
    /// The entropy of the cluster sizes.
    pub entropy: f32,
    /// Minus the log likelihood per row, with one Gaussian for each cluster.
    pub misfit: f32,
}

pub(super) struct Baseline {
    /// The least of each total, for each number of clusters.
    best: BTreeMap<usize, Totals>,
    evidence: Vec<f64>,
    rows: f32,
    /// What one more Gaussian costs per row under the Bayesian information criterion.
    penalty: f32,
    least_penalised: f32,
}

impl Baseline {
    /// `pool` must hold the partition with one cluster.
    pub fn new(
        pool: impl Iterator<Item = Totals>,
        evidence: Vec<f64>,
        rows: usize,
        modelled: usize,
    ) -> Self {
        let mut best = BTreeMap::new();
        for totals in pool {
            let least: &mut Totals = best.entry(totals.clusters).or_insert(totals);
            least.squared_error = least.squared_error.min(totals.squared_error);
            least.cuts = [0, 1].map(|scale| least.cuts[scale].min(totals.cuts[scale]));
            least.misfit = least.misfit.min(totals.misfit);
        }
        let rows = rows as f32;
        let penalty = (modelled * (modelled + 3) / 2 + 1) as f32 * rows.ln() / (2.0 * rows);
        let least_penalised = best
            .values()
            .map(|least| least.misfit + penalty * least.clusters as f32)
            .fold(f32::MAX, f32::min);
        Self { best, evidence, rows, penalty, least_penalised }
    }

    fn at(&self, clusters: usize) -> &Totals {
        self.best.range(..=clusters).next_back().map_or(&self.best[&1], |(_, totals)| totals)
    }

    pub fn describe(&self, totals: &Totals) -> Features {
        let (k, count) = (totals.clusters, totals.clusters as f32);
        let (whole, same) = (self.at(1), self.at(k));
        let log_error =
            |totals: &Totals| (totals.squared_error + 1e-9 * whole.squared_error + 1e-20).ln();
        let [fewer, more] = [self.at(k - 1), self.at(k + 1)];
        let most_evident = self.evidence.iter().copied().fold(f64::MIN, f64::max);
        let shortfall = |k: usize| {
            self.evidence.get(k - 1).map_or(0.0, |evidence| (most_evident - evidence) as f32)
        };
        let mut features = vec![
            count.ln(),
            1.0 / count,
            count.ln() - totals.entropy,
            squash(log_error(whole) - log_error(totals)),
            squash(10.0 * (log_error(totals) - log_error(same))),
            squash(count * (log_error(fewer) - log_error(same))),
            squash(count * (log_error(same) - log_error(more))),
            squash(whole.misfit - totals.misfit),
            squash(50.0 * (totals.misfit - same.misfit)),
            squash(20.0 * (totals.misfit + self.penalty * count - self.least_penalised)),
            squash(10.0 * count * (fewer.misfit - same.misfit)),
            squash(10.0 * count * (same.misfit - more.misfit)),
            f32::from(u8::from(k <= self.evidence.len())),
            shortfall(k).ln_1p(),
            squash(20.0 * shortfall(k) / self.rows),
            shortfall(1).ln_1p(),
            squash(20.0 * shortfall(1) / self.rows),
        ];
        for scale in 0..2 {
            let cut = totals.cuts[scale] + 1.0;
            features.extend([
                (cut / self.rows).ln(),
                (cut / (same.cuts[scale] + 1.0)).ln(),
                ((more.cuts[scale] + 1.0) / cut).ln(),
            ]);
        }
        features
    }
}
