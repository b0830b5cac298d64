"""Render training pictures and train the localizer or the matcher on one CPU core. Needs the `train` extra."""

import logging
from pathlib import Path

import click
import cv2
import torch

from indexer.training.lettering import SYSTEM_FONTS
from indexer.training.nets import localizer, matcher
from indexer.training.scenes import Scenes

NETS = {"localizer": (localizer.train, (5, 72), 110_000), "matcher": (matcher.train, (7, 40), 25_000)}
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("net", type=click.Choice(list(NETS)))
@click.argument("backgrounds", type=FOLDER)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--fonts", type=FOLDER, multiple=True, help="A folder of fonts; by default, the system's.")
@click.option("--steps", type=int, help="By default, as many as the shipped net had.")
@click.option("--seed", default=0, show_default=True)
def main(net: str, backgrounds: Path, output: Path, fonts: tuple[Path, ...], steps: int | None, seed: int) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(seed)
    train, heights, usual_steps = NETS[net]
    train(Scenes(backgrounds, seed, fonts or SYSTEM_FONTS, heights), output, seed, steps or usual_steps)


if __name__ == "__main__":
    main()
