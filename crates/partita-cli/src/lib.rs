//! The `partita` command: tables in and out, the commands, and the report.

use std::ffi::OsString;

use clap::Parser;

/// Finds groups in a table, with or without constraints.
#[derive(Parser)]
#[command(name = "partita", version, arg_required_else_help = true)]
struct Arguments {}

/// Runs the command with these arguments, the program's name first, and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    Arguments::parse_from(arguments);
    0
}
