//! From a table to the points that are clustered: columns, missing values, scaling, metric.

mod choice;
mod extract;
mod recipe;
mod roles;
mod scaling;

use anyhow::{Context, Result, bail, ensure};
use partita::{Metric, Points, Real};

pub use choice::PassedOver;
pub use recipe::{Dimension, Encoding, Recipe, Scale};
pub use scaling::{Moments, moments};

use crate::args::{FeatureArgs, Missing, ScaleChoice};
use crate::table::Table;
use choice::Choice;
use extract::{Extracted, Extraction};

/// Points of either precision. [`with_points`](crate::with_points) opens them.
pub enum AnyPoints<'a> {
    /// Single precision.
    Single(Points<'a, f32>),
    /// Double precision.
    Double(Points<'a, f64>),
}

/// Evaluates the body with `&AnyPoints` as `&Points<f32>` or `&Points<f64>`.
macro_rules! with_points {
    ($any:expr, |$points:ident| $body:expr) => {
        match $any {
            $crate::features::AnyPoints::Single($points) => $body,
            $crate::features::AnyPoints::Double($points) => $body,
        }
    };
}
pub(crate) use with_points;

impl<'a> From<Points<'a, f32>> for AnyPoints<'a> {
    fn from(points: Points<'a, f32>) -> Self {
        Self::Single(points)
    }
}

impl<'a> From<Points<'a, f64>> for AnyPoints<'a> {
    fn from(points: Points<'a, f64>) -> Self {
        Self::Double(points)
    }
}

/// A column that a flag names for another purpose than to cluster on it.
#[derive(Debug, Clone, Copy)]
pub struct Claim {
    pub column: usize,
    pub flag: &'static str,
    /// Whether an empty cell in it is a missing value.
    pub is_required: bool,
}

impl Claim {
    pub fn optional(table: &Table, name: &str, flag: &'static str) -> Result<Self> {
        Ok(Self { column: table.column(name, flag)?, flag, is_required: false })
    }

    pub fn required(table: &Table, name: &str, flag: &'static str) -> Result<Self> {
        Ok(Self { is_required: true, ..Self::optional(table, name, flag)? })
    }
}

/// What a command wants from a table.
pub struct Request<'a> {
    pub features: &'a FeatureArgs,
    pub missing: Missing,
    pub claims: Vec<Claim>,
    /// Whether the command can do without measurements.
    pub features_are_optional: bool,
    /// Whether the recipe is going into a model.
    pub is_saved: bool,
}

impl<'a> Request<'a> {
    pub fn new(features: &'a FeatureArgs, missing: Missing, claims: Vec<Claim>) -> Self {
        Self { features, missing, claims, features_are_optional: false, is_saved: false }
    }
}

/// The points of a table, and how they were made.
pub struct Dataset {
    pub recipe: Recipe,
    /// The table's row behind each point.
    pub rows: Vec<u32>,
    pub passed_over: Vec<PassedOver>,
    pub scale_reason: String,
    /// Whether the metric follows from the columns' names.
    pub metric_is_inferred: bool,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    points: Option<AnyPoints<'static>>,
}

impl Dataset {
    /// Chooses the columns, scaling and metric for a table.
    pub fn prepare(table: &Table, request: &Request) -> Result<Self> {
        let choice = choice::choose(table, request)?;
        let mut warnings = Vec::new();
        let features =
            choice.columns.iter().map(|&column| choice::feature(table, column, &mut warnings));
        let recipe = Recipe {
            columns: features.collect::<Result<_>>()?,
            scale: Scale::None,
            metric: choice.metric,
        };
        let mut dataset = Self {
            passed_over: choice.passed_over,
            metric_is_inferred: request.features.metric.is_none() && choice.metric == Metric::Geo,
            warnings,
            ..Self::empty(recipe)
        };
        let extraction = Extraction {
            table,
            columns: &choice.columns,
            claims: &request.claims,
            missing: request.missing,
        };
        dataset.fill(&extraction, Some((request.features.scale, request.is_saved)))?;
        Ok(dataset)
    }

