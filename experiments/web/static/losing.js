// The analyser's dialog of lost games.

import { $, $$, element, say } from "./page.js";
import { MODERN, newSeed, settings, sizeOf } from "./position.js";
import { drawBoard, startReplay } from "./replay.js";

const dialog = $("#losing");
const part = (selector) => $(selector, dialog);
let seek = () => {};
let latest = 0;

dialog.onclose = () => seek(0); // which stops the replay

// `ask(changes)` gets the games, and `take(positions, now)` hands one of them to the analyser.
export function showLosses({ game, position }, name, ask, take) {
  async function search(seed) {
    const number = ++latest;
    showFound(false);
    part("progress").hidden = false;
    say(part(".message"), "");
    const answer = await ask({ position: { ...position, seed }, garbage_rate: $("#garbage").value }).catch(
      (error) => error,
    );
    if (number !== latest) return;
    part("progress").hidden = true;
    if (answer instanceof Error) return say(part(".message"), answer.message);
    part(".games").replaceChildren(...answer.games.map((frames, place) => thumbnail(frames, place, take)));
    showFound(true);
    part(".games button").click();
  }

  const dealing = $("#generator").selectedOptions[0]?.text;
  part("h2").textContent = `How ${name} loses`;
  part(".note").textContent =
    game === MODERN
      ? "The last pieces of some games that it lost under garbage."
      : `The last pieces of some typical lost games on ${sizeOf(position).join("×")}, with pieces ${dealing}.`;
  part(".again").onclick = () => search(newSeed());
  dialog.showModal();
  search(position.seed);
}

function showFound(isFound) {
  seek(0);
  part(".found").hidden = !isFound;
  part(".take").disabled = !isFound;
}

function thumbnail(frames, place, take) {
  const canvas = element("canvas");
  drawBoard(canvas, frames.at(-1).position.rows, { cell: 5, colours: settings.colours });
  const button = element("button", { type: "button", ariaLabel: `Lost game ${place + 1}` }, canvas);
  button.onclick = () => {
    for (const each of $$(".games button", dialog)) each.ariaPressed = each === button;
    seek(0);
    seek = startReplay(part(".replay"), asReplay(frames));
    if (matchMedia("(prefers-reduced-motion: no-preference)").matches) part(".play").click();
    part(".take").onclick = () => {
      take(
        frames.map((frame) => frame.position),
        Number(part(".replay input").value),
      );
      dialog.close();
    };
  };
  return button;
}

function asReplay(frames) {
  const caption = ({ piece }, place) => {
    const left = frames.length - 1 - place;
    if (!left) return `The game is lost, with ${piece} to place.`;
    return `${left} ${left === 1 ? "piece" : "pieces"} before the end, it places ${piece}.`;
  };
  const outline = ({ piece, cells }) => [
    { cells, colour: "#fff", inset: 2, fill: `${settings.colours[piece]}80` },
  ];
  return {
    frames: frames.map((frame) => frame.position.rows),
    captions: frames.map(caption),
    outlines: frames.map(outline),
    colours: settings.colours,
  };
}
