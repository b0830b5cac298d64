"""The script reader: a small net over the recogniser's frozen features that names a glyph in every column."""

import logging
import tempfile
import time
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from indexer.arrays import Array
from indexer.ocr.glyphs import GLYPHS
from indexer.training.reading.shards import COMPONENTS, LEVELS_A_DEVIATION, read_shard, shard_path

CHANNELS, WIDENING = 256, 1.5
DILATIONS = (1, 1, 2, 1, 3, 1)
BATCH_STEPS = 3600
"""A batch holds lines of like width, this many of the backbone's steps in all."""
LEARNING_RATE, WEIGHT_DECAY = 2.5e-3, 0.06
WARMING_ROUNDS, COOLING_SHARE = 4, 0.45
SHARDS_A_ROUND = 0.36
"""Training reaches for new shards no faster than a second process can render them."""
log = logging.getLogger(__name__)


class Block(nn.Module):
    """A residual convolution of width three, written as matrix products, which bfloat16 and 8 bits both speed up."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.dilation, self.norm, hidden = dilation, nn.LayerNorm(channels), round(WIDENING * channels)
        self.widen, self.narrow = nn.Linear(3 * channels, hidden), nn.Linear(hidden, channels)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, steps: Tensor, inside: Tensor | None) -> Tensor:
        reach, normal = self.dilation, self.norm(steps)
        padded = functional.pad(normal if inside is None else normal * inside, (0, 0, reach, reach))
        window = torch.cat([padded[:, : -2 * reach], padded[:, reach:-reach], padded[:, 2 * reach :]], 2)
        return steps + self.narrow(functional.gelu(self.widen(window)))


class Reader(nn.Module):
    def __init__(self, components: int, channels: int, dilations: Sequence[int], glyphs: int) -> None:
        super().__init__()
        self.entry = nn.Linear(2 * components, channels)
        self.blocks = nn.ModuleList(Block(channels, dilation) for dilation in dilations)
        self.norm, self.exit = nn.LayerNorm(channels), nn.Linear(channels, 2 * glyphs)

    def forward(self, components: Tensor, inside: Tensor | None = None) -> Tensor:
        """(lines, columns, components) to (lines, columns, glyphs). It works on steps, which are pairs of columns."""
        steps = self.entry(components.reshape(components.shape[0], -1, self.entry.in_features))
        for block in self.blocks:
            steps = block(steps, inside)
        return self.exit(self.norm(steps)).reshape(components.shape[0], -1, self.exit.out_features // 2)


class Shipped(nn.Module):
    """The reader with the compression of its training shards in front: features in, log probabilities out."""

    def __init__(self, reader: nn.Module, basis: dict[str, Array]) -> None:
        super().__init__()
        self.reader = reader
        self.mean, self.weight = torch.from_numpy(basis["mean"]), torch.from_numpy(basis["weight"])
        stages = torch.from_numpy(basis["axes"]).split(list(COMPONENTS), 1)
        # Each feature is scaled by its importance first, so that 8 bits serve them all equally well.
        self.scale = torch.cat([axes.norm(dim=1) for axes in stages])
        self.axes = nn.ParameterList(functional.normalize(axes, dim=1).contiguous() for axes in stages)

    def forward(self, features: Tensor) -> Tensor:
        stages = ((features - self.mean) * self.scale).split(len(self.axes[0]), 1)
        components = torch.cat([stage @ axes for stage, axes in zip(stages, self.axes, strict=True)], 1)
        limit = 127 / LEVELS_A_DEVIATION
        return self.reader((components.clamp(-limit, limit) * self.weight)[None])[0].log_softmax(1)


def train(folder: Path, output: Path, shards: range, rounds: int, seed: int) -> None:
    """Train on one shard a round, waiting for any that is not yet written. A later run goes on where this stopped."""
    torch.manual_seed(seed)
    basis = dict(np.load(_when_written(folder / "basis.npz")))
    net = Reader(sum(COMPONENTS), CHANNELS, DILATIONS, len(GLYPHS))
    weight = torch.from_numpy(basis["weight"] / LEVELS_A_DEVIATION).bfloat16()
    average = AveragedModel(net, multi_avg_fn=get_ema_multi_avg_fn(0.8))
    optimizers = optimizers_of(net)
    parts, saved, done = [net, average, *optimizers], folder / "training.pt", 0
    if saved.exists():
        done, *states = torch.load(saved)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)  # type: ignore[attr-defined, unused-ignore]
    for turn, number in list(enumerate(_order(len(shards), rounds, seed), 1))[done:]:
        rate = LEARNING_RATE * min(turn / WARMING_ROUNDS, 1, (rounds + 1 - turn) / (COOLING_SHARE * rounds))
        lines, losses = read_shard(_when_written(shard_path(folder, shards[number]))), []
        for batch in _batches(Random(f"{seed} {turn}"), lines):
            losses.append(descend(net, _loss(net, batch, weight), optimizers, rate))
        average.update_parameters(net)
        log.info("round %d of %d, shard %d, loss %.4f", turn, rounds, shards[number], np.mean(losses))
        if turn % 10 == 0 or turn == rounds:
            torch.save([turn, *(part.state_dict() for part in parts)], saved)  # type: ignore[attr-defined, unused-ignore]
            export(average.module, basis, output)


def optimizers_of(net: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the inner matrices, with which they learn in far fewer steps, and AdamW for the rest."""
    matrices = {name: p for name, p in net.named_parameters() if p.ndim == 2 and "exit" not in name}
    others = [p for name, p in net.named_parameters() if name not in matrices]
    return [
        torch.optim.Muon(matrices.values(), weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def descend(net: nn.Module, loss: Tensor, optimizers: list[torch.optim.Optimizer], rate: float) -> float:
    net.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(net.parameters(), 1)
    for optimizer in optimizers:
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
    return loss.item()


def _order(shards: int, rounds: int, seed: int) -> Iterator[int]:
    """For each round, a shard: a new one when it is due, else one of those least used and not used lately."""
    random, uses, recent = Random(seed), [0], [-1]
    for turn in range(rounds):
        if len(uses) < min(shards, 1 + SHARDS_A_ROUND * turn):
            uses.append(0)
        rested = [number for number in range(len(uses)) if number not in recent[-(len(uses) // 2) or len(recent) :]]
        number = min(rested, key=lambda number: (uses[number], random.random()))
        uses[number] += 1
        recent.append(number)
        yield number


def _when_written(path: Path) -> Path:
    if not path.exists():
        log.info("waiting for %s", path)
    while not path.exists():
        time.sleep(1)
    return path


def _batches(random: Random, lines: list[tuple[Array, Array]]) -> list[list[tuple[Array, Array]]]:
    ordered = sorted(lines, key=lambda line: len(line[0]) + random.uniform(0, 4))
    steps = np.cumsum([len(components) // 2 for components, _ in ordered])
    cuts = [0, *np.searchsorted(steps, np.linspace(0, steps[-1], -(-steps[-1] // BATCH_STEPS) + 1)[1:], "right")]
    batches = [ordered[first:last] for first, last in pairwise(cuts)]
    random.shuffle(batches)
    return batches


def _loss(net: Reader, batch: list[tuple[Array, Array]], weight: Tensor) -> Tensor:
    """CTC loss for each glyph."""
    columns, lengths = (torch.tensor([len(part) for part in parts]) for parts in zip(*batch, strict=True))
    components = nn.utils.rnn.pad_sequence([torch.from_numpy(line) for line, _ in batch], batch_first=True)
    inside = (torch.arange(0, components.shape[1], 2) < columns[:, None])[..., None].bfloat16()
    with torch.autocast("cpu", torch.bfloat16):
        logits = net(components.bfloat16() * weight, inside)
    glyphs = torch.from_numpy(np.concatenate([glyphs for _, glyphs in batch]))
    chances = logits.float().log_softmax(2).transpose(0, 1)
    return functional.ctc_loss(chances, glyphs, columns, lengths, reduction="sum", zero_infinity=True) / lengths.sum()


def export(reader: nn.Module, basis: dict[str, Array], output: Path) -> None:
    """Write ONNX with 7-bit weights: processors without VNNI overflow on products of full bytes."""
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Shipped(reader, basis).eval(),
            (torch.zeros(16, len(basis["mean"])),),
            exact := Path(folder, "exact.onnx"),
            input_names=["features"],
            output_names=["glyphs"],
            dynamic_axes={"features": {0: "columns"}, "glyphs": {0: "columns"}},
            dynamo=False,
        )
        quantize_dynamic(exact, output, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
