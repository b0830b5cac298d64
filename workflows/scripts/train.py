"""Make the script reader (`render` and `fit`, which can run side by side) or the quick one. Needs the `train` extra."""

import logging
from pathlib import Path

import click
import cv2
from threadpoolctl import threadpool_limits

from indexer.training.backdrops import load_pictures
from indexer.training.reading.shards import write_shards
from indexer.training.reading.typefaces import Typefaces

SHARDS, ROUNDS, QUICK_STEPS = 78, 350, 14_000
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
work = click.argument("work", type=click.Path(file_okay=False, path_type=Path))
shards = click.option("--shards", default=SHARDS, show_default=True, help="Of 2,000 lines and 80 MB each.")
seed = click.option("--seed", default=0, show_default=True)


@click.group(help=__doc__)
def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    cv2.setNumThreads(1)
    threadpool_limits(1)


@main.command()
@click.argument("fonts", type=FOLDER)
@click.argument("backgrounds", type=FOLDER)
@work
@shards
@seed
def render(fonts: Path, backgrounds: Path, work: Path, shards: int, seed: int) -> None:
    """Render lines, and store their features in WORK."""
    write_shards(work, Typefaces(fonts), load_pictures(backgrounds), range(shards), seed)


@main.command()
@work
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@shards
@click.option("--first-shard", default=0, show_default=True, help="To go on training with new shards alone.")
@click.option("--rounds", default=ROUNDS, show_default=True, help="Each goes through one shard.")
@seed
def fit(work: Path, output: Path, shards: int, first_shard: int, rounds: int, seed: int) -> None:
    """Train the net on the features in WORK."""
    import torch

    from indexer.training.nets.reader import train

    torch.set_num_threads(1)
    train(work, output, range(first_shard, shards), rounds, seed)


@main.command()
@click.argument("fonts", type=FOLDER)
@click.argument("backgrounds", type=FOLDER)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--steps", default=QUICK_STEPS, show_default=True)
@seed
def quick(fonts: Path, backgrounds: Path, output: Path, steps: int, seed: int) -> None:
    """Render lines and train the quick reader on them."""
    import torch

    from indexer.training.nets.quick_reader import train

    torch.set_num_threads(1)
    train(Typefaces(fonts), load_pictures(backgrounds), output, seed, steps)


if __name__ == "__main__":
    main()
