// The boxes of all the lines on screen. They are fetched for a stretch of the video at a time.

const STRETCH_SECONDS = 20;
const layer = document.getElementById("boxes");
const stretches = new Map();
let latest;

export const forgetBoxes = () => stretches.clear();

function linesOf(url, number) {
  const key = `${url}&from=${number * STRETCH_SECONDS}&to=${(number + 1) * STRETCH_SECONDS}`;
  if (!stretches.has(key)) {
    if (stretches.size > 8) stretches.clear();
    stretches.set(key, []);
    fetch(key)
      .then((response) => response.json())
      .then(
        (lines) => stretches.set(key, lines) && drawBoxes(...latest),
        () => {},
      ); // the player says what is wrong
  }
  return stretches.get(key);
}

export function drawBoxes(url, time) {
  latest = [url, time];
  if (layer.hidden) return;
  const number = Math.floor(time / STRETCH_SECONDS);
  const shown = linesOf(url, number).filter((line) => line.start <= time && time < line.end);
  linesOf(url, number + 1);
  while (layer.childElementCount > shown.length) layer.lastChild.remove();
  shown.forEach((line, n) => {
    const box = layer.children[n] ?? layer.appendChild(document.createElement("div"));
    const since = time - line.start;
    const place = {
      left: line.left + line.across * since,
      top: line.top + line.down * since,
      width: line.width,
      height: line.height,
    };
    for (const [side, fraction] of Object.entries(place)) box.style[side] = `${fraction * 100}%`;
    box.dataset.kind = line.kind;
  });
}
