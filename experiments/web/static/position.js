// Positions as values, and the link that restores one with its players. See analyser/position.py.

import { $ } from "./page.js";

export const settings = JSON.parse($("#settings").textContent);
export const [CLASSIC, MODERN] = ["tetris", "guideline"];
export const SIDES = ["a", "b"];

const EMPTY = "-";
const USUAL_PLAYERS = {
  [CLASSIC]: [{ name: "tengstrand-1.4.1" }, { name: "dt20" }],
  [MODERN]: [{ name: "cold-clear-2" }, { name: "cold-clear-2", search: { previews: 2 } }],
};
const FIELDS = ["pieces", "generator", "bag", "seed", "placed", "held", "combo", "back_to_back"];
export const DEFAULTS = { bag: "IOTLJSZ", placed: 0, held: "", combo: 0, back_to_back: false };

export const newSeed = () => Math.floor(Math.random() * 1e6);
export const isEmpty = (row) => !row.replaceAll(EMPTY, "");
export const sizeOf = ({ rows }) => [rows[0].length, rows.length];

// The stack stays on the floor, and against the left wall.
export function resized(rows, width, height) {
  const kept = [...Array(height).fill(""), ...rows].slice(-height);
  return kept.map((row) => row.padEnd(width, EMPTY).slice(0, width));
}

export function withCell(rows, x, y, isFilled) {
  return rows.with(y, rows[y].slice(0, x) + (isFilled ? "X" : EMPTY) + rows[y].slice(x + 1));
}

export function newPosition(game, size = [10, game === MODERN ? settings.modern_height : 20]) {
  const generator = game === MODERN ? "bag" : "uniform";
  return { ...DEFAULTS, rows: resized([], ...size), pieces: "", generator, seed: newSeed() };
}

export function newPlayers(game) {
  return USUAL_PLAYERS[game].map((usual) => ({ run: null, weights: {}, search: {}, ...usual }));
}

export function toLink({ game, position, players, rules, sliding }) {
  const link = new URLSearchParams({ game, size: sizeOf(position).join("x") });
  const top = position.rows.findIndex((row) => !isEmpty(row));
  if (top >= 0) link.set("board", position.rows.slice(top).join("_"));
  for (const field of FIELDS) {
    if (position[field] !== DEFAULTS[field]) link.set(field, position[field]);
  }
  if (rules !== null) link.set("rules", rules);
  if (sliding !== null) link.set("sliding", sliding);
  players.forEach((player, number) => {
    const side = SIDES[number];
    link.set(side, player.name);
    if (player.run !== null) link.set(`${side}.run`, player.run);
    for (const kind of ["weights", "search"]) {
      for (const [name, value] of Object.entries(player[kind])) link.set(`${side}.${kind}.${name}`, value);
    }
  });
  return `?${link}`;
}

// Values stay text, which the server reads and checks.
export function fromLink(search) {
  const link = new URLSearchParams(search);
  const game = link.get("game") === MODERN ? MODERN : CLASSIC;
  const size = link
    .get("size")
    ?.match(/^([1-9]\d?)x([1-9]\d?)$/)
    ?.slice(1)
    .map(Number);
  const position = newPosition(game, size);
  position.rows = resized(link.get("board")?.split("_") ?? [], ...sizeOf(position));
  for (const field of FIELDS) position[field] = link.get(field) ?? position[field];

  const under = (prefix) => {
    const entries = [...link].filter(([key]) => key.startsWith(prefix));
    return Object.fromEntries(entries.map(([key, value]) => [key.slice(prefix.length), value]));
  };
  const players = newPlayers(game).map((usual, number) => {
    const side = SIDES[number];
    const [run, name] = [link.get(`${side}.run`), link.get(side) ?? ""];
    if (run === null && !name) return usual;
    return { run, name, weights: under(`${side}.weights.`), search: under(`${side}.search.`) };
  });
  return {
    game,
    position,
    players,
    rules: link.get("rules"),
    sliding: link.get("sliding"),
    isSized: Boolean(size),
  };
}
