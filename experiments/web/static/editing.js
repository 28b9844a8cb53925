// The two ways to set up the analyser's board: drawing on it, and pasting text.

import { $, isTyping, say, toast } from "./page.js";
import { isEmpty, sizeOf, withCell } from "./position.js";
import { BORDER } from "./replay.js";

// A stroke is one step to go back over, so it calls `edit` once, and `amend` from then on.
export function enableDrawing(position, edit, amend) {
  const canvas = $("#board");
  let fills = null; // whether the stroke in hand fills cells or empties them

  function cellAt({ clientX, clientY }) {
    const box = canvas.getBoundingClientRect();
    const size = (box.width - 2 * BORDER) / sizeOf(position())[0];
    const x = Math.floor((clientX - box.left - BORDER) / size);
    const y = Math.floor((clientY - box.top - BORDER) / size);
    const character = position().rows[y]?.[x];
    return character && { x, y, isFilled: !isEmpty(character) };
  }

  const painted = ({ x, y }) => ({ rows: withCell(position().rows, x, y, fills) });

  canvas.onpointerdown = (event) => {
    const cell = cellAt(event);
    if (!cell || event.button !== 0) return;
    fills = !cell.isFilled;
    canvas.setPointerCapture(event.pointerId);
    edit(painted(cell));
  };
  canvas.onpointermove = (event) => {
    const cell = fills !== null && cellAt(event);
    if (cell && cell.isFilled !== fills) amend(painted(cell));
  };
  canvas.onlostpointercapture = () => (fills = null);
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
