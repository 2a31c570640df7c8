//! PESA-II on the link genotype: the one engine behind both presets.

mod archive;
mod genotype;

use rand::RngExt;

pub(crate) use archive::{Archive, Niches, Solution, dominates};
pub(crate) use genotype::{Genes, Space, decode, root_forest};

use crate::Result;
use crate::partition::Partition;
use crate::run::Random;

const OFFSPRING: usize = 10;
const CROSSOVER_RATE: f64 = 0.7;

/// Evolves `archive` from `starts`. `costs` rates a partition of the atoms, or rejects it.
pub(crate) fn evolve(
    space: &Space,
    starts: Vec<Genes>,
    generations: usize,
    archive: &mut Archive,
    random: &mut Random,
    mut costs: impl FnMut(&Genes, &Partition) -> Result<Option<[f64; 2]>>,
    mut each_generation: impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    let mut newcomers = starts;
    for generation in 0..=generations {
        each_generation(generation)?;
        for genes in newcomers.drain(..) {
            let partition = decode(&genes);
            if let Some(costs) = costs(&genes, &partition)? {
                archive.offer(partition.clusters, costs, || genes, random);
            }
        }
        let cells = archive.occupied_cells();
        if cells.is_empty() || generation == generations {
            break;
        }
        let parent = |random: &mut Random| {
            let cell = &cells[random.random_range(0..cells.len())];
            &archive.members[cell[random.random_range(0..cell.len())]].genes
        };
        for _ in 0..OFFSPRING {
            let first = parent(random);
            let mut child = first.clone();
            if random.random_bool(CROSSOVER_RATE) {
                genotype::cross(&mut child, parent(random), random);
            }
            space.mutate(&mut child, random);
            // A copy of a member could not enter the archive.
            if child != *first {
                newcomers.push(child);
            }
        }
    }
    Ok(())
}
