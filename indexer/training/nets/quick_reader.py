"""The quick reader's net and its training. It learns Latin type, and to tell everything else from it."""

import logging
import re
import tempfile
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from indexer.arrays import Array, Grey
from indexer.ocr.glyphs import UNKNOWN
from indexer.ocr.quick import COLUMN_PIXELS, GLYPHS, HEIGHT_PIXELS, prepared
from indexer.training.nets.reader import Reader, descend, optimizers_of
from indexer.training.reading.languages import LANGUAGES, UNREAD
from indexer.training.reading.lines import illegible_crop, random_crop, random_pieces
from indexer.training.reading.typefaces import Typefaces

LAYERS = [(16, 4, (2, 2)), (48, 3, (2, 2)), (64, 3, (1, 1)), (64, 3, (2, 1))]
"""The channels, the kernel's side and the strides of each convolution."""
CHANNELS, DILATIONS = 160, (1, 1, 2, 1, 1)
LATIN_SHARES = {"en": 62, "de": 3, "fr": 3, "es": 3, "vi": 3}
OTHER_LATIN_SHARE, OTHER_SCRIPT_SHARE, UNREAD_SHARE, ILLEGIBLE_SHARE = 0.5, 0.13, 0.08, 0.02
"""For each other language in Latin letters; of its share in the script reader's lines; for each unread script."""
SMALLEST_PIXELS, WORN_SHARE = 7.5, 0.6
STRIPS, STRIP_PIXELS = 14, 1536
"""A batch is so many strips, along which lines lie side by side."""
NEW_LINES_A_STEP, FIRST_LINES = 14, 8000
LEARNING_RATE, WARMING_STEPS, COOLING_SHARE = 3e-3, 100, 0.5
log = logging.getLogger(__name__)

Example = tuple[Grey, list[int]]


class Convolution(nn.Module):
    """Its weights are one matrix, as Muon needs."""

    def __init__(self, inputs: int, outputs: int, side: int, strides: tuple[int, int]) -> None:
        super().__init__()
        self.shape, self.strides = (outputs, side, side, inputs), strides
        self.weight = nn.Parameter(nn.init.kaiming_normal_(torch.empty(outputs, side * side * inputs)))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, picture: Tensor) -> Tensor:
        weight = self.weight.view(self.shape).permute(0, 3, 1, 2)
        return functional.conv2d(picture, weight, self.bias, self.strides, 1).relu_()


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = [1, *(channels for channels, _, _ in LAYERS)]
        self.shapes = nn.Sequential(*(Convolution(n, *layer) for n, layer in zip(inputs, LAYERS, strict=False)))
        self.features = HEIGHT_PIXELS // 8 * inputs[-1]
        self.reader = Reader(self.features, CHANNELS, DILATIONS, len(GLYPHS))

    def forward(self, grey: Tensor, inside: Tensor | None = None) -> Tensor:
        """(lines, 1, height, width) to the logits of (lines, columns, glyphs)."""
        return self.reader(self.shapes(grey).permute(0, 3, 2, 1).reshape(grey.shape[0], -1, self.features), inside)


def examples(random: Random, faces: Typefaces, pictures: list[Grey]) -> Iterator[Example]:
    shares = {name: OTHER_SCRIPT_SHARE * n for s in LANGUAGES if s in faces for name, n in LANGUAGES[s].items()}
    shares |= dict.fromkeys(LANGUAGES["Latn"], OTHER_LATIN_SHARE) | LATIN_SHARES
    shares |= {script: UNREAD_SHARE for script in UNREAD if script in faces}
    numbers = {glyph: number for number, glyph in enumerate(GLYPHS)}
    others = re.compile(f"[^{re.escape(''.join(GLYPHS).replace(UNKNOWN, ''))}]+")
    while True:
        if random.random() < ILLEGIBLE_SHARE:
            yield illegible_crop(random, faces, pictures), []
            continue
        pieces = random_pieces(random, faces, random.choices(list(shares), list(shares.values()))[0])
        glyphs = others.sub(UNKNOWN, "".join(piece.glyphs for piece in pieces))
        yield random_crop(random, pieces, pictures, WORN_SHARE, SMALLEST_PIXELS), [numbers[glyph] for glyph in glyphs]


