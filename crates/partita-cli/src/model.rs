//! The model file. docs/model-file.md describes its format.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::CrcWriter;
use partita::cluster::Predictor;
use partita::kmeans::Centres;
use serde::{Deserialize, Serialize};

use crate::features::{Encoding, Recipe};
use crate::table::{describe, read_file};

const FORMAT: &str = "partita-model";
const VERSION: u64 = 1;
const DAMAGED: &str = "it is damaged, or not a file that --save-model wrote";

/// All that is needed to label new rows.
#[derive(Debug, Serialize, Deserialize)]
pub struct Model {
    #[serde(flatten)]
    pub recipe: Recipe,
    pub cluster_names: Vec<String>,
    pub assign_by: Assigner,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Assigner {
    Centres(Centres),
    Neighbors(Predictor),
}

/// The part that every version shares.
#[derive(Serialize, Deserialize)]
struct Envelope<M> {
    format: String,
    version: u64,
    crc32: Option<u32>,
    model: M,
}

impl Model {
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let file = Envelope {
            format: FORMAT.into(),
            version: VERSION,
            crc32: Some(self.checksum()?),
            model: self,
        };
        serde_json::to_writer(&mut *out, &file)?;
        Ok(writeln!(out)?)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let model = read_file(path).and_then(|bytes| Self::parse(&bytes));
        model.with_context(|| format!("cannot read the model {}", describe(path)))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let file: Envelope<Option<serde::de::IgnoredAny>> =
            serde_json::from_slice(bytes).context(DAMAGED)?;
        ensure!(file.format == FORMAT && file.version > 0, DAMAGED);
        ensure!(
            file.version <= VERSION,
            "it has format version {}, which is newer than this Partita reads (version {VERSION}); \
             upgrade Partita, or save the model again",
            file.version
        );
        let Envelope::<Self> { model, crc32, .. } =
            serde_json::from_slice(bytes).context(DAMAGED)?;
        let checksum = model.checksum()?;
        ensure!(
            crc32.is_none_or(|stated| stated == checksum),
            "it is damaged: its checksum does not match"
        );
        ensure!(
            model.is_consistent(),
            "it is damaged: its columns and clusters do not fit together"
        );
        Ok(model)
    }

    /// Over the content rather than the bytes, so that spacing and line ends may change.
    fn checksum(&self) -> Result<u32> {
        let mut sink = std::io::BufWriter::new(CrcWriter::new(std::io::sink()));
        serde_json::to_writer(&mut sink, self)?;
        sink.flush()?;
        Ok(sink.get_ref().crc().sum())
    }

    fn is_consistent(&self) -> bool {
        let is_usable = |encoding: &Encoding| match encoding {
            Encoding::Number { spread, .. } => *spread > 0.0,
            Encoding::Categories { values } => {
                !values.is_empty()
                    && values.iter().collect::<std::collections::HashSet<_>>().len() == values.len()
            }
        };
        let fits = match &self.assign_by {
            Assigner::Centres(centres) => {
                centres.embedded().is_ok()
                    && centres.clusters() == self.cluster_names.len()
                    && centres.metric() == self.recipe.metric
            }
            Assigner::Neighbors(predictor) => predictor.columns() == self.recipe.width(),
        };
        fits && !self.cluster_names.is_empty()
            && !self.recipe.columns.is_empty()
            && self.recipe.columns.iter().all(|feature| is_usable(&feature.encoding))
    }
}
