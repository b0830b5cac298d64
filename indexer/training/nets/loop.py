"""The training loop and the export that both nets share."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from indexer.arrays import Array

POOL = 12_000
log = logging.getLogger(__name__)


def layer(inputs: int, outputs: int, kernel: tuple[int, int] = (3, 3), stride: tuple[int, int] = (1, 1)) -> nn.Module:
    padding = ((kernel[0] - stride[0] + 1) // 2, (kernel[1] - stride[1] + 1) // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def fit(
    net: nn.Module,
    example: Callable[[], tuple[Array, Array]],
    loss: Callable[[Tensor, Tensor], Tensor],
    output: Path,
    *,
    steps: int,
    batch: int,
    seed: int,
) -> None:
    """Train on pairs of (pictures from -1 to 1, targets), and write ONNX to `output` as it goes and at the end."""
    random = np.random.default_rng(seed)
    net = net.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
    average = AveragedModel(net, multi_avg_fn=get_ema_multi_avg_fn(0.97), use_buffers=True)
    optimizer = torch.optim.AdamW(net.parameters(), 4e-3, betas=(0.9, 0.98), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / 100, 1, 1.61 - 1.6 * n / steps))
    pool, running = [example() for _ in range(60 * batch)], 1.0
    for step in range(1, steps + 1):
        # Rendering an example costs several times as much as training on it, so each is used eight times.
        pool += [example() for _ in range(batch // 8)]
        del pool[:-POOL]
        pictures, wanted = zip(*(pool[n] for n in random.integers(len(pool), size=batch)), strict=True)
        gain = random.uniform(0.55, 1.1, (batch, 1, 1, 1)) * random.choice([1, 1, -1], (batch, 1, 1, 1))
        inputs = torch.from_numpy(np.stack(pictures)).float() * torch.from_numpy(gain).float()
        with torch.autocast("cpu", torch.bfloat16):
            answer = net(inputs.contiguous(memory_format=torch.channels_last))
        error = loss(answer.float(), torch.from_numpy(np.stack(wanted)).float())
        optimizer.zero_grad()
        error.backward()
        nn.utils.clip_grad_norm_(net.parameters(), 2)
        optimizer.step()
        schedule.step()
        running += 0.01 * (error.item() - running)
        if step % 10 == 0:
            average.update_parameters(net)
        if step % 1000 == 0 or step == steps:
            log.info("step %d of %d, loss %.3f", step, steps, running)
            _export(average.module, inputs[:1], output)


def _export(net: nn.Module, sample: Tensor, output: Path) -> None:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            net.eval(),
            (sample,),
            output,
            input_names=["grey"],
            output_names=["cells"],
            dynamic_axes={"grey": {2: "height", 3: "width"}, "cells": {2: "rows", 3: "columns"}},
            dynamo=False,
        )
