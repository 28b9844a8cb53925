// The analyser: a line of positions to step through, and two players' views of the present one.

import { enableDrawing, enablePasting } from "./editing.js";
import { showLosses } from "./losing.js";
import { $, $$, element, isTyping, request, sentence, showGame, sleep, svgElement, toast } from "./page.js";
import { Panel } from "./panel.js";
import {
  CLASSIC,
  DEFAULTS,
  SIDES,
  fromLink,
  isEmpty,
  newPlayers,
  newPosition,
  resized,
  settings,
  sizeOf,
  toLink,
} from "./position.js";
import { BORDER, drawBoard } from "./replay.js";

const OUTLINES = ["#6ea0f7", "#ffb648"]; // of the two players, on the board's dark ground
const RUNNING_PAUSE = 90; // milliseconds between the moves of a player that runs
const LONGEST_LINE = 2000;

// `setup` has the game, its players and its rules. A size that the user has given stays.
let { isSized, position: start, ...setup } = fromLink(location.search);
let line = [start];
let now = 0;
const setAside = {}; // all that, for the game that is not shown
let fault = ""; // why the position cannot be analysed
let running = null; // it has the `panel` of the player that is playing on

const position = () => line[now];
const question = () => ({ ...setup, position: position() });
const ask = async (what, changes) =>
  (await request(`/api/analyser/${what}`, { ...question(), ...changes })).json();

const panels = SIDES.map((side, number) => {
  const panel = new Panel($(`#player-${side}`), {
    player: (player) => changePlayer(number, player),
    look: drawPosition,
    move: (after) => isAnalysed() && goTo([after]),
  });
  panel.part(".run").onclick = () => (running?.panel === panel ? stop() : run(panel));
  panel.part(".loses").onclick = () => {
    stop();
    const { run, name } = setup.players[number];
    const players = setup.players.slice(0, number + 1);
    showLosses(
      question(),
      name || `the best of ${run}`,
      (changes) => ask("losses", { players, ...changes }),
      goTo,
    );
  };
  return panel;
});

// Asking

let answered = null; // the question that the panels show the answer to, as JSON
let asking = null;
const isAnalysed = () => answered === JSON.stringify(question());

// Shows the position at once, and its analysis as soon as it can. One question is out at a time.
function analyse() {
  showControls();
  drawPosition();
  asking ??= (async () => {
    await null; // so that `asking` is set before this can end
    while (!isAnalysed()) await askOnce();
    asking = null;
  })();
  return asking;
}

async function askOnce() {
  const asked = JSON.stringify(question());
  const answer = await whileBusy(ask("rank")).catch((error) => error);
  if (asked !== JSON.stringify(question())) return;
  fault = answer instanceof Error ? answer.message : "";
  if (!fault) line[now] = answer.position; // checked, and with pieces if it had none
  answered = JSON.stringify(question());

  const views = answer.views ?? [];
  const played = views.map((view) => view.moves?.[view.plays]);
  panels.forEach((panel, number) => panel.show(views[number], played[1 - number], sizeOf(position())[0]));
  if (answer.rules) {
    $("#rules").value = answer.rules.name;
    Object.assign($("#sliding"), {
      checked: answer.rules.sliding,
      disabled: answer.rules.name.startsWith("drop"),
    });
  }
  showControls();
  drawPosition();
  showStatus();
  if (!running) saveLink();
}

let waits = 0;
async function whileBusy(promise, excuse = "Thinking… A player's first answer waits for the compiler.") {
  const timer = setTimeout(() => setStatus(excuse), 1000);
  $("#bench").ariaBusy = ++waits > 0;
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
    $("#bench").ariaBusy = --waits > 0;
  }
}

// Browsers limit how often the address may change.
let linkTimer;
function saveLink() {
  clearTimeout(linkTimer);
  linkTimer = setTimeout(() => history.replaceState(null, "", toLink(question())), 200);
}

// Showing

function setStatus(text, className = "") {
  Object.assign($("#status"), { textContent: text, className });
}

function showStatus() {
  if (fault) return setStatus(sentence(fault), "message");
  const [a, b] = panels.map((panel) => JSON.stringify(panel.played?.after));
  if (position().rows.every(isEmpty)) setStatus("Draw on the board, paste one, or let them play.");
  else setStatus(a && b ? `A and B ${a === b ? "agree" : "differ"}.` : "");
}

