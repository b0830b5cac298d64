"""Index a labelled folder with each localizer, verifier and engine, and print what each costs and gives.

The verifiers are fitted once, to text rendered over BACKGROUNDS, and kept in SCRATCH.
"""

import json
import os
import tempfile
from functools import cache
from pathlib import Path

import click
import cv2

from indexer.jobs.run import run
from indexer.training.candidates import Candidate, rendered_candidates
from indexer.training.evaluation import evaluate
from indexer.training.scenes import Scenes
from indexer.training.verifier import fit_verifier

SCENES = 400
VERIFIERS = [*((feature, "svm") for feature in ("cgv", "derivative", "distance", "dct", "fusion")), ("cgv", "mlp")]
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("archive", type=FOLDER)
@click.argument("labels", type=Path)
@click.argument("backgrounds", type=FOLDER)
@click.argument("scratch", type=Path)
def main(archive: Path, labels: Path, backgrounds: Path, scratch: Path) -> None:
    cv2.setNumThreads(1)
    scratch.mkdir(parents=True, exist_ok=True)
    choices: dict[str, dict[str, object]] = {
        "Defaults": {},
        "Verifier off": {"verify": False},
        **{f"{name}, {kind}": {"verifier": str(fitted(name, kind, backgrounds, scratch))} for name, kind in VERIFIERS},
        "Edge localizer": {"localizer": "edges"},
        "Edge localizer, verifier off": {"localizer": "edges", "verify": False},
        "Tesseract": {"ocr": "tesseract"},
    }
    print(
        "| Choice | CPU seconds | Verifying, ms | Words read | Lines right | Missed | Extra rows |\n" + "|---" * 7 + "|"
    )
    for name, analysis in choices.items():
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            config, index = Path(folder, "indexer.toml"), Path(folder, "index")
            settings = (f"{key} = {json.dumps(value)}" for key, value in analysis.items())
            config.write_text("\n".join(["[analysis]", *settings]), encoding="utf-8")
            before = sum(os.times()[:4])  # with child processes: the worker, and Tesseract
            summary = run(archive, index, config=config, workers=1, progress=False)
            seconds = sum(os.times()[:4]) - before
            result = evaluate(labels, index)
        print(
            f"| {name} | {seconds:.1f} | {1000 * summary.cpu.get('verify', 0):.0f} "
            f"| {result.words_read / result.words:.1%} | {result.right} of {result.lines} "
            f"| {result.counts['missed']} | {result.counts['extra']} |",
            flush=True,
        )


def fitted(feature: str, classifier: str, backgrounds: Path, scratch: Path) -> Path:
    path = scratch.absolute() / f"{feature}-{classifier}.npz"
    if not path.exists():
        verifier = fit_verifier(candidates(backgrounds), feature, classifier).verifier
        with path.open("wb") as file:
            verifier.save(file)
    return path


@cache
def candidates(backgrounds: Path) -> list[Candidate]:
    return list(rendered_candidates(Scenes(backgrounds, seed=0), SCENES, "net"))


if __name__ == "__main__":
    main()
