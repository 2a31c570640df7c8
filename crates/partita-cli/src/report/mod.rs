//! The report: one HTML file that works offline.
//!
//! The page is a list of sections, which `templates/report.js` draws from JSON. Users' text
//! reaches the page only as text nodes, or through [`chart_text`].

mod explorer;
mod scatter;
mod study;

use std::io::Write;

use anyhow::Result;
use askama::Template;
use serde::Serialize;
use serde_json::Value;

pub use explorer::Explorer;
pub(crate) use explorer::{Chart, Solution};
pub use scatter::Scatter;

use crate::listing::Listing;

/// A report under construction.
#[derive(Template)]
#[template(path = "report.html")]
pub struct Page {
    title: String,
    sections: Vec<Section>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Section {
    Text { heading: Option<String>, paragraphs: Vec<String> },
    Listing { heading: String, listing: Listing },
    Figure { heading: String, data: Value, layout: Value },
    Explorer(Box<explorer::Drawn>),
}

impl Page {
    /// An empty page with this title.
    pub fn new(title: &str) -> Self {
        Self { title: title.into(), sections: Vec::new() }
    }

    /// Adds plain text. A line break starts a new paragraph too.
    pub fn paragraphs(
        &mut self,
        heading: Option<&str>,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        let mut paragraphs = Vec::new();
        texts
            .into_iter()
            .for_each(|text| paragraphs.extend(text.as_ref().lines().map(String::from)));
        self.sections.push(Section::Text { heading: heading.map(Into::into), paragraphs });
    }

    pub(crate) fn listing(&mut self, heading: &str, listing: Listing) {
        self.sections.push(Section::Listing { heading: heading.into(), listing });
    }

    /// Adds a plotly.js figure. Pass any user's text in it through [`chart_text`].
    pub fn figure(&mut self, heading: &str, data: Value, layout: Value) {
        self.sections.push(Section::Figure { heading: heading.into(), data, layout });
    }

    /// Writes the whole page.
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        Ok(self.write_into(out)?)
    }

    /// The first of the library's two scripts. The second typesets formulas.
    fn chart_script(&self) -> String {
        let scripts = plotly::Plot::offline_js_sources();
        scripts.split_inclusive("</script>").next().unwrap_or_default().into()
    }
}

/// Text that a chart shows as it is, although plotly.js reads tags and `%{...}` in it.
pub fn chart_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('%', "&#37;")
}
