"""Options that several commands share."""

import atexit
import gc
import os
from collections.abc import Callable

import click

from indexer.block import KINDS

Command = Callable[..., None]

FORMATS = ["table", "csv", "jsonl", "catalogue", "srt", "vtt", "iiif", "mmif", "edl"]


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


config = click.option("--config", metavar="FILE", help="A TOML file of settings. Options override it.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace files that exist.")
kind = click.option("--kind", multiple=True, type=click.Choice(KINDS), help="Only text of this kind. May be repeated.")
cluster = together(
    click.option(
        "--cluster",
        metavar="local|inline|ADDRESS|NAME",
        help="This machine, this process alone, a running Dask scheduler, or a cluster in the config file.  "
        "[default: local]",
    ),
    click.option("--workers", type=int, metavar="N", help="How many workers.  [default: one for each core]"),
)
engine = together(
    click.option(
        "--ocr",
        metavar="ENGINE",
        help="ppocr, tesseract, none or MODULE:OBJECT.  [default: an index's own, or else ppocr]",
    ),
    click.option("--language", metavar="CODE", help="Tesseract's language, such as rus or ara+eng."),
)


def tune(config_file: str | None) -> None:
    """Savings at start-up and exit that only the owner of the whole process may make."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's import would start a spinning thread for each core
    gc.set_threshold(200_000, 50)
    if not config_file:  # a configured cluster class may count on the last collection to delete its files
        atexit.register(gc.freeze)
