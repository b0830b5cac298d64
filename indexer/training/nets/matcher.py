"""The matcher's net, and the pairs of views on which it learns what counts as a change."""

import string
from dataclasses import replace
from pathlib import Path
from random import Random

import cv2
import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from indexer.arrays import Array
from indexer.training.backdrops import wear
from indexer.training.lettering import Style, letter, paint
from indexer.training.nets.eight_bit import as_floats, to_eight_bits
from indexer.training.nets.loop import fit, layer
from indexer.training.phrases import ALPHABETS, phrase
from indexer.training.scenes import Scenes
from indexer.vision.box import Box
from indexer.vision.match import COLUMN, LEVELS_A_SPREAD, LINE_HEIGHT, VIEW_HEIGHT, normalised

WIDTH = 128
LEVELS = 2 * LEVELS_A_SPREAD
KEPT, LOST, GAINED, WEIGHT = range(4)


def net() -> nn.Module:
    """Two views in; the logits of kept, lost and gained out, for each column."""
    return nn.Sequential(
        layer(2, 32, (4, 4), (2, 2)),
        layer(32, 32, (3, 3), (2, 2)),
        layer(32, 32, (3, 3), (2, 1)),
        layer(32, 48, (3, 3), (3, 1)),
        layer(48, 48, (1, 5)),
        layer(48, 32, (1, 5)),
        nn.Conv2d(32, 3, 1),
    )


def _pieces(random: Random, script: str) -> list[tuple[str, str]]:
    """A line in pieces, each as it is before and after."""
    first, last, other = (phrase(random, script, random.randint(1, 2))[: random.randint(2, 9)] for _ in range(3))
    signs = random.choice([string.digits, "356890", ALPHABETS[script]])
    # Letters that many fonts draw alike cannot be told apart by anyone.
    old, new = random.sample(sorted(set(signs) - set("Il")), 2)
    figures = "".join(random.choices(string.digits + ":", k=random.randint(0, 3))).lstrip(":")
    if figures and script == "latin" and random.random() < 0.4:
        first = figures
    kinds = {
        ((first, first), (old, old), (last, last)): 34,
        ((first, first),): 6,
        ((first, first), (old, new), (last, last)): 26,
        ((first, first), (old, new)): 10,
        ((first, first), (last, "")): 6,
        ((first, ""), (last, last)): 3,
        ((first + last, other + first),): 7,
        ((first + last, ""),): 7,
        (): 7,
    }
    return list(random.choices(list(kinds), list(kinds.values()))[0])


