"""A small graphics studio: text that stands, fades, wipes, crawls or rolls over a picture, with exact labels."""

import csv
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, ...]
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
EFFECT_SECONDS = 0.3


@dataclass
class Layer:
    sprite: Image.Image
    x: float
    y: float
    start: float
    end: float
    velocity: tuple[float, float] = (0, 0)
    effect: str = "cut"

    def paste(self, frame: Image.Image, time: float) -> None:
        sprite, age = self.sprite, time - self.start
        if self.effect == "fade" and (shown := min(age, self.end - time) / EFFECT_SECONDS) < 1:
            sprite = sprite.copy()
            sprite.putalpha(sprite.getchannel("A").point(lambda alpha: int(alpha * shown)))
        if self.effect == "wipe" and age < 2 * EFFECT_SECONDS:
            sprite = sprite.crop((0, 0, math.ceil(sprite.width * (age + 0.04) / (2 * EFFECT_SECONDS)), sprite.height))
        frame.paste(sprite, (round(self.x + self.velocity[0] * age), round(self.y + self.velocity[1] * age)), sprite)


def lettering(text: str, font: ImageFont.FreeTypeFont, fill: Colour = WHITE, outline: int = 0) -> Image.Image:
    """The text on a clear sprite that is as wide as its ink and as tall as the font."""
    left, _, right, _ = font.getbbox(text, stroke_width=outline)
    sprite = Image.new("RGBA", (int(right - left), sum(font.getmetrics()) + 2 * outline), (*fill, 0))
    ImageDraw.Draw(sprite).text((-left, outline), text, fill, font, stroke_width=outline, stroke_fill=BLACK)
    return sprite


@dataclass
class Programme:
    width: int
    height: int
    seconds: float
    layers: list[Layer] = field(default_factory=list)
    labels: list[dict] = field(default_factory=list)

    def panel(self, box: Sequence[float], start: float, end: float, colour: Colour, effect: str = "cut") -> None:
        left, top, width, height = box
        sprite = Image.new("RGBA", (round(width), round(height)), colour)
        self.layers.append(Layer(sprite, left, top, start, end, effect=effect))

    def caption(
        self, text: str, sprite: Image.Image, at: tuple[float, float], start: float, end: float, effect: str = "cut"
    ) -> None:
        self.layers.append(Layer(sprite, *at, start, end, effect=effect))
        left, top, right, bottom = sprite.getbbox()
        self._label(text, start, end, "static", (at[0] + left, at[1] + top, right - left, bottom - top))

    def crawl(
        self, items: Iterable[str], font: ImageFont.FreeTypeFont, y: float, speed: float, separator: str, edge: int = 0
    ) -> None:
        """Items run in until no more would be seen whole. A positive `speed` is leftwards, ending at `edge`."""
        time, pace = 0.0, abs(speed)
        for text in items:
            sprite, sign = lettering(text, font), lettering(separator.strip() or " ", font)
            space = (font.getlength(separator) - sign.width) / 2
            if time + (sprite.width + 2 * font.size) / pace > self.seconds:
                return
            end = time + (self.width - edge + sprite.width) / pace
            self._label(text, time, end, "crawl", (0, y, self.width, sprite.height))
            for part in (sprite, sign):
                x = self.width if speed > 0 else -part.width
                self.layers.append(Layer(part, x, y, time, time + (self.width + part.width) / pace, (-speed, 0)))
                time += (part.width + space) / pace

    def roll(self, credits: Iterable[tuple[str, str]], font: ImageFont.FreeTypeFont, speed: float) -> None:
        for n, pair in enumerate(credits):
            start = n * 1.6 * font.size / speed
            if start + 0.4 * self.height / speed > self.seconds:
                return
            for text, left_column in zip(pair, (True, False), strict=True):
                sprite = lettering(text, font)
                x = self.width / 2 - font.size - sprite.width if left_column else self.width / 2 + font.size
                end = start + (self.height + sprite.height) / speed
                self.layers.append(Layer(sprite, x, self.height, start, end, (0, -speed)))
                self._label(text, start, end, "roll", (x, 0, sprite.width, self.height))

    def _label(self, text: str, start: float, end: float, motion: str, box: Sequence[float]) -> None:
        box = [round(side / full, 4) for side, full in zip(box, (self.width, self.height) * 2, strict=True)]
        times = {"start": round(start, 3), "end": round(min(end, self.seconds), 3)}
        self.labels.append({"text": text, **times, "motion": motion, "box": box})

    def frame(self, picture: np.ndarray, time: float) -> np.ndarray:
        image = Image.fromarray(picture.copy())
        for layer in self.layers:
            if layer.start <= time < layer.end:
                layer.paste(image, time)
        return np.array(image)


def encode(
    path: Path, frames: Iterable[np.ndarray], rate: int, codec: str, options: dict, timecode: str | None = None
) -> None:
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, rate=rate, options=options)
        if timecode:
            stream.metadata["timecode"] = timecode
        for n, frame in enumerate(frames):
            if n == 0:
                stream.codec_context.height, stream.codec_context.width, _ = frame.shape
            output.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        output.mux(stream.encode())


def write_labels(folder: Path, programmes: dict[str, Programme]) -> None:
    """`labels.csv` for `indexer evaluate`, and the same beside each video as JSON."""
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["path", "start", "end", "text", "motion", "left", "top", "width", "height"])
        for name, programme in programmes.items():
            rows = [[name, n["start"], n["end"], n["text"], n["motion"], *n["box"]] for n in programme.labels]
            table.writerows(rows or [[name, 0, programme.seconds, ""]])
            document = json.dumps({"labels": "exact", "lines": programme.labels})
            (folder / name).with_suffix(".json").write_text(document, encoding="utf-8")
