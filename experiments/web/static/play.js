// The duels. The server draws every state, and this sends it what the players do.

import { $, $$, isTyping, request, showGame, sleep, toast, update } from "./page.js";

const PAUSE = 450; // milliseconds before a computer's move shows, so that a person can follow
const KEYS = { u: "undo", h: "hint" };
let cursor = null; // the square that the keyboard is on
let queue = Promise.resolve(); // so that each request knows the game that the last one left

// Sends `data()` when its turn comes, unless that gives nothing by then.
function send(address, data) {
  queue = queue.then(async () => {
    const message = data();
    if (!message) return;
    try {
      update(await (await request(address, message)).text());
      goOn();
    } catch (error) {
      toast(error.message);
      await catchUp();
    }
    placeCursor();
  });
}

// After a refusal, the game may have moved on elsewhere.
async function catchUp() {
  const before = stamp();
  await request("/play").then(
    async (response) => update(await response.text()),
    () => {},
  );
  if (stamp() !== before) goOn();
}

const stamp = () => $("#duel")?.dataset.stamp;

// A move is for the position that was on the screen, but an undo is for whatever has come of it.
function act(action, seen = stamp()) {
  send("/api/play", () => (seen === stamp() || action === "undo") && { action, seen: stamp() });
}

async function goOn() {
  if (!$("#duel[data-waiting]")) return;
  const seen = stamp();
  await sleep(PAUSE);
  act("go on", seen);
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

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (button?.matches(".square")) placeCursor(button);
  if (button) act(button.dataset.action);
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
  const names = $$("[name=name]", form);
  const players = $$("label:not([hidden]) [name=player]", form).map((select, number) => {
    return {
      level: select.value,
      run: select.selectedOptions[0].dataset.run,
      name: names[number].value.trim(),
    };
  });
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
goOn();
