//! The client's side: Lloyd's iteration from each pass's totals, then the settling of exact sizes.

use super::descent::Descent;
use super::settlement::{Outcome, Settlement};
use super::{Pass, Summary, Survey};
use crate::constraints::{Amount, Resolved, Sizes};
use crate::error::require;
use crate::kmeans::{Centres, Init, KMeansOptions, Momentum, kmeans, scale_bounds};
use crate::{Constraints, Points, Real, Result, Run};

#[derive(Debug)]
enum Stage {
    Descending(Descent),
    Settling(Settlement),
}

/// Drives the passes of one fit or one assignment.
#[derive(Debug)]
pub struct Coordinator {
    pass: Pass,
    resolved: Resolved,
    lengths: Vec<usize>,
    stage: Stage,
}

impl Coordinator {
    /// Starts from the best fit to `sample`, or from the centres that `options` gives.
    pub fn fit<T: Real>(
        survey: &Survey,
        sample: &Points<T>,
        options: &KMeansOptions,
        constraints: &Constraints,
        run: &Run,
    ) -> Result<Self> {
        require!(!constraints.has_rules(), "links, pins and loads need all rows on one machine");
        let rows = survey.rows()?;
        let clusters = options.clusters(rows, sample.columns(), constraints)?;
        let resolved = constraints.resolve(rows, clusters)?;
        let (centres, momentum) = if let Init::Centres(given) = &options.init {
            (Centres::new(&options.metric.embed(given)?, options.metric), Momentum::none())
        } else {
            let amounts = |sizes: Vec<usize>| sizes.into_iter().map(Amount::Rows).collect();
            let (min, max) =
                scale_bounds(resolved.min_sizes(), resolved.max_sizes(), sample.rows(), rows);
            let sizes = Sizes { min: amounts(min), max: amounts(max), ..Sizes::default() };
            let options = KMeansOptions { n_clusters: Some(clusters), ..options.clone() };
            (kmeans(sample, &options, &sizes.into(), run)?.centres, Momentum::new())
        };
        Self::start(survey, sample, &centres, resolved, (options, momentum), run)
    }

    /// Only assigns the rows to `centres`.
    pub fn assign<T: Real>(
        survey: &Survey,
        sample: &Points<T>,
        centres: &Centres,
        sizes: &Sizes,
        run: &Run,
    ) -> Result<Self> {
        let resolved =
            Constraints::from(sizes.clone()).resolve(survey.rows()?, centres.clusters())?;
        let once = KMeansOptions { max_iter: 1, ..KMeansOptions::default() };
        Self::start(survey, sample, centres, resolved, (&once, Momentum::none()), run)
    }

    fn start<T: Real>(
        survey: &Survey,
        sample: &Points<T>,
        centres: &Centres,
        resolved: Resolved,
        (options, momentum): (&KMeansOptions, Momentum),
        run: &Run,
    ) -> Result<Self> {
        let scale = survey.scale();
        let mut pass = Pass {
            metric: centres.metric(),
            scale,
            all_rows: resolved.rows(),
            centres: centres.embedded()?.values().iter().map(|value| value * scale).collect(),
            prices: vec![0.0; resolved.clusters()],
            watched: Vec::new(),
            tallied: Vec::new(),
            budget: 0,
        };
        let descent = run.install(|| {
            let new =
                |sample: &Points<T>| Ok(Descent::new(sample, pass.all_rows, options, momentum));
            let descent = pass.with_working(sample, new)?;
            descent.set_first_prices(&mut pass, &resolved, run)?;
            Ok(descent)
        })?;
        let stage = match options.max_iter {
            1 => Stage::Settling(Settlement::begin(&mut pass, 1)),
            _ => {
                pass.tallied = descent.common_rows();
                Stage::Descending(descent)
            }
        };
        Ok(Self { pass, resolved, lengths: survey.lengths().to_vec(), stage })
    }

    /// What to run on every block next.
    pub fn pass(&self) -> &Pass {
        &self.pass
    }

    /// Takes the summary of [`Coordinator::pass`] over all blocks; `None` asks for another pass.
    pub fn step(&mut self, summary: &Summary, run: &Run) -> Result<Option<Outcome>> {
        let Self { pass, resolved, lengths, stage } = self;
        let (found, expected) = (summary.sums.sizes.iter().sum::<i64>(), resolved.rows());
        require!(
            found == expected as i64,
            "the data had {expected} rows and now has {found}; it must be the same in every pass"
        );
        run.install(|| match stage {
            Stage::Settling(settlement) => settlement.step(pass, summary, resolved, lengths, run),
            Stage::Descending(descent) => {
                if let Some(iterations) = descent.step(pass, summary, resolved, run)? {
                    *stage = Stage::Settling(Settlement::begin(pass, iterations));
                }
                Ok(None)
            }
        })
    }
}
