"""Pictures with labelled lines of text, on which both models are trained."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.training.backdrops import add_graphics, add_thumbnails, cut, load_pictures, wear
from indexer.training.lettering import SYSTEM_FONTS, Style, find_fonts, letter, paint, pick_font, random_style
from indexer.training.phrases import phrase
from indexer.vision.box import Box

SCRIPT_SHARES = {"latin": 78, "chinese": 9, "japanese": 3, "arabic": 4, "cyrillic": 2, "korean": 2}


class Label(NamedTuple):
    """A line and its box, which may reach outside the picture."""

    text: str
    box: Box


class Scene(NamedTuple):
    picture: Grey
    lines: list[Label]


class Scenes:
    """A seeded, endless source of scenes. Line heights are drawn from `heights`, most of them small."""

    def __init__(
        self,
        backgrounds: Path,
        seed: int,
        fonts: Sequence[Path] = SYSTEM_FONTS,
        heights: tuple[float, float] = (5, 72),
    ) -> None:
        self.random = Random(seed)
        self.pictures = load_pictures(backgrounds)
        self.fonts = find_fonts(tuple(fonts))
        self.heights = heights

    def backdrop(self, height: int, width: int) -> Grey:
        """A picture with no text."""
        return wear(self.random, self.canvas(height, width, plain=0.1), 0.6)

    def scene(self, height: int, width: int) -> Scene:
        picture = self.canvas(height, width, plain=0.25)
        lines: list[Label] = []
        taken: list[Box] = []
        for _ in range(self.random.randint(2, 3 + height * width // 25_000)):
            lines += self._add_block(picture, taken)
        smallest = min((line.box.height for line in lines), default=20)
        return Scene(wear(self.random, picture, min(1.8, max(0, (smallest - 6) / 12))), lines)

    def canvas(self, height: int, width: int, plain: float) -> Array:
        """A float32 background, not yet worn. `plain` is the chance that it starts as one flat grey."""
        random = self.random
        if random.random() < plain:
            grey = random.choice([0, 16, 235, 255, random.randrange(256), random.randrange(256)])
            picture = np.full((height, width), grey, np.float32)
        else:
            picture = cut(random, random.choice(self.pictures), height, width).astype(np.float32)
            if random.random() < 0.5:
                picture = ((picture - 128) * random.uniform(0.4, 1.7) + random.uniform(80, 170)).clip(0, 255)
        if random.random() < 0.25:  # an inset picture, or a letterbox
            top, left = random.randrange(height - 8), random.choice([0, random.randrange(width - 8)])
            inset = picture[top : top + random.randint(8, height), left : left + random.randint(width // 4, 2 * width)]
            inset[:] = cut(random, random.choice(self.pictures), *inset.shape) * (random.random() < 0.75)
        if random.random() < 0.2:
            add_thumbnails(random, picture, self.pictures)
        if random.random() < 0.35:
            add_graphics(random, picture)
        return picture

    def hand(self) -> tuple[str, Style]:
        """A script, and a style to write it in."""
        random, scripts = self.random, list(self.fonts)
        [script] = random.choices(scripts, [SCRIPT_SHARES.get(name, 1) for name in scripts])
        low, high = np.log(self.heights)
        height = float(np.exp(random.triangular(low, high, low + 0.25 * (high - low))))
        return script, random_style(random, pick_font(random, self.fonts[script]), height)

    def _add_block(self, picture: Array, taken: list[Box]) -> list[Label]:
        """Paint a caption, a paragraph or two columns where there is room."""
        random = self.random
        script, style = self.hand()
        height = style.height
        rows = random.choice([1, 1, 1, 2, 2, 3, 7 if height < 16 else 1])
        pitch = height * random.choice([random.uniform(0.98, 1.45), random.uniform(1.2, 2.2)])
        longest = min(9, max(1, round(picture.shape[1] / height / 3)))
        x, y = random.uniform(-0.15, 0.8) * picture.shape[1], random.uniform(-0.05, 0.95) * picture.shape[0]
        two_columns, centred = random.random() < 0.2, random.random() < 0.3
        mixed, placed = random.random() < 0.3, []
        for row in range(rows):
            if row and mixed:  # a name over a title, or a poster's lines
                smaller = min(max(height * 2 ** random.uniform(-0.9, 0.7), self.heights[0]), self.heights[1])
                font = random.choice([style.font, pick_font(random, self.fonts[script])])
                y += pitch + 0.1 * height
                style, pitch, height = replace(style, font=font, height=smaller), pitch * smaller / height, smaller
            elif row:
                y += pitch
            for column in range(1 + two_columns):
                text = phrase(random, script, random.randint(1, min(longest, 2) if two_columns else longest))
                text = text[: random.randint(2, 4)].strip() if random.random() < 0.1 else text
                ink, box = letter(text, style)
                if column:
                    start = x + height * random.uniform(1.4, 3.5) * (1 + 2 * style.spacing) * max(1, style.stretch)
                else:
                    start = x - box.width * (1 if two_columns else 0.5 * centred)
                left, top = round(start - box.left), round(y - box.top)
                box = box.moved(left, top)
                if box.width < 1 or any(box.grown(1.5 * height, 0.1 * height).overlap(other) for other in taken):
                    continue
                if box.overlap(Box(0, 0, *picture.shape[::-1])):
                    placed.append((Label(text, box), ink, left, top, height))
        if not placed:
            return []
        boxes = np.array([label.box[:4] for label, *_ in placed])
        area = Box(*boxes[:, :2].min(0), *boxes[:, 2:].max(0))
        if any(area.overlap(other) for other in taken):
            return []
        style = self.stand_out(picture, area, style, taken)
        for _, ink, left, top, height in placed:
            paint(picture, ink, left, top, replace(style, height=height))
        taken.append(area)
        return [label for label, *_ in placed]

    def stand_out(self, picture: Array, area: Box, style: Style, taken: list[Box]) -> Style:
        """Lay a panel behind `area` if it needs one or by chance, and choose greys that can be read there."""
        random = self.random
        behind = area.cut(picture)
        panel = area.grown(style.height * random.uniform(0.2, 3), style.height * random.uniform(0.1, 0.7))
        busy = behind.std() > (22 if style.height < 10 else 50) and not style.outline
        if random.random() < (0.75 if busy else 0.25):
            region = (area if any(panel.overlap(other) for other in taken) else panel).cut(picture)
            grey = random.choice([10, 245, random.randrange(256)])
            region += (grey - region) * random.choice([1, random.uniform(0.5, 1)])
        mean, spread = (float(value[0, 0]) for value in cv2.meanStdDev(behind))
        least = min(120, (25 if style.height > 10 else 60) + 1.5 * spread) / style.opacity
        greys = [grey for grey in range(0, 256, 5) if abs(grey - mean) >= least] or [255 * (mean < 128)]
        if style.outline and random.random() < 0.7:
            greys = [255, 235, 210, 170, 0]
        grey = random.choice([random.choice(greys), random.choice([greys[0], greys[-1]])])
        edge = random.uniform(0, 40) if grey > 110 else random.uniform(200, 255)
        return replace(style, grey=grey, edge_grey=edge, shading=style.shading * (abs(grey - mean) > 90))
