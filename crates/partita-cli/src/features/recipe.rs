//! How a table's columns become the numbers that are clustered.

use partita::Metric;
use serde::{Deserialize, Serialize};

use crate::table::collapse_lists;

/// How columns are brought to a common scale.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    #[default]
    None,
    Standard,
    Robust,
}

/// One column of the table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    #[serde(flatten)]
    pub encoding: Encoding,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Encoding {
    /// A value becomes `(value - centre) / spread`.
    Number { centre: f64, spread: f64, median: Option<f64>, unit: String },
    /// Each value gets a column that holds 1 or 0.
    Categories { values: Vec<String> },
}

impl Feature {
    /// A column that is taken as it is.
    pub fn number(name: &str, unit: &str) -> Self {
        let encoding =
            Encoding::Number { centre: 0.0, spread: 1.0, median: None, unit: unit.into() };
        Self { name: name.into(), encoding }
    }

    /// How many columns of numbers it becomes.
    pub fn width(&self) -> usize {
        match &self.encoding {
            Encoding::Number { .. } => 1,
            Encoding::Categories { values } => values.len(),
        }
    }
}

/// The columns, their scaling and the metric.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub(crate) columns: Vec<Feature>,
    pub(crate) scale: Scale,
    pub(crate) metric: Metric,
}

/// One column of the numbers that are clustered.
pub struct Dimension {
    pub name: String,
    pub is_category: bool,
    centre: f64,
    spread: f64,
}

impl Dimension {
    /// A clustered value in the table's units.
    pub fn restore(&self, value: f64) -> f64 {
        value * self.spread + self.centre
    }

    pub fn scale(&self, value: f64) -> f64 {
        // Halves, because the gap between two finite values can overflow.
        (value * 0.5 - self.centre * 0.5) / self.spread * 2.0
    }
}

impl Recipe {
    /// For numbers that are clustered as they are.
    pub fn unscaled(names: &[String], metric: Metric) -> Self {
        let columns = names.iter().map(|name| Feature::number(name, "")).collect();
        Self { columns, scale: Scale::None, metric }
    }

    pub(crate) fn width(&self) -> usize {
        self.columns.iter().map(Feature::width).sum()
    }

    /// The columns in use, as a user names them.
    pub(crate) fn names(&self) -> Vec<String> {
        collapse_lists(self.columns.iter().map(|feature| feature.name.as_str()))
    }

    pub(crate) fn dimensions(&self) -> Vec<Dimension> {
        let mut dimensions = Vec::new();
        for Feature { name, encoding } in &self.columns {
            match *encoding {
                Encoding::Number { centre, spread, .. } => {
                    dimensions.push(Dimension {
                        name: name.clone(),
                        is_category: false,
                        centre,
                        spread,
                    });
                }
                Encoding::Categories { ref values } => {
                    dimensions.extend(values.iter().map(|value| Dimension {
                        name: format!("{name} = {value}"),
                        is_category: true,
                        centre: 0.0,
                        spread: 1.0,
                    }))
                }
            }
        }
        dimensions
    }
}
