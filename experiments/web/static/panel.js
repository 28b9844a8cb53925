// One player of the analyser: who it is, its ranked moves, their terms, and its weights.

import { $, $$, element, request, say, svgElement, toast } from "./page.js";
import { settings } from "./position.js";

const WEIGHT = /([^\s,;:=][^,;:=]*?)\s*[:=]\s*([^\s,;]+)\s*(?:[,;](?!\d)|(?<=\s)|$)/g;

export class Panel {
  view = null; // the server's answer for this player
  chosen = null; // the place of the move that was clicked
  pointed = null; // and of the one under the pointer
  #rival = null; // and of the one that the other player makes
  #player;
  #menus = {}; // what each list of choices was built for

  // `on` has the analyser's handlers: player(changed), look() and move(after).
  constructor(holder, on) {
    this.holder = holder;
    this.on = on;
    this.part(".source").onchange = ({ target }) => {
      const { run = null, name = "" } = target.selectedOptions[0].dataset;
      on.player({ run, name, weights: {}, search: {} });
    };
    this.part(".candidate").onchange = ({ target }) => this.#change({ name: target.value, weights: {} });
    this.part(".reset").onclick = () => this.#change({ weights: {}, search: {} });
    this.part(".copy").onclick = () => this.#copyConfig();
    this.part(".adding").onsubmit = (event) => this.#addWeights(event);
    this.part(".move").onclick = () => on.move(this.played.after);
    this.part(".make").onclick = () => on.move(this.view.moves[this.#compared].after);
    this.part(".moves").onpointerleave = () => this.#look({ pointed: null });
  }

  part = (selector) => $(selector, this.holder);

  get played() {
    return this.view?.moves?.[this.view.plays];
  }

  // The move that the reader is looking at, if any.
  get inspected() {
    return this.view?.moves?.[this.pointed ?? this.chosen];
  }

  // The place of the move whose terms stand beside those of its own: the likeliest alternative.
  get #compared() {
    const { plays, moves } = this.view;
    const candidates = [this.pointed, this.chosen, this.#rival, 0, 1];
    return candidates.find((place) => moves[place] && place !== plays);
  }

  showPlayer(game, player) {
    this.#player = player;
    const { names, runs } = settings.players[game];
    const source = this.part(".source");
    if (this.#isNew("source", game)) {
      const option = (kind, text) => {
        const made = new Option(text, `${kind}:${text}`);
        made.dataset[kind] = text;
        return made;
      };
      const group = (label, kind, texts) =>
        element("optgroup", { label }, ...texts.map((text) => option(kind, text)));
      source.replaceChildren(
        group("Players", "name", names),
        ...(runs.length ? [group("Runs", "run", runs)] : []),
      );
    }
    source.value = player.run === null ? `name:${player.name}` : `run:${player.run}`;
    this.part(".candidate").hidden = player.run === null;
    if (player.run !== null && this.#isNew("candidate", [player.run, player.name]))
      this.#listCandidates(player);
  }

  show(view, rivalsMove, width) {
    Object.assign(this, { view, chosen: null, pointed: null });
    const { moves = [], message } = view ?? {};
    const isSame = (move) => JSON.stringify(move.after) === JSON.stringify(rivalsMove?.after);
    this.#rival = moves.findIndex(isSame);
    const advice = view?.takes_new_weights ? "If it lacks weights, add them below. " : "";
    say(
      this.part(".message"),
      (message && advice + message) ?? (view && !moves.length ? "the piece has no move: the game is lost" : ""),
    );
    this.part(".view").hidden = !moves.length;
    this.part(".move").disabled = this.part(".run").disabled = !this.played;
    this.part(".loses").disabled = !view?.moves;
    this.part(".copy").disabled = !view?.config;
    this.part(".adding").hidden = !view?.takes_new_weights;
    if (view?.takes_new_weights && message) this.part("details").open = true;
    if (view?.weights) this.#showNumbers();
    if (!moves.length) return;
    this.part(".measure").textContent =
      `${view.measure} (${view.lower_is_better ? "lower" : "higher"} is better)`;
    const hadFocus = this.part(".moves").contains(document.activeElement);
    this.part(".moves").replaceChildren(...moves.map((move, place) => this.#moveRow(move, place, width)));
    if (hadFocus) this.part(".moves button").focus({ preventScroll: true });
    this.part(".moves").scrollTop = 0;
    this.#showTerms();
  }

  #isNew(menu, key) {
    const isNew = this.#menus[menu] !== JSON.stringify(key);
    this.#menus[menu] = JSON.stringify(key);
    return isNew;
  }

  #change(changes) {
    this.on.player({ ...this.#player, ...changes });
  }

  #look(changes) {
    Object.assign(this, changes);
    if (!this.view?.moves?.length) return;
    $$(".moves button", this.holder).forEach((row, place) => (row.ariaPressed = place === this.chosen));
    this.#showTerms();
    this.on.look();
  }

  async #listCandidates(player) {
    const address = `/api/candidates?${new URLSearchParams({ run: player.run })}`;
    const { names } = await request(address).then(
      (response) => response.json(),
      () => ({ names: [] }),
    );
    if (this.#player.run !== player.run) return;
    const options = [...new Set(["", ...names, player.name])].map(
      (name) => new Option(name || "its best", name),
    );
    this.part(".candidate").replaceChildren(...options);
    this.part(".candidate").value = this.#player.name;
  }

  #moveRow(move, place, width) {
    const [own, rival] = this.holder.id === "player-a" ? ["A", "B"] : ["B", "A"];
    const tags = [];
    if (place === this.view.plays) tags.push(element("i", { textContent: `${own} plays` }));
    else if (place === this.#rival)
      tags.push(element("i", { className: "rival", textContent: `${rival} plays` }));
    const row = element(
      "button",
      { type: "button", ariaPressed: false, title: move.remark },
      element("span", { className: "muted", textContent: place + 1 }),
      footprint(move, width),
      element("span", { className: "remark" }, ...tags, move.remark),
      element("span", { textContent: figure(move.value) }),
    );
    row.onpointerenter = ({ pointerType }) => pointerType === "mouse" && this.#look({ pointed: place });
    row.onclick = () => this.#look({ chosen: place, pointed: null });
    row.ondblclick = () => this.on.move(move.after);
    row.onkeydown = (event) => {
      const next = { ArrowUp: row.previousSibling, ArrowDown: row.nextSibling }[event.key];
      if (!next) return;
      event.preventDefault();
      next.focus();
      next.click();
    };
    row.tabIndex = place ? -1 : 0;
    return row;
  }

  // Why it prefers its own move to another: each term of both, and a bar for their difference.
  #showTerms() {
    const { moves, plays, measure, lower_is_better } = this.view;
    const places = [plays ?? 0, this.#compared].filter((place) => place !== undefined);
    const shown = places.map((place) => moves[place]);
    const names = Object.keys(moves[0].terms).filter((name) =>
      moves.some((move) => Math.abs(move.terms[name]) > 1e-9),
    );
    const lines = [
      ...names.map((name) => [name.replaceAll("_", " "), shown.map((move) => move.terms[name])]),
      [measure, shown.map((move) => move.value)],
    ];
    // How much worse the other move is. Nothing can be said of an infinite value.
    const harm = ([own, other = own]) => {
      if (own === null || other === null) return 0;
      return lower_is_better ? other - own : own - other;
    };
    const largest = Math.max(...lines.map(([, values]) => Math.abs(harm(values))), 1e-9);

    const cell = (tag, textContent, className = "") =>
      element(tag, { textContent, className, title: textContent });
    const heading = [cell("th", "Term", "words"), ...places.map((place) => cell("th", `#${place + 1}`))];
    const rows = lines.map(([name, values]) => {
      const bar = element("span", { className: harm(values) > 0 ? "worse" : "better" });
      bar.style.width = `${(50 * Math.abs(harm(values))) / largest}%`;
      const cells = values.map((value) => cell("td", figure(value)));
      const className = values.every((value) => value === 0) ? "idle" : "";
      const barCell = element("td", { className: "bar" }, bar);
      return element("tr", { className }, cell("td", name, "words"), ...cells, barCell);
    });
    const other = places.length > 1 ? `#${places[1] + 1}` : "";
    const legend = Object.assign(cell("th", other && "better · worse", "bar"), {
      title: `for move ${other}`,
    });
    this.part(".terms").replaceChildren(element("tr", {}, ...heading, legend), ...rows);
    Object.assign(this.part(".make"), { textContent: `Make move ${other} instead`, hidden: !other });
  }

  #showNumbers() {
    for (const kind of ["search", "weights"]) {
      const [holder, values] = [this.part(`.${kind}`), this.view[kind]];
      // An edit must not reorder the list under the reader's hands.
      if (this.#isNew(kind, [this.#player.run, this.#player.name, Object.keys(values).sort()])) {
        holder.replaceChildren(...Object.keys(values).map((name) => this.#numberField(kind, name)));
      }
      for (const input of $$("input", holder)) {
        if (input !== document.activeElement) input.value = Number((+values[input.name]).toPrecision(10));
        input.classList.toggle("edited", input.name in this.#player[kind]);
      }
    }
    const edits = Object.keys({ ...this.#player.weights, ...this.#player.search }).length;
    this.part(".edits").textContent = edits ? `${edits} changed` : "";
  }

  #numberField(kind, name) {
    const input = element("input", { name, type: "number", step: kind === "search" ? 1 : "any" });
    input.oninput = () =>
      input.value && this.#change({ [kind]: { ...this.#player[kind], [name]: input.value } });
    // Once it is left empty, the player's own value holds again.
    input.onblur = () => {
      const { [name]: _, ...others } = this.#player[kind];
      if (input.value) return;
      if (name in this.#player[kind]) this.#change({ [kind]: others });
      else if (this.view?.weights) setTimeout(() => this.#showNumbers());
    };
    return element("label", {}, element("span", { textContent: name, title: name }), input);
  }

  // A function of the user's own takes any, in the order in which they are given.
  #addWeights(event) {
    event.preventDefault();
    const text = event.target.elements.entries.value.replaceAll(/[{}"']/g, "");
    const entries = [...text.matchAll(WEIGHT)];
    if (!entries.length || text.replaceAll(WEIGHT, "").trim())
      return toast("give each weight a name and a number, as in holes: 4, wells: 1.5");
    event.target.reset();
    const added = Object.fromEntries(entries.map((entry) => entry.slice(1)));
    this.#change({ weights: { ...this.#player.weights, ...added } });
  }

  async #copyConfig() {
    await navigator.clipboard.writeText(this.view.config);
    toast("The player is copied, to go under `problem:` in a config.");
  }
}

// JSON has no infinity, which is the equity of a move after which the game is lost.
function figure(value) {
  if (value === null) return "lost";
  const size = Math.abs(value);
  const text = size >= 1e7 ? value.toExponential(2) : value.toFixed(size >= 1000 ? 1 : size >= 10 ? 2 : 3);
  return text.replace(/^-(?=[0.]+$)/, "").replace("-", "−");
}

// A strip as wide as the board, with the piece in its columns.
function footprint({ piece, cells }, width) {
  const [xs, ys] = [0, 1].map((axis) => cells.map((cell) => cell[axis]));
  const top = (Math.min(...ys) + Math.max(...ys) - 3) / 2;
  const block = ([x, y]) => svgElement("rect", { x, y: y - top, width: 0.92, height: 0.92, rx: 0.15 });
  const label = `${piece} in columns ${Math.min(...xs)} to ${Math.max(...xs)}`;
  const attributes = {
    viewBox: `0 0 ${width} 4`,
    fill: settings.colours[piece],
    role: "img",
    "aria-label": label,
  };
  return svgElement("svg", attributes, ...cells.map(block));
}
