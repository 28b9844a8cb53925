// The list of runs.

import { $, $$ } from "./page.js";
import { watch } from "./watching.js";

function countTicks() {
  const [button, ticks] = [$("#compare"), $$("[name=run]:checked").length];
  if (!button) return;
  button.disabled = ticks < 2;
  button.textContent = ticks < 2 ? "Tick runs to compare" : `Compare ${ticks} runs`;
}

addEventListener("change", countTicks);
addEventListener("pageshow", countTicks);
watch(countTicks);
