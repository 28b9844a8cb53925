// A page of the report's figures. Only those in view are drawn, and only if they have changed.

import { draw } from "./charts.js";
import { $, $$, element, sleep } from "./page.js";
import { startReplay } from "./replay.js";
import { watch } from "./watching.js";

const NEAR = 300; // pixels beyond the screen
const drawnFrom = new WeakMap(); // each chart's JSON
const approaching = new IntersectionObserver(drawNear, { rootMargin: `${NEAR}px` });
let replay = null;

// The tables must not wait for this library, which is large.
const library = new Promise((onload) =>
  document.head.append(element("script", { src: "/plotly/plotly.min.js", onload })),
);

async function drawNear() {
  await library;
  for (const holder of $$(".chart")) {
    const { top, bottom } = holder.getBoundingClientRect();
    const figure = holder.nextElementSibling.textContent;
    if (bottom < -NEAR || top > innerHeight + NEAR || drawnFrom.get(holder) === figure) continue;
    drawnFrom.set(holder, figure);
    await draw(holder);
    await sleep(0);
  }
}

watch(async () => {
  if ($(".replay") !== replay && (replay = $(".replay"))) startReplay(replay);
  await drawNear();
  for (const holder of $$(".chart")) approaching.observe(holder);
  document.body.dataset.drawn = "";
});
