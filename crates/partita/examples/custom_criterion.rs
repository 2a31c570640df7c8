//! Trades a criterion of your own against a built-in one: `cargo run --example custom_criterion`.

use partita::cluster::{ClusterOptions, cluster};
use partita::criteria::{Builtin, Criterion, Pair};
use partita::{Constraints, Points, Run};

/// The largest cluster's share of the rows.
struct LargestShare;

impl Criterion for LargestShare {
    fn name(&self) -> &str {
        "largest_share"
    }

    fn value(&self, points: &Points<f64>, labels: &[u32], n_clusters: usize) -> f64 {
        let mut sizes = vec![0.0; n_clusters];
        labels.iter().for_each(|&label| sizes[label as usize] += 1.0);
        sizes.into_iter().fold(0.0, f64::max) / points.rows() as f64
    }
}

fn main() -> partita::Result<()> {
    // Three sunflower-shaped discs of 200, 100 and 50 rows.
    let disc = |(x, rows): (f64, u32)| {
        (0..rows).map(f64::from).flat_map(move |row| {
            let (sin, cos) = (2.4 * row).sin_cos();
            [x + row.sqrt() * cos, row.sqrt() * sin]
        })
    };
    let values: Vec<f64> =
        [(0.0, 200), (35.0, 100), (60.0, 50)].into_iter().flat_map(disc).collect();

    let criteria = Pair::new(LargestShare, Builtin::Connectivity);
    let options = ClusterOptions { criteria, max_clusters: Some(6), ..ClusterOptions::default() };
    let front =
        cluster(&Points::new(values, 2)?, &options, &Constraints::default(), &Run::default())?;

    let [first, second] = front.criteria_names();
    println!("clusters  {first}  {second}");
    for member in front.members().iter().take(5) {
        let [share, connectivity] = member.objectives;
        println!("{:8}  {share:13.3}  {connectivity:12.1}", member.n_clusters);
    }
    Ok(())
}