    /// Prepares new rows as a model's were.
    pub fn follow(table: &Table, recipe: Recipe, missing: Missing) -> Result<Self> {
        let Choice { columns, passed_over, .. } = choice::follow(table, &recipe)?;
        let scale_reason = "as in the model".into();
        let mut dataset = Self { passed_over, scale_reason, ..Self::empty(recipe) };
        dataset.fill(&Extraction { table, columns: &columns, claims: &[], missing }, None)?;
        Ok(dataset)
    }

    /// The points, which only a request with optional features may lack.
    pub fn points(&self) -> Result<&AnyPoints<'static>> {
        self.points.as_ref().context("the table has no column of measurements")
    }

    /// The table's rows behind the points.
    pub fn table_rows(&self) -> impl Iterator<Item = usize> + Clone {
        self.rows.iter().map(|&row| row as usize)
    }

    fn empty(recipe: Recipe) -> Self {
        Self {
            recipe,
            rows: Vec::new(),
            passed_over: Vec::new(),
            scale_reason: String::new(),
            metric_is_inferred: false,
            notes: Vec::new(),
            warnings: Vec::new(),
            points: None,
        }
    }

    /// `fit` holds the scaling to fit, and whether a model will need the medians.
    fn fill(&mut self, extraction: &Extraction, fit: Option<(ScaleChoice, bool)>) -> Result<()> {
        let Extraction { table, columns, .. } = *extraction;
        self.notes = table.notes().to_vec();
        self.notes.extend(
            columns.iter().find_map(|&column| table.contents[column].presumption(table, column)),
        );
        let is_double = columns.iter().any(|&column| table.contents[column].double);
        if is_double || self.recipe.metric == Metric::Geo {
            self.fill_as::<f64>(extraction, fit)
        } else {
            self.fill_as::<f32>(extraction, fit)
        }
    }

    fn fill_as<T: Real>(
        &mut self,
        extraction: &Extraction,
        fit: Option<(ScaleChoice, bool)>,
    ) -> Result<()>
    where
        AnyPoints<'static>: From<Points<'static, T>>,
    {
        let Extracted { mut values, rows, notes } = extraction.run::<T>(&mut self.recipe)?;
        self.rows = rows;
        self.notes.extend(notes);
        let width = self.recipe.width();
        if width == 0 {
            return Ok(());
        }
        if let Some((scale, is_saved)) = fit {
            if self.rows.len() == width {
                self.warnings.extend(
                    Points::new(&values[..], width)?.distance_matrix_warning().map(Into::into),
                );
            }
            if is_saved {
                scaling::record_medians(&values, &mut self.recipe);
            }
            self.scale_reason = scaling::fit(&values, &mut self.recipe, scale);
        }
        scaling::apply(&mut values, &self.recipe);
        self.check_rows(extraction.table, &values)?;
        // Every method works on a sorted copy.
        partita::memory::require(size_of_val(&values[..]))?;
        self.points = Some(Points::new(values, width)?.into());
        Ok(())
    }

    /// Makes the library's checks here, where a row can be named as the user knows it.
    fn check_rows<T: Real>(&self, table: &Table, values: &[T]) -> Result<()> {
        let Recipe { metric, scale, .. } = self.recipe;
        if metric == Metric::Euclidean && scale == Scale::None {
            return Ok(());
        }
        for (row, values) in self.table_rows().zip(values.chunks_exact(self.recipe.width())) {
            let is_finite = values.iter().all(|value| value.is_finite());
            ensure!(is_finite, "{} lies too far from the others to be scaled", table.row_name(row));
            if let Some(fault) = metric.fault(values) {
                let advice = if self.metric_is_inferred {
                    ". If these are not degrees, add --metric euclidean"
                } else {
                    ""
                };
                bail!("{} {fault}{advice}", table.row_name(row));
            }
        }
        Ok(())
    }
}
