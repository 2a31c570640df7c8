//! Everything that a command writes and prints.

pub mod files;
pub mod summary;

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use partita::Constraints;
use partita::constraints::Review;
use serde_json::{Value, json};

use crate::args::OutputArgs;
use crate::features::Dataset;
use crate::listing::Listing;
use crate::model::Model;
use crate::report::{Explorer, Page};
use crate::session::Session;
use crate::table::{Format, FreshNames, NewColumn, Table, is_standard_stream};
use crate::words::quote;

/// The files that a command is to write, checked before it starts.
pub struct Outputs<'a> {
    table: Option<(&'a Path, Format)>,
    report: Option<&'a Path>,
    model: Option<&'a Path>,
}

/// A partition, and what its command has to say about it.
pub struct Outcome<'a> {
    pub labels: Vec<u32>,
    pub cluster_names: Vec<String>,
    pub constraints: &'a Constraints,
    pub review: Review,
    /// Further partitions, each with its clusters' names.
    pub alternatives: Vec<(Vec<u32>, Vec<String>)>,
    /// The paragraph above the list of clusters.
    pub headline: String,
    /// The paragraphs below it.
    pub details: Vec<String>,
    /// Tables that the report adds, under their headings.
    pub listings: Vec<(&'static str, Listing)>,
    /// The command's own keys.
    pub json: Value,
    /// The partitions that the report offers; without them it shows this one.
    pub explorer: Option<Explorer<'a>>,
    pub model: Option<Model>,
}

impl<'a> Outcome<'a> {
    pub fn new(
        labels: Vec<u32>,
        clusters: usize,
        constraints: &'a Constraints,
        review: Review,
        headline: String,
    ) -> Self {
        Self {
            labels,
            cluster_names: crate::constraints::cluster_names(&constraints.names.clusters, clusters),
            constraints,
            review,
            alternatives: Vec::new(),
            headline,
            details: Vec::new(),
            listings: Vec::new(),
            json: json!({}),
            explorer: None,
            model: None,
        }
    }
}

impl<'a> Outputs<'a> {
    pub fn check(args: &'a OutputArgs, model: Option<&'a Path>, inputs: &[&Path]) -> Result<Self> {
        let (table, report) = (args.output.as_deref(), args.report.as_deref());
        let paths: Vec<&Path> = [table, report, model].into_iter().flatten().collect();
        files::check(&paths, inputs)?;
        let table = table.map(|path| Format::of(path).map(|format| (path, format))).transpose()?;
        Ok(Self { table, report, model })
    }

    /// Fails before the work is done if the table will not fit its format.
    pub fn check_room(&self, table: &Table) -> Result<()> {
        self.table.map_or(Ok(()), |(_, format)| format.check_room(table))
    }

    pub fn wants_model(&self) -> bool {
        self.model.is_some()
    }

    /// Writes every file, then prints the summary.
    pub fn finish(
        &self,
        session: &Session,
        table: &Table,
        dataset: &Dataset,
        mut outcome: Outcome,
    ) -> Result<()> {
        let (names, review) = (&outcome.cluster_names, &outcome.review);
        let mut json = summary::json(table, dataset, names, review, session.run.seed);
        if !outcome.constraints.is_empty() {
            json["constraints"] = json!(review);
        }
        for (key, value) in outcome.json.as_object_mut().into_iter().flatten() {
            json[key] = value.take();
        }
        let input = summary::input(table, dataset);
        let mut written = Vec::new();
        if let Some(path) = self.report {
            session.stage("Drawing the report");
            let single = || Explorer::single(&outcome.labels, review, session.command_line());
            let explorer = outcome.explorer.take().unwrap_or_else(single);
            let name = table.path.file_name().filter(|_| !is_standard_stream(&table.path));
            let mut page = Page::new(&format!(
                "Clusters in {}",
                name.map_or("the data".into(), |name| name.to_string_lossy())
            ));
            page.paragraphs(None, dataset.warnings.iter().chain([&outcome.headline]));
            page.explorer(
                &explorer,
                dataset.points().ok(),
                &dataset.recipe,
                &outcome.constraints.names,
                &session.run,
            )?;
            outcome
                .listings
                .drain(..)
                .for_each(|(heading, listing)| page.listing(heading, listing));
            page.paragraphs(Some("Input"), &input);
            files::stage(path, |out| page.write(out))?;
            written.push(format!("Wrote the report to {}.", path.display()));
        }
        if let Some((path, model)) = self.model.zip(outcome.model.as_ref()) {
            files::stage(path, |out| model.write(out))?;
            written.push(format!("Saved the model to {}.", path.display()));
        }
        if let Some((path, format)) = self.table {
            session.stage("Writing the table");
            let (columns, renamed) = new_columns(table, dataset, &outcome);
            if is_standard_stream(path) {
                session.clear_progress();
            }
            files::stage(path, |out| format.write(table, &columns, out))?;
            json["cluster_column"] = json!(columns[0].name);
            if format != Format::Npy {
                written.extend(renamed);
            }
            if !is_standard_stream(path) {
                written.push(format!("Wrote the labels to {}.", path.display()));
            }
        }
        files::commit()?;

        let text = || {
            let clusters = summary::clusters(dataset, &outcome.labels, names, review);
            let mut paragraphs = vec![input.join("\n"), outcome.headline.clone(), clusters];
            paragraphs.extend(outcome.details.iter().cloned());
            paragraphs.extend((!written.is_empty()).then(|| written.join("\n")));
            paragraphs.join("\n\n")
        };
        let paths = [self.table.map(|(path, _)| path), self.report, self.model];
        let stdout_is_taken = paths.into_iter().flatten().any(is_standard_stream);
        if stdout_is_taken {
            if let Some(summary) = session.summary(text, &json) {
                writeln!(std::io::stderr(), "{summary}").ok();
            }
            return Ok(());
        }
        session.print(text, &json)
    }
}

/// The label columns, and a sentence for each that had to take another name.
fn new_columns(
    table: &Table,
    dataset: &Dataset,
    outcome: &Outcome,
) -> (Vec<NewColumn>, Vec<String>) {
    let mut fresh = FreshNames::beside(&table.names);
    let mut renamed = Vec::new();
    let alternatives = outcome.alternatives.iter().map(|(labels, names)| (labels, names));
    let partitions = [(&outcome.labels, &outcome.cluster_names)].into_iter().chain(alternatives);
    let column = |(index, (labels, names)): (usize, (&Vec<u32>, &Vec<String>))| {
        let wanted = if index == 0 { "cluster".into() } else { format!("cluster_alt{index}") };
        let name = fresh.take(&wanted);
        if name != wanted {
            renamed.push(format!(
                "The table has a column {} already, so the new one is {}.",
                quote(&wanted),
                quote(&name)
            ));
        }
        let mut of_row = vec![None; table.rows()];
        dataset.table_rows().zip(labels).for_each(|(row, &label)| of_row[row] = Some(label));
        NewColumn::new(name, of_row, names)
    };
    let columns = partitions.enumerate().map(column).collect();
    (columns, renamed)
}
