// The duels. The server draws every state, and this sends it what the players do.

import { $, $$, isTyping, request, showGame, sleep, toast, update } from "./page.js";

const PAUSE = 450; // milliseconds before a computer's move shows, so that a person can follow
const DOUBLE_TAP = 400; // milliseconds
const RETRY = 2000;
const KEYS = { u: "undo", r: "redo", h: "hint" };
let cursor = null; // the square that the keyboard is on
let queue = Promise.resolve(); // so that each request knows the game that the last one left

// Sends `data()` when its turn comes, unless that gives nothing by then.
function send(address, data) {
  queue = queue.then(async () => {
    const message = data();
    if (!message) return;
    try {
      await show(await request(address, message));
    } catch (error) {
      toast(error.message);
      await catchUp();
    }
  });
}

async function show(response) {
  const moves = $("#moves")?.textContent;
  update(await response.text());
  if ($("#moves")?.textContent !== moves) $("#moves")?.scrollTo(0, $("#moves").scrollHeight);
  placeCursor();
}

// After a refusal the game may have moved on elsewhere, and a server that is gone may come back.
async function catchUp() {
  try {
    await show(await request("/play"));
  } catch {
    if ($("#duel[data-waiting]")) $("#turn").textContent = "Waiting for the workbench…";
  }
}

const stamp = () => $("#duel")?.dataset.stamp;

// A move is for the position that was on the screen, but an undo is for whatever has come of it.
function act(action, seen) {
  const isDue = () => seen === stamp() || ["undo", "redo"].includes(action);
  send("/api/play", () => isDue() && { action, seen: stamp() });
}

// For as long as the page is open, it asks for each move that is not a person's.
async function keepGoing() {
  for (;;) {
    const seen = $("#duel[data-waiting]") && stamp();
    await sleep(seen ? PAUSE : PAUSE / 10);
    if (!seen) continue;
    act("go on", seen);
    await queue;
    if (seen === stamp()) await sleep(RETRY);
  }
}

// The board is one stop for the Tab key.
function placeCursor(square = cursor) {
  const squares = $$(".square");
  const legal = $$(".square.legal");
  cursor = squares.includes(square) ? square : (legal[Math.floor(legal.length / 2)] ?? squares[0]);
  for (const each of squares) each.tabIndex = each === cursor ? 0 : -1;
}

function moveCursor(key) {
  const squares = $$(".square");
  const columns = Number($("#grid").style.getPropertyValue("--columns"));
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
  const from = squares.indexOf(cursor);
  const leavesRow =
    Math.abs(step) === 1 && Math.floor((from + step) / columns) !== Math.floor(from / columns);
  if (!leavesRow) placeCursor(squares[from + step] ?? cursor);
  cursor.focus();
}

// A double click, or a double tap, is one gesture, meant for the position in which it began.
let gesture = {};
addEventListener("click", ({ target, detail, pointerType, timeStamp }) => {
  const button = target.closest("[data-action]");
  const isTapped = pointerType === "touch" && timeStamp - gesture.timeStamp < DOUBLE_TAP;
  const goesOn = detail > 1 || (isTapped && button === gesture.button);
  gesture = { button, timeStamp, seen: goesOn ? gesture.seen : stamp() };
  if (button?.matches(".square")) placeCursor(button);
  if (button) act(button.dataset.action, gesture.seen);
});

const entrant = (select) => ({ level: select.value, run: select.selectedOptions[0].dataset.run });

addEventListener("change", async ({ target }) => {
  const { side } = target.dataset;
  if (!side) return;
  const player = entrant(target);
  send("/api/play/player", () => ({ side, player, seen: stamp() }));
  await queue;
  for (const option of target.options) option.selected = option.defaultSelected; // as the server has it
});

// The mouse shows where its move would land, which in Connect Four is down the column.
addEventListener("pointerover", ({ target }) => {
  const action = target.closest(".square")?.dataset.action;
  for (const square of $$(".square.legal"))
    square.classList.toggle("aimed", square.dataset.action === action);
});

addEventListener("keydown", (event) => {
  if (!$("#duel") || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  const isSideways = ["ArrowLeft", "ArrowRight"].includes(event.key);
  if (isSideways || (event.key.startsWith("Arrow") && event.target.matches(".square"))) {
    event.preventDefault();
    moveCursor(event.key);
  } else if (event.key.toLowerCase() in KEYS) {
    $(`#${KEYS[event.key.toLowerCase()]}`).click();
  }
});

const form = $("#new-game form");
form.onchange = () => showGame(form.elements.game.value);
form.onsubmit = (event) => {
  event.preventDefault();
  if ($("#duel[data-unfinished]") && !confirm("Set the unfinished game aside, and start a new one?")) return;
  const names = $$("[name=name]", form);
  const players = $$("label:not([hidden]) [name=player]", form).map((select, number) => ({
    ...entrant(select),
    name: names[number].value.trim(),
  }));
  send("/api/play/new", () => ({
    game: form.elements.game.value,
    players,
    first: form.elements.first.value,
  }));
  queue.then(() => {
    scrollTo(0, 0);
    cursor?.focus({ preventScroll: true });
  });
};

showGame(form.elements.game.value);
placeCursor();
$("#moves")?.scrollTo(0, $("#moves").scrollHeight);
addEventListener("pageshow", ({ persisted }) => persisted && catchUp());
keepGoing();
