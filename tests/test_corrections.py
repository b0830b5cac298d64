"""Corrections against all that happens to an index afterwards."""

import os
import random
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from layouts import placed, roll, slate, strap
from nights import QUICK, background, command, posix_only, table
from stored import line, write_index

import indexer
from indexer.readings import Reading
from indexer.search import export, search
from indexer.store import Index, Video, inbox
from indexer.store.changes import correction_of, current_lines, submit
from indexer.store.writer import open_writer

pytestmark = pytest.mark.filterwarnings("ignore:Part of the archive")


def corrections_for(index, line_id, column, value):
    return list(filter(None, [correction_of(current_lines(Index(index), [line_id])[line_id], None, column, value)]))


def correct(index, text, value, column="text", path=None):
    lines = table(index, "lines")
    line_id = lines[(lines.text == text) & ((lines.path == path) | (path is None))].line_id.iloc[0]
    return submit(Index(index), corrections_for(index, line_id, column, value))


def blocks(index):
    rows = pd.read_parquet(index / "blocks").dropna(subset="text").itertuples()
    return [(row.kind, row.text, {field["key"]: field["value"] for field in row.fields}) for row in rows]


def test_a_correction_shows_everywhere_and_the_reading_is_kept(index, tmp_path):
    lines = [*strap("Margaret Okafer", "Harbour pilot", 2), line("lll", 20, text_confidence=0.3), line(None, 30)]
    write_index(index, {"a.mp4": lines})
    assert search("okafer", index, exact=True).size
    correct(index, "Margaret Okafer", "Margaret Okáfor")
    correct(index, "lll", "")
    submit(Index(index), corrections_for(index, table(index, "lines").line_id[3], "text", "Ελλάδα"))

    rows = table(index, "lines").fillna({"text": "", "machine_text": ""})
    assert rows.text.tolist() == ["Margaret Okáfor", "Harbour pilot", "", "Ελλάδα"]
    assert rows.machine_text.tolist() == ["Margaret Okafer", "", "lll", ""]
    assert (list(rows.keywords[0]), rows.script[3], rows.correction[2]) == (["margaret", "okafor"], "Grek", "not text")
    assert blocks(index)[0] == (
        "name",
        "Margaret Okáfor\nHarbour pilot",
        {"name": "Margaret Okáfor", "title": "Harbour pilot"},
    )
    assert [len(search(word, index, exact=True)) for word in ("okafor", "okafer", "lll")] == [1, 0, 0]
    assert len(search("ελλαδα", index, min_confidence=0.99)) == 1
    subtitles = export(tmp_path / "a.srt", index=index)[0].read_text()
    assert "Okáfor" in subtitles and "lll" not in subtitles
    assert (indexer.status(index).corrections, indexer.status(index).unreadable) == (3, 0)


def test_the_latest_word_holds_and_the_table_keeps_the_others(index):
    write_index(index, {"a.mp4": [line("One")]})
    for text, value in [("One", "Two"), ("Two", "Three"), ("Three", None)]:
        correct(index, text, value)
        write_index(index, {"a.mp4": [line("One")]})
        assert table(index, "lines").text.tolist() == [value or "One"]
    log = pd.read_parquet(index / "corrections")
    assert log.earlier.tolist() == ["One", "Two", "Three"] and set(log.machine_text) == {"One"}
    assert log.replaced_at.notna().all() and indexer.status(index).corrections == 0


def test_a_given_kind_brings_its_fields_and_joins_the_parts_of_a_card(index):
    fields = {"Series": "Harbour Lights", "Episode": "212", "Record date": "03/14/89", "Director": "Karin Vogt"}
    lines = [*slate(fields, 0), *strap("STORM CLOSES THE BRIDGE", "Drivers are told to stay home", 20)]
    write_index(index, {"a.mp4": lines})
    correct(index, "STORM CLOSES THE BRIDGE", "name", "kind")
    correct(index, "212", "scene", "kind")
    write_index(index, {"a.mp4": lines})
    assert [(kind, len(found)) for kind, _, found in blocks(index)] == [("scene", 0), ("name", 2)]
    correct(index, "Series:", "slate", "kind")
    assert blocks(index)[0][::2] == ("slate", fields) and indexer.status(index).corrections == 2

    far_apart = [placed("Reel:", 0.1, 0.2, 0, 5), placed("Four", 0.5, 0.8, 0, 5, 0.1)]
    write_index(index, {"b.mp4": far_apart})
    for text in ("Reel:", "Four"):
        correct(index, text, "slate", "kind")
    assert table(index, "lines").query("path == 'b.mp4'").block_id.nunique() == 1


