//! The commands, one in each file.

mod assign;
mod cluster;
mod compare;
mod generate;
mod job;
mod kmeans;
mod resize;
mod score;
mod tradeoff;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};

use crate::args::RunArgs;
use crate::session::Session;
use crate::words::plural;

const EXAMPLES: &str = "\
Examples:
  partita cluster customers.csv -o groups.csv --report groups.html
  partita kmeans pupils.xlsx --group-size 25 -o classes.xlsx
  partita resize staff.csv --labels team --sizes 12,12,16 -o teams.csv

Exit status: 0 done; 2 bad usage or input; 3 constraints proved impossible;
4 none found within the search budget; 1 anything else.";

/// Finds groups in a table: of any shape and number, or of the sizes that you need.
#[derive(Parser)]
#[command(name = "partita", version, arg_required_else_help = true, max_term_width = 100, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find the groups in a table, of any shape, without knowing how many there are
    Cluster(cluster::Args),
    /// Cut a table into compact groups of the sizes that you need
    Kmeans(kmeans::Args),
    /// Change groups that you have as little as possible to meet new sizes
    Resize(resize::Args),
    /// Give new rows the clusters of a saved model
    Assign(assign::Args),
    /// Measure how good a partition is
    Score(score::Args),
    /// Find out which pair of criteria suits the data, by many runs of each
    Compare(compare::Args),
    /// Make data with known clusters, to compare criteria on
    Generate(generate::Args),
}

impl Command {
    pub fn run(&self, session: &Session) -> Result<()> {
        match self {
            Self::Cluster(args) => cluster::run(args, session),
            Self::Kmeans(args) => kmeans::run(args, session),
            Self::Resize(args) => resize::run(args, session),
            Self::Assign(args) => assign::run(args, session),
            Self::Score(args) => score::run(args, session),
            Self::Compare(args) => compare::run(args, session),
            Self::Generate(args) => generate::run(args, session),
        }
    }
}

fn check_solution(solution: usize, available: usize) -> Result<()> {
    ensure!(
        solution < available,
        "--solution {solution} was asked for, but this run has {}, numbered from 0",
        plural(available, "solution")
    );
    Ok(())
}
