// The picture and its controls. It shows a line's still frame until someone plays, seeks or steps.

import { drawBoxes } from "./boxes.js";
import { Stream, ask, framesOf } from "./stream.js";

const byId = (id) => document.getElementById(id);
const [viewer, frame, clip, box, slider] = ["viewer", "frame", "clip", "box", "seek"].map(byId);
const INSIDE_A_FRAME_SECONDS = 0.001;
const SETTLING_MILLISECONDS = 60;

let source, footage, stream, still, loading;

export const events = new EventTarget();
export const isOpen = () => Boolean(source);
export const watched = () => source;
export const now = () => (stream && !still ? clip.currentTime : (still?.time ?? 0));

function address(route, ...more) {
  return [`${viewer.dataset.root}${route}/${source.video}`, ...more].join("/") + `?programme=${source.programme ?? ""}`;
}

export function open(video, programme) {
  viewer.hidden = false;
  if (source?.video === video && source.programme === programme) return;
  dropStream();
  [source, footage] = [{ video, programme }, null];
}

/** Asked again after a failure, since the file may be back. */
async function measured(signal) {
  footage ??= await (await ask(address("footage"), { signal })).json();
  slider.max = footage.duration;
  byId("length").textContent = clock(footage.duration).slice(0, -4);
  events.dispatchEvent(new CustomEvent("footage", { detail: footage }));
  return footage;
}

/** Only the latest thing that was asked for may reach the screen. */
async function attempt(action) {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  try {
    await action(signal);
  } catch (error) {
    if (!signal.aborted) explain(error.message);
  }
}

function explain(message) {
  still ??= { time: now() };
  dropStream();
  footage = null;
  viewer.querySelector(".offline").textContent = message;
  viewer.dataset.state = "offline";
}

function dropStream() {
  stream?.close();
  stream = null;
  viewer.classList.remove("running", "waiting");
}

export function showStill(url, time, place) {
  clip.pause();
  still = { time };
  viewer.dataset.state = "loading";
  return attempt(async (signal) => {
    // Someone who holds an arrow key down should not set a decoder going for each row passed.
    await new Promise((resolve) => setTimeout(resolve, SETTLING_MILLISECONDS));
    await measured(signal);
    const response = await ask(url ?? `${address("frame")}&t=${time}`, { signal });
    URL.revokeObjectURL(frame.src);
    frame.src = URL.createObjectURL(await response.blob());
    await frame.decode();
    signal.throwIfAborted();
    const [[shown, timecode]] = framesOf(response);
    still = { time: Math.max(shown + INSIDE_A_FRAME_SECONDS, url ? 0 : time), shown, timecode };
    place = JSON.parse(response.headers.get("X-Box")) ?? place;
    box.hidden = !place;
    for (const [side, fraction] of Object.entries(place ?? {})) box.style[side] = `${fraction * 100}%`;
    viewer.style.setProperty("--aspect", frame.naturalWidth / frame.naturalHeight);
    viewer.dataset.state = "still";
    tell();
  });
}

export function seek(time, thenPlay = !clip.paused) {
  return attempt(async (signal) => {
    const { duration } = await measured(signal);
    time = Math.min(Math.max(time, 0), duration - INSIDE_A_FRAME_SECONDS);
    if (stream) clip.currentTime = time;
    else
      stream = new Stream(
        clip,
        footage,
        (number) => address("piece", number),
        time,
        (error) => explain(error.message),
      );
    still = null;
    clip.playbackRate = byId("speed").value;
    viewer.classList.add("waiting");
    if (thenPlay) clip.play().catch(() => {}); // it rejects when something else is chosen meanwhile
    tell();
  });
}

export const play = (time) => seek(time, true);
export const pause = () => clip.pause();
export const skip = (seconds) => seek(now() + seconds);

export function toggle() {
  if (still || !stream) return play(now());
  return clip.paused ? clip.play().catch(() => {}) : clip.pause();
}

