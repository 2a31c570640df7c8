//! The `partita` command: tables in and out, the commands, and the report.

mod args;
mod commands;
mod constraints;
mod features;
mod limits;
mod listing;
mod memory;
mod model;
mod output;
mod profile;
pub mod report;
mod session;
mod table;
mod words;

use std::ffi::OsString;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use clap::Parser;
use partita::Error;

pub use features::{AnyPoints, Recipe};

use commands::Arguments;
use output::files;
use session::Session;

const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
const IMPOSSIBLE: u8 = 3;
const NOT_FOUND: u8 = 4;
const INTERRUPTED: u8 = 130;

/// The last panic's message. A reader turns its own panics into errors, so none is printed at once.
static PANIC: Mutex<String> = Mutex::new(String::new());

/// Runs the command with these arguments, the program's name first, and returns its exit status.
///
/// It takes over the process's handling of Ctrl-C and of panics.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let typed: Vec<OsString> = arguments.into_iter().collect();
    let Arguments { command, run } = match Arguments::try_parse_from(&typed) {
        Ok(arguments) => arguments,
        Err(error) => {
            error.print().ok();
            return if error.use_stderr() { BAD_INPUT } else { 0 };
        }
    };
    install_handlers();
    let session = Session::new(run, &typed);
    let work = || session.run.install(|| Ok(command.run(&session)))?;
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let message = PANIC.lock().unwrap_or_else(PoisonError::into_inner);
        Err(Error::Internal(format!("a fault in Partita itself: {message}")).into())
    });
    session.clear_progress();
    files::discard();
    result.map_or_else(|error| report_failure(&error), |()| 0)
}

fn install_handlers() {
    std::panic::set_hook(Box::new(|panic| {
        *PANIC.lock().unwrap_or_else(PoisonError::into_inner) = panic.to_string();
    }));
    let interrupt = || {
        let _no_more_files = files::discard();
        writeln!(std::io::stderr(), "\ninterrupted").ok();
        std::process::exit(INTERRUPTED.into());
    };
    ctrlc::set_handler(interrupt).ok();
    // SAFETY: ignoring a signal runs no code. A write past the file size limit then fails like
    // any other, where it would have killed the process and left a temporary file.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

fn report_failure(error: &anyhow::Error) -> u8 {
    let (status, kind) = match error.downcast_ref::<Error>() {
        Some(Error::Infeasible(_)) => (IMPOSSIBLE, "impossible: "),
        Some(Error::NotFound(_)) => (NOT_FOUND, "none found: "),
        Some(Error::Internal(_) | Error::Cancelled) => (FAILED, ""),
        None if error.is::<files::CannotWrite>() => (FAILED, ""),
        Some(Error::InvalidInput(_) | Error::OutOfMemory(_)) | None => (BAD_INPUT, ""),
    };
    writeln!(std::io::stderr(), "error: {kind}{}", words::printable(&format!("{error:#}"))).ok();
    status
}
