"""Render training pictures and train the localizer's net on one CPU core. Needs the `train` extra."""

import logging
from pathlib import Path

import click
import cv2
import torch

from indexer.training.lettering import SYSTEM_FONTS
from indexer.training.net import train
from indexer.training.scenes import Scenes

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("backgrounds", type=FOLDER)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--fonts", type=FOLDER, multiple=True, help="A folder of fonts; by default, the system's.")
@click.option("--steps", default=40_000, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(backgrounds: Path, output: Path, fonts: tuple[Path, ...], steps: int, seed: int) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    train(Scenes(backgrounds, seed, fonts or SYSTEM_FONTS), steps, output, seed)


if __name__ == "__main__":
    main()
