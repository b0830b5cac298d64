"""`indexer ocr`."""

import shutil

import pandas as pd
import pytest
from nights import QUICK, command, snapshot, table
from stored import line, write_index

from indexer.jobs.ocr import read_stored
from indexer.jobs.run import run
from indexer.jobs.status import status

READING = ["text", "text_confidence", "keywords", "ocr_engine", "tried_by", "script"]


def test_unread_crops_are_read_by_the_default_engine_without_the_videos(archive, index, add):
    add("a.mp4")
    add("b.mp4", "market")
    run(archive, index, ocr="none", workers=1)
    shutil.rmtree(archive)
    before, crops = table(index, "lines"), snapshot(index / "crops")
    assert before.ocr_engine.isna().all()
    assert status(index).unread == 3
    assert "Read 3 lines with ppocr" in command("ocr", "--index", index, "--workers=1")
    after = table(index, "lines")
    assert sorted(map(list, after.keywords)) == [["harbour", "opens"], ["market", "closed"], ["storm", "warning"]]
    pd.testing.assert_frame_equal(after.drop(columns=READING), before.drop(columns=READING))
    assert snapshot(index / "crops") == crops
    assert status(index).unread == 0


def test_another_engine_reads_everything_only_when_asked_and_only_once(indexed, index):
    assert "--all" in command("ocr", "--index", index, "--ocr", "faulty:Chatty")
    assert read_stored(index, ocr="faulty:Chatty", everything=True, workers=1).read == 6
    assert set(map(tuple, table(index, "lines")[["text", "ocr_engine"]].values)) == {("Other reading", "faulty:Chatty")}
    assert read_stored(index, ocr="faulty:Chatty", everything=True).read == 0


def test_an_engine_that_reads_nothing_erases_nothing(indexed, index):
    before = table(index, "lines")
    assert read_stored(index, ocr="faulty:Blind", everything=True, workers=1).unreadable == 6
    pd.testing.assert_frame_equal(table(index, "lines").drop(columns="tried_by"), before.drop(columns="tried_by"))


def test_a_crop_that_breaks_the_engine_costs_itself_alone(indexed, index):
    output = command("ocr", "--index", index, "--all", "--ocr", "faulty:Raises", "--workers=1", code=1)
    assert "Failed: news/d.mp4: the OCR engine faulty:Raises raised RuntimeError: the licence has expired" in output
    assert list(table(index, "lines").query(f"ocr_engine == {QUICK!r}").path) == ["news/d.mp4"]


@pytest.mark.parametrize(
    ("engine", "message"), [("faulty:AlwaysRaises", "no crop can be read"), ("gone:Engine", "cannot load")]
)
def test_a_broken_engine_leaves_the_lines_unread(first_night, index, engine, message):
    image = table(first_night / "index", "crops").image[0]
    write_index(index, {"a.mp4": [line(None, image=image, ocr_engine=None)] * 30})
    assert message in command("ocr", "--index", index, "--ocr", engine, "--workers=1", code=3)
    assert status(index).unread == 30
