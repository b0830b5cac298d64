"""`indexer train`, and runs that use the paper's parts in place of the defaults."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from clips import draw, encode, scenery
from PIL import Image

from indexer.cli import main
from indexer.store import Index
from indexer.training.candidates import Candidate, labelled_candidates
from indexer.training.evaluation import evaluate
from indexer.training.labels import read_labels
from indexer.training.verifier import split
from indexer.vision.verify import MLP, load_verifier

TEXTS = ["Harbour opens today", "Storm warning for the coast", "Market closed until May", "Prime Minister resigns"]


def indexer(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def cluttered(seed):
    """Scenery with bands of blotches, which the edge localizer takes for lines."""
    random, picture = np.random.default_rng(seed), scenery((480, 320), seed)
    for top in range(10, 130, 30):
        blotches = random.integers(0, 256, (3, 50), dtype=np.uint8)
        picture[top : top + 14, 40:290] = cv2.resize(blotches, (250, 14), interpolation=cv2.INTER_CUBIC)
    return picture


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """Four videos of four lines each, and their labels."""
    folder, rows = tmp_path_factory.mktemp("labelled"), ["path,start,end,text,left,top,width,height"]
    for video in range(4):
        picture = cluttered(video)
        for row, text in enumerate(TEXTS):
            place = {"at": (20 + 7 * video, 150 + 40 * row), "size": 20 + video}
            picture = draw(picture, text, **place)
            box = np.array(cv2.boundingRect(draw(np.zeros_like(picture), text, **place))) / (480, 320, 480, 320)
            rows.append(f"{video}.mp4,0,4,{text},{','.join(map(str, box))}")
        encode(folder / f"{video}.mp4", lambda _, picture=picture: picture, 4, rate=10)
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def test_a_verifier_trained_on_labelled_videos_is_taken_by_a_run(labelled, tmp_path, index):
    model, labels = tmp_path / "ours.npz", labelled / "labels.csv"
    command = ["train", "--archive", labelled, "--labels", labels, "--localizer", "edges", "--output", model]
    assert indexer(*command).exit_code == 0
    (tmp_path / "config.toml").write_text('[analysis]\nlocalizer = "edges"\nverifier = "ours.npz"\nocr = "none"')
    run = indexer("run", "--archive", labelled, "--index", index, "--config", tmp_path / "config.toml", "--workers", 1)
    assert run.exit_code == 0, run.output
    counts = evaluate(labels, index).counts
    assert (counts["missed"], counts["extra"]) == (0, 0)
    again = indexer(*command)
    assert (again.exit_code, "--overwrite" in again.stderr) == (2, True)


def test_labels_without_boxes_are_matched_by_reading(labelled, tmp_path):
    (tmp_path / "labels.csv").write_text("\n".join(["path,start,end,text", *(f"0.mp4,0,4,{text}" for text in TEXTS)]))
    candidates = list(labelled_candidates(labelled, read_labels(tmp_path / "labels.csv"), "edges"))
    assert sum(candidate.is_text for candidate in candidates) == 4 * len(TEXTS)
    assert any(not candidate.is_text for candidate in candidates)


def test_training_on_rendered_text_is_seeded(tmp_path):
    font = next(Path("/usr/share/fonts").rglob("DejaVuSans.ttf"), None) or pytest.skip("needs DejaVu Sans")
    shutil.copy(font, tmp_path)
    for seed in range(5):
        Image.fromarray(cluttered(seed)).save(tmp_path / f"{seed}.png")
    choices = ["--scenes", 15, "--localizer", "edges", "--feature", "distance", "--classifier", "mlp"]
    for name in "ab":
        result = indexer("train", "--backgrounds", tmp_path, "--fonts", tmp_path, *choices, "--output", tmp_path / name)
        assert result.exit_code == 0, result.output
    first, second = load_verifier(tmp_path / "a"), load_verifier(tmp_path / "b")
    assert (first.feature, type(first.classifier)) == ("distance", MLP)
    line = draw(scenery((250, 24)), TEXTS[0], at=(0, -4), size=26)
    assert first.confidence(line) == pytest.approx(second.confidence(line), abs=1e-3)


def test_no_video_falls_on_both_sides_of_a_split():
    candidates = [Candidate(np.zeros((1, 1)), n % 2 == 0, 1.0, f"video {n % 11}") for n in range(500)]
    groups = [{candidate.group for candidate in part} for part in split(candidates, seed=0)]
    assert sum(map(len, groups)) == len(set.union(*groups)) == 11


def test_too_little_to_learn_from_is_explained(labelled, tmp_path):
    (tmp_path / "labels.csv").write_text("\n".join((labelled / "labels.csv").read_text().splitlines()[:3]))
    for options, message in [
        ([], "nothing to learn from"),
        (["--labels", tmp_path / "labels.csv"], "go together"),
        (["--labels", tmp_path / "labels.csv", "--archive", tmp_path], "0.mp4, which is not in"),
        (["--labels", tmp_path / "labels.csv", "--archive", labelled], "label more videos"),
    ]:
        result = indexer("train", "--output", tmp_path / "model", *options)
        assert (result.exit_code, message in result.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["labels.csv"]


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs tesseract")
def test_the_papers_whole_system_indexes_a_jpeg_when_asked(archive, index, tmp_path):
    Image.fromarray(draw(scenery(), TEXTS[0])).save(archive / "cover.jpg")
    encode(archive / "blank.mp4", lambda _: scenery(), 0.2)
    (tmp_path / "paper.toml").write_text('[analysis]\nlocalizer = "edges"\nocr = "tesseract"\nstill_images = true')
    run = ["run", "--archive", archive, "--index", index, "--workers", 1]
    assert indexer(*run, "--ocr", "none").exit_code == 0
    assert [video.path for video in Index(index).videos()] == ["blank.mp4"]
    assert indexer(*run, "--config", tmp_path / "paper.toml").exit_code == 0
    assert Index(index).table("lines", ["path", "text"]).to_pylist() == [{"path": "cover.jpg", "text": TEXTS[0]}]
