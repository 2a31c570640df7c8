// The chart of solutions, and the plot, sizes and profiles of the one that is selected.

const BUTTONS = 4;
const MOST_NAMED_ON_PLOT = 50;
const MOST_BARS = 80;

function drawExplorer(main, explorer) {
  const { chart, views, scatter } = explorer;
  const choices = add(main, "div", { className: "choices", hidden: !chart });
  const pair = add(main, "div", { className: "pair" });
  const frontCard = chart && addCard(pair, chart.heading);
  const scatterCard = scatter && addCard(pair, "");
  // A narrow table leaves room for the sizes beside it.
  const isNarrow = views[0].profiles.columns.length <= 6 && views[0].bars.length === 1 && (chart || !scatter);
  const lower = add(main, "div", { className: isNarrow ? "pair" : "" });
  const profileCard = addCard(lower, scatter ? "Profiles" : "Clusters");
  const profiles = add(profileCard, "div", { id: "profiles" });
  const barPair = add(chart || !scatter ? lower : pair, "div", { className: "pair" });
  const barPlots = views[0].bars.map((bars, index) => {
    return add(addCard(barPair, index ? `Load: ${bars.name}` : "Sizes"), "div", { id: `bars-${index}` });
  });
  const command = add(addCard(main, "To reproduce this choice"), "pre", { id: "command" });

  let frontPlot, scatterPlot, menu;
  let buttons = [];
  if (chart) {
    const cut = views.length < explorer.total_solutions;
    const shown = cut ? ` The best ${views.length} of ${explorer.total_solutions} are shown.` : "";
    add(frontCard, "p", { className: "remark", textContent: chart.caption + shown });
    frontPlot = add(frontCard, "div", { id: "front" });
    buttons = views.slice(0, chart.curve_length ? 0 : BUTTONS).map((view, index) => {
      return add(choices, "button", { textContent: view.title, onclick: () => select(index) });
    });
    menu = add(choices, "select", { ariaLabel: "Every solution", onchange: () => select(menu.selectedIndex) });
    views.forEach((view) => add(menu, "option", { textContent: view.title }));
  }
  if (scatter) {
    const total = explorer.total_rows.toLocaleString("en");
    const sampled = scatter.x.length < explorer.total_rows;
    const textContent = sampled ? `A sample of ${scatter.x.length.toLocaleString("en")} of the ${total} rows.` : `All ${total} rows.`;
    add(scatterCard, "p", { className: "remark", textContent });
    scatterPlot = add(scatterCard, "div", { id: "scatter" });
  }

  function select(index) {
    const view = views[index];
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === index));
    if (chart) {
      menu.selectedIndex = index;
      drawFront(frontPlot, explorer, index);
    }
    if (scatter) {
      scatterCard.firstChild.textContent = view.title;
      drawScatter(scatterPlot, explorer, view);
    }
    view.bars.forEach((bars, at) => drawBars(barPlots[at], explorer, bars, view.clusters));
    profiles.replaceChildren();
    drawListing(profiles, view.profiles, true);
    const isShaded = view.profiles.columns.some((column) => column.shades?.some(Boolean));
    const key = isShaded ? ["Each cluster's means: orange is above the mean of all rows, and blue below it."] : [];
    add(profiles, "p", { className: "remark", textContent: [...key, ...view.remarks].join(" ") });
    command.textContent = view.command;
  }

  select(explorer.chosen);
  frontPlot?.on("plotly_click", (event) => select(event.points[0].customdata));
}

function drawFront(element, { chart, views }, selected) {
  // The best come last, so that they are drawn on top.
  const order = views.map((_, index) => index).reverse();
  const isMarked = (index) => index === 0 && !chart.curve_length;
  const clusters = order.map((index) => views[index].clusters);
  const [fewest, most] = [Math.min(...clusters), Math.max(...clusters)];
  // Few clusters matter most, so the colours go by the logarithm.
  const ticks = most - fewest < 8 ? [...new Set(clusters)] : [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000];
  const byClusters = {
    color: clusters.map(Math.log),
    colorscale: "Viridis",
    colorbar: { title: { text: "clusters" }, thickness: 12, outlinewidth: 0, tickvals: ticks.map(Math.log), ticktext: ticks },
  };
  const all = {
    x: order.map((index) => views[index].position[0]),
    y: order.map((index) => views[index].position[1]),
    customdata: order,
    hovertext: order.map((index) => views[index].title),
    hoverinfo: "text",
    mode: "markers",
    marker: {
      size: order.map((index) => (isMarked(index) ? 17 : 9)),
      symbol: order.map((index) => (isMarked(index) ? "star" : "circle")),
      opacity: 1,
      line: { width: 0.6, color: "#1d2430" },
      ...(fewest < most ? byClusters : { color: COLOURS[0] }),
    },
  };
  const [x, y] = views[selected].position;
  const marker = { symbol: "circle-open", size: 24, color: "#d55e00", line: { width: 3 } };
  const ring = { x: [x], y: [y], mode: "markers", marker, hoverinfo: "skip" };
  const steps = views.slice(0, chart.curve_length).map((view) => view.position);
  const line = { color: "#aab2bf" };
  const curve = { x: steps.map(([x]) => x), y: steps.map(([, y]) => y), mode: "lines", line, hoverinfo: "skip" };
  plot(element, [all, ring, { ...curve, zorder: -1 }], { xaxis: axis(chart.axes[0]), yaxis: axis(chart.axes[1]), uirevision: "kept" });
}

