// Draws the page's sections. Text goes in as text nodes, never as markup.

// Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes differ too.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333", "#b8a900"];
// Each shape's name, its character, and the factor that makes it look as large as the others.
const SHAPES = [
  ["circle", "●", 1],
  ["square", "■", 0.9],
  ["diamond", "◆", 0.95],
  ["triangle-up", "▲", 1.35],
  ["triangle-down", "▼", 1.35],
];
const colourOf = (cluster) => COLOURS[cluster % COLOURS.length];
const shapeOf = (cluster) => SHAPES[cluster % SHAPES.length];

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addCard(parent, heading) {
  const card = add(parent, "section", { className: "card" });
  add(card, "h2", { textContent: heading });
  return card;
}

// plotly.js reads tags, entities and templates in its labels.
function chartText(text) {
  return text.replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

function axis(title, settings = {}) {
  const text = chartText(title);
  return { title: { text, standoff: 8 }, automargin: true, zeroline: false, gridcolor: "#eceef2", ...settings };
}

function plot(element, data, layout) {
  const usual = {
    height: Math.min(440, Math.max(320, element.clientWidth)),
    margin: { l: 10, r: 10, t: 24, b: 10 },
    font: { family: "system-ui, sans-serif", color: "#1d2430" },
    colorway: COLOURS,
    hovermode: "closest",
    showlegend: false,
    // On a touch screen, dragging must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
  const buttons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];
  const settings = { responsive: true, displaylogo: false, modeBarButtons: buttons };
  if (layout.dragmode === false) settings.displayModeBar = false;
  element.style.height = `${layout.height ?? usual.height}px`;
  return Plotly.react(element, data, { ...usual, ...layout }, settings);
}

// Orange is above the mean and blue below it.
function shade(deviations) {
  const strength = Math.min(Math.abs(deviations), 2) / 2;
  return `rgba(${deviations > 0 ? "230, 159, 0" : "86, 180, 233"}, ${0.65 * strength})`;
}

function drawListing(parent, { columns }, hasSwatches = false) {
  const table = add(add(parent, "div", { className: "scroller" }), "table");
  const head = table.createTHead().insertRow();
  const body = table.createTBody();
  const rows = (columns[0]?.cells ?? []).map(() => body.insertRow());
  for (const column of columns) {
    const className = column.is_numeric ? "number" : "";
    add(head, "th", { textContent: column.heading, className, scope: "col" });
    column.cells.forEach((textContent, row) => {
      const cell = add(rows[row], "td", { textContent, className });
      if (column.shades) cell.style.background = shade(column.shades[row]);
    });
  }
  if (!hasSwatches) return;
  rows.forEach((row, cluster) => {
    const swatch = add(row.cells[0], "span", { className: "swatch", ariaHidden: "true" });
    swatch.dataset.shape = shapeOf(cluster)[1];
    swatch.style.color = colourOf(cluster);
    row.cells[0].prepend(swatch);
  });
}

function drawPage(sections) {
  const main = document.querySelector("main");
  for (const section of sections) {
    if (section.type === "explorer") {
      drawExplorer(main, section);
      continue;
    }
    const parent = section.heading ? addCard(main, section.heading) : main;
    if (section.type === "listing") drawListing(parent, section.listing);
    if (section.type === "figure") plot(add(parent, "div"), section.data, section.layout);
    for (const textContent of section.paragraphs ?? []) add(parent, "p", { textContent });
  }
}
