//! From scored partitions to the front: true values, the Pareto filter, order and numbering.

use super::{Clarity, Front, Job, MAX_MEMBERS, Member};
use crate::Result;
use crate::criteria::{Atoms, Builtin, Gauge, Objective};
use crate::neighbors::{Effort, FEW_COLUMNS, Neighborhood};
use crate::partition::Partition;
use crate::points::Real;
use crate::search::dominates;
use crate::selection::{Place, diverse_order};

/// Members that are chosen to differ from all before them.
pub(super) const LEADERS: usize = 8;
/// The rows on which two members are compared.
const COMPARED_ROWS: usize = 4096;
/// In many dimensions an exact diameter is quadratic; above this, the default preset sweeps.
const EXACT_DIAMETER_ROWS: usize = 5000;
/// The odds of the second score over those of the first, at which the choice stops being clear.
const LIKELY: f64 = 0.4;
const CLOSE: f64 = 0.75;

/// Scored partitions of atoms, and the atom of each sorted row.
pub(super) struct Findings {
    pub frozen: Partition,
    pub partitions: Vec<Partition>,
    pub scores: Vec<f64>,
    pub ranking: Ranking,
}

pub(super) enum Ranking {
    /// Every partition is a member, and its score is final.
    AsScored,
    /// A partition that another with as many clusters dominates is dropped, unless it is spared.
    /// Near-copies of better members are moved down.
    Filtered { spared: Vec<bool> },
}

pub(super) fn diameter_effort<T: Real>(job: &Job<T>) -> Effort {
    let quadratic = job.canonical.points.columns() > FEW_COLUMNS
        && job.distinct.points.rows() > EXACT_DIAMETER_ROWS;
    if quadratic && job.options.preset == super::Preset::Default {
        Effort::Bounded
    } else {
        Effort::Exact
    }
}

pub(super) fn front<T: Real>(
    job: &Job<T>,
    near: &Neighborhood,
    findings: Findings,
) -> Result<Front> {
    job.run.report("Measuring the front", 0, 1)?;
    let Findings { frozen, partitions, scores, ranking } = findings;
    let (pair, scale) = (&job.options.criteria, job.canonical.scale);
    let atoms = Atoms::new(&job.canonical.points, &frozen, |_| 1.0);
    let gauge = Gauge::new(atoms, &frozen, near, pair, job.settings.neighbors, scale);
    let values =
        gauge.values(&partitions.iter().collect::<Vec<_>>(), diameter_effort(job), job.run)?;

    let mut kept: Vec<usize> = (0..partitions.len()).collect();
    kept.sort_by_key(|&at| partitions[at].clusters);
    let mut places = match ranking {
        Ranking::AsScored => {
            diverse_order(&[], &kept.iter().map(|&at| scores[at]).collect::<Vec<_>>(), 0)
        }
        Ranking::Filtered { spared } => {
            let costs: Vec<[f64; 2]> = values.iter().map(|&values| pair.costs(values)).collect();
            let niches = kept.chunk_by(|&a, &b| partitions[a].clusters == partitions[b].clusters);
            let survives = |at: usize, niche: &[usize]| {
                spared[at] || !niche.iter().any(|&other| dominates(costs[other], costs[at]))
            };
            kept = niches
                .flat_map(|niche| niche.iter().copied().filter(move |&at| survives(at, niche)))
                .collect();
            let compared: Vec<u32> =
                frozen.labels.iter().step_by(job.rows().div_ceil(COMPARED_ROWS)).copied().collect();
            let views: Vec<Partition> =
                kept.iter().map(|&at| partitions[at].at(&compared)).collect();
            diverse_order(&views, &kept.iter().map(|&at| scores[at]).collect::<Vec<_>>(), LEADERS)
        }
    };
    places.truncate(MAX_MEMBERS);

    let in_units = |at: usize, side: usize| match &pair.0[side] {
        Objective::Builtin(kind) => {
            Builtin::in_user_units(*kind, values[at][side], scale, job.options.metric)
        }
        Objective::Custom(_) => values[at][side],
    };
    let member = |place: &Place| {
        let at = kept[place.index];
        Member {
            n_clusters: partitions[at].clusters,
            objectives: [in_units(at, 0), in_units(at, 1)],
            score: place.score,
        }
    };
    let members: Vec<Member> = places.iter().map(member).collect();
    let mut partitions: Vec<Option<Partition>> = partitions.into_iter().map(Some).collect();
    let mut ranked: Vec<Partition> =
        places.iter().filter_map(|place| partitions[kept[place.index]].take()).collect();
    for partition in &mut ranked {
        if job
            .constraints
            .for_clusters(partition.clusters)
            .map_or(true, |bounds| bounds.interchangeable())
        {
            number_by_size(partition, &gauge.atoms);
        }
    }
    let clarity = clarity(&members, *job.settings.clusters.end() > 1);
    Ok(Front::new(members, &ranked, job.canonical.to_input_order(&frozen.labels), pair, clarity))
}

fn number_by_size<T: Real>(partition: &mut Partition, atoms: &Atoms<T>) {
    let mut masses = vec![0.0; partition.clusters];
    partition
        .labels
        .iter()
        .enumerate()
        .for_each(|(atom, &label)| masses[label as usize] += atoms.mass(atom));
    let mut order: Vec<usize> = (0..partition.clusters).collect();
    order.sort_by(|&a, &b| masses[b].total_cmp(&masses[a]));
    let mut numbers = vec![0; order.len()];
    (0..).zip(order).for_each(|(number, cluster)| numbers[cluster] = number);
    partition.labels.iter_mut().for_each(|label| *label = numbers[*label as usize]);
}

fn clarity(members: &[Member], could_split: bool) -> Clarity {
    let odds = |member: &Member| member.score / (1.0 - member.score).max(1e-9);
    match members {
        [first, ..] if first.n_clusters == 1 && could_split => Clarity::NoGroups,
        [first, second, ..] if odds(second) >= CLOSE * odds(first) => Clarity::Close,
        [first, second, ..] if odds(second) >= LIKELY * odds(first) => Clarity::Likely,
        [_, _, ..] => Clarity::Clear,
        _ => Clarity::Only,
    }
}
