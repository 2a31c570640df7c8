//! How one cluster stands out from the rest of the sample, judged on the neighbour graph.

use super::{Features, squash};
use crate::pool::{SCALES, Sample};

/// Outside rows kept for finding a cluster's rival in any partition.
const CONTACTS: usize = 16;
pub(super) const SEPARATIONS: usize = 8;

pub(super) struct Outline {
    pub rows: usize,
    pub mass: f32,
    /// The connectivity that its boundary costs, over close and over all neighbours.
    pub cuts: [f32; 2],
    /// Measures of its separation, larger for better.
    pub separation: [f32; SEPARATIONS],
    pub mean_density: [f32; SCALES],
    /// The mean log of its rows' wide radius.
    pub log_radius: f32,
    pub gap: f32,
    /// The outside rows most strongly tied to it.
    pub contacts: Vec<(u32, f32)>,
    pub features: Features,
}

/// Zeroed between clusters.
pub(super) struct Scratch {
    inside: Vec<bool>,
    pull: Vec<f32>,
}

impl Scratch {
    pub fn new(sample: &Sample) -> Self {
        Self { inside: vec![false; sample.len()], pull: vec![0.0; sample.len()] }
    }
}

/// Sums over the ties that leave a cluster.
#[derive(Default)]
struct Boundary {
    close: f32,
    wide: f32,
    outgoing: f32,
    affinity: f32,
    contact: f32,
    mutual: f32,
    rim_rows: f32,
    tree_edges: f32,
    /// The shortest tie, and the least of any tie's length over its ends' radii.
    gap: f32,
    local_gap: f32,
    saddle: [f32; SCALES],
    mean_saddle: [f32; SCALES],
    /// How much denser the inner ends are than the outer, and how much heavier.
    step: f32,
    log_weight: f32,
}

impl Boundary {
    fn new(sample: &Sample, rows: &[u32], scratch: &mut Scratch) -> (Self, Vec<(u32, f32)>) {
        let mut sums = Self {
            gap: f32::MAX,
            local_gap: f32::MAX,
            saddle: [f32::MIN; SCALES],
            ..Self::default()
        };
        let mut touched = Vec::new();
        rows.iter().for_each(|&row| scratch.inside[row as usize] = true);
        for &row in rows {
            if sample
                .tied
                .get(row as usize)
                .iter()
                .fold(true, |all, &other| all & scratch.inside[other as usize])
            {
                continue;
            }
            let (here, before) = (&sample.spots[row as usize], (sums.close, sums.contact));
            for (other, tie) in
                sample.ties_of(row).filter(|&(other, _)| !scratch.inside[other as usize])
            {
                let there = &sample.spots[other as usize];
                let contact = tie.wide * 0.05 + tie.affinity;
                if scratch.pull[other as usize] == 0.0 {
                    touched.push(other);
                }
                scratch.pull[other as usize] += contact;
                sums.close += tie.close;
                sums.wide += tie.wide;
                sums.outgoing += tie.outgoing;
                sums.affinity += tie.affinity;
                sums.contact += contact;
                sums.mutual += f32::from(u8::from(tie.outgoing > 0.0 && tie.wide > tie.outgoing));
                sums.tree_edges += f32::from(u8::from(tie.in_tree));
                sums.gap = sums.gap.min(tie.length);
                sums.local_gap = sums.local_gap.min(tie.length / here.radii[0].min(there.radii[0]));
                sums.step += contact * (here.log_density[0] - there.log_density[0]);
                for scale in 0..SCALES {
                    sums.saddle[scale] = sums.saddle[scale].max(tie.saddle[scale]);
                    sums.mean_saddle[scale] += contact * tie.saddle[scale];
                }
            }
            sums.rim_rows += f32::from(u8::from(sums.close > before.0));
            if sample.copies > 1.0 {
                sums.log_weight += (sums.contact - before.1) * sample.weights[row as usize].ln();
            }
        }
        rows.iter().for_each(|&row| scratch.inside[row as usize] = false);
        let mut contacts: Vec<(u32, f32)> = touched
            .into_iter()
            .map(|row| (row, std::mem::take(&mut scratch.pull[row as usize])))
            .collect();
        if contacts.len() > CONTACTS {
            contacts.select_nth_unstable_by(CONTACTS, |a, b| b.1.total_cmp(&a.1));
            contacts = contacts[..CONTACTS].to_vec();
        }
        (sums, contacts)
    }
}

