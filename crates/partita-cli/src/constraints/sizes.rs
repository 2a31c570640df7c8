//! The size flags, whose values may name their clusters.

use anyhow::{Context, Result, bail, ensure};
use partita::constraints::{Amount, Sizes};

use crate::args::SizeArgs;
use crate::words::{list, quote};

fn name_and_size(entry: &str) -> (Option<&str>, &str) {
    entry.rsplit_once('=').map_or((None, entry), |(name, size)| (Some(name.trim()), size))
}

impl SizeArgs {
    /// The clusters that the flags name, in order of first mention.
    pub fn cluster_names(&self) -> Vec<String> {
        let entries = self.sizes.iter().chain(&self.min_size).chain(&self.max_size);
        let mut seen = std::collections::HashSet::new();
        let names = entries.filter_map(|entry| name_and_size(entry).0);
        names.filter(|&name| seen.insert(name)).map(Into::into).collect()
    }

    /// `clusters` are the names that values such as `north=40` refer to.
    pub fn resolve(&self, clusters: &[String]) -> Result<Sizes> {
        Ok(Sizes {
            balanced: self.balanced,
            exact: amounts(&self.sizes, clusters, None).context("in --sizes")?,
            min: amounts(&self.min_size, clusters, Some(Amount::Rows(0)))
                .context("in --min-size")?,
            max: amounts(&self.max_size, clusters, Some(Amount::Share(1.0)))
                .context("in --max-size")?,
            group_size: self.group_size,
        })
    }
}

/// `unnamed` is the amount of a cluster that a list of names leaves out.
fn amounts(
    entries: &[String],
    clusters: &[String],
    unnamed: Option<Amount>,
) -> Result<Vec<Amount>> {
    if !entries.iter().any(|entry| entry.contains('=')) {
        return entries.iter().map(|entry| Ok(entry.parse()?)).collect();
    }
    let mut amounts = vec![None; clusters.len()];
    for entry in entries {
        let (Some(name), size) = name_and_size(entry) else {
            bail!("{} names no cluster, but other values do; name all or none", quote(entry));
        };
        let Some(cluster) = clusters.iter().position(|known| known == name) else {
            bail!("there is no cluster {}; the clusters are {}", quote(name), list(clusters, 20));
        };
        ensure!(
            amounts[cluster].replace(size.parse()?).is_none(),
            "{} is named twice",
            quote(name)
        );
    }
    let complete = |(amount, name): (Option<Amount>, &String)| {
        amount.or(unnamed).with_context(|| format!("cluster {} has no size", quote(name)))
    };
    amounts.into_iter().zip(clusters).map(complete).collect()
}
