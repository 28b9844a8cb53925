(() => {
  const narrow = matchMedia("(max-width: 640px)");
  const touch = matchMedia("(pointer: coarse)");

  // A chart's `narrow` member holds the parts of its layout that differ on a small screen.
  function draw(holder) {
    const chart = JSON.parse(holder.nextElementSibling.textContent);
    const layout = narrow.matches ? merge(chart.layout, chart.narrow) : chart.layout;
    if (touch.matches) layout.dragmode ??= false; // or a finger could not scroll the page
    holder.style.height = `${layout.height}px`;
    return Plotly.newPlot(holder, chart.data, layout, {
      responsive: true,
      displaylogo: false,
      displayModeBar: narrow.matches ? false : "hover",
      modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
      toImageButtonOptions: { filename: holder.closest("section").id, scale: 2 },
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

  narrow.onchange = drawAll;
  drawAll();
})();
