// Correcting the chosen line. The key that allows it comes with the address that `serve --edit` prints.

import { forgetBoxes } from "./boxes.js";
import * as list from "./list.js";
import { ask } from "./stream.js";

const byId = (id) => document.getElementById(id);
const panel = byId("correct");

// It is kept out of the address from then on, so that sharing an address does not share it.
function takeKey() {
  if (!location.hash.startsWith("#key=")) return;
  localStorage.setItem("key", location.hash.slice("#key=".length));
  history.replaceState(null, "", list.changed({}));
}
takeKey();
addEventListener("popstate", takeKey);

const undoings = () => JSON.parse(sessionStorage.getItem("undo")) ?? [];
const keep = (all) => sessionStorage.setItem("undo", JSON.stringify(all));
let busy = Promise.resolve();

function say(message) {
  byId("said").textContent = message;
  byId("undo").hidden = !undoings().length;
  byId("toast").hidden = false;
}

/** One change at a time, in order. `next` gives the change, and `done` gets the one that would undo it. */
function send(next, done) {
  busy = busy.then(async () => {
    const headers = { Authorization: `Bearer ${localStorage.getItem("key")}`, "Content-Type": "application/json" };
    const change = next();
    if (!change) return;
    try {
      say("Saving…");
      const answer = await (
        await ask(panel.dataset.url, { method: "POST", headers, body: JSON.stringify(change) })
      ).json();
      done(answer.undo);
      forgetBoxes();
      const wasInside = panel.contains(document.activeElement);
      await list.refresh();
      if (wasInside) list.chosen?.focus();
      say(answer.message);
    } catch (error) {
      say(error.message);
    }
  });
}

function change(line, what) {
  send(
    () => ({ line: line.id, check: line.check, ...what }),
    (undoing) => undoing && keep([...undoings(), undoing]),
  );
}

/** An undoing that is refused is dropped too, or it would bar the way to those before it. */
export function undo() {
  const next = () => {
    const all = undoings();
    const last = all.pop();
    keep(all);
    return last;
  };
  if (panel) send(next, () => {});
}

export function focus() {
  panel?.querySelector("input")?.focus();
}

function editorOf(line) {
  const form = byId("editor").content.firstElementChild.cloneNode(true);
  form.elements.text.value = line.text ?? "";
  form.elements.restore.hidden = !line.correction;
  form.elements.reject.hidden = line.correction === "not text";
  form.onsubmit = (event) => {
    event.preventDefault();
    change(line, { text: form.elements.text.value });
  };
  form.addEventListener("keydown", ({ key }) => key === "Escape" && list.chosen.focus());
  form.elements.reject.onclick = () => change(line, { text: "" });
  form.elements.restore.onclick = () => change(line, { text: null });
  return form;
}

if (panel) {
  list.events.addEventListener("choose", () => {
    const { lines, kind } = list.lineOf(list.chosen);
    panel.hidden = !localStorage.getItem("key");
    byId("editors").replaceChildren(...lines.map(editorOf));
    byId("new-kind").value = kind;
    byId("kind-form").hidden = lines[0].correction === "not text";
    byId("kind-form").onsubmit = (event) => {
      event.preventDefault();
      change(lines[0], { kind: byId("new-kind").value });
    };
  });
  byId("undo").onclick = undo;
  byId("dismiss").onclick = () => (byId("toast").hidden = true);
}