def test_one_that_finds_no_line_is_kept_counted_and_comes_back(index):
    lines = roll([("Camera", "Ines Navaro"), ("Camera", "Ines Navarre")], 0)
    write_index(index, {"a.mp4": lines})
    correct(index, "Ines Navaro", "Ines Navarro")
    write_index(index, {"a.mp4": lines[:1] + lines[2:]})
    assert table(index, "lines").correction.isna().all()
    assert "Corrections     1 without a line" in command("status", "--index", index)
    write_index(index, {"a.mp4": lines[::-1]})
    assert table(index, "lines").dropna(subset="correction").text.tolist() == ["Ines Navarro"]


def test_other_footage_takes_a_correction_only_where_it_reads_the_same(index):
    write_index(index, {"a.mp4": [line("Jon Smith", 0), line("Wether", 5)]}, fingerprint="monday")
    correct(index, "Jon Smith", "John Smith")
    correct(index, "Wether", "Weather")
    write_index(index, {"a.mp4": [line("Jan Smith", 0), line("Wether", 5)]}, fingerprint="tuesday", video_id="0123")
    assert table(index, "lines").text.tolist() == ["Jan Smith", "Weather"]


def test_during_a_run_it_shows_from_the_next_commit(index):
    write_index(index, {"a.mp4": [line("Wether", 5)]})
    with open_writer(index) as writer:
        [video] = writer.videos.values()
        writer.put(video, [line("New", 0), line("Wether", 5.04)], replaces=video)
        assert not correct(index, "Wether", "Weather") and indexer.status(index).waiting_corrections == 1
        writer.commit()
        assert table(index, "lines").text.tolist() == ["New", "Weather"]
        assert not correct(index, "New", "News")
    assert table(index, "lines").text.tolist() == ["News", "Weather"] and not inbox.waiting(index)


@posix_only
@pytest.mark.parametrize("victim", ["os.fsync", "pathlib.Path.replace", "pathlib.Path.unlink"])
def test_a_kill_during_its_commit_loses_nothing_and_doubles_nothing(index, victim):
    write_index(index, {"a.mp4": [line("Wether")]})
    inbox.post(index, corrections_for(index, table(index, "lines").line_id[0], "text", "Weather"))
    program = f"""
import os, pathlib
from indexer.store.writer import commit_corrections
real, calls = {victim}, []
def fatal(*given):
    calls.append(given)
    if len(calls) > {int("unlink" not in victim)}: os._exit(9)
    return real(*given)
{victim} = fatal
commit_corrections(pathlib.Path({str(index)!r}))
"""
    with background(before=program) as process:
        assert process.wait() == 9
    write_index(index, {})
    assert table(index, "lines").text.tolist() == ["Weather"] and len(pd.read_parquet(index / "corrections")) == 1


def test_it_outlives_real_runs(indexed, archive, index):
    def corrected():
        return table(index, "lines").dropna(subset="correction").groupby("path").machine_text.first().to_dict()

    machine = table(index, "lines").query("path == 'b.mp4'").text.item()
    correct(index, machine, "Market closed", path="b.mp4")
    (archive / "b.mp4").rename(archive / "moved.mp4")
    (archive / "a.mp4").unlink()
    indexer.run(archive, index, ocr=QUICK, cluster="inline", redo=True, prune=True, yes=True)
    assert corrected() == {"moved.mp4": machine}

    indexer.read_stored(index, ocr="faulty:Chatty", cluster="inline", replace=True)
    shutil.copy(archive / "moved.mp4", archive / "copy.mp4")
    (archive / "moved.mp4").unlink()
    os.utime(archive / "copy.mp4", (1e9, 1e9))
    assert corrected() == {"moved.mp4": "Other reading"}
    indexer.run(archive, index, ocr=QUICK, cluster="inline", prune=True, yes=True)
    assert search("market closed", index).path.tolist() == ["copy.mp4"]
    assert indexer.status(index).unplaced_corrections == 0


