//! The figures of a comparison of criteria: box plots over the runs, and the best partitions.

use anyhow::Result;
use partita::study::{Method, Sample};
use serde_json::{Value, json};

use super::{Page, Scatter, chart_text};
use crate::features::Dataset;

/// The rows that each small picture shows; it has room for no more.
const MOST_POINTS: usize = 1_600;
/// Clusters whose numbers differ by this many look alike: eight colours times five symbols.
const LOOKS: usize = 40;
const SYMBOLS: [&str; 5] = ["circle", "square", "diamond", "triangle-up", "triangle-down"];
const PICTURE_HEIGHT: usize = 280;

impl Page {
    /// Adds the figures for one table.
    pub(crate) fn study(
        &mut self,
        name: &str,
        methods: &[Method],
        dataset: &Dataset,
        truth: Option<&[u32]>,
    ) -> Result<()> {
        let heading = |what: &str| format!("{name}: {what}");
        let sizes = boxes(methods, |method| Some(&method.front_size));
        self.figure(&heading("size of the front"), sizes, box_layout("non-dominated partitions"));
        let Some(truth) = truth else { return Ok(()) };
        let scores = boxes(methods, |method| method.best_ari.as_ref());
        self.figure(&heading("best ARI on the front"), scores, box_layout("adjusted Rand index"));

        let mut pictures = vec![("truth".to_owned(), truth)];
        pictures.extend(methods.iter().filter_map(|method| {
            let best = method.at_true_k.as_ref()?;
            let title = format!("{}<br>k = {}, ARI {:.2}", method.pair, best.n_clusters, best.ari);
            Some((title, &best.labels[..]))
        }));
        let stride = truth.len().div_ceil(MOST_POINTS);
        let rows: Vec<u32> = (0..truth.len() as u32).step_by(stride).collect();
        let scatter = Scatter::new(dataset.points()?, &dataset.recipe, &rows)?;
        let (data, layout) = grid(&pictures, &scatter, &rows);
        self.figure(&heading("best partition at the true k, or else the nearest k"), data, layout);
        Ok(())
    }
}

fn boxes(methods: &[Method], sample: impl Fn(&Method) -> Option<&Sample>) -> Value {
    let trace = |method: &Method| {
        let (name, runs) = (chart_text(&method.pair.to_string()), &sample(method)?.runs);
        Some(json!({"type": "box", "name": name, "y": runs, "boxpoints": "outliers"}))
    };
    methods.iter().filter_map(trace).collect()
}

fn box_layout(measure: &str) -> Value {
    json!({
        "height": PICTURE_HEIGHT,
        "xaxis": {"automargin": true},
        "yaxis": {"title": {"text": measure}, "automargin": true, "rangemode": "tozero"},
    })
}

/// Small scatter plots, two abreast.
fn grid(pictures: &[(String, &[u32])], scatter: &Scatter, rows: &[u32]) -> (Value, Value) {
    let lines = pictures.len().div_ceil(2);
    let mut layout = json!({
        "height": PICTURE_HEIGHT * lines,
        "margin": {"l": 4, "r": 4, "t": 44, "b": 4},
        "grid": {"rows": lines, "columns": 2, "pattern": "independent", "xgap": 0.04, "ygap": 0.2},
    });
    let (mut traces, mut titles) = (Vec::new(), Vec::new());
    for (index, (title, labels)) in pictures.iter().enumerate() {
        let suffix = if index == 0 { String::new() } else { (index + 1).to_string() };
        let (x, y) = (format!("x{suffix}"), format!("y{suffix}"));
        let mut looks = vec![(Vec::new(), Vec::new()); LOOKS];
        for (at, &row) in rows.iter().enumerate() {
            let look = &mut looks[labels[row as usize] as usize % LOOKS];
            look.0.push(scatter.x[at] as f32);
            look.1.push(scatter.y[at] as f32);
        }
        traces.extend(looks.iter().enumerate().filter(|(_, look)| !look.0.is_empty()).map(
            |(at, look)| {
                json!({
                    "type": "scatter", "mode": "markers", "hoverinfo": "skip",
                    "x": look.0, "y": look.1, "xaxis": x, "yaxis": y,
                    "marker": {"size": 5, "symbol": SYMBOLS[at % SYMBOLS.len()]},
                })
            },
        ));
        let frame = json!({
            "showticklabels": false, "showgrid": false, "zeroline": false,
            "showline": true, "mirror": true, "linecolor": "#dde1e7",
        });
        layout[format!("xaxis{suffix}")] = frame.clone();
        layout[format!("yaxis{suffix}")] = frame;
        titles.push(json!({
            "text": title, "showarrow": false, "x": 0.5, "y": 1, "yanchor": "bottom",
            "xref": format!("{x} domain"), "yref": format!("{y} domain"),
        }));
    }
    layout["annotations"] = json!(titles);
    (json!(traces), layout)
}
