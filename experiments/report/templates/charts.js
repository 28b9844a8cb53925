// Draws the charts. Each `.chart` element is followed by its figure, as JSON.

const narrow = matchMedia("(max-width: 640px)");
const touch = matchMedia("(pointer: coarse)");
const dark = matchMedia("screen and (prefers-color-scheme: dark)");
// What a reader in dark mode sees in place of each colour of charts.py.
const darkColours = {
  "#ffffff": "#1a202c",
  "#1c2433": "#e4e9f2",
  "#5b6678": "#a3aec2",
  "#9aa5b8": "#748099",
  "#ccd3df": "#454f63",
  "#e3e7ee": "#2e3749",
  "#2f66d0": "#6ea0f7",
  "#0b8462": "#3cc59a",
  "#c9682b": "#ee9257",
  "#c2418c": "#e673b4",
  "#7a56d6": "#a88cf2",
};

// For JSON.parse: a colour's counterpart in dark mode, at the same opacity.
function darken(key, colour) {
  if (!key.endsWith("color") || typeof colour !== "string") return colour;
  const solid = colour.slice(0, 7);
  return (darkColours[solid] ?? solid) + colour.slice(7);
}

// A chart that is drawn again, even from a newer figure, keeps its zoom and its hidden traces.
export async function draw(holder) {
  const chart = JSON.parse(holder.nextElementSibling.textContent, dark.matches ? darken : undefined);
  // The `narrow` member holds the parts of the layout that differ on a small screen.
  const layout = narrow.matches ? merge(chart.layout, chart.narrow) : chart.layout;
  if (touch.matches) layout.dragmode ??= false; // or a finger could not scroll the page
  const zoom = zoomOf(holder, layout);
  keepHidden(holder.data ?? [], chart.data);
  holder.style.height = `${layout.height}px`;
  await Plotly.newPlot(holder, chart.data, layout, {
    responsive: true,
    displaylogo: false,
    displayModeBar: narrow.matches ? false : "hover",
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
    toImageButtonOptions: { filename: holder.closest("section").id, format: "svg" },
  });
  followZoom(holder);
  if (Object.keys(zoom).length) await Plotly.relayout(holder, zoom);
}

export async function drawAll() {
  for (const holder of document.querySelectorAll(".chart")) {
    await draw(holder);
    await new Promise(setTimeout); // lets the browser show this chart before the next is drawn
  }
  document.body.dataset.drawn = "";
}

function followZoom(holder) {
  holder.zoomedAxes = new Set();
  holder.classList.remove("zoomed");
  holder.on("plotly_relayout", (change) => {
    // A zoom sets the ends of an axis one by one, and a return sets its whole range.
    for (const key of Object.keys(change).filter((key) => key.includes("range"))) {
      holder.zoomedAxes[key.endsWith("]") ? "add" : "delete"](key.split(".")[0]);
    }
    holder.classList.toggle("zoomed", holder.zoomedAxes.size > 0);
  });
}

// The change that gives a new layout the reader's zoom. The range of a log axis is in decades.
function zoomOf(holder, layout) {
  const change = {};
  for (const axis of holder.zoomedAxes ?? []) {
    const { type, range } = holder.layout[axis];
    const values = type === "log" ? range.map((end) => 10 ** end) : range;
    const ends = layout[axis]?.type === "log" ? values.map(Math.log10) : values;
    if (ends.every(Number.isFinite)) ends.forEach((end, i) => (change[`${axis}.range[${i}]`] = end));
  }
  return change;
}

function keepHidden(oldTraces, newTraces) {
  const label = (trace) => trace.legendgroup ?? trace.name;
  const hidden = oldTraces.filter((trace) => trace.visible === "legendonly").map(label);
  for (const trace of newTraces) {
    if (hidden.includes(label(trace))) trace.visible = "legendonly";
  }
}

function merge(whole, changes) {
  for (const [key, value] of Object.entries(changes)) {
    whole[key] = value?.constructor === Object ? merge(whole[key] ?? {}, value) : value;
  }
  return whole;
}

narrow.onchange = dark.onchange = drawAll;
