//! Size-bounded k-means on rows that are spread over blocks, with no transport of its own.
//!
//! The caller moves small messages. It gathers a [`Survey`] of the blocks and a sample of their
//! rows, and gives both to a [`Coordinator`]. Then, until the coordinator has an [`Outcome`], it
//! runs the current [`Pass`] on every block and hands back the merged [`Summary`]. The outcome's
//! [`Labeller`] labels each block. Every step is a pure function, so any can be redone after a
//! failure, and merging in block order gives the same result on any number of machines.

mod coordinator;
mod descent;
mod labeller;
mod pass;
mod settlement;
mod summary;
mod survey;
#[cfg(test)]
mod tests;

pub use coordinator::Coordinator;
pub use labeller::Labeller;
pub use pass::Pass;
pub use settlement::Outcome;
pub use summary::Summary;
pub use survey::{MAX_DISTRIBUTED_ROWS, Survey, sampled_rows};
