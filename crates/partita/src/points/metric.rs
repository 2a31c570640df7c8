//! Metrics, each as an embedding in which Euclidean distance orders pairs the same way.

use serde::{Deserialize, Serialize};

use super::{Points, Real};
use crate::error::require;
use crate::{Error, Result};

/// The Earth's mean radius.
const EARTH_RADIUS_KM: f64 = 6371.0088;

/// How the distance between two rows is measured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// The straight line.
    #[default]
    Euclidean,
    /// Direction only: the straight line between rows scaled to length 1.
    Cosine,
    /// Latitude then longitude, in degrees; distances are in km.
    Geo,
}

impl Metric {
    /// The name that options use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Euclidean => "euclidean",
            Self::Cosine => "cosine",
            Self::Geo => "geo",
        }
    }

    /// The rows in the Euclidean space that is clustered: unchanged, on the unit sphere, or on
    /// the globe in three dimensions.
    pub fn embed<'a, T: Real>(self, points: &'a Points<'_, T>) -> Result<Points<'a, T>> {
        let columns = match self {
            Self::Euclidean => return Ok(points.view()),
            Self::Cosine => points.columns(),
            Self::Geo => {
                let found = points.columns();
                require!(
                    found == 2,
                    "the geo metric needs two columns, latitude then longitude, not {found}"
                );
                3
            }
        };
        let mut values = Vec::with_capacity(points.rows() * columns);
        for (index, row) in points.iter().enumerate() {
            if let Some(fault) = self.fault(row) {
                return Err(Error::InvalidInput(format!("row {index} (counting from 0) {fault}")));
            }
            match self {
                Self::Geo => {
                    values.extend(on_globe(row[0].to_f64(), row[1].to_f64()).map(T::from_f64))
                }
                _ => values.extend(unit_vector(row).map(T::from_f64)),
            }
        }
        Ok(Points::trusted(values, columns))
    }

    /// Why this metric cannot measure a row, worded to follow the row's name.
    pub fn fault<T: Real>(self, row: &[T]) -> Option<String> {
        match (self, row) {
            (Self::Cosine, _) if row.iter().all(|&value| value == T::ZERO) => {
                Some("is all zeros, so it has no direction for the cosine metric".into())
            }
            (Self::Geo, [latitude, _]) if latitude.to_f64().abs() > 90.0 => Some(format!(
                "has latitude {latitude}, outside -90 to 90; latitude must come before longitude"
            )),
            (Self::Geo, [_, longitude]) if longitude.to_f64().abs() > 360.0 => {
                Some(format!("has longitude {longitude}, outside -360 to 360"))
            }
            _ => None,
        }
    }

    /// A point of the embedded space, such as a cluster's mean, in the user's columns.
    pub fn restore(self, embedded: &[f64]) -> Vec<f64> {
        match (self, embedded) {
            (Self::Geo, &[x, y, z]) => {
                vec![z.atan2(x.hypot(y)).to_degrees(), y.atan2(x).to_degrees()]
            }
            _ => embedded.to_vec(),
        }
    }

    /// The distance that users expect for a straight line of the embedded space: for `Geo`, the
    /// great circle over that chord.
    pub fn length(self, straight: f64) -> f64 {
        match self {
            Self::Geo => {
                let diameter = 2.0 * EARTH_RADIUS_KM;
                diameter * (straight / diameter).clamp(-1.0, 1.0).asin()
            }
            _ => straight,
        }
    }
}

impl std::str::FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::Euclidean, Self::Cosine, Self::Geo]
            .into_iter()
            .find(|metric| metric.name() == name)
            .ok_or_else(|| {
                Error::InvalidInput(format!(
                    "unknown metric {name:?}; use euclidean, cosine or geo"
                ))
            })
    }
}

fn on_globe(latitude: f64, longitude: f64) -> [f64; 3] {
    // 180 and -180 must give the same bits, or one place would count as two.
    let (sin_longitude, cos_longitude) = longitude.rem_euclid(360.0).to_radians().sin_cos();
    let (sin_latitude, cos_latitude) = latitude.to_radians().sin_cos();
    [cos_latitude * cos_longitude, cos_latitude * sin_longitude, sin_latitude]
        .map(|value| value * EARTH_RADIUS_KM)
}

fn unit_vector<T: Real>(row: &[T]) -> impl Iterator<Item = f64> {
    // Dividing by the largest value first keeps the squares from overflowing or vanishing.
    let largest = row.iter().fold(0.0, |largest: f64, value| largest.max(value.to_f64().abs()));
    let scaled = row.iter().map(move |value| value.to_f64() / largest);
    let length = scaled.clone().map(|value| value * value).sum::<f64>().sqrt();
    scaled.map(move |value| value / length)
}
