//! Multiobjective clustering, and clustering under constraints on sizes, links and loads.

mod colouring;
mod error;
mod exact;
mod lists;
mod neighbors;
mod partition;
mod pool;
mod rules;
mod run;
mod search;
mod selection;
mod union_find;

pub mod assignment;
pub mod cluster;
pub mod constraints;
pub mod criteria;
pub mod distributed;
pub mod generate;
pub mod kmeans;
pub mod memory;
pub mod points;
pub mod resize;
pub mod study;
pub mod tradeoff;

pub use constraints::Constraints;
pub use error::{Error, Result};
pub use exact::MAX_EXACT_ROWS;
pub use points::{Metric, Points, Real};
pub use run::{Progress, Run};
