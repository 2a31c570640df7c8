//! Choosing among partitions: by control fronts as published, or by the learned ranker.

mod assessor;
mod baseline;
pub(crate) mod control;
mod nesting;
mod network;
mod order;
mod outline;
mod shape;

pub(crate) use assessor::{Assessor, Candidate};
pub use network::Ranker;
pub(crate) use network::logistic;
pub(crate) use order::{Place, diverse_order};

/// Inputs of the ranker. None depends on the data's units, position or row order.
type Features = Vec<f32>;

/// Keeps small values and tames large ones.
fn squash(value: f32) -> f32 {
    value.abs().ln_1p().copysign(value)
}
