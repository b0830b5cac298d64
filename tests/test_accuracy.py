"""The accuracy gate: seeded programmes over photographs, which every stage is needed to pass."""

import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
from seeing import system_font
from skimage import color, data

import indexer
from indexer.training.evaluation import evaluate
from indexer.vision.match import COLUMN, Change

sys.path.append(str(Path(__file__).parents[1] / "workflows" / "programmes"))
from render import Writer, render

PHOTOGRAPHS = ["brick", "chelsea", "coffee", "coins", "grass", "gravel", "immunohistochemistry", "rocket"]
SCHEDULE = [("news", 0), ("film", 0.8), ("titles", 1), ("sport", 0.6), ("credits", 0.5), ("scenery", 0)]
LEAST_WORDS_READ, LEAST_LINES_RIGHT, MOST_EXTRA_ROWS, MOST_SPLIT_LINES = 0.95, 0.9, 1, 1


@pytest.fixture(scope="module")
def programmes(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("programmes"), Random(1)
    pictures = [getattr(data, name)() for name in PHOTOGRAPHS]
    pictures = [picture if picture.ndim == 3 else color.gray2rgb(picture) for picture in pictures]
    fonts = [system_font(f"DejaVu{name}.ttf") for name in ("Sans", "Sans-Bold", "Serif", "SansCondensed")]
    schedule = [(kind, (640, 480), wear, "mp4", 12 if kind != "scenery" else 36) for kind, wear in SCHEDULE]
    render(Writer(chance, fonts), pictures, schedule, folder)
    return folder


def shortfalls(programmes, index, **options):
    indexer.run(programmes, index, cluster="inline", progress=False, **options)
    result = evaluate(programmes / "labels.csv", index)
    print(result.summary(), *result.faults, sep="\n")
    reached = {
        "words": result.words_read >= LEAST_WORDS_READ * result.words,
        "lines": result.right >= LEAST_LINES_RIGHT * result.lines,
        "extra": result.counts["extra"] <= MOST_EXTRA_ROWS,
        "split": result.counts["split"] <= MOST_SPLIT_LINES,
    }
    return [name for name, passed in reached.items() if not passed]


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    monkeypatch.setattr("indexer.pipeline.records.CHUNK_SECONDS", 6)


def test_the_programmes_are_read(programmes, index):
    assert shortfalls(programmes, index) == []


def test_the_gate_notices_if_the_verifier_is_off(programmes, index, monkeypatch):
    monkeypatch.setattr("indexer.vision.verify.Verifier.accepts", lambda *_: True)
    monkeypatch.setattr("indexer.vision.verify.Verifier.doubts", lambda *_: False)
    assert "extra" in shortfalls(programmes, index)


def test_the_gate_notices_if_the_matcher_is_off(programmes, index, monkeypatch):
    def all_kept(before, after):
        yes = np.ones(before.shape[1] // COLUMN, bool)
        return Change(yes, ~yes, ~yes, -9.0 * yes)

    monkeypatch.setattr("indexer.vision.comparison.compare", all_kept)
    assert "lines" in shortfalls(programmes, index)


@pytest.mark.parametrize(("name", "nothing"), [("_twins", {}), ("continues", False)])
def test_the_gate_notices_if_stitching_is_off(programmes, index, monkeypatch, name, nothing):
    monkeypatch.setattr("indexer.pipeline.stitch.continues", lambda *_: False)
    monkeypatch.setattr(f"indexer.pipeline.stitch.{name}", lambda *_: nothing)
    assert "split" in shortfalls(programmes, index)