export function idle() {
  loading?.abort();
  dropStream();
  [source, viewer.dataset.state] = [null, "idle"];
}

function close() {
  idle();
  viewer.hidden = true;
  events.dispatchEvent(new Event("close"));
}

let stepping = Promise.resolve();

/** Frames need not be evenly spaced, so a step goes by the times that came with the pieces. */
export function step(direction) {
  const stepped = source;
  stepping = stepping.then(async () => {
    clip.pause();
    if (source === stepped && (still || !stream)) await seek(now(), false);
    while (source === stepped && stream && !stream.surrounds(now())) await new Promise((done) => setTimeout(done, 20));
    if (source !== stepped || !stream) return;
    const times = stream.framesNear(now()).map(([time]) => time);
    const next = times[times.findLastIndex((time) => time <= now()) + direction];
    const held = direction > 0 ? now() + footage.pieceSeconds < footage.duration : now() > footage.pieceSeconds;
    if (next !== undefined) await seek(next + INSIDE_A_FRAME_SECONDS, false);
    else if (held) await seek(now() + direction * footage.pieceSeconds, false);
  });
}

export function clock(seconds) {
  const whole = Math.round(seconds * 1000);
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  return `${Math.floor(whole / 3600e3)}:${two((whole / 60e3) % 60)}:${two((whole / 1e3) % 60)}.${String(whole % 1000).padStart(3, "0")}`;
}

function tell() {
  if (!source) return;
  const time = now();
  const [shown, timecode] = still
    ? [still.shown, still.timecode]
    : (stream?.framesNear(time).findLast(([at]) => at <= time) ?? []);
  const isHeld = !(time - shown < 0.25);
  byId("time").textContent = clock(isHeld ? time : shown);
  byId("timecode").textContent = timecode ?? "";
  byId("damage").textContent = (!still && stream?.damageAt(time)) || "";
  slider.value = time;
  slider.ariaValueText = clock(time).slice(0, -4);
  drawBoxes(address("boxes"), time);
  events.dispatchEvent(new CustomEvent("time", { detail: { time, moving: !still } }));
}

let nextTelling;

function tellWhilePlaying() {
  cancelAnimationFrame(nextTelling);
  tell();
  if (!clip.paused) nextTelling = requestAnimationFrame(tellWhilePlaying);
}

function showVideo() {
  if (still || !stream) return;
  viewer.style.setProperty("--aspect", clip.videoWidth / clip.videoHeight);
  viewer.dataset.state = "video";
  viewer.classList.remove("waiting");
  tell();
}

for (const event of ["seeked", "loadeddata", "playing", "resize"]) clip.addEventListener(event, showVideo);
clip.addEventListener("waiting", () => viewer.classList.add("waiting"));
clip.addEventListener("error", () => stream && explain(`The browser could not play this part: ${clip.error.message}`));
for (const event of ["play", "pause", "emptied"]) {
  clip.addEventListener(event, () => {
    viewer.classList.toggle("running", !clip.paused);
    byId("play").ariaLabel = clip.paused ? "Play" : "Pause";
    tellWhilePlaying();
  });
}
clip.addEventListener("volumechange", () => (byId("mute").ariaPressed = clip.muted));

byId("play").onclick = frame.onclick = clip.onclick = toggle;
byId("back").onclick = () => step(-1);
byId("forward").onclick = () => step(1);
byId("mute").onclick = () => (clip.muted = !clip.muted);
byId("speed").onchange = ({ target }) => (clip.playbackRate = target.value);
byId("full").onclick = () =>
  document.fullscreenElement ? document.exitFullscreen() : byId("stage").requestFullscreen();
byId("close").onclick = close;
byId("all-boxes").onclick = () => {
  byId("all-boxes").ariaPressed = byId("boxes").hidden;
  byId("boxes").hidden = !byId("boxes").hidden;
  tell();
};
slider.oninput = () => seek(slider.valueAsNumber);
