// The viewer and the keyboard. Text from videos only ever reaches the page through textContent.

const byId = (id) => document.getElementById(id);
const [viewer, frame, clip, box, searchBox] = ["viewer", "frame", "clip", "box", "q"].map(byId);
const rows = [...document.querySelectorAll(".line")];
const lineOf = (row) => JSON.parse(row.dataset.line);
let chosen, loading;

function choose(row, byHand = true) {
  if (byHand) history.replaceState(null, "", `#${row.id}`);
  if (row === chosen) return;
  stop();
  chosen?.removeAttribute("aria-current");
  chosen = row;
  row.setAttribute("aria-current", "true");

  const line = lineOf(row);
  for (const field of ["text", "path", "time", "timecode", "reading"]) byId(`chosen-${field}`).textContent = line[field];
  byId("chosen-path").href = line.page;
  markOnTimeline(row, line);
  showFrame(line);
}

function markOnTimeline(row, line) {
  for (const marker of document.querySelectorAll(".now")) marker.setAttribute("width", 0);
  const marker = row.closest(".card").querySelector(".now");
  const scale = 1000 / marker.parentNode.dataset.duration;
  marker.setAttribute("x", Math.min(line.start * scale, 996));
  marker.setAttribute("width", Math.max((line.end - line.start) * scale, 4));
}

async function showFrame(line) {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  viewer.dataset.state = "loading";
  // Someone who holds an arrow key down should not set a decoder going for each row passed.
  await new Promise((resolve) => setTimeout(resolve, 60));
  try {
    const response = await fetch(line.frame, { signal });
    if (!response.ok) throw new Error(await response.text());
    URL.revokeObjectURL(frame.src);
    frame.src = URL.createObjectURL(await response.blob());
    await frame.decode();
  } catch (error) {
    if (!signal.aborted) explain(error.message);
    return;
  }
  if (signal.aborted) return;
  viewer.style.setProperty("--aspect", frame.naturalWidth / frame.naturalHeight);
  for (const [side, fraction] of Object.entries(line.box)) box.style[side] = `${fraction * 100}%`;
  if (viewer.dataset.state === "loading") viewer.dataset.state = "still";
}

function explain(message) {
  viewer.querySelector(".offline").textContent = message;
  viewer.dataset.state = "offline";
}

function play() {
  clip.src = lineOf(chosen).clip;
  clip.play().catch(() => {}); // it rejects when another line is chosen meanwhile, or the frame has said why
}

function stop() {
  clip.removeAttribute("src");
  clip.load();
  box.hidden = false;
  if (viewer.dataset.state === "playing") viewer.dataset.state = "still";
}

clip.addEventListener("playing", () => {
  viewer.style.setProperty("--aspect", clip.videoWidth / clip.videoHeight);
  viewer.dataset.state = "playing";
});
clip.addEventListener("timeupdate", () => {
  const line = lineOf(chosen);
  box.hidden = clip.currentTime > line.end - line.start;
});
clip.addEventListener("ended", stop);
frame.addEventListener("click", play);

for (const row of rows) {
  row.addEventListener("focus", () => choose(row));
  row.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    choose(row);
    play();
  });
}

for (const timeline of document.querySelectorAll(".timeline svg")) {
  timeline.addEventListener("click", (event) => {
    const { left, width } = timeline.getBoundingClientRect();
    const time = ((event.clientX - left) / width) * timeline.dataset.duration;
    const away = (row) => Math.abs((lineOf(row).start + lineOf(row).end) / 2 - time);
    [...timeline.closest(".card").querySelectorAll(".line")].sort((a, b) => away(a) - away(b))[0]?.focus();
  });
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const typing = event.target.matches("input, select");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") return stop();
  if (event.key === "/" && !typing) {
    searchBox.focus();
    searchBox.select();
  } else if (step && rows.length && event.target === searchBox) {
    rows[0].focus();
  } else if (step && rows.length && !typing) {
    const next = rows.indexOf(chosen) + step;
    (next < 0 ? searchBox : (rows[next] ?? chosen)).focus();
  } else if (event.key === "Enter" && chosen && event.target === document.body) {
    play();
  } else return;
  event.preventDefault();
});

// Addresses are for sharing, so filters that are not set stay out of them.
const form = document.querySelector("form");
form.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
for (const choice of form.querySelectorAll("select, [type=checkbox]")) {
  choice.addEventListener("change", () => searchBox.value && form.requestSubmit());
}

const addressed = () => rows.find((row) => `#${row.id}` === location.hash);
addEventListener("hashchange", () => addressed()?.focus());
if (addressed()) addressed().focus();
if (addressed() ?? rows[0]) choose(addressed() ?? rows[0], false);
