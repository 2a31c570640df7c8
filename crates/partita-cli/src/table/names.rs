//! Finds columns by name, whatever the letter case and spacing.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use unicode_normalization::UnicodeNormalization;

use crate::words::{list, quote};

/// Ways to spell a name, from the exact one to the loosest.
const SPELLINGS: [fn(&str) -> String; 3] = [
    |name| name.trim().to_owned(),
    |name| name.nfkc().collect::<String>().trim().to_lowercase(),
    |name| {
        name.nfkc()
            .flat_map(char::to_lowercase)
            .filter(|c| !c.is_whitespace() && !"_-.".contains(*c))
            .collect()
    },
];

pub struct NameIndex<'a> {
    names: &'a [String],
    by_spelling: [HashMap<String, Vec<usize>>; 3],
}

impl<'a> NameIndex<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let by_spelling = SPELLINGS.map(|spell| {
            let mut columns = HashMap::<_, Vec<_>>::new();
            for (column, name) in names.iter().enumerate() {
                columns.entry(spell(name)).or_default().push(column);
                if let Some(list) = list_name(name) {
                    columns.entry(spell(list)).or_default().push(column);
                }
            }
            columns
        });
        Self { names, by_spelling }
    }

    /// The column of this name, or the columns of this list. `asker` is who wants it.
    pub fn find(&self, name: &str, asker: &str) -> Result<&[usize]> {
        let mut matches = self
            .by_spelling
            .iter()
            .zip(SPELLINGS)
            .filter_map(|(index, spell)| index.get(&spell(name)));
        let Some(columns) = matches.next() else {
            let known = collapse_lists(self.names.iter().map(String::as_str));
            bail!("{asker} names {}, but the columns are {}", quote(name), list(&known, 30));
        };
        let found = collapse_lists(columns.iter().map(|&column| self.names[column].as_str()));
        if found.len() > 1 {
            bail!(
                "{asker} names {}, which could be any of {}; spell it exactly",
                quote(name),
                list(&found, 5)
            );
        }
        Ok(columns)
    }

    pub fn find_one(&self, name: &str, asker: &str) -> Result<usize> {
        match self.find(name, asker)? {
            &[column] => Ok(column),
            _ => bail!("{asker} names {}, which holds lists, not single values", quote(name)),
        }
    }

    /// The columns of a flag's values, each a name or several separated by commas.
    pub fn find_all(&self, values: &[String], flag: &str) -> Result<Vec<usize>> {
        let mut columns = Vec::new();
        for value in values {
            let pieces: Vec<&str> =
                value.split(',').filter(|piece| !piece.trim().is_empty()).collect();
            let mut start = 0;
            while start < pieces.len() {
                // A name may hold commas itself.
                let joined = (start + 1..=pieces.len().min(start + 4)).rev();
                let mut joined = joined.filter_map(|end| {
                    let name = pieces[start..end].join(",");
                    let known = self.by_spelling[2].contains_key(&SPELLINGS[2](&name));
                    known.then_some((end, name))
                });
                let (end, name) = joined.next().unwrap_or((start + 1, pieces[start].into()));
                columns.extend(self.find(&name, flag)?);
                start = end;
            }
        }
        let mut seen = HashSet::new();
        columns.retain(|&column| seen.insert(column));
        Ok(columns)
    }
}

/// The name of the list that a column such as `embedding[3]` is part of.
pub fn list_name(name: &str) -> Option<&str> {
    let (list, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    index.parse::<usize>().is_ok().then_some(list)
}

/// The names, with each list's columns under the list's name.
pub fn collapse_lists<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<&str> = names.map(|name| list_name(name).unwrap_or(name)).collect();
    names.dedup();
    names.into_iter().map(Into::into).collect()
}

/// Hands out names that no column has yet: `cluster`, then `cluster_2` and so on.
#[derive(Default)]
pub struct FreshNames(HashMap<String, usize>);

impl FreshNames {
    /// Spreadsheets and databases take names that differ only in letter case to be the same.
    pub fn beside(names: &[String]) -> Self {
        Self(names.iter().map(|name| (name.to_lowercase(), 1)).collect())
    }

    pub fn take(&mut self, wanted: &str) -> String {
        let key = wanted.to_lowercase();
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name.to_lowercase()) {
            let last = self.0.entry(key.clone()).and_modify(|last| *last += 1).or_insert(2);
            name = format!("{wanted}_{last}");
        }
        self.0.insert(name.to_lowercase(), 1);
        name
    }
}
