//! The link genotype: each atom names one atom, and clusters are the connected components.

use rand::RngExt;

use crate::partition::Partition;
use crate::run::Random;

pub(crate) type Genes = Vec<u32>;

pub(crate) fn decode(genes: &[u32]) -> Partition {
    const UNSEEN: u32 = u32::MAX;
    let mut labels = vec![UNSEEN; genes.len()];
    let mut clusters = 0;
    for start in 0..genes.len() {
        // Follow the links until they meet a labelled atom: an older cluster, or this path.
        let mut atom = start;
        while labels[atom] == UNSEEN {
            labels[atom] = clusters;
            atom = genes[atom] as usize;
        }
        let met = labels[atom];
        if met == clusters {
            clusters += 1;
            continue;
        }
        let mut walker = start;
        while walker != atom {
            labels[walker] = met;
            walker = genes[walker] as usize;
        }
    }
    Partition { labels, clusters: clusters as usize }
}

/// Genes for a forest: each atom links towards its tree's root, which links back to a child.
pub(crate) fn root_forest(atoms: usize, edges: impl Iterator<Item = (u32, u32)>) -> Genes {
    // Peeling leaves needs only each atom's degree and the XOR of its neighbours.
    let (mut degrees, mut others) = (vec![0u32; atoms], vec![0u32; atoms]);
    for (a, b) in edges {
        for (from, to) in [(a, b), (b, a)] {
            degrees[from as usize] += 1;
            others[from as usize] ^= to;
        }
    }
    let mut genes: Genes = (0..atoms as u32).collect();
    for start in 0..atoms {
        let mut leaf = start;
        while degrees[leaf] == 1 {
            let parent = others[leaf] as usize;
            degrees[leaf] = 0;
            degrees[parent] -= 1;
            others[parent] ^= leaf as u32;
            (genes[leaf], genes[parent]) = (parent as u32, leaf as u32);
            leaf = parent;
        }
    }
    genes
}

/// Uniform crossover, in place.
pub(super) fn cross(child: &mut [u32], other: &[u32], random: &mut Random) {
    for (child, other) in child.chunks_mut(32).zip(other.chunks(32)) {
        let coins: u32 = random.random();
        for (bit, (gene, &other)) in child.iter_mut().zip(other).enumerate() {
            *gene = if coins >> bit & 1 == 1 { other } else { *gene };
        }
    }
}

/// Where each gene may mutate to.
pub(crate) struct Space {
    /// Each atom's neighbours, nearest first.
    neighbors: Vec<Vec<u32>>,
    /// Starting links beyond an atom's neighbours: the atom, its target and the target's rank.
    far_links: Vec<(u32, u32, usize)>,
    widest: usize,
}

impl Space {
    pub fn new(neighbors: Vec<Vec<u32>>, far_links: Vec<(u32, u32, usize)>) -> Self {
        Self { widest: neighbors.iter().map(Vec::len).max().unwrap_or(0), neighbors, far_links }
    }

    /// Sends a gene to a random neighbour, or to itself if it has none.
    pub fn redirect(&self, genes: &mut [u32], atom: usize, random: &mut Random) {
        let neighbors = &self.neighbors[atom];
        genes[atom] = if neighbors.is_empty() {
            atom as u32
        } else {
            neighbors[random.random_range(0..neighbors.len())]
        };
    }

    /// Redirects each gene with probability 1/N + (l/N)², where l is its target's rank.
    pub(super) fn mutate(&self, genes: &mut [u32], random: &mut Random) {
        let atoms = genes.len() as f64;
        let rate = |rank: usize| 1.0 / atoms + (rank as f64 / atoms).powi(2);
        // Jump between candidates at the highest near rate, then thin them to each gene's own.
        let ceiling = rate(self.widest).min(1.0);
        let mut atom = 0usize;
        loop {
            let skipped = (1.0 - random.random::<f64>()).ln() / (-ceiling).ln_1p();
            atom = atom.saturating_add(skipped as usize);
            let Some(gene) = genes.get(atom) else { break };
            let rank = self.neighbors[atom]
                .iter()
                .position(|other| other == gene)
                .map_or(self.widest, |at| at + 1);
            if random.random::<f64>() * ceiling < rate(rank) {
                self.redirect(genes, atom, random);
            }
            atom += 1;
        }
        for &(atom, target, rank) in &self.far_links {
            if genes[atom as usize] == target
                && random.random::<f64>() * (1.0 - ceiling) < rate(rank) - ceiling
            {
                self.redirect(genes, atom as usize, random);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Run;
    use crate::union_find::UnionFind;

    #[test]
    fn decoding_finds_the_components_and_rooting_keeps_them() {
        let mut random = Run::default().random("test", 0);
        for atoms in 1..60 {
            let genes: Genes = (0..atoms).map(|_| random.random_range(0..atoms)).collect();
            let mut sets = UnionFind::new(atoms as usize);
            let forest: Vec<(u32, u32)> =
                (0..).zip(genes.clone()).filter(|&(a, b)| sets.union(a, b).is_some()).collect();
            let (labels, clusters) = sets.labels();
            assert_eq!(decode(&genes), Partition { labels, clusters });
            assert_eq!(decode(&root_forest(atoms as usize, forest.into_iter())), decode(&genes));
        }
    }

    #[test]
    fn genes_mutate_at_the_published_rate() {
        let space = Space::new(vec![vec![0, 1, 2, 3]; 20], vec![(7, 19, 10)]);
        let mut random = Run::default().random("test", 0);
        let mut changes = [0.0; 20];
        for _ in 0..40_000 {
            let mut start = vec![0; 20];
            (start[5], start[7]) = (3, 19);
            let mut genes = start.clone();
            space.mutate(&mut genes, &mut random);
            (0..20)
                .filter(|&atom| genes[atom] != start[atom])
                .for_each(|atom| changes[atom] += 1.0 / 40_000.0);
        }
        // One redirection in four lands on a near gene's old target.
        for (atom, expected) in [(0, 0.0525 * 0.75), (5, 0.09 * 0.75), (7, 0.3f64)] {
            assert!((changes[atom] - expected).abs() < 0.007, "gene {atom}: {}", changes[atom]);
        }
    }
}
