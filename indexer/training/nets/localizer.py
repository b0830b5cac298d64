"""The localizer's net and its training."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from onnxruntime import InferenceSession
from torch import Tensor, nn
from torch.nn import functional

from indexer.arrays import Array, Grey
from indexer.training.nets.eight_bit import as_floats, to_eight_bits
from indexer.training.nets.loop import fit, layer
from indexer.training.scenes import Label, Scene, Scenes
from indexer.vision.bands import CELL_HEIGHT, CELL_WIDTH, TYPICAL_HEIGHT, transposed
from indexer.vision.box import DOWNWARDS, Box
from indexer.vision.nets import open_session

CROP = (160, 256)
LEVELS = 127.5


class Net(nn.Module):
    """Grey pixels in; for each 8x8 block, 16 numbers for lines that run across, and 16 for those that run down.

    They are the logits of 4x2 cells being in a line's centre band, and for each of the 4 rows of cells the line's
    log height and the offset to its centre; for lines that run down, of the transposed picture.
    No layer after the first works finer than stride 8, which is what makes the net cheap.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down8 = nn.Sequential(layer(1, 16, (6, 6), (4, 4)), layer(16, 32, stride=(2, 2)), layer(32, 32))
        self.down16 = nn.Sequential(layer(32, 48, stride=(2, 2)), layer(48, 48))
        self.down32 = nn.Sequential(layer(48, 64, stride=(2, 2)), layer(64, 64, (3, 5)), layer(64, 48, (1, 3)))
        self.up16 = nn.Sequential(layer(48, 48), layer(48, 32, (1, 1)))
        self.up8 = layer(32, 32)
        self.head = nn.Conv2d(32, 32, 1)
        with torch.no_grad():
            self.get_parameter("head.bias").view(2, 16)[:, :8] = -3

    def forward(self, grey: Tensor) -> Tensor:
        fine = self.down8(grey)
        middle = self.down16(fine)
        middle = self.up16(middle + functional.interpolate(self.down32(middle), scale_factor=2))
        return self.head(self.up8(fine + functional.interpolate(middle, scale_factor=2)))


def targets(lines: list[Label]) -> Array:
    """The maps of the lines that run across, and then those of the lines that run down, flattened."""
    columns = [box for _, box in lines if box.angle == DOWNWARDS]
    across = _maps([box for _, box in lines if box.angle != DOWNWARDS], CROP)
    down = _maps([transposed(box) for box in columns], CROP[::-1])
    for box in columns:  # to be seen as one character and to be seen as part of a column are both right
        box.envelope.scaled(1 / CELL_WIDTH, 1 / CELL_HEIGHT).cut(across[1])[:] *= 0.3
    return np.stack([across.reshape(4, -1), down.reshape(4, -1)])


def _maps(boxes: list[Box], shape: tuple[int, int]) -> Array:
    """For each cell: whether it is in a centre band, its weight in the loss, the log height, the offset."""
    ys = (np.arange(shape[0] // CELL_HEIGHT)[:, None] + 0.5) * CELL_HEIGHT
    xs = (np.arange(shape[1] // CELL_WIDTH) + 0.5) * CELL_WIDTH
    band, weight, size, offset = maps = np.zeros((4, len(ys), len(xs)), np.float16)
    weight[:] = 1
    picture = Box(0, 0, *shape[::-1])
    for box in boxes:
        (x, y), flatness = box.centre, math.cos(box.angle)
        middle = y + (xs - x) * math.tan(box.angle)
        below = middle - ys
        across = abs(xs - x) < box.width * flatness / 2 + 1
        reach = max(0.22 * box.height / flatness, CELL_HEIGHT / 2)
        # Where too little of a line is in the picture, no answer is wrong.
        shown = across & (middle > 0.2 * box.height) & (middle < shape[0] - 0.2 * box.height)
        shown &= box.overlap(picture) > 0.5 * box.height * min(box.width, box.height)
        weight[(abs(below) < box.height / 2) & across & ~shown] = 0
        weight[(abs(below) < reach + 0.06 * box.height) & shown] = 0
        cells = (abs(below) <= reach) & shown
        band[cells], size[cells] = 1, np.log(box.height / TYPICAL_HEIGHT)
        offset[cells] = below[cells] / box.height
        # A small or short line matters as much as a headline, though it has far fewer cells.
        weight[cells] = np.clip((150 / max(1, cells.sum())) ** 0.5, 0.6, 3)
    return maps


def loss(output: Tensor, wanted: Tensor) -> Tensor:
    errors = _errors(output[:, :16], wanted[:, 0]) + _errors(output[:, 16:].transpose(2, 3), wanted[:, 1])
    return errors / (wanted[:, :, 0] * wanted[:, :, 1]).sum().clamp(min=500)


def _errors(output: Tensor, wanted: Tensor) -> Tensor:
    batch, _, rows, columns = output.shape
    band, weight, size, offset = wanted.reshape(batch, 4, rows * 4, columns * 2).unbind(1)
    logits = output[:, :8].reshape(batch, 4, 2, rows, columns).permute(0, 3, 1, 4, 2).reshape(band.shape)
    geometry = output[:, 8:].reshape(batch, 2, 4, rows, columns).permute(1, 0, 3, 2, 4)
    sizes, offsets = geometry.reshape(2, batch, rows * 4, columns).repeat_interleave(2, dim=3)
    errors = functional.binary_cross_entropy_with_logits(logits, band, reduction="none")
    # Confident false alarms weigh more.
    errors = errors * (1 + (1 - band) * logits.detach().sigmoid())
    misfit = (sizes - size).abs() + 2 * (offsets - offset).abs()
    return (weight * (errors + 1.5 * band * misfit)).sum()


def false_alarm(scenes: Scenes, session: InferenceSession) -> Grey:
    """The part of a large text-free picture that the net, as it stands, most takes for text."""
    picture = scenes.backdrop(3 * CROP[0], 3 * CROP[1])
    [[cells]] = session.run(None, {"grey": as_floats(picture, LEVELS)[None]})
    row, column = np.unravel_index(np.maximum(cells[:8], cells[16:24]).max(axis=0).argmax(), cells.shape[1:])
    top, left = (
        min(max(8 * int(cell) - 8 * scenes.random.randrange(size // 32, 3 * size // 32), 0), 2 * size)
        for cell, size in zip((row, column), CROP, strict=True)
    )
    return picture[top : top + CROP[0], left : left + CROP[1]]


def train(scenes: Scenes, output: Path, seed: int, steps: int) -> None:
    output.unlink(missing_ok=True)
    latest = lru_cache(maxsize=1)(lambda _modified: open_session(output.read_bytes()))

    def example() -> tuple[Array, Array]:
        kind = scenes.random.random()
        if kind < 0.15 and output.exists():
            picture, lines = Scene(false_alarm(scenes, latest(output.stat().st_mtime_ns)), [])
        else:
            picture, lines = Scene(scenes.backdrop(*CROP), []) if kind < 0.2 else scenes.scene(*CROP)
        return as_floats(picture, LEVELS).astype(np.float16), targets(lines)

    fit(Net(), example, loss, output, steps=steps, batch=24, seed=seed)
    to_eight_bits(output, [scenes.scene(*CROP).picture for _ in range(200)], LEVELS)