function showControls() {
  const [width, height] = sizeOf(position());
  const { pieces, generator, bag, held, combo } = position();
  for (const [id, value] of Object.entries({ width, height, pieces, generator, bag, held, combo })) {
    if ($(`#${id}`) !== document.activeElement) $(`#${id}`).value = value;
  }
  $("#back_to_back").checked = position().back_to_back === true;
  $(`[name=game][value=${setup.game}]`).checked = true;
  showGame(setup.game);
  $("#bag-field").hidden = generator !== "bag";
  $("#back").ariaDisabled = now === 0;
  for (const button of $$("#palette button")) button.ariaPressed = button.value === pieces[0];
  panels.forEach((panel, number) => panel.showPlayer(setup.game, setup.players[number]));

  const sees = Math.max(1, ...panels.map((panel) => panel.view?.sees ?? 1));
  const picture = (piece, kind) =>
    svgElement("svg", { class: kind }, svgElement("use", { href: `#piece-${piece}` }));
  const kindAt = (place) => (place === 0 ? "current" : place < sees ? "seen" : "unseen");
  const queue = [...pieces.slice(0, 6)].map((piece, place) => picture(piece, kindAt(place)));
  const hold = held ? [element("span", { className: "held", title: "In hold" }, picture(held, ""))] : [];
  $("#queue").replaceChildren(...hold, ...queue);
}

function drawPosition() {
  const outlines = [];
  if (isAnalysed()) {
    const outline = (move, colour, inset, opacity) =>
      move && { cells: move.cells, colour, inset, fill: colour + opacity };
    const [a, b] = panels.map((panel) => panel.played);
    const isShared = JSON.stringify(a?.cells) === JSON.stringify(b?.cells);
    outlines.push(
      outline(b, OUTLINES[1], isShared ? 5 : 3, "30"),
      outline(a, OUTLINES[0], isShared ? 2.5 : 3, "30"),
    );
    for (const { inspected } of panels) {
      if (inspected)
        outlines.push({
          cells: inspected.cells,
          colour: "#fff",
          inset: 2,
          fill: `${settings.colours[inspected.piece]}b0`,
        });
    }
  }
  const [width, height] = sizeOf(position());
  const room = [$("#queue").clientWidth, Math.max(innerHeight - 370, 380)].map(
    (pixels) => pixels - 2 * BORDER,
  );
  const cell = Math.max(8, Math.floor(Math.min(room[0] / width, room[1] / height, 44)));
  drawBoard($("#board"), position().rows, {
    cell,
    colours: settings.colours,
    outlines: outlines.filter(Boolean),
  });
}

// Moving

// The positions take the place of any that were stepped back from. By default the last is shown.
function goTo(positions, place = positions.length - 1) {
  line = [...line.slice(0, now + 1), ...positions].slice(-LONGEST_LINE);
  now = line.length - positions.length + place;
  return analyse();
}

function edit(changes) {
  stop();
  return goTo([{ ...position(), ...changes }]);
}

function step(by) {
  stop();
  if (line[now + by]) now += by;
  else if (by > 0 && isAnalysed() && panels[0].played) return goTo([panels[0].played.after]);
  analyse();
}

async function run(panel) {
  stop();
  const thisRun = (running = { panel });
  panel.part(".run").textContent = "Pause";
  await analyse();
  while (running === thisRun && panel.played) {
    await Promise.all([goTo([panel.played.after]), sleep(RUNNING_PAUSE)]);
    await analyse(); // a weight may have been edited during the pause
  }
  if (running === thisRun) stop();
}

function stop() {
  if (running) running.panel.part(".run").textContent = "Let it run";
  running = null;
  saveLink();
}

async function findDisagreement() {
  if ($("#disagree").ariaDisabled === "true") return;
  stop();
  await analyse();
  const asked = JSON.stringify(question());
  $("#disagree").ariaDisabled = true; // a disabled button would lose the focus
  try {
    const { end, played, trail } = await whileBusy(ask("disagreement"), "Playing on…");
    if (asked !== JSON.stringify(question())) return;
    if (trail.length) await goTo(trail);
    const pieces = `${played.toLocaleString("en")} ${played === 1 ? "piece" : "pieces"}`;
    const endings = {
      differ: `After ${pieces}, A and B differ.`,
      agree: `A and B agreed on ${pieces}. Press again to look further.`,
      lost: `The game is lost after ${pieces}.`,
    };
    setStatus(endings[end]);
  } catch (error) {
    showStatus();
    toast(error.message);
  } finally {
    $("#disagree").ariaDisabled = false;
  }
}

