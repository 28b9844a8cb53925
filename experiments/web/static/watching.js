// Keeps a page true to its address and to the folder. The address holds the reader's choices.

import { $, request, sleep, toast, update } from "./page.js";

const SHORTEST_PAUSE = 2000;
// Watching takes no more of one core than this from the run, however slow an update is.
const BUSY_SHARE = 0.03;

const complain = (error) => toast(error.message);

// `afterUpdate` does whatever more an update needs. The page is live while it has a [data-live].
export async function watch(afterUpdate) {
  let latest = 0;
  let isPressed = false;

  // A page whose [data-live] has a value is `known` to be true while the server has the same.
  async function refresh(known = "") {
    const number = known ? latest : ++latest;
    const address = new URL(location);
    address.searchParams.set("whole", "");
    address.searchParams.set("known", known);
    const html = await (await request(address)).text();
    if (!html) return;
    while (isPressed) await sleep(100); // a zoom may be under way
    if (number !== latest) return;
    update(html);
    await afterUpdate();
  }

  function choose({ name, value }) {
    const address = new URL(location);
    if (["filter", "sort"].includes(name)) address.searchParams.delete("page");
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
    history.replaceState(null, "", address);
    refresh().catch(complain);
  }

  addEventListener("input", ({ target }) => target.matches("input[data-view]") && choose(target));
  addEventListener("click", ({ target }) => target.matches("button[data-view]") && choose(target));
  for (const event of ["pointerdown", "pointermove", "pointerup", "pointercancel"]) {
    addEventListener(event, ({ buttons }) => (isPressed = buttons > 0), { capture: true });
  }

  await afterUpdate();
  if ($("[data-brief]")) await refresh().catch(complain);
  for (let pause = SHORTEST_PAUSE; $("[data-live]");) {
    await sleep(pause);
    if (document.hidden || isPressed) continue;
    const started = performance.now();
    const known = $("[data-live]").dataset.live; // such a page stays true without its server
    await refresh(known).catch((error) => known || complain(error));
    pause = Math.max(SHORTEST_PAUSE, (performance.now() - started) / BUSY_SHARE);
  }
}
