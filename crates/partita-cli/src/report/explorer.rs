//! The report's main part: a chart of solutions, and the plot, sizes and profiles of each.

use partita::Result;
use partita::Run;
use partita::cluster::Front;
use partita::constraints::{Checked, Names, Reached, Review};
use partita::criteria::Builtin;
use rayon::prelude::*;
use serde::Serialize;

use super::scatter::{self, Scatter};
use super::{Page, Section};
use crate::constraints::cluster_names;
use crate::features::{AnyPoints, Recipe};
use crate::listing::{self, Listing};
use crate::profile::{Profiler, Trait};
use crate::words::{count, plural, shorten};

/// The most clusters and columns of a table of profiles.
const MOST_CLUSTERS: usize = 100;
const MOST_COLUMNS: usize = 12;
/// The most clusters of a chart of sizes.
const MOST_BARS: usize = 2_000;
/// About how many numbers the profiles of each solution but the chosen one are taken from.
const PROFILE_VALUES: usize = 2_000_000;
/// Finding a row's cluster costs as much as adding up this many numbers.
const ROW_OVERHEAD: usize = 8;
/// With the chart library, this keeps a report under 12 MB.
const MOST_BYTES: usize = 6 << 20;

/// The labels of one solution, and how they stand against their bounds.
type Partition<'a> = Box<dyn Fn(usize) -> Result<(Vec<u32>, Review)> + Sync + 'a>;

/// The partitions that a report lets its reader step through.
pub struct Explorer<'a> {
    pub(crate) chart: Option<Chart>,
    pub(crate) solutions: Vec<Solution>,
    pub(crate) chosen: usize,
    pub(crate) partition: Partition<'a>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Chart {
    pub heading: &'static str,
    pub caption: &'static str,
    pub axes: [String; 2],
    /// How many of the first solutions are steps along one curve; none on a ranked front.
    pub curve_length: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Solution {
    pub title: String,
    pub position: [f64; 2],
    /// What reproduces it.
    pub command: String,
}

/// An explorer as the page's script takes it.
#[derive(Serialize)]
pub(super) struct Drawn {
    chart: Option<Chart>,
    chosen: usize,
    scatter: Option<Scatter>,
    row_names: Vec<String>,
    cluster_names: Vec<String>,
    total_rows: usize,
    total_solutions: usize,
    views: Vec<View>,
}

#[derive(Serialize)]
struct View {
    #[serde(flatten)]
    solution: Solution,
    clusters: usize,
    /// The labels of the plotted rows: a label, then how many rows in a row have it, and so on.
    runs: Vec<u32>,
    bars: Vec<Bars>,
    profiles: Listing,
    remarks: Vec<String>,
}

/// A quantity of each cluster, with its bounds if there are any.
#[derive(Serialize)]
struct Bars {
    name: String,
    values: Vec<f64>,
    min: Vec<Option<f64>>,
    max: Vec<Option<f64>>,
}

impl<'a> Explorer<'a> {
    /// One partition, and the command that made it.
    pub fn single(labels: &'a [u32], review: &'a Review, command: String) -> Self {
        let solution =
            Solution { title: plural(review.sizes.len(), "cluster"), position: [0.0; 2], command };
        let partition = Box::new(|_| Ok((labels.to_vec(), review.clone())));
        Self { chart: None, solutions: vec![solution], chosen: 0, partition }
    }

    /// Every member of a front. `command` says what reproduces a member.
    pub fn of_front(
        front: &'a Front,
        constraints: &'a Checked,
        chosen: usize,
        command: impl Fn(usize) -> String,
    ) -> Self {
        let solutions = front.members().iter().enumerate().map(|(index, member)| {
            let name =
                if index == 0 { "Recommended".into() } else { format!("Alternative {index}") };
            let title = format!("{name}: {}", plural(member.n_clusters, "cluster"));
            Solution { title, position: member.objectives, command: command(index) }
        });
        let axis = |name: String| {
            let is_maximised =
                Builtin::ALL.iter().any(|known| known.name() == name && known.is_maximised());
            format!(
                "{} ({} is better)",
                name.replace('_', " "),
                if is_maximised { "more" } else { "less" }
            )
        };
        let chart = Chart {
            heading: "The front",
            caption: "Each point is a partition that trades one criterion against the other. \
                      Click one to see it.",
            axes: front.criteria_names().map(axis),
            curve_length: 0,
        };
        let partition = Box::new(|index: usize| {
            let labels = front.labels(index);
            let review =
                constraints.for_clusters(front.members()[index].n_clusters)?.review(&labels);
            Ok((labels, review))
        });
        Self { chart: Some(chart), solutions: solutions.collect(), chosen, partition }
    }
}

