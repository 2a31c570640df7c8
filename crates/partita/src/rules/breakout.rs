//! A local search for validity alone. It moves and swaps items to lessen a weighted sum of
//! breaches, and makes a breach weigh more each time that nothing helps (Morris's breakout).

use std::collections::HashSet;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::choices::Choices;
use super::layout::{Layout, NOBODY};
use crate::run::Random;
use crate::{Result, Run};

/// What one step samples: items of the cluster, clusters to send them to, partners to swap with.
const ITEMS: usize = 6;
const TARGETS: usize = 10;
const PARTNERS: usize = 5;
/// What any breach of a bound counts, besides its size in mean items.
const ANY_BREACH: f64 = 0.25;

/// The most items of a Kempe chain.
const LONGEST_CHAIN: usize = 1_000;

struct Breakout<'a, 'p> {
    layout: &'a mut Layout<'p>,
    near: Option<&'a Choices>,
    random: &'a mut Random,
    /// One mean item of each resource, inverted.
    per_item: Vec<f64>,
    cluster_weights: Vec<f64>,
    set_weights: Vec<f64>,
    /// Clusters that may be out of bounds, then items that may be with a rival.
    suspects: [Vec<u32>; 2],
    suspected: [Vec<bool>; 2],
    work: usize,
}

/// Tries for up to `budget` steps of work to make the layout valid, sending items only to their
/// `near` clusters if those are given.
pub(super) fn break_out(
    layout: &mut Layout,
    near: Option<&Choices>,
    budget: usize,
    random: &mut Random,
    run: &Run,
) -> Result<bool> {
    let problem = layout.problem;
    let (items, clusters) = (problem.items.len(), problem.clusters);
    let mut search = Breakout {
        near,
        random,
        per_item: problem.totals.iter().map(|&total| items as f64 / total.max(1) as f64).collect(),
        cluster_weights: vec![1.0; clusters * problem.items.resources],
        set_weights: vec![1.0; problem.items.conflicts.sets.len()],
        suspects: [Vec::new(), Vec::new()],
        suspected: [vec![false; clusters], vec![false; items]],
        work: 0,
        layout,
    };
    (0..clusters as u32).for_each(|cluster| search.suspect(0, cluster));
    search.layout.clashing().into_iter().for_each(|item| search.suspect(1, item));
    while let Some((cluster, item)) = search.next_fault() {
        if search.work > budget {
            return Ok(false);
        }
        run.check()?;
        search.step(cluster, item);
    }
    Ok(true)
}

impl Breakout<'_, '_> {
    fn suspect(&mut self, kind: usize, which: u32) {
        if !std::mem::replace(&mut self.suspected[kind][which as usize], true) {
            self.suspects[kind].push(which);
        }
    }

    /// A random broken cluster with [`NOBODY`], or a cluster with an item that clashes there.
    fn next_fault(&mut self) -> Option<(u32, u32)> {
        loop {
            let [clusters, items] = self.suspects.each_ref().map(Vec::len);
            if clusters + items == 0 {
                return None;
            }
            let drawn = self.random.random_range(0..clusters + items);
            let (kind, at) = if drawn < clusters { (0, drawn) } else { (1, drawn - clusters) };
            let which = self.suspects[kind][at];
            if kind == 0 && self.layout.is_broken(which) {
                return Some((which, NOBODY));
            }
            if kind == 1 && !self.layout.admits(self.layout.labels[which as usize], which, NOBODY) {
                return Some((self.layout.labels[which as usize], which));
            }
            self.suspects[kind].swap_remove(at);
            self.suspected[kind][which as usize] = false;
        }
    }

    fn step(&mut self, home: u32, clashing: u32) {
        let leavers: Vec<u32> = if clashing == NOBODY {
            self.sample(home, ITEMS)
        } else {
            let rivals = self.layout.problem.items.conflicts.rivals(clashing);
            let here = rivals.filter(|&rival| self.layout.labels[rival as usize] == home);
            here.take(1)
                .chain([clashing])
                .filter(|&at| !self.layout.problem.is_pinned(at))
                .collect()
        };
        let (mut best, mut least, mut ties) = (None, 0.0, 0);
        for leaver in leavers {
            for target in self.targets(home, leaver) {
                for partner in self.sample(target, PARTNERS) {
                    let change = self.change(home, leaver, target, partner);
                    if change < least {
                        (least, ties) = (change, 0);
                    }
                    if change == least && (leaver, partner) != (NOBODY, NOBODY) {
                        ties += 1;
                        if self.random.random_range(0..ties) == 0 {
                            best = Some([(leaver, target), (partner, home)]);
                        }
                    }
                }
            }
        }
        self.work += 1;
        if least == 0.0 {
            self.weigh_more(home, clashing);
            if clashing != NOBODY && self.swap_kempe_chain(clashing) {
                return;
            }
        }
        for (item, cluster) in best.into_iter().flatten() {
            if item != NOBODY {
                self.shift(item, cluster);
            }
        }
    }

    fn shift(&mut self, item: u32, cluster: u32) {
        self.suspect(0, self.layout.labels[item as usize]);
        self.suspect(0, cluster);
        self.suspect(1, item);
        self.layout.put(item, cluster);
    }

