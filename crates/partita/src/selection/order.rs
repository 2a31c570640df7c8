//! Ranking so that the first few partitions are good and clearly different from each other.

use crate::criteria::Contingency;
use crate::partition::Partition;

/// Agreement (ARI) up to the first value costs nothing; from the second on, nearly all.
const DIFFERENT: f64 = 0.8;
const COPY: f64 = 0.95;
const COPY_FACTOR: f64 = 0.02;

/// A partition's place in the ranking.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub index: usize,
    /// Its merit, less what it shares with a partition ahead of it.
    pub score: f64,
}

/// The first `leaders` places, each the best after discounting those before it, and then the
/// rest by what is left of their merit.
pub(crate) fn diverse_order(
    partitions: &[Partition],
    merits: &[f64],
    leaders: usize,
) -> Vec<Place> {
    let mut places: Vec<Place> =
        merits.iter().enumerate().map(|(index, &score)| Place { index, score }).collect();
    let by_score = |a: &Place, b: &Place| b.score.total_cmp(&a.score).then(a.index.cmp(&b.index));
    places.sort_by(by_score);
    // Discounts only lower scores, so they are worked out when a partition reaches the front.
    let mut compared = vec![0; merits.len()];
    let mut placed = 0;
    while placed < leaders.min(places.len()) {
        let index = places[placed].index;
        if compared[index] == placed {
            placed += 1;
            continue;
        }
        let agreement =
            Contingency::new(&partitions[places[compared[index]].index], &partitions[index]).ari();
        let factor = ((COPY - agreement) / (COPY - DIFFERENT)).clamp(COPY_FACTOR, 1.0);
        compared[index] += 1;
        places[placed].score = places[placed].score.min(merits[index] * factor);
        let behind =
            places[placed + 1..].partition_point(|other| by_score(other, &places[placed]).is_lt());
        places[placed..=placed + behind].rotate_left(1);
    }
    places
}
