// Keys, the theme and search as you type. Every page works without this file.
"use strict";

const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];
const current = () => document.activeElement?.closest("[data-item]");

if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  localStorage.theme = root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

function move(step) {
  const items = all("[data-item]");
  const place = items.indexOf(current());
  items[place < 0 ? 0 : place + step]?.focus();
}

// A key acts on the item that has the focus, or else on what belongs to no item.
function press(key) {
  const bound = all("[data-key]").filter((one) => one.dataset.key === key);
  const owner = (one) => one.closest("[data-item]");
  const target = bound.find((one) => current() && owner(one) === current()) ?? bound.find((one) => !owner(one));
  if (target?.matches("input")) target.focus();
  else target?.click();
  return Boolean(target);
}

let newest = 0;
async function search(form) {
  const url = `${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`;
  const mine = ++newest;
  await new Promise((resolve) => setTimeout(resolve, 150));
  if (mine !== newest) return;
  const text = await fetch(url).then((response) => response.text(), () => "");
  if (mine !== newest) return;
  const results = new DOMParser().parseFromString(text, "text/html").getElementById("results");
  if (!results) return location.assign(url);
  document.getElementById("results").replaceChildren(...results.childNodes);
  history.replaceState(null, "", url);
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
  // A key that is held down must not answer the next item too.
  else if (!event.repeat && !document.querySelector(":popover-open") && press(event.key)) event.preventDefault();
});

addEventListener("click", ({ target }) => {
  if (target.closest("#theme")) switchTheme();
  if (target.closest("[data-close]")) target.closest("aside").remove();
  if (target.closest("[data-back]")) history.back();
});

let isSent = false;
addEventListener("pageshow", () => (isSent = false));
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (isSent || (form.dataset.ask && !confirm(form.dataset.ask))) return event.preventDefault();
  isSent = true;
  sessionStorage.place = all("[data-item]").indexOf(form.closest("[data-item]"));
});

for (const name of ["input", "compositionend"]) {
  addEventListener(name, (event) => {
    const form = event.target.closest("form[data-live]");
    if (form && !event.isComposing) search(form);
  });
}

// After an answer, the focus goes to the item that has taken its place.
addEventListener("DOMContentLoaded", () => {
  const items = all("article[data-item]");
  const place = Math.max(Number(sessionStorage.place ?? 0), 0);
  items[Math.min(place, items.length - 1)]?.focus({ preventScroll: !place });
  sessionStorage.removeItem("place");
});
