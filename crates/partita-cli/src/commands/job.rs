//! The start that `cluster`, `kmeans` and `resize` share: from flags to points and constraints.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use partita::Constraints;

use crate::args::{FeatureArgs, FileArgs, OutputArgs, RuleArgs, SizeArgs};
use crate::features::{Claim, Dataset, Request};
use crate::output::Outputs;
use crate::session::Session;
use crate::table::{Groups, Table};

#[derive(clap::Args)]
pub struct JobArgs {
    /// The table: CSV, TSV or text (also gzipped), Excel, Parquet, .npy, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    pub sizes: SizeArgs,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    input: FileArgs,
}

pub struct Job<'a> {
    pub outputs: Outputs<'a>,
    pub table: Arc<Table>,
    pub dataset: Dataset,
    pub constraints: Constraints,
    /// The partition to start from; empty if no column of labels was named.
    pub given: Vec<u32>,
}

impl JobArgs {
    /// `model` is where a model will be saved. With `labels`, the table needs no measurements.
    pub fn open<'a>(
        &'a self,
        model: Option<&'a Path>,
        labels: Option<&str>,
        session: &Session,
    ) -> Result<Job<'a>> {
        let inputs: Vec<&Path> =
            self.rules.files().chain([&self.file]).map(PathBuf::as_path).collect();
        let outputs = Outputs::check(&self.output, model, &inputs)?;
        let mut table = session.read(&self.file, &self.input)?;
        outputs.check_room(&table)?;

        let labels = labels.map(|name| Claim::required(&table, name, "--labels")).transpose()?;
        let claims: Vec<Claim> = self.rules.claims(&table)?.into_iter().chain(labels).collect();
        for claim in claims.iter().filter(|claim| claim.flag != "--load") {
            table.contents[claim.column].holds_names = true;
        }
        let table = Arc::new(table);
        let request = Request {
            features_are_optional: labels.is_some(),
            is_saved: model.is_some(),
            ..Request::new(&self.features, self.input.missing, claims)
        };
        let mut dataset = Dataset::prepare(&table, &request)?;
        let (given, clusters) = labels.map_or_else(Default::default, |claim| {
            let groups = Groups::read(&table, claim.column, dataset.table_rows());
            dataset.warnings.extend(groups.near_twins(&table.names[claim.column]));
            (groups.labels(), groups.names)
        });
        let constraints = self.rules.constraints(&self.sizes, &table, &mut dataset, clusters)?;
        session.warn(&dataset.warnings);
        Ok(Job { outputs, table, dataset, constraints, given })
    }
}
