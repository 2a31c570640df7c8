//! One run of a command: its seed and threads, its progress bar and what it prints.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use partita::{Progress, Run};
use serde_json::Value;

use crate::args::{FileArgs, RunArgs};
use crate::output::files;
use crate::table::Table;
use crate::words::printable;

const TICK: Duration = Duration::from_millis(120);

pub struct Session {
    pub run: Run,
    args: RunArgs,
    /// The arguments as typed, without the program's name.
    typed: Vec<String>,
    /// Drawn only if standard error is a terminal.
    bar: ProgressBar,
}

impl Session {
    pub fn new(args: RunArgs, typed: &[OsString]) -> Self {
        let bar = if args.quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let mut run = Run { seed: args.seed, threads: args.threads, ..Run::default() };
        if !bar.is_hidden() {
            let style =
                ProgressStyle::with_template("{spinner} {elapsed:>3} [{bar:24}] {wide_msg}");
            bar.set_style(style.expect("the template is valid").progress_chars("=> "));
            bar.enable_steady_tick(TICK);
            let bar = bar.clone();
            run.progress = Some(Arc::new(move |progress| show(&bar, progress)));
        }
        let typed =
            typed.iter().skip(1).map(|argument| argument.to_string_lossy().into()).collect();
        Self { run, args, typed, bar }
    }

    /// Shows a stage that has no steps to count.
    pub fn stage(&self, stage: &'static str) {
        show(&self.bar, Progress { stage, done: 0, total: 1 });
    }

    pub fn clear_progress(&self) {
        self.bar.finish_and_clear();
    }

    pub fn read(&self, path: &Path, args: &FileArgs) -> Result<Table> {
        self.stage("Reading the table");
        Table::read(path, &args.read_options())
    }

    /// Prints to standard error, even under `--quiet`.
    pub fn warn(&self, warnings: &[String]) {
        for warning in warnings {
            self.bar
                .suspend(|| writeln!(std::io::stderr(), "warning: {}", printable(warning)).ok());
        }
    }

    pub fn wants_json(&self) -> bool {
        self.args.json
    }

    /// The JSON, the text or nothing, as the flags ask.
    pub fn summary(&self, text: impl FnOnce() -> String, json: &Value) -> Option<String> {
        let summary = if self.args.json {
            Some(json.to_string())
        } else {
            (!self.args.quiet).then(|| printable(&text()))
        };
        self.clear_progress();
        summary
    }

    /// Prints the summary to standard output.
    pub fn print(&self, text: impl FnOnce() -> String, json: &Value) -> Result<()> {
        let Some(summary) = self.summary(text, json) else { return Ok(()) };
        files::stage(Path::new("-"), |out| Ok(writeln!(out, "{summary}")?))
    }

    /// The command as a shell takes it, without `--solution` and the flags that only show things.
    pub fn command_line(&self) -> String {
        self.command_line_without(&[], &[])
    }

    /// The same, less some switches and some flags that take a value.
    pub fn command_line_without(&self, switches: &[&str], flags: &[&str]) -> String {
        let mut words = vec!["partita".to_owned()];
        let mut typed = self.typed.iter();
        while let Some(argument) = typed.next() {
            let (flag, value) = argument
                .split_once('=')
                .map_or((&**argument, None), |(flag, value)| (flag, Some(value)));
            if matches!(flag, "--json" | "--quiet" | "-q") || switches.contains(&flag) {
                continue;
            }
            if !matches!(flag, "--report" | "--solution") && !flags.contains(&flag) {
                let is_plain =
                    |letter: char| letter.is_ascii_alphanumeric() || "-_./,=%:".contains(letter);
                let is_plain = !argument.is_empty() && argument.chars().all(is_plain);
                words.push(if is_plain {
                    argument.clone()
                } else {
                    shlex::try_quote(argument).unwrap_or_default().into()
                });
            } else if value.is_none() {
                typed.next();
            }
        }
        words.join(" ")
    }
}

fn show(bar: &ProgressBar, Progress { stage, done, total }: Progress) {
    if bar.message() != stage {
        bar.set_message(stage);
    }
    bar.update(|state| {
        state.set_len(total.max(1) as u64);
        state.set_pos(done as u64);
    });
}