function median(values) {
  return values.sort((a, b) => a - b)[values.length >> 1];
}

function drawScatter(element, { scatter, row_names, cluster_names }, view) {
  const labels = [];
  for (let at = 0; at < view.runs.length; at += 2) labels.push(...Array(view.runs[at + 1]).fill(view.runs[at]));
  const nameOf = (cluster) => chartText(cluster_names[cluster] ?? `${cluster}`);
  // Clusters that look alike share a trace, which keeps thousands of them quick to draw.
  const looks = COLOURS.length * SHAPES.length;
  const traces = Array.from({ length: Math.min(view.clusters, looks) }, (_, cluster) => {
    const size = (labels.length > 2000 ? 4 : 6.5) * shapeOf(cluster)[2];
    const marker = { size, color: colourOf(cluster), symbol: shapeOf(cluster)[0], opacity: 0.8 };
    return { x: [], y: [], hovertext: [], hoverinfo: "text", mode: "markers", marker };
  });
  const members = new Map();
  labels.forEach((cluster, at) => {
    const trace = traces[cluster % looks];
    trace.x.push(scatter.x[at]);
    trace.y.push(scatter.y[at]);
    trace.hovertext.push(`${chartText(row_names[at])}<br>cluster ${nameOf(cluster)}`);
    (members.get(cluster) ?? members.set(cluster, []).get(cluster)).push(at);
  });
  // A name stands on a member near the middle, because the middle of a ring is not in the ring.
  const annotate = ([cluster, rows]) => {
    const sides = [scatter.x, scatter.y].map((values) => {
      const middle = median(rows.map((at) => values[at]));
      const reach = median(rows.map((at) => Math.abs(values[at] - middle))) || 1;
      return (at) => (values[at] - middle) / reach;
    });
    const distance = (at) => Math.hypot(sides[0](at), sides[1](at));
    const at = rows.reduce((best, row) => (distance(row) < distance(best) ? row : best));
    const look = { showarrow: false, bgcolor: "rgba(255,255,255,0.85)", bordercolor: colourOf(cluster), font: { size: 11 } };
    return { x: scatter.x[at], y: scatter.y[at], text: nameOf(cluster), ...look };
  };
  const isNamed = view.clusters > 1 && view.clusters <= MOST_NAMED_ON_PLOT;
  plot(element, traces, {
    xaxis: axis(scatter.axes[0]),
    yaxis: axis(scatter.axes[1], scatter.aspect ? { scaleanchor: "x", scaleratio: scatter.aspect } : {}),
    annotations: isNamed ? [...members].map(annotate) : [],
    uirevision: "kept",
  });
}

function drawBars(element, { cluster_names }, bars, clusters) {
  const x = bars.values.map((_, cluster) => cluster);
  const isCrowded = x.length > MOST_BARS;
  const hovertext = x.map((cluster) => `cluster ${chartText(cluster_names[cluster])}`);
  const look = isCrowded ? { mode: "markers", marker: { size: 4 } } : { type: "bar", marker: { color: x.map(colourOf) } };
  const traces = [{ x, y: bars.values, hovertext, hoverinfo: "y+text", showlegend: false, ...look }];
  for (const [name, values, dash] of [["minimum", bars.min, "dot"], ["maximum", bars.max, "solid"]]) {
    if (!values.length) continue;
    const steps = { x: x.flatMap((at) => [at - 0.5, at + 0.5, null]), y: values.flatMap((value) => [value, value, null]) };
    traces.push({ ...steps, name, mode: "lines", line: { color: "#1d2430", width: 2, dash }, hoverinfo: "y+name" });
  }
  const ticks = isCrowded ? {} : { tickvals: x, ticktext: x.map((cluster) => chartText(cluster_names[cluster])) };
  const title = x.length < clusters ? `the first ${x.length} of ${clusters} clusters` : "cluster";
  plot(element, traces, {
    height: 280,
    dragmode: false,
    xaxis: axis(title, { showgrid: false, ...ticks }),
    yaxis: axis(bars.name, { rangemode: "tozero" }),
    showlegend: traces.length > 1,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
  });
}
