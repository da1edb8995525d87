// Keys, selection, the theme and search as you type. Every page works without this file.
"use strict";

const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];
const items = () => all("[data-item]");
const owner = (element) => element?.closest("[data-item]") ?? null;

// The current item

// Whether half of the item is in sight, or it fills half of the window.
function isInView(item) {
  const { top, bottom, height } = item.getBoundingClientRect();
  const covered = document.querySelector(".toolbar")?.getBoundingClientRect().bottom ?? 0;
  const shown = Math.min(bottom, innerHeight) - Math.max(top, covered, 0);
  return shown >= Math.min(height, innerHeight) / 2;
}

// The item that keys act on. It is outlined, and never out of sight.
function current() {
  const focused = owner(document.activeElement);
  if (focused && isInView(focused)) return focused;
  if (!focused && !document.querySelector("article[data-item]")) return null;
  const first = items().find(isInView) ?? null;
  first?.focus({ preventScroll: true });
  return first;
}

function goTo(item) {
  item?.focus({ preventScroll: true });
  item?.scrollIntoView({ block: item.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
}

function move(step) {
  const now = current();
  goTo(now ? items()[items().indexOf(now) + step] : items().find(isInView));
}

addEventListener("focusin", ({ target }) => {
  const item = owner(target)?.dataset.item;
  if (item && item !== history.state?.item) history.replaceState({ item }, "");
});

// After an answer, go to the next item; after Undo, to the one that came back; after Back, stay.
function resume() {
  const { path, ids = [] } = JSON.parse(sessionStorage.next ?? "{}");
  const wanted = history.state?.item ? [history.state.item] : path === location.pathname ? ids : [];
  sessionStorage.removeItem("next");
  goTo(wanted.map((id) => items().find((one) => one.dataset.item === id)).find(Boolean));
  current();
}

function rememberPlace(form) {
  const every = items();
  const answered = form.id === "picked" ? picks().filter((box) => box.checked).map(owner) : [owner(form)];
  const place = every.indexOf(answered.at(-1));
  let ids = form.closest(".notice") ? [sessionStorage.answered] : [];
  if (place >= 0) {
    ids = [...every.slice(place + 1), ...every.slice(0, place).reverse()].map((one) => one.dataset.item);
    sessionStorage.answered = answered[0].dataset.item;
  }
  sessionStorage.next = JSON.stringify({ path: location.pathname, ids });
}

// Selection

const picks = () => all("[data-item] input[type=checkbox]");
let lastPicked = null;

function showSelection() {
  const button = document.getElementById("reject");
  if (!button) return;
  const number = picks().filter((box) => box.checked).length;
  button.disabled = !number;
  Object.assign(button.querySelector(".count"), { textContent: number, hidden: !number });
  const checked = number === picks().length;
  Object.assign(document.getElementById("every"), { checked, indeterminate: number > 0 && !checked });
}

// With Shift, everything from the box that was ticked before.
function pick(box, isRange) {
  const boxes = picks();
  const ends = [boxes.indexOf(isRange && boxes.includes(lastPicked) ? lastPicked : box), boxes.indexOf(box)];
  const chosen = box.id === "every" ? boxes : boxes.slice(Math.min(...ends), Math.max(...ends) + 1);
  for (const one of chosen) one.checked = box.checked;
  lastPicked = box;
  showSelection();
}

// Keys

// A key acts on the current item, or else on what belongs to no item.
function press(key) {
  const item = current();
  const bound = all("[data-key]").filter((one) => one.dataset.key === key);
  const target = bound.find((one) => item && owner(one) === item) ?? bound.find((one) => !owner(one));
  if (target?.id === "reject" && target.disabled) item?.querySelector("input")?.click();
  if (target?.matches("[type=search]")) target.focus();
  else target?.click();
  return Boolean(target);
}

const STEPS = { j: 1, s: 1, k: -1 };
addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(":popover-open")) return;
  if (target.matches("[type=search]") && key === "ArrowDown" && !event.isComposing) {
    event.preventDefault();
    return goTo(items()[0]);
  }
  if (target.matches("[type=search], textarea, select")) return;
  if (key in STEPS) move(STEPS[key]);
  // A key that is held down must not answer the next item too.
  else if (!event.repeat && press(key === "Enter" && target.matches("[data-item]") ? "o" : key)) event.preventDefault();
});

// Search as you type

let newest = 0;
async function search(form) {
  const url = `${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`;
  const mine = ++newest;
  await new Promise((resolve) => setTimeout(resolve, 150));
  if (mine !== newest) return;
  const text = await fetch(url).then((response) => response.text(), () => "");
  if (mine !== newest) return;
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!page.getElementById("results")) return location.assign(url);
  // The language button is among the tools, and must come back to this search.
  for (const id of ["results", "tools"]) document.getElementById(id).replaceChildren(...page.getElementById(id).childNodes);
  history.replaceState(null, "", url);
  showSelection();
}

for (const name of ["input", "compositionend"]) {
  addEventListener(name, (event) => {
    const form = event.target.closest("form[data-live]");
    if (form && !event.isComposing) search(form);
  });
}

// Buttons and forms

function switchTheme(button) {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const to = (root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark");
  fetch(button.dataset.url, { method: "POST", body: new URLSearchParams({ to }), keepalive: true });
}

addEventListener("click", ({ target, shiftKey }) => {
  if (target.matches("#picked input")) pick(target, shiftKey);
  if (target.matches("#theme")) switchTheme(target);
  if (target.closest("[data-close]")) target.closest("aside").remove();
  if (target.closest("[data-back]")) history.back();
});

let isSent = false;
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (isSent || (form.dataset.ask && !confirm(form.dataset.ask))) return event.preventDefault();
  isSent = true;
  rememberPlace(form);
});

addEventListener("pageshow", () => {
  isSent = false;
  showSelection();
  resume();
  // Only now: Back scrolls the page as it loads, which would move on from the remembered item.
  addEventListener("scroll", current, { passive: true });
  if (location.hash === "#editing") document.getElementById("edit")?.showPopover();
});