    /// Frees a cluster for an item by exchanging two clusters along a chain of rivals, which makes
    /// no new clash. Two crossing columns of sets as large as the number of clusters need this.
    fn swap_kempe_chain(&mut self, item: u32) -> bool {
        let (problem, labels) = (self.layout.problem, &self.layout.labels);
        let conflicts = &problem.items.conflicts;
        let mut taken: Vec<u32> =
            conflicts.rivals(item).map(|rival| labels[rival as usize]).collect();
        taken.shuffle(self.random);
        let is_alone = |&&at: &&u32| taken.iter().filter(|&&other| other == at).count() == 1;
        let mut scarce = taken.iter().take(4 * TARGETS).filter(is_alone);
        let (Some(&freed), Some(&spare), false) =
            (scarce.next(), scarce.next(), problem.is_pinned(item))
        else {
            return false;
        };
        let opposite = |at: u32| if labels[at as usize] == freed { spare } else { freed };
        let rivals_in = |cluster: u32, of: u32| {
            conflicts.rivals(of).filter(move |&at| labels[at as usize] == cluster && at != item)
        };
        let mut chain: Vec<u32> = rivals_in(freed, item).collect();
        let mut known: HashSet<u32> = chain.iter().copied().collect();
        for next in 0..LONGEST_CHAIN {
            let Some(&link) = chain.get(next) else { break };
            chain.extend(rivals_in(opposite(link), link).filter(|&at| known.insert(at)));
            self.work += 1 + conflicts.degree(link) / 4;
        }
        if chain.len() > LONGEST_CHAIN
            || chain.iter().any(|&link| problem.is_pinned(link))
            || rivals_in(spare, item).any(|rival| known.contains(&rival))
        {
            return false;
        }
        let moves: Vec<(u32, u32)> = chain.iter().map(|&link| (link, opposite(link))).collect();
        moves
            .into_iter()
            .chain([(item, freed)])
            .for_each(|(item, cluster)| self.shift(item, cluster));
        true
    }

    /// [`NOBODY`], and all or `count` of a cluster's items that may move.
    fn sample(&mut self, cluster: u32, count: usize) -> Vec<u32> {
        let members = &self.layout.members[cluster as usize];
        let mut drawn = match members.len() <= count {
            true => members.clone(),
            false => {
                (0..count).map(|_| members[self.random.random_range(0..members.len())]).collect()
            }
        };
        drawn.retain(|&item| !self.layout.problem.is_pinned(item));
        drawn.push(NOBODY);
        drawn
    }

    fn targets(&mut self, home: u32, leaver: u32) -> Vec<u32> {
        let clusters = self.layout.problem.clusters as u32;
        let guide = if leaver == NOBODY { self.sample(home, 1)[0] } else { leaver };
        let mut targets: Vec<u32> = match self.near.filter(|_| guide != NOBODY) {
            Some(near) => near.of(guide).iter().map(|offer| offer.cluster).collect(),
            None if clusters as usize <= TARGETS => (0..clusters).collect(),
            None => {
                let mut drawn: Vec<u32> =
                    (0..TARGETS).map(|_| self.random.random_range(0..clusters)).collect();
                let others = &self.suspects[0];
                for target in drawn.iter_mut().take(others.len().min(TARGETS / 3)) {
                    *target = others[self.random.random_range(0..others.len())];
                }
                drawn
            }
        };
        targets.retain(|&target| target != home);
        while targets.len() > TARGETS {
            targets.swap_remove(self.random.random_range(0..targets.len()));
        }
        targets
    }

    /// The change in weighted breaches if `leaver` and `partner` traded clusters.
    fn change(&mut self, home: u32, leaver: u32, target: u32, partner: u32) -> f64 {
        self.work += 1;
        let bounds = |cluster, coming, going| {
            self.penalty(cluster, coming, going) - self.penalty(cluster, NOBODY, NOBODY)
        };
        bounds(home, partner, leaver)
            + bounds(target, leaver, partner)
            + self.clash_change(leaver, target, partner)
            + self.clash_change(partner, home, leaver)
    }

    fn penalty(&self, cluster: u32, coming: u32, going: u32) -> f64 {
        let weights = &self.cluster_weights[cluster as usize * self.per_item.len()..];
        let of = |&resource: &usize| match self.layout.excess(cluster, resource, coming, going) {
            0 => 0.0,
            excess => {
                weights[resource] * (ANY_BREACH + excess.abs() as f64 * self.per_item[resource])
            }
        };
        self.layout.problem.bounded.iter().map(of).sum()
    }

    fn clash_change(&mut self, item: u32, to: u32, leaving: u32) -> f64 {
        if item == NOBODY {
            return 0.0;
        }
        let (conflicts, labels) = (&self.layout.problem.items.conflicts, &self.layout.labels);
        let mut change = 0.0;
        for &set in conflicts.sets_of.get(item as usize) {
            let rivals = conflicts.sets.get(set as usize);
            self.work += rivals.len() / 8;
            for &rival in rivals.iter().filter(|&&rival| rival != item) {
                let joins = labels[rival as usize] == to && rival != leaving;
                let quits = labels[rival as usize] == labels[item as usize];
                change +=
                    self.set_weights[set as usize] * f64::from(i8::from(joins) - i8::from(quits));
            }
        }
        self.work += conflicts.sets_of.get(item as usize).len() / 4;
        change
    }

    fn weigh_more(&mut self, cluster: u32, clashing: u32) {
        let (layout, items) = (&*self.layout, self.layout.problem.items);
        if clashing == NOBODY {
            for resource in 0..items.resources {
                let broken = layout.excess(cluster, resource, NOBODY, NOBODY) != 0;
                self.cluster_weights[cluster as usize * items.resources + resource] +=
                    f64::from(broken);
            }
            return;
        }
        let clashes = |&rival: &u32| rival != clashing && layout.labels[rival as usize] == cluster;
        for &set in items.conflicts.sets_of.get(clashing as usize) {
            self.set_weights[set as usize] +=
                f64::from(items.conflicts.sets.get(set as usize).iter().any(clashes));
        }
    }
}
