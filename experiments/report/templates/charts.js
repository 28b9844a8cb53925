(() => {
  const narrow = matchMedia("(max-width: 640px)");
  const touch = matchMedia("(pointer: coarse)");
  const dark = matchMedia("screen and (prefers-color-scheme: dark)");
  const darkColours = JSON.parse(document.getElementById("dark-colours").textContent);

  // For JSON.parse: a colour's counterpart in dark mode, at the same opacity.
  function darken(key, colour) {
    if (!key.endsWith("color") || typeof colour !== "string") return colour;
    const [red, green, blue, opacity] = colour.match(/^rgba\((.*)\)$/)?.[1].split(",") ?? [];
    const hex = (...parts) => parts.map((part) => Math.round(part).toString(16).padStart(2, "0")).join("");
    if (opacity === undefined) return darkColours[colour] ?? colour;
    const solid = `#${hex(red, green, blue)}`;
    return (darkColours[solid] ?? solid) + hex(255 * opacity);
  }

  // A chart's `narrow` member holds the parts of its layout that differ on a small screen.
  async function draw(holder) {
    const chart = JSON.parse(holder.nextElementSibling.textContent, dark.matches ? darken : undefined);
    const layout = narrow.matches ? merge(chart.layout, chart.narrow) : chart.layout;
    if (touch.matches) layout.dragmode ??= false; // or a finger could not scroll the page
    holder.style.height = `${layout.height}px`;
    await Plotly.newPlot(holder, chart.data, layout, {
      responsive: true,
      displaylogo: false,
      displayModeBar: narrow.matches ? false : "hover",
      modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
      toImageButtonOptions: { filename: holder.closest("section").id, format: "svg" },
    });
    holder.classList.remove("zoomed");
    holder.on("plotly_relayout", (change) => {
      // A zoom sets the ends of an axis one by one, and a return sets its whole range.
      const keys = Object.keys(change).filter((key) => key.includes("range"));
      if (keys.length) holder.classList.toggle("zoomed", keys.some((key) => key.endsWith("]")));
    });
  }

  function merge(whole, changes) {
    for (const [key, value] of Object.entries(changes)) {
      whole[key] = value?.constructor === Object ? merge(whole[key] ?? {}, value) : value;
    }
    return whole;
  }

  async function drawAll() {
    for (const holder of document.querySelectorAll(".chart")) {
      await draw(holder);
      await new Promise(setTimeout); // lets the browser show this chart before the next is drawn
    }
    document.body.dataset.drawn = "";
  }

  narrow.onchange = dark.onchange = drawAll;
  drawAll();
})();