impl Page {
    /// Adds the solutions, with plots and profiles if there are points.
    pub fn explorer(
        &mut self,
        explorer: &Explorer,
        points: Option<&AnyPoints>,
        recipe: &Recipe,
        names: &Names,
        run: &Run,
    ) -> Result<()> {
        let (labels, review) = (explorer.partition)(explorer.chosen)?;
        let rows = points.map_or(Vec::new(), |_| scatter::sample(&labels, review.sizes.len()));
        let profiler = points.map(|points| Profiler::new(points, recipe));
        let stride =
            (labels.len() * (recipe.width() + ROW_OVERHEAD)).div_ceil(PROFILE_VALUES).max(1);
        let view = |(index, solution): (usize, &Solution)| {
            run.check()?;
            let (labels, review) = (explorer.partition)(index)?;
            let stride = if index == explorer.chosen { 1 } else { stride };
            let view = View::new(
                solution.clone(),
                &labels,
                &review,
                &names.clusters,
                profiler.as_ref(),
                stride,
            );
            Ok((view, rows.iter().map(|&row| labels[row as usize]).collect::<Vec<_>>()))
        };
        let views: Result<Vec<_>> = explorer.solutions.par_iter().enumerate().map(view).collect();
        let (mut views, shown): (Vec<View>, Vec<Vec<u32>>) = views?.into_iter().unzip();

        // Rows in order of their labels, coarsest partition first, make long runs.
        let mut coarsest_first: Vec<usize> = (0..views.len()).collect();
        coarsest_first.sort_by_key(|&index| views[index].clusters);
        let labels_of = |at: usize| {
            coarsest_first.iter().map(|&index| &shown[index]).map(move |labels| labels[at])
        };
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.par_sort_by(|&a, &b| labels_of(a).cmp(labels_of(b)));
        for (view, labels) in views.iter_mut().zip(&shown) {
            let runs = order.chunk_by(|&a, &b| labels[a] == labels[b]);
            view.runs = runs.flat_map(|run| [labels[run[0]], run.len() as u32]).collect();
        }
        let rows: Vec<u32> = order.iter().map(|&at| rows[at]).collect();

        let row_name = |&row: &u32| {
            names.row.as_ref().map_or_else(|| format!("row {row}"), |name| name(row as usize))
        };
        let most_clusters = views.iter().map(|view| view.clusters).max().unwrap_or(0);
        let total_solutions = views.len();
        let (views, chosen) = within_budget(views, explorer.chosen);
        self.sections.push(Section::Explorer(Box::new(Drawn {
            chart: explorer.chart.clone(),
            chosen,
            scatter: points.map(|points| Scatter::new(points, recipe, &rows)).transpose()?,
            row_names: rows.iter().map(row_name).collect(),
            cluster_names: cluster_names(&names.clusters, most_clusters.min(MOST_BARS))
                .iter()
                .map(|name| shorten(name))
                .collect(),
            total_rows: labels.len(),
            total_solutions,
            views,
        })));
        Ok(())
    }
}

/// The first views that fit the page, always with the chosen one, and where that one now is.
fn within_budget(views: Vec<View>, chosen: usize) -> (Vec<View>, usize) {
    let mut bytes = 0;
    let fits = |(index, view): &(usize, View)| {
        if bytes <= MOST_BYTES {
            bytes += serde_json::to_vec(view).map_or(0, |json| json.len());
        }
        bytes <= MOST_BYTES || *index == chosen
    };
    let (indices, views): (Vec<usize>, _) = views.into_iter().enumerate().filter(fits).unzip();
    (views, indices.partition_point(|&index| index < chosen))
}

impl View {
    fn new(
        solution: Solution,
        labels: &[u32],
        review: &Review,
        given: &[String],
        profiler: Option<&Profiler>,
        stride: usize,
    ) -> Self {
        let clusters = review.sizes.len();
        let listed = clusters.min(MOST_CLUSTERS);
        let mut profiles = Listing::of_clusters(&cluster_names(given, listed), review, listed);
        let mut remarks = Vec::from_iter(listing::rules_met(review));
        if let Some(profiler) = profiler {
            let traits = profiler.traits(labels, listed, stride);
            let columns = profiler.dimensions.len();
            for dimension in most_telling(&traits, columns) {
                let cells = traits.iter().map(|traits| traits.get(dimension).copied());
                let texts = cells
                    .clone()
                    .map(|found| found.map_or(String::new(), |found| profiler.format(found)));
                let shades = cells.map(|found| {
                    found.map_or(0.0, |found| (found.departure * 10.0).round() as f32 / 10.0)
                });
                profiles = profiles
                    .numbers(&profiler.dimensions[dimension].name, texts)
                    .shaded(shades.collect());
            }
            if columns > MOST_COLUMNS {
                remarks.push(format!(
                    "These are the {MOST_COLUMNS} of {} columns that differ most between clusters.",
                    count(columns)
                ));
            }
            if stride > 1 {
                remarks.push(format!("The means are taken from one row in {}.", count(stride)));
            }
        }
        if listed < clusters {
            remarks.push(format!(
                "The table lists the first {listed} of {} clusters.",
                count(clusters)
            ));
        }
        let mut bars = vec![Bars::new("rows", &review.sizes, |size| size as f64)];
        bars.extend(
            review.loads.iter().map(|load| Bars::new(&load.name, &load.clusters, |sum| sum)),
        );
        Self { solution, clusters, runs: Vec::new(), bars, profiles, remarks }
    }
}

/// The columns in which clusters differ most, in the table's order.
fn most_telling(traits: &[Vec<Trait>], columns: usize) -> Vec<usize> {
    let mut weights = vec![0.0; columns];
    traits.iter().flatten().for_each(|found| weights[found.dimension] += found.departure.abs());
    let mut order: Vec<usize> = (0..columns).collect();
    order.sort_by(|&a, &b| f64::total_cmp(&weights[b], &weights[a]));
    order.truncate(MOST_COLUMNS);
    order.sort_unstable();
    order
}

impl Bars {
    fn new<V: Copy>(name: &str, reached: &[Reached<V>], as_float: fn(V) -> f64) -> Self {
        let reached = &reached[..reached.len().min(MOST_BARS)];
        let bounds = |side: fn(&Reached<V>) -> Option<V>| {
            let bounds: Vec<_> =
                reached.iter().map(|reached| side(reached).map(as_float)).collect();
            if bounds.iter().any(Option::is_some) { bounds } else { Vec::new() }
        };
        let values = reached.iter().map(|reached| as_float(reached.value)).collect();
        Self {
            name: shorten(name),
            values,
            min: bounds(|reached| reached.min),
            max: bounds(|reached| reached.max),
        }
    }
}
