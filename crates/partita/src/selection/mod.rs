//! Choosing among the members of a front.

pub(crate) mod control;
