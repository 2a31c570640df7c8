//! The Rust half of `training/train.py` and `bench/pareto_parts.py`, which talk to it by pipe.
//!
//! `lab examine [WEIGHTS]` answers each data set with the ranker's features and targets.
//! `lab front [WEIGHTS] [--without PART]... [--given-k]` answers with the ranked front.
//! Both ways, an array is a `u32` length and that many little-endian `f32`. A data set is three
//! arrays: its columns, k and a seed; its values; and its reference labels, where 0 is noise.

use std::error::Error;
use std::io::{BufWriter, Read, Write, stdin, stdout};
use std::time::Instant;

use partita::cluster::ClusterOptions;
use partita::cluster::lab::{Family, Ranker, Recipe, cluster_with, examine};
use partita::criteria::adjusted_rand_index;
use partita::{Points, Run};

/// What each cluster made mostly of noise costs a partition's target.
const NOISE_CLUSTER_FACTOR: f64 = 0.9;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let has = |word: &str| arguments.iter().any(|argument| argument.eq_ignore_ascii_case(word));
    let mut recipe = match arguments.get(1).filter(|path| !path.starts_with("--")) {
        Some(path) => Recipe::with(Ranker::from_bytes(&std::fs::read(path)?)?),
        None if has("examine") => {
            Recipe { families: Family::ALL.to_vec(), edits: false, evolution: false, ranker: None }
        }
        None => Recipe::shipped()?,
    };
    recipe.families.retain(|family| !has(&format!("{family:?}")));
    recipe.edits &= !has("edits");
    recipe.evolution &= !has("evolution");

    let mut output = BufWriter::new(stdout().lock());
    while let (Some(header), Some(values), Some(references)) =
        (read_array(), read_array(), read_array())
    {
        let points = Points::new(values, header[0] as usize)?;
        let references: Vec<u32> = references.iter().map(|&label| label as u32).collect();
        let references: Vec<&[u32]> = references.chunks(points.rows()).collect();
        let run = Run::seeded(header[2] as u64);
        let arrays = if has("examine") {
            examination(&points, references[0], &recipe, &run.on_threads(1))?
        } else {
            let options = ClusterOptions {
                n_clusters: has("--given-k").then_some(header[1] as usize),
                ..Default::default()
            };
            ranked_front(&points, &references, &options, &recipe, &run)?
        };
        for array in arrays {
            output.write_all(&(array.len() as u32).to_le_bytes())?;
            array.iter().try_for_each(|value| output.write_all(&value.to_le_bytes()))?;
        }
        output.flush()?;
    }
    Ok(())
}

fn read_array() -> Option<Vec<f32>> {
    let mut length = [0; 4];
    stdin().read_exact(&mut length).ok()?;
    let mut bytes = vec![0; 4 * u32::from_le_bytes(length) as usize];
    stdin().read_exact(&mut bytes).ok()?;
    Some(bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect())
}

/// Seconds, then each member's k, two objectives, score and best ARI over the references.
fn ranked_front(
    points: &Points<f32>,
    references: &[&[u32]],
    options: &ClusterOptions,
    recipe: &Recipe,
    run: &Run,
) -> partita::Result<Vec<Vec<f32>>> {
    let start = Instant::now();
    let front = cluster_with(points, options, recipe, run)?;
    let seconds = start.elapsed().as_secs_f32();
    let mut best = vec![f64::MIN; front.members().len()];
    for reference in references {
        let (rows, truth) = scored_rows(reference, 10_000);
        for (member, best) in best.iter_mut().enumerate() {
            *best = best.max(adjusted_rand_index(&front.labels_at(member, &rows), &truth)?);
        }
    }
    let members = front.members().iter().zip(best).flat_map(|(member, ari)| {
        [member.n_clusters as f64, member.objectives[0], member.objectives[1], member.score, ari]
            .map(|value| value as f32)
    });
    Ok(vec![vec![seconds], members.collect()])
}

/// At most `limit` evenly spaced rows that are not noise, and their labels.
fn scored_rows(reference: &[u32], limit: usize) -> (Vec<u32>, Vec<u32>) {
    let rows = (0..).zip(reference.iter().copied()).step_by(reference.len().div_ceil(limit));
    rows.filter(|&(_, label)| label != 0).unzip()
}

/// Per partition: k, logit, ARI and features. Their pairings. Per pairing: share, overlap, features.
fn examination(
    points: &Points<f32>,
    reference: &[u32],
    recipe: &Recipe,
    run: &Run,
) -> partita::Result<Vec<Vec<f32>>> {
    let found = examine(points, recipe, run)?;
    let classes = reference.iter().max().map_or(1, |&last| last as usize + 1);
    let rows: Vec<usize> = (0..reference.len()).step_by(reference.len().div_ceil(3000)).collect();
    let mut class_sizes = vec![0.0; classes];
    rows.iter().for_each(|&row| class_sizes[reference[row] as usize] += 1.0);
    let (mut partitions, mut members, mut overlaps) =
        (Vec::new(), Vec::new(), vec![0.0; found.pairings.len()]);
    for partition in &found.partitions {
        let label = |row: usize| partition.labels[found.sample_rows[row] as usize];
        let mut table = vec![0.0f32; partition.pairings.len() * classes];
        rows.iter()
            .for_each(|&row| table[label(row) as usize * classes + reference[row] as usize] += 1.0);
        let (labels, truth): (Vec<u32>, Vec<u32>) = rows
            .iter()
            .filter(|&&row| reference[row] != 0)
            .map(|&row| (label(row), reference[row]))
            .unzip();
        let mut target = adjusted_rand_index(&labels, &truth)?;
        for (counts, &pairing) in table.chunks(classes).zip(&partition.pairings) {
            let signal: f32 = counts[1..].iter().sum();
            let jaccard = |class: usize| {
                counts[class] / (signal + class_sizes[class] - counts[class]).max(1.0)
            };
            overlaps[pairing as usize] = (1..classes).map(jaccard).fold(0.0, f32::max);
            if counts[0] > 3.0 * signal {
                target *= NOISE_CLUSTER_FACTOR;
            }
        }
        partitions.extend([partition.pairings.len() as f32, partition.logit, target as f32]);
        partitions.extend(&partition.features);
        members.extend(partition.pairings.iter().map(|&pairing| pairing as f32));
    }
    let pairings = found.pairings.iter().zip(overlaps).flat_map(|(pairing, overlap)| {
        [pairing.share, overlap].into_iter().chain(pairing.features.clone())
    });
    Ok(vec![
        vec![found.partitions.len() as f32, found.pairings.len() as f32],
        partitions,
        members,
        pairings.collect(),
    ])
}