def _varied(random: Random, crop: Grey) -> Array:
    """Each line is seen several times, never quite the same."""
    top, bottom, left = (round(len(crop) * max(0, random.uniform(-0.05, 0.07))) for _ in range(3))
    picture = prepared(crop[top : len(crop) - bottom, min(left, crop.shape[1] // 8) :], random.uniform(0.85, 1.1))
    return picture * random.choice([1, 1, 1, -1]) * random.uniform(0.85, 1.15)


def _loss(net: Net, random: Random, pool: list[Example]) -> Tensor:
    """CTC loss for each glyph of a batch. Lines lie side by side so that every batch has the same shape."""
    strips = np.zeros((STRIPS, HEIGHT_PIXELS, STRIP_PIXELS), np.float32)
    inside = torch.zeros(STRIPS * STRIP_PIXELS // COLUMN_PIXELS)
    gap, filled, starts, columns, wanted = 2 * COLUMN_PIXELS * max(DILATIONS), [0] * STRIPS, [], [], []
    for _ in range(STRIPS * STRIP_PIXELS):
        crop, glyphs = random.choice(pool)
        picture, strip = _varied(random, crop), filled.index(min(filled))
        left, right = filled[strip], filled[strip] + picture.shape[1]
        if right > STRIP_PIXELS:
            if left > 0.9 * STRIP_PIXELS:
                break
            continue
        strips[strip, :, left:right], filled[strip] = picture, right + gap
        starts.append((strip * STRIP_PIXELS + left) // COLUMN_PIXELS)
        columns.append(picture.shape[1] // COLUMN_PIXELS)
        inside[starts[-1] : starts[-1] + columns[-1]] = 1
        wanted.append(glyphs)
    with torch.autocast("cpu", torch.bfloat16):
        logits = net(torch.from_numpy(strips[:, None]), inside.view(STRIPS, -1, 1)[:, ::2].bfloat16())
    places = (torch.arange(max(columns))[:, None] + torch.tensor(starts)).clamp(max=len(inside) - 1)
    chances = functional.embedding(places, logits.float().log_softmax(2).flatten(0, 1))
    targets, lengths = torch.tensor([n for line in wanted for n in line]), torch.tensor(list(map(len, wanted)))
    loss = functional.ctc_loss(chances, targets, torch.tensor(columns), lengths, reduction="sum", zero_infinity=True)
    return loss / lengths.sum()


def train(faces: Typefaces, pictures: list[Grey], output: Path, seed: int, steps: int) -> None:
    torch.manual_seed(seed)
    net, random, source = Net(), Random(seed), examples(Random(f"{seed} lines"), faces, pictures)
    average, optimizers = AveragedModel(net, multi_avg_fn=get_ema_multi_avg_fn(0.95)), optimizers_of(net)
    pool, losses = list(islice(source, FIRST_LINES)), []
    for step in range(1, steps + 1):
        pool += islice(source, NEW_LINES_A_STEP)
        rate = LEARNING_RATE * min(step / WARMING_STEPS, 1, (steps + 1 - step) / (COOLING_SHARE * steps))
        # The newer half has been seen least.
        losses.append(descend(net, _loss(net, random, pool[len(pool) // 2 :]), optimizers, rate))
        if step % 10 == 0:
            average.update_parameters(net)
        if step % 1000 == 0 or step == steps:
            log.info("step %d of %d, loss %.4f", step, steps, np.mean(losses[-1000:]))
            export(average.module, [crop for crop, _ in pool[:300]], output)


def export(net: nn.Module, crops: list[Grey], output: Path) -> None:
    """Write ONNX with 7-bit weights after the first layer: processors without VNNI overflow on full bytes."""
    import onnx
    from onnxruntime import quantization

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            net.eval(),
            (torch.zeros(1, 1, HEIGHT_PIXELS, 64),),
            model := Path(folder, "model.onnx"),
            input_names=["grey"],
            output_names=["glyphs"],
            dynamic_axes={"grey": {3: "width"}, "glyphs": {1: "columns"}},
            dynamo=False,
        )
        samples = ({"grey": prepared(crop)[None, None]} for crop in crops)
        nodes = [node.name for node in onnx.load(model).graph.node if node.op_type in ("Conv", "Relu")]
        weights = {"per_channel": True, "reduce_range": True}
        quantization.quantize_static(
            model,
            model,
            SimpleNamespace(get_next=lambda: next(samples, None)),
            quantization.QuantFormat.QOperator,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=nodes[2:],
            **weights,
        )
        quantization.quantize_dynamic(model, output, op_types_to_quantize=["MatMul"], **weights)
