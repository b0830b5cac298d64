// The list: choosing its rows, loading more of it without stopping the player, and following the player.
// Text from videos only ever reaches the page through textContent, or as HTML that the server has escaped.

import * as player from "./player.js";
import { ask } from "./stream.js";

const byId = (id) => document.getElementById(id);
const main = () => document.querySelector("main");
const LEFT_ALONE_MILLISECONDS = 4000; // after someone scrolls, the list does not follow for this long

export const rows = () => [...document.querySelectorAll(".line")];
export const lineOf = (row) => (row.parsed ??= JSON.parse(row.dataset.line));
export const events = new EventTarget();
export let chosen;
let loading,
  followed,
  scrolledAt = -Infinity;

export function choose(row, byHand = true) {
  const line = lineOf(row);
  if (byHand) history.replaceState(null, "", changed({ line: line.address, t: null, page: main().dataset.page }));
  if (row === chosen && player.isOpen()) return;
  describe(row);
  if (byId("viewer").hidden) return; // it was closed, and stays so until something is played
  player.open(line.video, line.programme);
  player.showStill(line.frame, line.moment, line.box);
}

function describe(row) {
  chosen?.removeAttribute("aria-current");
  chosen = row;
  byId("details").hidden = !row;
  if (!row) return;
  row.setAttribute("aria-current", "true");
  const line = lineOf(row);
  for (const field of ["text", "path", "time", "timecode", "kind", "reading"])
    byId(`chosen-${field}`).textContent = line[field];
  byId("chosen-path").href = line.page;
  byId("chosen-crops").replaceChildren(
    ...line.lines.map(({ crop }) => Object.assign(new Image(), { src: crop, alt: "The line as it was seen" })),
  );
  events.dispatchEvent(new Event("choose"));
}

export function play(row) {
  choose(row);
  const line = lineOf(row);
  player.open(line.video, line.programme);
  player.play(line.start);
}

/** The present address with some of its parameters changed. */
export function changed(parameters, base = location) {
  const url = new URL(base);
  url.hash = "";
  for (const [name, value] of Object.entries(parameters))
    value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
  return url;
}

async function fetched(url, signal) {
  const response = await fetch(url, { signal });
  return [new DOMParser().parseFromString(await response.text(), "text/html"), response.url];
}

/** Show another address's list. Returns its whole document, or nothing if a later request has overtaken it. */
export async function load(url, remember = "pushState") {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  try {
    const [page, reached] = await fetched(url, signal);
    for (const part of ["main", "#lanes"]) document.querySelector(part).replaceWith(page.querySelector(part));
    document.title = page.title;
    if (remember) history[remember](null, "", reached);
    return page;
  } catch {
    if (!signal.aborted) location.assign(url); // the browser says what is wrong
  } finally {
    if (!signal.aborted) loading = null;
  }
}

/** Choose what the address names, or else what the page opens with. */
export function begin(focus) {
  const named = document.querySelector(".line[data-named]");
  const { video, programme, time } = main().dataset;
  if (named && focus) named.focus({ preventScroll: true });
  named?.scrollIntoView({ block: "center" });
  const first = named ?? (main().querySelector("[role=alert]") || time ? null : rows()[0]);
  if (first) return choose(first, false);
  describe(null);
  if (!video) return player.idle();
  player.open(video, JSON.parse(programme));
  player.showStill(null, Number(time ?? 0));
}

/** After a correction: the same list as it is now, with the same line chosen and the player left alone. */
export async function refresh() {
  const id = chosen?.id;
  if (await load(changed({ line: null, page: main().dataset.page }), null)) describe(byId(id) ?? chosen);
}

let moving = Promise.resolve();

/** Go to the next or the previous row. Keys that are pressed while more is fetched wait their turn. */
export function move(direction, beyondFirst) {
  moving = moving.then(() => moved(direction, beyondFirst)).catch(() => {});
}

