// The two ways to set up the analyser's board: drawing on it, and pasting text.

import { $, isTyping, say, toast } from "./page.js";
import { isEmpty, sizeOf, withCell } from "./position.js";
import { BORDER } from "./replay.js";

// A stroke is one step to go back over, so it calls `edit` once, and `amend` from then on.
export function enableDrawing(position, edit, amend) {
  const canvas = $("#board");
  let fills = null; // whether the stroke in hand fills cells or empties them
  let first = null; // the cell where it began, until that is painted

  function cellAt({ clientX, clientY }) {
    const box = canvas.getBoundingClientRect();
    const size = (box.width - 2 * BORDER) / sizeOf(position())[0];
    const x = Math.floor((clientX - box.left - BORDER) / size);
    const y = Math.floor((clientY - box.top - BORDER) / size);
    const character = position().rows[y]?.[x];
    return character && { x, y, isFilled: !isEmpty(character) };
  }

  const painted = ({ x, y }) => ({ rows: withCell(position().rows, x, y, fills) });

  function begin() {
    if (first) edit(painted(first));
    first = null;
  }

  // A finger may be about to scroll the page, so it paints only once it lifts or goes sideways.
  canvas.onpointerdown = (event) => {
    first = event.button === 0 && cellAt(event);
    if (!first) return;
    fills = !first.isFilled;
    canvas.setPointerCapture(event.pointerId);
    if (event.pointerType !== "touch") begin();
  };
  canvas.onpointermove = (event) => {
    const cell = fills !== null && cellAt(event);
    if (!cell || (first && (cell.x === first.x || cell.y !== first.y))) return;
    begin();
    if (cell.isFilled !== fills) amend(painted(cell));
  };
  canvas.onpointerup = begin;
  canvas.onlostpointercapture = () => (fills = first = null);
}

// `paste(text)` makes the text the board, or fails with the reason.
export function enablePasting(position, paste) {
  const dialog = $("#pasting");
  const [area, message] = [$("textarea", dialog), $(".message", dialog)];

  $("#paste").onclick = () => {
    area.value = position().rows.join("\n");
    say(message, "");
    dialog.showModal();
    area.select();
  };
  $(".primary", dialog).onclick = async () => {
    try {
      await paste(area.value);
      dialog.close();
    } catch (error) {
      say(message, error.message);
    }
  };
  addEventListener("paste", (event) => {
    if (!isTyping(event)) paste(event.clipboardData.getData("text")).catch((error) => toast(error.message));
  });
}