// Changing the setting

async function changePlayer(number, player) {
  const old = setup.players[number];
  setup.players = setup.players.with(number, player);
  if (player.run !== old.run || player.name !== old.name) {
    if (number === 0) setup.rules = setup.sliding = null;
    await fitBoardTo(player);
  }
  analyse();
}

// Takes the size that a player was made for, if the stack fits it.
async function fitBoardTo(player) {
  if (setup.game !== CLASSIC || isSized) return;
  const { size } = await whileBusy(ask("home", { players: [player] })).catch(() => ({}));
  if (!size || setup.game !== CLASSIC || isSized || String(size) === String(sizeOf(position()))) return;
  const rows = resized(position().rows, ...size);
  const isWhole = String(resized(rows, ...sizeOf(position()))) === String(position().rows);
  if (isWhole) line[now] = { ...position(), rows };
}

// A game that is shown for the first time starts from the other's stack, if that is as wide.
function begun(game) {
  const fresh = newPosition(game);
  const rows = sizeOf(position())[0] === 10 ? resized(position().rows, ...sizeOf(fresh)) : fresh.rows;
  const players = newPlayers(game);
  return { setup: { game, players, rules: null, sliding: null }, line: [{ ...fresh, rows }], now: 0 };
}

for (const radio of $$("[name=game]")) {
  radio.onchange = () => {
    stop();
    setAside[setup.game] = { setup, line, now, isSized };
    ({ setup, line, now, isSized } = setAside[radio.value] ?? begun(radio.value));
    analyse();
  };
}

function editSize(changes) {
  isSized ||= String(sizeOf(changes)) !== String(sizeOf(position()));
  return edit(changes);
}

$("#width").onchange = $("#height").onchange = () => {
  const inputs = [$("#width"), $("#height")];
  if (inputs.every((input) => input.value && input.reportValidity()))
    editSize({ rows: resized(position().rows, ...inputs.map((input) => input.valueAsNumber)) });
};

function changeRules(changes) {
  Object.assign(setup, changes);
  analyse();
}

$("#rules").onchange = ({ target }) => changeRules({ rules: target.value, sliding: null });
$("#sliding").onchange = ({ target }) => changeRules({ sliding: target.checked });
$("#back_to_back").onchange = ({ target }) => edit({ back_to_back: target.checked });
for (const id of ["pieces", "generator", "bag", "held", "combo"]) {
  const field = $(`#${id}`);
  field.oninput = () => field.value && edit({ [id]: field.value });
  // While a field is being typed in, it is empty only for a moment.
  field.onchange = () => field.value || edit({ [id]: DEFAULTS[id] ?? "" });
}
// Whatever was left in a field, it then shows the value that is in force.
$("#setting").addEventListener("focusout", () => setTimeout(showControls));
for (const button of $$("#palette button"))
  button.onclick = () => edit({ pieces: button.value + position().pieces.slice(1) });
$("#clear").onclick = () =>
  edit({ ...newPosition(setup.game, sizeOf(position())), generator: position().generator });
$("#link").onclick = async () => {
  await navigator.clipboard.writeText(new URL(toLink(question()), location));
  toast("The link is copied. It restores the position and both players.");
};
$("#back").onclick = () => step(-1);
$("#forward").onclick = () => step(1);
$("#disagree").onclick = findDisagreement;

enableDrawing(position, edit, (changes) => {
  line[now] = { ...position(), ...changes };
  analyse();
});
enablePasting(position, async (text) => {
  const [before, { rows }] = [sizeOf(position()).join("×"), await ask("pasted", { text })];
  const size = sizeOf({ rows }).join("×");
  if (size !== before) toast(`that made the board ${size}. Step back for the one of ${before}`);
  return editSize({ rows, bag: DEFAULTS.bag });
});

addEventListener("keydown", (event) => {
  const id = { ArrowLeft: "back", ArrowRight: "forward", d: "disagree" }[event.key];
  if (id && !isTyping(event) && !event.ctrlKey && !event.metaKey && !event.altKey) $(`#${id}`).click();
});
addEventListener("resize", drawPosition);

showControls();
drawPosition();
await fitBoardTo(setup.players[0]);
analyse();
