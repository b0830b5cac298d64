"""Fit the model that names blocks and pairs their fields. Needs the `train` extra, and no pictures or fonts."""

from pathlib import Path

import click
import numpy as np

from indexer.training.blocks.fitting import fit


@click.command(help=__doc__)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--programmes", default=12_000, show_default=True, help="How many to make up.")
def main(output: Path, programmes: int) -> None:
    np.savez_compressed(output, **fit(programmes, click.echo))


if __name__ == "__main__":
    main()
