"""The commands that fit and check models on a user's own material: `train` and `evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from indexer.errors import printable

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_LABELS = "A CSV file with the columns path, start, end and text, and optionally left, top, width and height."


def _choice(name: str, *choices: str) -> Any:
    return click.option(name, type=click.Choice(choices), default=choices[0], show_default=True)


@click.command()
@click.option("--output", type=Path, required=True, metavar="FILE", help="The model file to write.")
@click.option("--backgrounds", type=_FOLDER, help="Pictures and clips without text, to render text over.")
@click.option("--fonts", type=_FOLDER, multiple=True, help="Fonts to render with.  [default: the system's]")
@click.option("--scenes", type=click.IntRange(1), default=1500, show_default=True, help="Pictures to render.")
@click.option("--labels", type=Path, metavar="FILE", help=_LABELS)
@click.option("--archive", type=_FOLDER, help="The folder that the labels' paths start from.")
@_choice("--localizer", "net", "edges")
@_choice("--feature", "cgv", "derivative", "distance", "dct", "fusion")
@_choice("--classifier", "svm", "mlp")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--overwrite", is_flag=True, help="Replace the model file if it exists.")
def train(output: Path, **options: Any) -> None:
    """Fit a verifier to rendered text, to your labelled videos, or to both."""
    from indexer.training import verifier

    result = verifier.train(output, **options)
    click.echo(
        f"On videos and pictures held apart, it keeps {result.lines_kept:,} of {result.lines:,} lines "
        f"and removes {result.false_alarms_removed:,} of {result.false_alarms:,} false alarms."
    )
    click.echo(f"Wrote {printable(str(output))}. To use it, set `verifier` to that file in the config file.")


@click.command()
@click.option("--labels", type=Path, required=True, metavar="FILE", help=_LABELS)
@click.option("--index", type=Path, default="index", show_default=True, metavar="DIR", help="The index.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    default=0.5,
    show_default=True,
    metavar="SECONDS",
    help="How far a start or an end may be off. Moving text is allowed a second more.",
)
@click.option("--json", "as_json", is_flag=True, help="One JSON object, with the figures and every fault.")
def evaluate(labels: Path, index: Path, tolerance: float, as_json: bool) -> None:
    """Score an index against your labels, and list the missed, wrong, split and mistimed lines."""
    from dataclasses import asdict

    from indexer.times import clock
    from indexer.training.evaluation import evaluate as compare

    result = compare(labels, index=index, tolerance=tolerance)
    if as_json:
        click.echo(json.dumps(asdict(result)))
        return
    for fault in result.faults:
        detail = f"  ({fault.detail})" if fault.detail else ""
        click.echo(printable(f"{fault.kind:<8}  {fault.path}  {clock(fault.start)}  {fault.text}{detail}"))
    click.echo("\n" * bool(result.faults) + result.summary())


COMMANDS: list[click.Command] = [train, evaluate]
