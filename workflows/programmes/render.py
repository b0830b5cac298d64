"""Render labelled test programmes from a folder of text-free pictures and a folder of fonts.

Use pictures and fonts that the models were not trained on. None of the training renderer's code is shared.
"""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random

import click
import cv2
import numpy as np
from PIL import ImageFont
from studio import BLACK, WHITE, Programme, encode, lettering, write_labels

from indexer.training.phrases import words

RATE = 25
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


class Writer:
    """Fills programmes with the usual kinds of graphics."""

    def __init__(self, random: Random, fonts: list[Path]) -> None:
        self.random, self.fonts = random, fonts

    def font(self, size: float) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(self.random.choice(self.fonts), round(size))

    def text(self, fewest: int, most: int) -> str:
        case = self.random.choice([str.upper, str.title, str.capitalize])
        return case(words(self.random, self.random.randint(fewest, most)))

    def spells(self, show: Programme, shortest: float, longest: float) -> Iterator[tuple[float, float]]:
        start = 0.0
        while (end := start + self.random.uniform(shortest, longest)) < show.seconds:
            yield start, end
            start = end + self.random.choice([0, 0.1, 0.5, 1.2])

    def news(self, show: Programme) -> None:
        random, width, height = self.random, show.width, show.height
        for start, end in self.spells(show, 2.5, 6):
            effect, ink = random.choice(["cut", "fade", "wipe"]), random.choice([WHITE, (250, 220, 60), BLACK])
            ground = (235, 235, 230, 240) if ink == BLACK else (20, 30, 90, random.choice([150, 255]))
            show.panel((0.05 * width, 0.7 * height, 0.75 * width, 0.15 * height), start, end, ground, effect)
            for top, size in ((0.705, 0.055), (0.785, 0.036)):
                text = self.text(2, 3)
                sprite = lettering(text, self.font(size * height), ink)
                show.caption(text, sprite, (0.07 * width, top * height), start, end, effect)
        font, speed = self.font(0.038 * height), random.uniform(0.09, 0.22) * width * random.choice([1, 1, -1])
        separator, edge = random.choice(["  •  ", " • ", "   |   ", " " * 8, "  +++  "]), (speed > 0) * width // 7
        show.panel((0, 0.9 * height, width, 0.07 * height), 0, show.seconds, (10, 10, 40, random.choice([200, 255])))
        show.crawl((self.text(4, 7) for _ in count()), font, 0.91 * height, speed, separator, edge)
        if edge:
            show.panel((0, 0.9 * height, edge, 0.07 * height), 0, show.seconds, (170, 20, 20, 255))
            show.caption("LATEST", lettering("LATEST", font), (0.015 * width, 0.91 * height), 0, show.seconds)
        name = f"{words(random, 1).upper()} {random.randint(2, 40)}"
        sprite = lettering(name, self.font(0.04 * height), outline=1)
        show.caption(name, sprite, (0.05 * width, 0.05 * height), 0, show.seconds)

    def film(self, show: Programme) -> None:
        font = self.font(0.05 * show.height)
        for start, end in self.spells(show, 0.5, 2.8):
            short = [self.random.choice(["No.", "OK", "Yes?", "Go!", "Why?"])]
            lines = (
                short if end - start < 0.9 else [self.text(2, 4)[:36].strip() for _ in range(self.random.randint(1, 2))]
            )
            for n, text in enumerate(reversed(lines)):
                sprite = lettering(text, font, outline=max(1, show.height // 300))
                at = ((show.width - sprite.width) / 2, 0.88 * show.height - n * 1.25 * font.size)
                show.caption(text, sprite, at, start, end)

    def titles(self, show: Programme) -> None:
        for top, sizes in ((0.04, (0.035, 0.07)), (0.25, (0.08, 0.3)), (0.75, (0.03, 0.09))):
            for start, end in self.spells(show, 1, 4):
                text, size, grey = self.text(1, 3), self.random.uniform(*sizes), self.random.choice([255, 220, 170])
                font, bare = self.font(size * show.height), self.random.random() < 0.6
                while font.getlength(text) > 0.9 * show.width:
                    text = text[:-1].strip()
                sprite = lettering(text, font, (grey,) * 3, bare * max(1, font.size // 16))
                at = (self.random.uniform(0.02, 0.98) * (show.width - sprite.width), top * show.height)
                if not bare:
                    show.panel((at[0] - 8, at[1], sprite.width + 16, sprite.height), start, end, (grey - 110,) * 3)
                show.caption(text, sprite, at, start, end, self.random.choice(["cut", "fade"]) if bare else "cut")

    def sport(self, show: Programme) -> None:
        font, (x, y) = self.font(0.036 * show.height), (0.06 * show.width, 0.06 * show.height)
        show.panel((x - 10, y - 3, 22 * font.size, 1.6 * font.size), 0, show.seconds, (15, 15, 20, 205))
        minute = self.random.randint(10, 88)
        for second in range(int(show.seconds)):
            clock = f"{minute}:{second + 20:02}"
            show.caption(clock, lettering(clock, font, (255, 220, 80)), (x + 16 * font.size, y), second, second + 1)
            if second:  # a running clock is one line
                show.labels[-1]["end"] = show.labels.pop()["end"]
        for goals, start in enumerate(range(0, int(show.seconds), 6)):
            score = f"HOME {3 + goals // 2} AWAY {5 + (goals + 1) // 2}"
            show.caption(score, lettering(score, font), (x, y), start, start + 6)

    def credits(self, show: Programme) -> None:
        show.panel((0, 0, show.width, show.height), 0, show.seconds, (0, 0, 0, 150))
        pairs = ((self.text(1, 2), self.text(2, 2)) for _ in count())
        show.roll(pairs, self.font(0.038 * show.height), self.random.uniform(0.08, 0.2) * show.height)

    def slides(self, show: Programme) -> None:
        show.panel((0, 0, 0.8 * show.width, show.height), 0, show.seconds, (245, 245, 240, 255))
        for start, end in self.spells(show, 5, 8):
            for n, size in enumerate((0.06, 0.035, 0.035, 0.028, 0.022, 0.016)):
                text = self.text(2, 3 + (n > 0) * 2)
                sprite = lettering(text, self.font(size * show.height), (20, 20, 50))
                show.caption(text, sprite, (0.04 * show.width, (0.05 + 0.13 * n) * show.height), start + n / 2, end)

    def scenery(self, show: Programme) -> None:
        """No text at all."""


def footage(random: Random, pictures: list[np.ndarray], show: Programme, wear: float) -> Iterator[np.ndarray]:
    """The programme over shots that pan and zoom, through a tape of the given wear, from 0 to 1."""
    cv2.setRNGSeed(random.randrange(2**31))
    size, cut = (show.width, show.height), 0.0
    for time in np.arange(0, show.seconds, 1 / RATE):
        if time >= cut:
            picture, began, cut = random.choice(pictures), time, time + random.uniform(1.5, 4)
            scale = max(size[0] / picture.shape[1], size[1] / picture.shape[0]) * random.uniform(1.1, 1.8)
            pan, zoom = np.array([random.uniform(-60, 60), random.uniform(-25, 25)]), random.uniform(-0.03, 0.05)
        centre = np.array(picture.shape[1::-1]) / 2
        view = cv2.getRotationMatrix2D(centre, 0, scale * (1 + zoom * (time - began)))
        view[:, 2] += np.array(size) / 2 - centre + pan * (time - began)
        frame = show.frame(cv2.warpAffine(picture, view, size, borderMode=cv2.BORDER_REFLECT), time)
        if wear:
            frame = cv2.GaussianBlur(frame, (0, 0), 1.4 * wear, sigmaY=0.7 * wear)
            frame = np.roll(frame, (random.randint(0, 1), random.randint(-1, 1)), (0, 1))
            grain = cv2.randn(np.empty((size[1], size[0] // 2), np.int16), 0, 11 * wear)
            frame = cv2.add(frame, cv2.merge([cv2.resize(grain, size)] * 3), dtype=cv2.CV_8U)
            if random.random() < 0.05:
                frame[random.randrange(size[1]) :][:3] = 230
        yield frame


SCHEDULE = [
    ("news", (1280, 720), 0, "mp4", 30),
    ("news", (768, 576), 0.6, "ts", 30),
    ("news", (640, 360), 0, "mkv", 30),
    ("film", (1280, 720), 0, "mkv", 30),
    ("film", (640, 480), 0.8, "mp4", 30),
    ("titles", (352, 288), 0, "mpg", 30),
    ("titles", (640, 480), 1, "mov", 30),
    ("sport", (1280, 720), 0, "mp4", 18),
    ("sport", (640, 480), 0.6, "mp4", 18),
    ("credits", (854, 480), 0, "mp4", 18),
    ("credits", (768, 576), 0.7, "mp4", 18),
    ("slides", (1280, 720), 0, "mp4", 30),
    ("scenery", (854, 480), 0, "mp4", 30),
]


def render(writer: Writer, shots: list[np.ndarray], schedule: list[tuple], output: Path) -> None:
    """Each entry of `schedule` is a kind of programme, its size, its wear, its container and its seconds."""
    output.mkdir(parents=True, exist_ok=True)
    shows = {}
    for kind, size, wear, container, seconds in schedule:
        name = f"{kind}_{size[1]}{'_worn' * bool(wear)}.{container}"
        show = shows[name] = Programme(*size, seconds)
        getattr(writer, kind)(show)
        mpeg = container in ("ts", "mpg")
        options = {"b": str(6 * size[0] * size[1]), "bf": "2"} if mpeg else {"crf": "28", "preset": "veryfast"}
        frames = footage(writer.random, shots, show, wear)
        encode(output / name, frames, RATE, "mpeg2video" if mpeg else "libx264", options)
    write_labels(output, shows)


@click.command(help=__doc__)
@click.argument("pictures", type=FOLDER)
@click.argument("fonts", type=FOLDER)
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True)
def main(pictures: Path, fonts: Path, output: Path, seed: int) -> None:
    cv2.setNumThreads(1)
    files = filter(cv2.haveImageReader, map(str, sorted(pictures.iterdir())))
    shots = [cv2.imread(file, cv2.IMREAD_COLOR_RGB) for file in files]
    render(Writer(Random(seed), sorted(fonts.rglob("*.[ot]tf"))), shots, SCHEDULE, output)


if __name__ == "__main__":
    main()
