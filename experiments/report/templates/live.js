(() => {
  const written = document.querySelector("#standing time");
  const moment = new Date(written.dateTime);
  written.textContent = moment.toLocaleString();
  if (written.dataset.state !== "running") return;

  // A run that is killed has no chance to say so.
  const minutes = Math.floor((Date.now() - moment) / 60_000);
  if (minutes >= 3) written.after(` (${minutes} minutes ago, so it may have been killed since)`);

  // A reload would undo a zoom, a selection or the place in a table, so it waits for the reader.
  let lastTouched = Date.now();
  for (const event of ["pointerdown", "pointermove", "keydown", "scroll"]) {
    addEventListener(event, () => (lastTouched = Date.now()), { capture: true, passive: true });
  }
  setInterval(() => {
    const isDrawn = "drawn" in document.body.dataset;
    const isScrolled = [...document.querySelectorAll(".scroll")].some((table) => table.scrollTop);
    const isInUse = isScrolled || document.querySelector(".chart.zoomed") || !getSelection().isCollapsed;
    if (!isDrawn || isInUse) lastTouched = Date.now();
    if (Date.now() - lastTouched >= 5000) location.reload();
  }, 1000);
})();
