//! Which of the given clusters gets which size or bounds.

use crate::assignment::{Offer, solve};
use crate::constraints::Resolved;
use crate::{Result, Run};

/// The weights on surplus and on shortfall that are tried, when the two pull different ways.
const BLENDS: [(usize, usize); 7] = [(1, 0), (0, 1), (1, 1), (3, 1), (1, 3), (9, 1), (1, 9)];

/// The bounds in the order under which the fewest rows move, and whether that is certain.
///
/// The rows that move are the larger of the total surplus and the total shortfall. With exact
/// sizes the two are equal, and ties go to the value of the program.
pub(super) fn best(sizes: &[usize], resolved: &Resolved, run: &Run) -> Result<(Resolved, bool)> {
    let (min, max) = (resolved.min_sizes(), resolved.max_sizes());
    let mut slots: Vec<(usize, usize)> = min.iter().copied().zip(max.iter().copied()).collect();
    slots.sort_unstable();
    let room: Vec<usize> = slots.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    slots.dedup();
    if slots.len() == 1 {
        return Ok((resolved.clone(), true));
    }
    let surplus = |cluster: usize, slot: usize| sizes[cluster].saturating_sub(slots[slot].1);
    let shortfall = |cluster: usize, slot: usize| slots[slot].0.saturating_sub(sizes[cluster]);
    let pair = |cost: &(dyn Fn(usize, usize) -> f64 + Sync)| {
        let offers = |cluster: usize, list: &mut Vec<Offer>| {
            let offer = |slot| Offer { cluster: slot as u32, cost: cost(cluster, slot) };
            list.extend((0..slots.len()).map(offer));
        };
        solve(sizes.len(), offers, &room, &room, None, run)
    };
    let total = |part: &dyn Fn(usize, usize) -> usize, pairing: &[u32]| -> usize {
        pairing.iter().enumerate().map(|(cluster, &slot)| part(cluster, slot as usize)).sum()
    };

    let (mut best, mut fewest, mut at_least) = (Vec::new(), usize::MAX, 0);
    for (over, under) in BLENDS {
        let cost = |cluster, slot| {
            (over * surplus(cluster, slot) + under * shortfall(cluster, slot)) as f64
        };
        let found = pair(&cost)?;
        let (surplus, shortfall) =
            (total(&surplus, &found.labels), total(&shortfall, &found.labels));
        at_least = at_least.max((over * surplus + under * shortfall).div_ceil(over + under));
        if min == max {
            // Costs and prices are whole numbers, and the pairs that no price rules out are the ties.
            let net = |cluster, slot: usize| cost(cluster, slot) - found.prices[slot];
            let lost_value = |cluster: usize, slot: usize| {
                let (old, new) = (sizes[cluster], slots[slot].0);
                match net(cluster, slot) < net(cluster, found.labels[cluster] as usize) + 0.5 {
                    true => -(old.min(new) as f64 / old.max(new).max(1) as f64).sqrt(),
                    false => f64::INFINITY,
                }
            };
            (best, fewest) = (pair(&lost_value)?.labels, surplus);
        } else if surplus.max(shortfall) < fewest {
            (best, fewest) = (found.labels, surplus.max(shortfall));
        }
        if fewest == at_least {
            break;
        }
    }
    let (min, max) = best.iter().map(|&slot| slots[slot as usize]).unzip();
    Ok((resolved.with_sizes(min, max)?, fewest == at_least))
}
