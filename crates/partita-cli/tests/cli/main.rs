//! The `partita` command, run as a user runs it.

mod columns;
mod commands;
mod compare;
mod faults;
mod models;
mod rules;
mod saved_forms;
mod support;
