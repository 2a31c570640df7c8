//! Multiobjective clustering, and clustering under constraints on sizes, links and loads.

mod error;
mod lists;
mod run;
mod union_find;

pub mod assignment;
pub mod constraints;
pub mod kmeans;
pub mod points;

pub use constraints::Constraints;
pub use error::{Error, Result};
pub use points::{Metric, Points, Real};
pub use run::{Progress, Run};