def _backgrounds(scenes: Scenes, height: int, width: int, style: Style) -> tuple[list[Array], Style]:
    """What lies behind the line each time: the same picture, a moved one, or another shot."""
    random = scenes.random
    before = scenes.canvas(height, width, plain=0.2)
    moved = np.roll(before, (random.randint(-9, 9), random.randint(-20, 20)), (0, 1))
    after = random.choice([before, before, moved, scenes.canvas(height, width, 0.1), scenes.canvas(height, width, 0)])
    change = after - before
    area = Box(0, (height - style.height) / 2, width, (height + style.height) / 2)
    bare = before.copy()
    style = scenes.stand_out(before, area, style, [])
    behind_panel = 1 - (before != bare) * random.choice([1, 1, 0.6])
    after = (before + change * behind_panel.astype(np.float32)).clip(0, 255)
    if not (style.outline or style.shadow) and abs(area.cut(after).mean() - style.grey) < 25:
        after = before.copy()
    if random.random() < 0.2:  # Something of nearly the letters' own grey passes behind part of the line.
        left, top = random.randrange(width), random.choice([0, random.randrange(height // 2 + 1)])
        part = after[top : top + random.randint(height // 3, height), left : left + random.randint(4, width // 2)]
        part += (abs(style.grey - random.uniform(10, 60)) - part) * random.uniform(0.6, 1)
    if random.random() < 0.3:  # The first view is an average, in which what moved is smeared.
        before = cv2.blur(before, (random.randint(1, 25), 1))
    return [before, after], style


def pair(scenes: Scenes) -> tuple[Array, Array]:
    random = scenes.random
    script, style = scenes.hand()
    style = replace(style, spacing=min(style.spacing, 0.8))  # or a view would hold a single letter
    zoom = LINE_HEIGHT / style.height * random.uniform(0.8, 1.15)
    height, width = round(VIEW_HEIGHT / zoom) + 12, round(WIDTH / zoom) + 12
    sung = random.random() < 0.1 and style.height > 10
    pictures, style = _backgrounds(scenes, height, width, replace(style, outline=0.1) if sung else style)
    if random.random() < 0.12:  # a watermark
        style = replace(style, opacity=random.uniform(0.45, 0.8))
    faded = replace(style, opacity=style.opacity * random.choice([1, 1, 1, 1, random.uniform(0.3, 1)]))
    if sung:  # in karaoke, the same letters take another colour
        faded = replace(faded, sung=(random.uniform(0.3, 2), random.choice([random.uniform(20, 60), style.sung[1]])))
    top = (height - style.height) / 2 + random.uniform(-0.1, 0.1) * style.height
    wanted = np.zeros((4, WIDTH // COLUMN), np.float16)
    wanted[WEIGHT] = 1
    centres = (np.arange(WIDTH // COLUMN) + 0.5) * COLUMN / zoom + 6
    x = 6 + random.uniform(-1, 2.5) * style.height
    for texts in _pieces(random, script):
        inks = {text: letter(text, style) for text in texts if text.strip()}
        room = max((box.width for _, box in inks.values()), default=0)
        changed = texts[0] != texts[1]
        if changed:
            wanted[WEIGHT, abs(centres - x - room / 2) < room / 2 + COLUMN / zoom] = 0
        for picture, text, look, channel in zip(pictures, texts, (style, faded), (LOST, GAINED), strict=True):
            if text in inks:
                ink, box = inks[text]
                left = x + (room - box.width) / 2 * (len(text) == 1)
                paint(picture, ink, round(left - box.left), round(top - box.top), look)
                columns = abs(centres - left - box.width / 2) <= max(box.width, COLUMN / zoom) / 2 + 0.5
                wanted[channel if changed else KEPT, columns] = 1
                wanted[WEIGHT, columns] = 2 if changed and len(text) == 1 else 1
        x += room + style.height * (style.spacing + random.choice([0.08, 0.12, 0.35]))
    if random.random() < 0.25:  # a neighbouring line, whose changes are not this line's
        ink, box = letter(phrase(random, script, 3), style)
        pitch = random.choice([-1, 1]) * random.uniform(1.15, 1.5) * style.height
        for picture in random.choice([pictures, pictures[:1], pictures[1:]]):
            paint(picture, ink, -round(box.left), round(top + pitch - box.top), style)
    before, after = _views(random, pictures, zoom, min(1, max(0, (style.height - 7) / 14)))
    if random.random() < 0.5:
        return normalised(after, before), wanted[[KEPT, GAINED, LOST, WEIGHT]]
    return normalised(before, after), wanted


def _views(random: Random, pictures: list[Array], zoom: float, strength: float) -> list[Array]:
    """Both pictures worn, imperfectly aligned and scaled, as the tracker would see them."""
    views, seed = [], random.random()
    for picture in pictures:
        height, width = picture.shape
        grain = np.random.default_rng(random.getrandbits(32)).standard_normal(picture.shape, np.float32)
        picture = picture * random.choice([1] * 9 + [random.uniform(0.5, 1)]) + grain * random.uniform(0, 4)
        worn = wear(Random(seed if random.random() < 0.7 else random.random()), picture, strength)
        slip = random.choice([0.1, 0.6]) / min(zoom, 1)
        centre = (width / 2 + random.uniform(-slip, slip), height / 2 + random.uniform(-slip, slip) / 1.5)
        view = cv2.getRectSubPix(worn, (width - 12, height - 12), centre, patchType=cv2.CV_32F)
        views.append(cv2.resize(view, (WIDTH, VIEW_HEIGHT), interpolation=cv2.INTER_AREA if zoom < 0.6 else 1))
    return views


def loss(output: Tensor, wanted: Tensor) -> Tensor:
    return 3 * functional.binary_cross_entropy_with_logits(output[:, :, 0], wanted[:, :WEIGHT], wanted[:, WEIGHT:])


def train(scenes: Scenes, output: Path, seed: int, steps: int) -> None:
    def example() -> tuple[Array, Array]:
        views, wanted = pair(scenes)
        return as_floats(views, LEVELS).astype(np.float16), wanted

    fit(net(), example, loss, output, steps=steps, batch=64, seed=seed)
    to_eight_bits(output, [pair(scenes)[0] for _ in range(1000)], LEVELS)