def programme():
    """Lines that are hard to tell apart. Each one's `confidence` is its number, which no matching looks at."""
    lines = roll([("Camera", f"Anna Berg{ending}") for ending in ("", "e", "er", "", "man", "")], 40)
    lines += [placed(f"Rovers {n}-0", 0.1, 0.1, 0.5 * n, 0.5 * n + 0.5) for n in range(4)]
    lines += [placed(text, 0.1, 0.3 + 0.05 * n, 0, 9) for n, text in enumerate(["Total", "Total", "Totals", "Total"])]
    lines += [placed("No.", 0.5, 0.9, 10 + n, 10.8 + n) for n in range(3)]
    lines += [line("BREAKING NEWS", 20 + 1.5 * n, 30 + 1.5 * n, left=0, width=1, motion="crawl") for n in range(3)]
    return [replace(each, confidence=float(number)) for number, each in enumerate(lines)]


def found_anew(lines, rng):
    """As another model might find them: a few lost, and the rest a little off, misread and in another order."""

    def jittered(each):
        times = {name: getattr(each, name) + rng.uniform(-0.04, 0.04) for name in ("start", "end")}
        box = {"left": each.left + rng.uniform(-0.02, 0.02) * each.width, "top": each.top + rng.uniform(-0.004, 0.004)}
        return replace(each, **times, **box, text=rng.choice([each.text] * 3 + [each.text[1:], "Щ", None]))

    return [jittered(each) for each in rng.sample(lines, round(len(lines) * rng.choice([0.6, 0.9, 1])))]


@pytest.mark.parametrize("seed", range(4))
def test_none_is_lost_and_none_lands_on_another_line(index, seed):
    rng, truth, wanted, made = random.Random(seed), programme(), {}, 0
    with open_writer(index) as writer:
        for name in ("aa", "bb"):
            writer.put(Video(name, f"{name}.mp4", "ok", fingerprint=name), found_anew(truth, rng))
        writer.commit()
    for step in range(14):
        rows = list(table(index, "lines").itertuples())
        with open_writer(index) as writer:  # as if the person worked during a run
            for row in rng.sample(rows, 2):
                value = rng.choice([f"Right {step} {row.line_id}"] * 3 + ["", None])
                inbox.post(index, corrections := corrections_for(index, row.line_id, "text", value))
                wanted[row.video_id, row.confidence], made = value, made + len(corrections)
            video = writer.videos[rng.choice(["aa", "bb"])]
            match rng.choice(["redo", "redo", "move", "read", "prune"]):
                case "redo":
                    writer.put(video, found_anew(truth, rng), replaces=video)
                case "move":
                    writer.update(video._replace(path=f"{step}/{video.path}"))
                case "read":
                    for row in (row for row in rows if row.video_id == video.video_id):
                        writer.fill(video.video_id, row.line_id, Reading("?"), Reading(f"Guess {step}", 0.9, "own"))
                case "prune":
                    writer.put(other := Video("cc", "other.mp4", "ok"), truth)
                    writer.commit()
                    writer.remove(writer.videos[other.video_id])
            writer.commit()

        lines, log = table(index, "lines"), pd.read_parquet(index / "corrections")
        shown = {
            (row.video_id, row.confidence): row.text
            for row in lines.dropna(subset="correction").fillna({"text": "", "machine_text": ""}).itertuples()
        }
        present = set(zip(lines.video_id, lines.confidence, strict=True))
        assert shown == {key: value for key, value in wanted.items() if key in present and value is not None}
        assert len(log) == made and set(log.path) <= set(lines.path)
        assert indexer.status(index).unplaced_corrections >= sum(
            wanted[key] is not None for key in wanted.keys() - present
        )
