//! Rows contracted along must-links into items, which are never split.

use std::collections::VecDeque;

use super::Constraints;
use super::conflicts::Conflicts;
use super::loads::Units;
use super::names::listed;
use crate::error::impossible_if;
use crate::lists::Lists;
use crate::union_find::UnionFind;
use crate::{Error, Result};

/// Marks an item that is not pinned, or a row that was not reached.
pub(crate) const FREE: u32 = u32::MAX;

/// The items of a problem, numbered in order of their first row.
#[derive(Debug, Clone)]
pub(crate) struct Items {
    /// Each row's item.
    pub of_row: Vec<u32>,
    /// Each item's rows.
    pub rows: Lists,
    /// Each item's cluster, or [`FREE`].
    pub pins: Vec<u32>,
    /// The number of resources: the row count, then each load.
    pub resources: usize,
    /// What each item takes of each resource, item by item, in whole units.
    pub weights: Vec<i64>,
    pub conflicts: Conflicts,
    /// The caller's row behind each row.
    pub(super) input_rows: Vec<u32>,
}

impl Items {
    /// Contracts the rows, taken in the order of `input_rows`.
    pub(super) fn new(source: &Constraints, units: &[Units], input_rows: Vec<u32>) -> Result<Self> {
        let mut position = vec![0; input_rows.len()];
        for (&input, row) in input_rows.iter().zip(0..) {
            position[input as usize] = row;
        }
        let mut joined = UnionFind::new(input_rows.len());
        for pair in source.must_link.sets().flat_map(|set| set.windows(2)) {
            joined.union(position[pair[0] as usize], position[pair[1] as usize]);
        }
        let (of_row, count) = joined.labels();
        let item_of = |input: u32| of_row[position[input as usize] as usize];

        let resources = 1 + source.loads.len();
        let mut weights = vec![0; count * resources];
        for (&item, &input) in of_row.iter().zip(&input_rows) {
            let weights = &mut weights[item as usize * resources..][..resources];
            weights[0] += 1;
            for ((weight, load), units) in weights[1..].iter_mut().zip(&source.loads).zip(units) {
                *weight += units.of(load.values[input as usize]);
            }
        }
        let pins = pins(source, count, item_of)?;
        let conflicts = Conflicts::new(conflict_sets(source, &pins, item_of)?, count);
        let rows = Lists::by_label(count, &of_row);
        Ok(Self { of_row, rows, pins, resources, weights, conflicts, input_rows })
    }

    pub fn len(&self) -> usize {
        self.pins.len()
    }

    #[inline]
    pub fn weights_of(&self, item: usize) -> &[i64] {
        &self.weights[item * self.resources..][..self.resources]
    }

    /// The caller's number for an item's first row.
    pub(super) fn first_input_row(&self, item: u32) -> u32 {
        self.input_rows[self.rows.get(item as usize)[0] as usize]
    }

    /// An item in the caller's words: its one row, its groups, or its linked rows.
    pub(super) fn describe(&self, item: u32, source: &Constraints) -> String {
        let mut rows: Vec<u32> =
            self.rows.get(item as usize).iter().map(|&row| self.input_rows[row as usize]).collect();
        rows.sort_unstable();
        let inside = |row: &u32| rows.binary_search(row).is_ok();
        let groups: Vec<_> =
            source.must_link.groups.iter().filter(|g| g.rows.first().is_some_and(inside)).collect();
        match groups[..] {
            _ if rows.len() == 1 => source.names.of_row(rows[0]),
            [] => format!("the must-linked group of {}", source.names.of_rows(&rows, ", ")),
            [group] if group.rows.len() == rows.len() => group.name.clone(),
            _ => format!(
                "the must-linked group around {}",
                listed(&groups, ", ", |group| group.name.clone())
            ),
        }
    }
}

fn pins(source: &Constraints, count: usize, item_of: impl Fn(u32) -> u32) -> Result<Vec<u32>> {
    let names = &source.names;
    let mut pins = vec![(FREE, FREE); count];
    for &(row, cluster) in &source.pinned {
        let (earlier, other) = std::mem::replace(&mut pins[item_of(row) as usize], (row, cluster));
        impossible_if!(
            other != FREE && other != cluster,
            "{} is pinned to {} and {} to {}, but {}",
            names.of_row(earlier),
            names.of_cluster(other as usize),
            names.of_row(row),
            names.of_cluster(cluster as usize),
            why_together(source, earlier, row)
        );
    }
    Ok(pins.into_iter().map(|(_, cluster)| cluster).collect())
}

/// The cannot-link sets as sorted lists of items, once none of them is bound to fail.
fn conflict_sets(
    source: &Constraints,
    pins: &[u32],
    item_of: impl Fn(u32) -> u32,
) -> Result<Lists> {
    let names = &source.names;
    let mut sets = Lists::new();
    let mut members: Vec<(u32, u32, u32)> = Vec::new();
    for (index, set) in source.cannot_link.sets().enumerate() {
        members.clear();
        members.extend(set.iter().map(|&row| (pins[item_of(row) as usize], item_of(row), row)));
        members.sort_unstable();
        for pair in members.windows(2) {
            let ((pin, item, row), (other_pin, other_item, other_row)) = (pair[0], pair[1]);
            let reason = if item == other_item {
                why_together(source, row, other_row)
            } else if pin != FREE && pin == other_pin {
                format!("pins put both in {}", names.of_cluster(pin as usize))
            } else {
                continue;
            };
            let group = source.cannot_link.name_of(index);
            return Err(Error::Infeasible(format!(
                "{} and {} cannot share a cluster{}, but {reason}",
                names.of_row(row),
                names.of_row(other_row),
                group.map_or(String::new(), |name| format!(" (both have {name})"))
            )));
        }
        members.sort_unstable_by_key(|member| member.1);
        sets.push(members.iter().map(|member| member.1));
    }
    Ok(sets)
}

/// The shortest chain of must-links between two rows of one item.
fn why_together(source: &Constraints, from: u32, to: u32) -> String {
    if from == to {
        return "they are the same row".into();
    }
    let mut sets = Lists::new();
    source.must_link.sets().for_each(|set| sets.push(set.iter().copied()));
    let rows = sets.iter().flatten().max().map_or(0, |&row| row as usize + 1);
    let sets_of = sets.inverted(rows);
    let mut toward_end = vec![(FREE, FREE); rows];
    let mut opened = vec![false; sets.len()];
    let mut queue = VecDeque::from([to]);
    while let Some(row) = queue.pop_front() {
        for &set in sets_of.get(row as usize) {
            if !std::mem::replace(&mut opened[set as usize], true) {
                for &next in sets.get(set as usize) {
                    if next != to && toward_end[next as usize].0 == FREE {
                        toward_end[next as usize] = (row, set);
                        queue.push_back(next);
                    }
                }
            }
        }
    }
    let mut steps = vec![(from, FREE)];
    while let Some(&(row, _)) = steps.last().filter(|step| step.0 != to) {
        steps.push(toward_end[row as usize]);
    }
    let step = |&(row, set): &(u32, u32)| {
        let name = source.names.of_row(row);
        match (set != FREE).then(|| source.must_link.name_of(set as usize)).flatten() {
            Some(group) => format!("{name} (same {group})"),
            None => name,
        }
    };
    format!("must-links join them: {}", listed(&steps, " - ", step))
}
