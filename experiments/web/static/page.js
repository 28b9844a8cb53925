// What every page needs. Text from the server or from a link only ever becomes text nodes.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
export const isTyping = ({ target }) => Boolean(target.closest("input, select, textarea, dialog"));
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svgElement(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Messages are worded for a terminal, where they follow "error: ".
export function sentence(message) {
  const words = message.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1));
  return /[.?]$|--evaluator/.test(words) ? words : `${words}.`;
}

// Shows a message in an element, or hides it if there is none.
export function say(holder, message) {
  holder.textContent = message ? sentence(message) : "";
  holder.hidden = !message;
}

let toastTimer;
export function toast(message) {
  say($("#toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => say($("#toast"), ""), 3000 + 40 * message.length);
}

// Fetches, or posts `data`. If that fails, it throws an error whose message is for the user.
export async function request(address, data) {
  const options = data && { method: "POST", body: JSON.stringify(data) };
  const response = await fetch(address, options).catch(() => {
    throw new Error("the workbench does not answer. Is `tetrisai serve` still running?");
  });
  if (response.ok) return response;
  const text = await response.text();
  if (response.headers.get("Content-Type")?.includes("json")) throw new Error(JSON.parse(text).message);
  throw new Error($("#fault", parse(text))?.textContent ?? text);
}

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

// Makes this page like a newer one, in place, so that focus, ticks and scrolling all stay.
export function update(html) {
  const page = parse(html);
  const anchor = $$("main > section").find((section) => section.getBoundingClientRect().bottom > 0);
  const top = anchor?.getBoundingClientRect().top;
  document.title = page.title;
  for (const part of ["body > header", "main"]) {
    if ($(part)) patch($(part), $(part, page));
  }
  if (anchor?.isConnected && scrollY > 0) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

// The parts that a script draws or the user fills in are not the server's to change.
const KEPT = ".chart, .replay, [data-kept]";

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches(KEPT) || old.isEqualNode(fresh)) return;
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

// A child is matched by its id, or else with the next old one of its kind.
function patchChildren(old, fresh) {
  const kindOf = (node) => [node.nodeName, node.id, node.matches?.(KEPT)].join();
  const spare = Map.groupBy(old.childNodes, kindOf);
  const children = [...fresh.childNodes].map((child) => {
    const match = spare.get(kindOf(child))?.shift();
    if (match) patch(match, child);
    return match ?? child;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();

  // An element that is moved loses its focus and its scrolling, so text is moved around it instead.
  let place = old.firstChild;
  for (const child of children) {
    while (child instanceof Element && place && !(place instanceof Element)) place = place.nextSibling;
    if (child === place) place = place.nextSibling;
    else old.insertBefore(child, place);
  }
}

// Shows the elements that are marked as being for this game, and hides those for another.
export function showGame(game) {
  for (const part of $$("[data-game]")) part.hidden = part.dataset.game !== game;
}