impl Outline {
    pub fn new(sample: &Sample, rows: &[u32], scratch: &mut Scratch) -> Self {
        let (boundary, contacts) = Boundary::new(sample, rows, scratch);
        let count = rows.len() as f32;
        let first = sample.spots[rows[0] as usize].log_density;
        let (mut mass, mut heaviest, mut log_nearest, mut log_radii) = (0.0, 0.0f32, 0.0, [0.0; 2]);
        let (mut peak, mut sums, mut squares, mut above) =
            ([f32::MIN; SCALES], [0.0; SCALES], [0.0; SCALES], [0.0; SCALES]);
        for &row in rows {
            let (spot, weight) = (&sample.spots[row as usize], sample.weights[row as usize]);
            mass += weight;
            heaviest = heaviest.max(weight);
            log_nearest += spot.log_nearest / count;
            (0..2).for_each(|scale| log_radii[scale] += spot.log_radii[scale] / count);
            for (scale, &density) in spot.log_density.iter().enumerate() {
                peak[scale] = peak[scale].max(density);
                sums[scale] += weight * (density - first[scale]);
                squares[scale] += weight * (density - first[scale]).powi(2);
                above[scale] += weight * (density - boundary.saddle[scale]).clamp(0.0, 1.0);
            }
        }
        let mean_density: [f32; SCALES] =
            std::array::from_fn(|scale| first[scale] + sums[scale] / mass);

        let mut features = Features::new();
        features.extend([
            count.ln(),
            (mass / count).ln(),
            (heaviest * count / mass).ln(),
            mass / sample.len() as f32,
        ]);
        features.extend([
            log_radii[1] - log_radii[0],
            log_radii[0] - log_nearest,
            squash(log_radii[1]),
        ]);
        for scale in 0..SCALES {
            let variance = squares[scale] / mass - (sums[scale] / mass).powi(2);
            features.extend([
                squash(variance.max(0.0).sqrt()),
                squash(peak[scale] - mean_density[scale]),
            ]);
        }
        let bounded = boundary.contact > 0.0;
        let separation = [
            squash(peak[0] - boundary.saddle[0]),
            squash(peak[1] - boundary.saddle[1]),
            squash(peak[2] - boundary.saddle[2]),
            -((boundary.close + 0.1) / count).ln(),
            -((boundary.wide + 0.1) / count).ln(),
            -((boundary.affinity + 1e-3) / count).ln(),
            squash(boundary.gap.ln() - log_radii[0]),
            above[1].ln_1p(),
        ];
        let mut edge = separation.to_vec();
        edge.extend(
            [boundary.close, boundary.wide, boundary.mutual, boundary.tree_edges].map(f32::ln_1p),
        );
        edge.extend([
            boundary.outgoing / (boundary.wide + 1e-6),
            (boundary.rim_rows / count).sqrt(),
            squash(boundary.local_gap.ln()),
        ]);
        edge.extend([
            squash(boundary.step / boundary.contact),
            boundary.log_weight / boundary.contact - (mass / count).ln(),
        ]);
        edge.push(((boundary.close + 0.1) / (boundary.wide + 0.1)).sqrt());
        for scale in 0..SCALES {
            let along = boundary.mean_saddle[scale] / boundary.contact;
            edge.extend([
                squash(mean_density[scale] - boundary.saddle[scale]),
                squash(mean_density[scale] - along),
                above[scale] / mass,
            ]);
        }
        features.extend(edge.into_iter().map(|value| if bounded { value } else { 0.0 }));
        Self {
            rows: rows.len(),
            mass,
            cuts: [boundary.close, boundary.wide],
            separation: if bounded { separation } else { [0.0; SEPARATIONS] },
            mean_density,
            log_radius: log_radii[1],
            gap: boundary.gap,
            contacts,
            features,
        }
    }
}
