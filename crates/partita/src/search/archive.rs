//! PESA-II's archive of non-dominated solutions, with its grid of crowding.

use rand::RngExt;

use super::Genes;
use crate::run::Random;

const CAPACITY: usize = 1000;
const GRID: usize = 10;

pub(crate) struct Solution {
    pub genes: Genes,
    pub clusters: usize,
    /// Both minimised.
    pub costs: [f64; 2],
}

/// Which solutions compete.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Niches {
    /// All of them, as published.
    None,
    /// Only those with the same number of clusters.
    PerClusterCount,
}

/// At least as good in both costs, and better in one.
pub(crate) fn dominates(a: [f64; 2], b: [f64; 2]) -> bool {
    a[0] <= b[0] && a[1] <= b[1] && a != b
}

pub(crate) struct Archive {
    pub members: Vec<Solution>,
    niches: Niches,
}

impl Archive {
    pub fn new(niches: Niches) -> Self {
        Self { members: Vec::new(), niches }
    }

    /// Takes a solution that no member equals or dominates, if there is room for it.
    pub fn offer(
        &mut self,
        clusters: usize,
        costs: [f64; 2],
        genes: impl FnOnce() -> Genes,
        random: &mut Random,
    ) {
        let niches = self.niches;
        let competes = |member: &Solution| niches == Niches::None || member.clusters == clusters;
        let blocks = |member: &Solution| {
            member.costs[0] <= costs[0] && member.costs[1] <= costs[1] && competes(member)
        };
        if self.members.iter().any(blocks) {
            return;
        }
        self.members.retain(|member| !(dominates(costs, member.costs) && competes(member)));
        self.members.push(Solution { genes: genes(), clusters, costs });
        if self.members.len() > CAPACITY {
            // The newcomer stays only if some cell held more members than its own did.
            let cells = self.occupied_cells();
            let held = |cell: &Vec<usize>| cell.len() - usize::from(cell.last() == Some(&CAPACITY));
            let own = cells.iter().find(|cell| cell.last() == Some(&CAPACITY)).map_or(0, held);
            let evicted = match cells.iter().max_by_key(|cell| held(cell)) {
                Some(crowded) if held(crowded) > own => {
                    crowded[random.random_range(0..crowded.len())]
                }
                _ => CAPACITY,
            };
            self.members.swap_remove(evicted);
        }
    }

    /// The members of each occupied cell of a grid over the archive's ranges.
    pub(super) fn occupied_cells(&self) -> Vec<Vec<usize>> {
        let ranges = [0, 1].map(|side| {
            let finite = self
                .members
                .iter()
                .map(|member| member.costs[side])
                .filter(|cost| cost.is_finite());
            finite.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), cost| {
                (low.min(cost), high.max(cost))
            })
        });
        let mut cells = vec![Vec::new(); GRID * GRID];
        for (position, member) in self.members.iter().enumerate() {
            let [row, column] = [0, 1].map(|side| {
                let (low, high) = ranges[side];
                (((member.costs[side] - low) / (high - low) * GRID as f64) as usize).min(GRID - 1)
            });
            cells[row * GRID + column].push(position);
        }
        cells.retain(|cell| !cell.is_empty());
        cells
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Run;

    #[test]
    fn a_full_archive_trades_a_crowded_member_for_a_lonely_one() {
        let (mut archive, mut random) =
            (Archive::new(Niches::None), Run::default().random("test", 0));
        for step in (0..CAPACITY).map(|step| step as f64).chain([1e6]) {
            archive.offer(2, [step, -step], Vec::new, &mut random);
        }
        archive.offer(2, [0.5, -0.5], Vec::new, &mut random);
        let holds = |cost: f64| archive.members.iter().any(|member| member.costs[0] == cost);
        assert_eq!((archive.members.len(), holds(1e6), holds(0.5)), (CAPACITY, true, false));
    }

    #[test]
    fn niches_protect_other_cluster_counts() {
        for (niches, survivors) in [(Niches::None, 1), (Niches::PerClusterCount, 2)] {
            let (mut archive, mut random) =
                (Archive::new(niches), Run::default().random("test", 0));
            for (clusters, cost) in [(2, 3.0), (3, 2.0), (3, 1.0)] {
                archive.offer(clusters, [cost, cost], Vec::new, &mut random);
            }
            assert_eq!(archive.members.len(), survivors);
        }
    }
}
