//! The result of a Pareto search: its members, best first, with labels kept compact.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::criteria::Pair;
use crate::partition::Partition;

/// The most members of a front.
pub const MAX_MEMBERS: usize = 1000;

/// One partition of the front.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// Its number of clusters.
    pub n_clusters: usize,
    /// The two criteria, in the order of [`Front::criteria_names`]; NaN where undefined.
    #[serde(with = "as_bits")]
    pub objectives: [f64; 2],
    /// How strongly it is recommended. It falls along the front, and compares only within one.
    pub score: f64,
}

/// JSON has no NaN, so stored objectives are their bits.
mod as_bits {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(values: &[f64; 2], serializer: S) -> Result<S::Ok, S::Error> {
        values.map(f64::to_bits).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[f64; 2], D::Error> {
        Ok(<[u64; 2]>::deserialize(deserializer)?.map(f64::from_bits))
    }
}

/// How clear the choice of the recommendation was. It displays as a sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clarity {
    /// The data is best left as one cluster.
    NoGroups,
    /// No really different partition comes near.
    Clear,
    /// A different partition is plausible, though rated lower.
    Likely,
    /// A different partition is rated about as high.
    Close,
    /// The settings left no other partition to compare with.
    Only,
}

impl fmt::Display for Clarity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoGroups => "No groups were found: the data looks like one cluster.",
            Self::Clear => "The choice was clear: no different grouping came close.",
            Self::Likely => {
                "The choice was fairly clear, but the first alternative is worth a look."
            }
            Self::Close => "The choice was close: the first alternative fits about as well.",
            Self::Only => "There was no other grouping to compare with under these settings.",
        })
    }
}

/// The partitions that a search kept, best first. There is always at least one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Front {
    members: Vec<Member>,
    criteria_names: [String; 2],
    clarity: Clarity,
    /// Rows that every member keeps together share an atom.
    atom_of_row: Vec<u32>,
    /// Each member's labels over the atoms, as (length, label) runs.
    runs: Vec<Vec<(u32, u32)>>,
}

impl Front {
    /// `partitions` are over the atoms of `atom_of_row`, one for each member.
    pub(super) fn new(
        members: Vec<Member>,
        partitions: &[Partition],
        mut atom_of_row: Vec<u32>,
        pair: &Pair,
        clarity: Clarity,
    ) -> Self {
        // Sorting atoms by their labels, coarsest partition first, makes the runs long.
        let mut coarsest_first: Vec<&Partition> = partitions.iter().collect();
        coarsest_first.sort_by_key(|partition| partition.clusters);
        let guides: Vec<&Partition> =
            coarsest_first.into_iter().step_by(partitions.len().div_ceil(32)).collect();
        let key = |atom: u32| guides.iter().map(move |guide| guide.labels[atom as usize]);
        let mut order: Vec<u32> = (0..partitions[0].labels.len() as u32).collect();
        order.sort_by(|&a, &b| key(a).cmp(key(b)));
        let mut place = vec![0; order.len()];
        for (at, &atom) in (0..).zip(&order) {
            place[atom as usize] = at;
        }
        atom_of_row.iter_mut().for_each(|atom| *atom = place[*atom as usize]);
        let runs_of = |partition: &Partition| {
            partition
                .at(&order)
                .labels
                .chunk_by(PartialEq::eq)
                .map(|run| (run.len() as u32, run[0]))
                .collect()
        };
        let criteria_names = [0, 1].map(|side| pair.0[side].name().to_string());
        Self {
            members,
            criteria_names,
            clarity,
            atom_of_row,
            runs: partitions.iter().map(runs_of).collect(),
        }
    }

    /// The members, best first; the first is the recommendation.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Each input row's cluster in one member. Clusters are numbered from the largest, unless
    /// constraints tell them apart.
    ///
    /// # Panics
    /// If there is no such member.
    pub fn labels(&self, member: usize) -> Vec<u32> {
        let of_atom = self.atom_labels(member);
        self.atom_of_row.iter().map(|&atom| of_atom[atom as usize]).collect()
    }

    /// [`Self::labels`] for some rows only.
    pub fn labels_at(&self, member: usize, rows: &[u32]) -> Vec<u32> {
        let of_atom = self.atom_labels(member);
        rows.iter().map(|&row| of_atom[self.atom_of_row[row as usize] as usize]).collect()
    }

    fn atom_labels(&self, member: usize) -> Vec<u32> {
        self.runs[member]
            .iter()
            .flat_map(|&(length, label)| std::iter::repeat_n(label, length as usize))
            .collect()
    }

    /// The names of the two criteria.
    pub fn criteria_names(&self) -> [String; 2] {
        self.criteria_names.clone()
    }

    /// How clear the choice of the first member was.
    pub fn clarity(&self) -> Clarity {
        self.clarity
    }
}
