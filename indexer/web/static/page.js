// The search form, the keyboard and the mouse.

import * as editing from "./editing.js";
import * as list from "./list.js";
import * as player from "./player.js";

const byId = (id) => document.getElementById(id);
const [form, searchBox] = ["search", "q"].map(byId);
const SKIP_SECONDS = 5;

function focusSearch() {
  searchBox.focus();
  searchBox.select();
}

/** The form shows what the list was made with. */
function fillForm(page) {
  for (const field of page.getElementById("search").elements) {
    const own = form.elements[field.name];
    if (own) [own.value, own.checked] = [field.value, field.checked];
  }
}

async function go(url, remember) {
  const page = await list.load(url, remember);
  if (!page) return;
  fillForm(page);
  scrollTo(0, 0);
  list.begin(false);
}

// Only the list is replaced, so the focus stays where it is. Filters that are not set stay out of the address.
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const asked = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const before = new URL(location).searchParams;
  const isSame = ["q", "path"].every((name) => asked.get(name) === before.get(name));
  const stays = document.querySelector("main").dataset.video && isSame && !document.activeElement.closest(".ask");
  const kept = stays ? "programme" : !asked.has("q") && "status";
  if (before.has(kept)) asked.set(kept, before.get(kept));
  go(`${stays ? location.pathname : form.action}?${asked}`);
});
for (const choice of form.querySelectorAll("select, [type=checkbox]"))
  choice.addEventListener("change", () => form.requestSubmit());
addEventListener("popstate", () => (location.hash ? followOldLink() : go(location, null)));
addEventListener("pageshow", ({ persisted }) => persisted && go(location, null));

document.addEventListener("focusin", ({ target }) => target.matches(".line") && list.choose(target));
document.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const [row, lane, turn] = [".line", ".timeline svg", ".pager a, a.moment"].map((selector) =>
    event.target.closest(selector),
  );
  if (row) list.play(row);
  else if (lane) {
    const { left, width } = lane.getBoundingClientRect();
    const timeline = lane.closest(".timeline");
    list.point(timeline, ((event.clientX - left) / width) * timeline.dataset.duration);
  } else if (event.target.matches(".watch")) list.watch(0, true);
  else if (turn) go(turn.href);
  else return;
  event.preventDefault();
});

const PLAYER_KEYS = {
  " ": player.toggle,
  k: player.toggle,
  ArrowLeft: () => player.skip(-SKIP_SECONDS),
  ArrowRight: () => player.skip(SKIP_SECONDS),
  ",": () => player.step(-1),
  ".": () => player.step(1),
  b: () => byId("all-boxes").click(),
  m: () => byId("mute").click(),
  x: () => byId("close").click(),
  f: () => byId("full").click(),
};

function actionFor({ key, target, ctrlKey, metaKey, altKey }) {
  const direction = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (target === searchBox && direction > 0) return () => list.rows()[0]?.focus();
  if (key === "Escape") return player.pause;
  if (target.matches("input:not([type=range]), select") || (key === " " && target.matches("button, summary")))
    return null;
  if ((ctrlKey || metaKey) && key === "z") return editing.undo;
  if (ctrlKey || metaKey || altKey) return null;
  if (direction) return () => list.move(direction, focusSearch);
  if (key === "/") return focusSearch;
  if (key === "e") return editing.focus;
  if (key === "Enter" && list.chosen && target === document.body) return () => list.play(list.chosen);
  return player.isOpen() && PLAYER_KEYS[key];
}

document.addEventListener("keydown", (event) => {
  const action = !event.isComposing && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
player.events.addEventListener("close", () => list.chosen?.focus());

/** Addresses used to name a line after the #, where the server cannot see it. */
function followOldLink() {
  go(list.changed({ line: location.hash.slice(1) }), "replaceState");
}

if (location.hash) followOldLink();
else list.begin(true);
