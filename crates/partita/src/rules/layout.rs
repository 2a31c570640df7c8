//! An assignment of items that may break rules, with the running totals that tell.

use super::Problem;
use crate::assignment::UNASSIGNED;

/// Stands for no item.
pub(super) const NOBODY: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct Layout<'a> {
    pub problem: &'a Problem<'a>,
    pub labels: Vec<u32>,
    pub members: Vec<Vec<u32>>,
    /// Each item's place among its cluster's members.
    places: Vec<u32>,
    /// Cluster by cluster, the sum of each resource.
    held: Vec<i64>,
}

/// The rivals that an item would meet in a cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Blockers {
    None,
    One(u32),
    Several,
}

impl<'a> Layout<'a> {
    /// Items labelled [`UNASSIGNED`] are left out.
    pub fn new(problem: &'a Problem<'a>, labels: &[u32]) -> Self {
        let mut layout = Self {
            problem,
            labels: vec![UNASSIGNED; labels.len()],
            members: vec![Vec::new(); problem.clusters],
            places: vec![0; labels.len()],
            held: vec![0; problem.clusters * problem.items.resources],
        };
        (0..).zip(labels).for_each(|(item, &label)| layout.put(item, label));
        layout
    }

    /// Moves an item to a cluster, or out of all of them.
    #[inline]
    pub fn put(&mut self, item: u32, cluster: u32) {
        let from = std::mem::replace(&mut self.labels[item as usize], cluster);
        if from == cluster {
            return;
        }
        if from != UNASSIGNED {
            let (members, place) = (&mut self.members[from as usize], self.places[item as usize]);
            members.swap_remove(place as usize);
            if let Some(&shifted) = members.get(place as usize) {
                self.places[shifted as usize] = place;
            }
            self.count(item, from, -1);
        }
        if cluster != UNASSIGNED {
            self.places[item as usize] = self.members[cluster as usize].len() as u32;
            self.members[cluster as usize].push(item);
            self.count(item, cluster, 1);
        }
    }

    #[inline]
    fn count(&mut self, item: u32, cluster: u32, sign: i64) {
        let weights = self.problem.items.weights_of(item as usize);
        let held = &mut self.held[cluster as usize * weights.len()..];
        held.iter_mut().zip(weights).for_each(|(held, weight)| *held += sign * weight);
    }

    /// What a cluster would hold of a resource if one item came and another went.
    #[inline]
    pub fn held(&self, cluster: u32, resource: usize, coming: u32, going: u32) -> i64 {
        let items = self.problem.items;
        let weight = |item: u32| match item {
            NOBODY => 0,
            item => items.weights[item as usize * items.resources + resource],
        };
        self.held[cluster as usize * items.resources + resource] + weight(coming) - weight(going)
    }

    /// How far that would be above (positive) or below (negative) the cluster's limits.
    #[inline]
    pub fn excess(&self, cluster: u32, resource: usize, coming: u32, going: u32) -> i64 {
        let held = self.held(cluster, resource, coming, going);
        let (min, max) = self.problem.limits(cluster as usize, resource);
        (held - max).max(0) - (min - held).max(0)
    }

    /// The same over all resources, without the sign.
    #[inline]
    pub fn breach(&self, cluster: u32, coming: u32, going: u32) -> i128 {
        let of = |&resource: &usize| {
            let excess = self.excess(cluster, resource, coming, going);
            i128::from(excess.abs()) * self.problem.worth[resource]
        };
        self.problem.bounded.iter().map(of).sum()
    }

    pub fn is_broken(&self, cluster: u32) -> bool {
        self.breach(cluster, NOBODY, NOBODY) > 0
    }

    #[inline]
    pub fn blockers(&self, item: u32, cluster: u32) -> Blockers {
        let mut found = Blockers::None;
        for rival in self.problem.items.conflicts.rivals(item) {
            if self.labels[rival as usize] == cluster {
                match found {
                    Blockers::One(first) if first != rival => return Blockers::Several,
                    _ => found = Blockers::One(rival),
                }
            }
        }
        found
    }

    /// Whether `coming` would meet no rival in a cluster once `going` has left it.
    #[inline]
    pub fn admits(&self, cluster: u32, coming: u32, going: u32) -> bool {
        coming == NOBODY
            || [Blockers::None, Blockers::One(going)].contains(&self.blockers(coming, cluster))
    }

    /// Items that share a cluster with an earlier item of one of their sets; one may repeat.
    pub fn clashing(&self) -> Vec<u32> {
        let mut holder = vec![(usize::MAX, NOBODY); self.problem.clusters];
        let mut clashing = Vec::new();
        for (index, set) in self.problem.items.conflicts.sets.iter().enumerate() {
            for &item in set {
                match holder.get_mut(self.labels[item as usize] as usize) {
                    Some(&mut (set, other)) if set == index => {
                        clashing.push(if self.problem.is_pinned(item) { other } else { item });
                    }
                    Some(holder) => *holder = (index, item),
                    None => {}
                }
            }
        }
        clashing
    }

    pub fn is_valid(&self) -> bool {
        !(0..self.problem.clusters as u32).any(|cluster| self.is_broken(cluster))
            && self.clashing().is_empty()
    }
}