async function moved(direction, beyondFirst) {
  const card = chosen?.closest(".card");
  const more = card?.querySelector(".more");
  if (direction > 0 && more && chosen === [...card.querySelectorAll(".line")].at(-1)) await extend(more);
  const next = rows()[rows().indexOf(chosen?.isConnected ? chosen : followed) + direction];
  const link = document.querySelector(`.pager [rel=${direction > 0 ? "next" : "prev"}]`);
  if (next) next.focus();
  else if (link && (await load(link.href)))
    rows()
      .at(direction > 0 ? 0 : -1)
      ?.focus();
  else if (direction < 0) beyondFirst();
}

async function extend(more) {
  const response = await ask(more.dataset.rest);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  more.parentNode.querySelector(".lines").append(...page.querySelector(".lines").children);
  more.replaceWith(...page.querySelectorAll(".more"));
}

/** Go to a time in the video whose page this is. */
export function watch(time, thenPlay) {
  const { video, programme } = main().dataset;
  player.open(video, JSON.parse(programme));
  scrolledAt = -Infinity;
  return player.seek(time, thenPlay);
}

/** A click on a timeline: among hits it chooses the nearest, and among all of a video's text it seeks. */
export async function point(timeline, time) {
  const card = timeline.closest(".card");
  if (!timeline.dataset.hits) return watch(time);
  if (card.querySelectorAll(".line").length < Number(timeline.dataset.count)) {
    return (await load(changed({ t: time.toFixed(3) }, new URL(timeline.dataset.hits, location)))) && begin(true);
  }
  const away = (row) => Math.abs((lineOf(row).start + lineOf(row).end) / 2 - time);
  [...card.querySelectorAll(".line")].sort((a, b) => away(a) - away(b))[0].focus();
}

function follow({ detail: { time, moving } }) {
  if (!player.watched()) return; // A frame of the last video can be reported after it was closed.
  const { video, programme } = player.watched();
  for (const timeline of document.querySelectorAll(".timeline")) {
    timeline.style.setProperty("--now", timeline.dataset.video === video ? time / timeline.dataset.duration : -1);
  }
  let newest;
  for (const row of rows()) {
    const line = lineOf(row);
    const isOn =
      moving &&
      line.video === video &&
      (line.programme ?? programme) === programme &&
      line.start <= time &&
      time < line.end;
    row.classList.toggle("on-screen", isOn);
    if (line.start <= time && (!newest || line.start > lineOf(newest).start)) newest = row;
  }
  const { from, to } = main().dataset;
  const isFree =
    performance.now() - scrolledAt > LEFT_ALONE_MILLISECONDS && !document.activeElement.closest("#correct");
  if (!moving || main().dataset.video !== video || !isFree) return;
  if (time < Number(from) || time >= Number(to)) {
    if (!loading) turnTo(time);
  } else if (newest && newest !== followed) (followed = newest).scrollIntoView({ block: "nearest" });
}

async function turnTo(time) {
  if (!(await load(changed({ t: (Math.ceil(time * 1000) / 1000).toFixed(3), line: null, page: null }), "replaceState")))
    return;
  follow({ detail: { time: player.now(), moving: true } });
}

/** The index knows only those programmes of a multiplex that have lines. */
function listProgrammes({ detail: { programme, programmes } }) {
  const link = (number) => {
    const href = changed({ programme: String(number), line: null, page: null, t: null });
    return Object.assign(document.createElement("a"), {
      href,
      textContent: `Programme ${number}`,
      ariaCurrent: number === programme || null,
    });
  };
  if (programmes.length > byId("programmes")?.childElementCount && programmes.length > 1)
    byId("programmes").replaceChildren(...programmes.map(link));
}

player.events.addEventListener("footage", listProgrammes);
player.events.addEventListener("time", follow);
for (const event of ["wheel", "touchmove"])
  addEventListener(event, () => (scrolledAt = performance.now()), { passive: true });
