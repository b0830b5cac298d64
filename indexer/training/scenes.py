"""Pictures with labelled lines of text, on which both models are trained."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.training.backdrops import add_graphics, add_thumbnails, add_weave, cut, load_pictures, wear
from indexer.training.lettering import SYSTEM_FONTS, Style, find_fonts, letter, paint, pick_font, random_style, turned
from indexer.training.phrases import lone_character, phrase
from indexer.vision.box import DOWNWARDS, Box

SCRIPT_SHARES = {"latin": 66, "chinese": 11, "japanese": 5, "arabic": 6, "cyrillic": 3, "korean": 2, "thai": 2}
VERTICAL_SHARE, SLANTED_SHARE, STEEPEST_RADIANS = 0.3, 0.11, 0.6
"""Of the blocks in Chinese or Japanese, and of all the rest."""
LONE_SHARE, LEAST_LONE_PIXELS = 0.13, 11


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
        if random.random() < 0.25:
            add_thumbnails(random, picture, self.pictures)
        if random.random() < 0.35:
            add_graphics(random, picture)
        if random.random() < 0.03:
            add_weave(random, picture[random.randrange(height - 8) :, random.randrange(width // 2) :])
        return picture

    def hand(self) -> tuple[str, Style]:
        """A script, and a style to write it in."""
        random, scripts = self.random, list(self.fonts)
        [script] = random.choices(scripts, [SCRIPT_SHARES.get(name, 1) for name in scripts])
        low, high = np.log(self.heights)
        height = float(np.exp(random.triangular(low, high, low + 0.25 * (high - low))))
        return script, random_style(random, pick_font(random, self.fonts[script]), height)

    def _add_block(self, picture: Array, taken: list[Box]) -> list[Label]:
        """Paint a caption, a paragraph or two columns where there is room, at times slanted or running downwards."""
        random = self.random
        script, style = self.hand()
        angle = 0.0
        if script in ("chinese", "japanese") and style.height > 9 and random.random() < VERTICAL_SHARE:
            angle, style = DOWNWARDS, replace(style, vertical=True, slant=0, tilt=0, spacing=random.uniform(0, 0.45))
        elif style.height > 8 and random.random() < SLANTED_SHARE:
            angle, style = random.uniform(-STEEPEST_RADIANS, STEEPEST_RADIANS), replace(style, tilt=0)
        lone = style.height > LEAST_LONE_PIXELS and not style.vertical and random.random() < LONE_SHARE
        if lone and random.random() < 0.4:  # as a subtitle of one word is
            style = replace(style, outline=random.uniform(0.05, 0.12))
        x, y = random.uniform(-0.15, 0.8) * picture.shape[1], random.uniform(-0.05, 0.95) * picture.shape[0]
        if style.vertical:
            x, y = random.uniform(0.05, 1) * picture.shape[1], random.uniform(-0.3, 0.5) * picture.shape[0]
        placed = []
        for text, ink, inner, box, height in self._laid_out(script, style, lone, picture.shape[1]):
            ink, inner = turned(ink, inner, angle) if angle else (ink, inner)
            wanted = box.turned(angle, (0, 0)).moved(x, y)
            left, top = round(wanted.left - inner.left), round(wanted.top - inner.top)
            box = inner.moved(left, top)
            clear = not any(box.grown(max(1.5, 2 * style.spacing) * height, 0.1 * height).overlap(t) for t in taken)
            if box.width >= 1 and clear and box.overlap(Box(0, 0, *picture.shape[::-1])):
                placed.append((Label(text, box), ink, left, top, height))
        if not placed:
            return []
        area = reduce(Box.joined, (label.box.envelope for label, *_ in placed))
        if any(area.overlap(other) for other in taken):
            return []
        style, beside = self._over_clutter(picture, area, script, style, taken)
        style = self.stand_out(picture, area, style, taken)
        for _, ink, left, top, height in placed:
            paint(picture, ink, left, top, replace(style, height=height))
        taken += [area.grown(style.spacing * style.height, 0), *beside]
        return [label for label, *_ in placed] + [Label("", box) for box in beside]

    def _laid_out(
        self, script: str, style: Style, lone: bool, room: int
    ) -> Iterator[tuple[str, Array, Box, Box, float]]:
        """A block's lines: text, ink, its box in the ink, its box from the block's corner, and its height."""
        random, height = self.random, style.height
        rows = random.choice([1, 1, 1, 2, 2, 3, random.randint(5, 14) if height < 16 else 1])
        pitch = height * random.choice([random.uniform(0.98, 1.45), random.uniform(1.2, 2.2)])
        if lone or style.vertical:
            rows, pitch = min(rows, 3) if random.random() < 0.4 else 1, height * random.uniform(1.5, 2.2)
        if lone and script not in ("chinese", "japanese", "korean"):
            style = replace(style, font=pick_font(random, self.fonts["latin"]))
        elif lone:
            rows = 1  # more would be a column
        longest = min(9, max(1, round(room / height / 3)))
        two_columns = random.random() < (0.45 if rows > 4 else 0.2) and style.spacing < 0.6 and not style.vertical
        centred, mixed, y = random.random() < 0.3 and not style.vertical, random.random() < 0.3 and rows < 5, 0.0
        cells, end = random.choice([1, 1, 4]) if height < 10 else 1, 0.0  # a table has more than two
        for row in range(rows):
            if row and mixed:  # a name over a title, or a poster's lines
                smaller = min(max(height * 2 ** random.uniform(-0.9, 0.7), self.heights[0]), self.heights[1])
                font = style.font if lone else random.choice([style.font, pick_font(random, self.fonts[script])])
                y += (pitch + 0.1 * height) * (max(1, smaller / height) if style.vertical else 1)
                style, pitch, height = replace(style, font=font, height=smaller), pitch * smaller / height, smaller
            elif row:
                y += pitch
            for column in range(1 + two_columns * cells):
                count = random.randint(2, 4) if style.vertical else random.randint(1, longest)
                text = phrase(random, script, min(count, 2 if cells == 1 else 1) if two_columns else count)
                if lone and not column:
                    text = lone_character(random, script)
                elif style.spacing > 0.6:  # only titles are set so wide
                    text = text.upper()
                elif random.random() < 0.1:
                    text = text[: random.randint(2, 4)].strip()
                ink, inner = letter(text, style)
                if column:
                    start = end + height * random.uniform(1.4, 3.5) * (1 + 2 * style.spacing) * max(1, style.stretch)
                else:
                    start = -inner.width * (1 if two_columns else 0.5 * centred)
                end = start + inner.width
                yield text, ink, inner, inner.moved(start - inner.left, y - inner.top), height

    def _over_clutter(
        self, picture: Array, area: Box, script: str, style: Style, taken: list[Box]
    ) -> tuple[Style, list[Box]]:
        """At times, lay a fine pattern or other text behind `area`; the line then gets an outline.

        Also returns what shows of that text well clear of the line, which is not part of it.
        """
        random, kind, beside = self.random, self.random.random(), []
        around = area.grown(style.height * random.uniform(1, 8), style.height * random.uniform(0.4, 4))
        if kind > 0.06 or style.height < 11 or any(around.overlap(other) for other in taken):
            return style, []
        if kind < 0.035:
            add_weave(random, around.cut(picture))
        elif area.height < 1.5 * style.height:
            font, height = pick_font(random, self.fonts[script]), style.height * random.uniform(1, 1.7)
            other = Style(font, height, 40 if area.cut(picture).mean() > 128 else 220, opacity=random.uniform(0.4, 1))
            ink, box = letter(phrase(random, script, random.randint(3, 6)), other)
            left = round(area.centre[0] - box.centre[0] + random.uniform(-2, 2) * height)
            top = round(area.centre[1] - box.centre[1] + random.uniform(-0.25, 0.25) * height)
            box, clear = box.moved(left, top), area.grown(1.3 * height, 0)
            if not any(map(box.overlap, taken)):
                paint(picture, ink, left, top, other)
                ends = box._replace(right=clear.left), box._replace(left=clear.right)
                beside = [end for end in ends if end.width > height / 2]
        return replace(style, outline=random.uniform(0.06, 0.14)), beside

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
