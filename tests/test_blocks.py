"""From lines to blocks, and the `blocks` table. The wording and layouts here are not the model's training material."""

import os
import shutil
from dataclasses import replace

import av
import pandas as pd
import pytest
from clips import captioned
from hypothesis import given, settings
from hypothesis import strategies as st
from layouts import card, cue, placed, roll, slate, strap
from stored import line, write_index

import indexer
from indexer.block import KINDS
from indexer.pipeline.blocks import find_blocks
from indexer.readings import Reading
from indexer.store import Index
from indexer.store.reconcile import reconcile
from indexer.store.writer import open_writer
from indexer.video import probe
from indexer.video.tags import recording_date_in

SLATE = {"Sendung": "Abend im Hafen", "Folge": "212", "Aufnahme": "14.03.1989", "Regie": "Karin Vogt", "Länge": "29:10"}


def found(lines):
    return [(block.kind, block.text, block.fields) for block in find_blocks(lines[::-1])]


@pytest.mark.parametrize("colon", [":", ""])
def test_a_slate_is_whole_and_each_label_stays_with_its_value(colon):
    lines = [placed("NORDFUNK STUDIO", 0.5, 0.1, 0, 6, align=0.5), *slate(SLATE, 0, colon)]
    rows = ["NORDFUNK STUDIO", *(f"{key}{colon} {value}" for key, value in SLATE.items())]
    assert found(lines) == [("slate", "\n".join(rows), list(SLATE.items()))]


def test_a_label_and_its_value_may_be_one_line():
    rows = [f"{key.upper()}: {value.upper()}" for key, value in SLATE.items()]
    [(kind, text, fields)] = found([placed(row, 0.1, 0.2 + 0.09 * n, 0, 5, 0.06) for n, row in enumerate(rows)])
    assert (kind, text.splitlines(), fields) == ("slate", rows, [(k.upper(), v.upper()) for k, v in SLATE.items()])


def test_one_strap_holds_names_places_and_headlines():
    shown = [
        ("Margaret Okafor", "Harbour pilot"),
        ("Glasgow, Scotland", None),
        ("STORM CLOSES THE BRIDGE", "Drivers are told to stay home"),
        ("Daniel Fraser", None),
        ("Ольга Смирнова", "врач"),
    ]
    blocks = found([each for n, rows in enumerate(shown) for each in strap(*rows, 7 * n + 2)])
    assert [(kind, dict(fields)) for kind, _, fields in blocks] == [
        ("name", {"name": "Margaret Okafor", "title": "Harbour pilot"}),
        ("other", {}),
        ("other", {}),
        ("name", {"name": "Daniel Fraser"}),
        ("name", {"name": "Ольга Смирнова", "title": "врач"}),
    ]


def test_a_name_that_is_spoken_is_a_subtitle():
    said = [["Who sent you here?"], ["Margaret Okafor."], ["Je ne la connais pas,", "et toi non plus."], ["Daniel?"]]
    lines = [each for n, rows in enumerate(said) for each in cue(rows, 2.5 * n, 2.5 * n + 2.3)]
    logo = placed("KANAL 9", 0.05, 0.06, 0, 10, 0.04)
    assert found([logo, *lines]) == [("logo", "KANAL 9", []), *(("subtitle", "\n".join(rows), []) for rows in said)]


def test_cards_have_several_names_to_a_role_which_may_stay_while_they_change():
    lines = [*card("Montage", ["CLAIRE DUBOIS", "MARC PETIT"], 60), *card("Costumes", ["SOPHIE MARTIN"], 63.5)]
    role, name = card("Chef décorateur", ["PAUL GIRARD"], 67)
    lines += [replace(role, end=73), name, *card("", ["JULIE MOREAU"], 70)[1:]]
    assert [(kind, fields) for kind, _, fields in found(lines)] == [
        ("credits", [("Montage", "CLAIRE DUBOIS"), ("Montage", "MARC PETIT")]),
        ("credits", [("Costumes", "SOPHIE MARTIN")]),
        ("credits", [("Chef décorateur", "PAUL GIRARD")]),
        ("credits", [("Chef décorateur", "JULIE MOREAU")]),
    ]


CREW = [("Sonido", "Lucía Ortega"), ("", "Pablo Ruiz"), ("Vestuario", "Elena Soto"), ("Jefe de obra", "Raúl Campos")]


def test_a_roll_gives_each_credit_its_own_block_and_time():
    blocks = find_blocks(roll(CREW, 100))
    assert [(block.kind, round(block.start, 1), block.fields) for block in blocks] == [
        ("credits", 100, [("Sonido", "Lucía Ortega"), ("Sonido", "Pablo Ruiz")]),
        ("credits", 100.8, [CREW[2]]),
        ("credits", 101.2, [CREW[3]]),
    ]


def test_a_role_and_a_name_that_were_read_as_one_line_are_told_apart():
    crew = [
        ("Rigging", "Peter Walsh"),
        ("Boat master", "Susan Hale"),
        ("Catering", "Ravi Patel"),
        ("Divers", "Ann Cole"),
    ]
    lines = []
    for n, (role, name) in enumerate(crew):
        left = placed(role, 0.49, 0.3 + 0.07 * n, 50, 54, align=1)
        lines.append(replace(left, text=f"{role} {name.upper()}", width=left.width + 0.02 + 0.018 * len(name)))
    text = "\n".join(each.text for each in lines)
    assert found(lines) == [("credits", text, [(role, name.upper()) for role, name in crew])]


def test_a_cast_pairs_characters_with_actors_though_both_are_names():
    cast = [("THE PILOT", "ROSA LINDGREN"), ("MARTIN HALE", "PETER WALSH"), ("SUSAN HALE", "ANN COLE")]
    cast += [("DAVID MOORE", "RAVI PATEL"), ("OLD FISHERMAN", "TOM REED")]
    assert [field for _, _, fields in found(roll(cast, 50)) for field in fields] == cast


def test_the_pieces_of_a_right_to_left_line_are_read_from_the_right():
    pieces = [placed("מה אתה עושה", 0.5, 0.88, 0, 3), placed("כאן בלילה?", 0.49, 0.88, 0, 3, align=1)]
    assert [text for _, text, _ in found(pieces)] == ["מה אתה עושה כאן בלילה?"]


def test_ticker_items_that_are_there_from_the_start_are_read_as_they_leave():
    items = [line(text, 0, end, motion="crawl", top=top) for text, end, top in (("One", 2, 0.9), ("Two", 5, 0.8))]
    assert [text for _, text, _ in found(items)] == ["One", "Two"]


def test_tickers_scenery_and_what_was_not_read():
    lines = [line("Ferries are late", 0, 9, motion="crawl"), line(None, 10), line(None, 12, wanders=True)]
    assert found(lines) == [("ticker", "Ferries are late", []), ("other", None, []), ("scene", None, [])]


SHARES = st.sampled_from([0, 0.05, 0.1, 0.15, 0.5, 0.8, 0.86, 1])
TEXTS = st.sampled_from(
    [None, " ", "Anna Berg", "Reel: 12", "10:00:01", "10:00:02", "... : ·", "北京", "עברית", "A & B"]
)
ANY_LINE = st.builds(
    lambda text, start, seconds, **fields: line(text, start, start + seconds, **fields),
    TEXTS | st.text(max_size=12),
    st.sampled_from([0, 0.1, 1, 2, 3]),
    st.sampled_from([0, 1, 2, 3]),
    **dict.fromkeys(("left", "top", "width", "height"), SHARES),
    motion=st.sampled_from(["static", "static", "static", "roll", "crawl"]),
    programme=st.sampled_from([1, 1, 1, 2]),
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=80)
@given(st.lists(ANY_LINE, max_size=14), st.sampled_from([[], slate(SLATE, 0), roll(CREW, 0)]))
def test_every_line_is_in_exactly_one_block(lines, graphic):
    lines = lines + [replace(each, programme=1) for each in graphic]
    blocks = find_blocks(lines)
    assert sorted(number for block in blocks for number in block.lines) == list(range(len(lines)))
    assert all(
        block.kind in KINDS and {lines[n].programme for n in block.lines} == {block.programme} for block in blocks
    )


def stored(index):
    """The blocks by path, which must agree with the lines."""
    lines, blocks = pd.read_parquet(index / "lines"), pd.read_parquet(index / "blocks")
    named = blocks.explode("line_ids").set_index("line_ids").loc[lines.line_id]
    for column in ("block_id", "kind", "path"):
        assert named[column].tolist() == lines[column].tolist()
    assert blocks.line_ids.map(len).sum() == len(lines)
    return {path: list(zip(rows.kind, rows.text.fillna(""), strict=True)) for path, rows in blocks.groupby("path")}


def test_the_table_follows_readings_moves_and_removals(index):
    unread = [replace(each, text=None, ocr_engine=None) for each in strap("Anna Berg", "Marine biologist", 5)]
    write_index(index, {"a.mp4": unread, "b.mp4": slate(SLATE, 0)})
    assert stored(index)["a.mp4"] == [("other", "")]
    with open_writer(index) as writer:
        a, b = writer.videos.values()
        for n, text in enumerate(["Anna Berg", "Marine biologist"]):
            writer.fill(a.video_id, f"{a.video_id}-{n:06}", Reading(), Reading(text, 1.0, "ppocr"))
        writer.commit()
        writer.update(writer.videos[a.video_id]._replace(path="moved.mp4"))
        writer.remove(b)
        writer.commit()
    assert stored(index) == {"moved.mp4": [("name", "Anna Berg\nMarine biologist")]}


@pytest.mark.parametrize("older", [True, False])
def test_a_lost_or_older_shard_of_blocks_is_made_again_from_the_lines(index, tmp_path, older):
    shutil.copytree(write_index(index, {"a.mp4": slate(SLATE, 0)}) / "blocks", tmp_path / "older")
    before = stored(write_index(index, {"b.mp4": roll(CREW, 0)}))
    shutil.rmtree(index / "blocks")
    if older:
        shutil.copytree(tmp_path / "older", index / "blocks")
    assert len(Index(index).grouped(0).blocks) == 4
    with open_writer(index) as writer:
        reconcile(writer)
        writer.commit()
    assert stored(index) == before


@pytest.mark.parametrize("container", ["mkv", "mov"])
def test_the_title_and_the_recording_date_come_from_the_tags(archive, index, tmp_path, container):
    plain = captioned(tmp_path / "plain.mp4", [], 1, size=(64, 64), rate=5)
    with av.open(plain) as source, av.open(archive / f"a.{container}", "w") as tagged:
        tagged.metadata.update(title="Les Marées", creation_time="1987-05-04T18:30:00Z")
        stream = tagged.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            tagged.mux(packet)
    os.utime(archive / f"a.{container}", (0, 0))
    assert (probe(plain).title, probe(plain).recorded_at) == (None, None)
    indexer.run(archive, index, cluster="inline")
    [video] = pd.read_parquet(index / "videos").itertuples()
    assert (video.title, video.recorded_at) == ("Les Marées", pd.Timestamp("1987-05-04T18:30:00Z"))


@pytest.mark.parametrize(
    ("tags", "moment"),
    [
        ({"DATE_RECORDED": "1964-02-09", "creation_time": "2020-01-01T10:00:00Z"}, "1964-02-09"),
        ({"date": "1986"}, "1986-01-01"),
        ({"date": "spring", "creation_time": "2005:08:17 11:42:43"}, "2005-08-17 11:42:43"),
        ({"com.apple.quicktime.creationdate": "2021-06-01T12:00:00+0200"}, "2021-06-01 10:00"),
        ({"creation_time": "1970-01-01T00:00:00.000000Z", "date": "0000"}, None),
    ],
)
def test_recording_dates(tags, moment):
    assert recording_date_in(tags) == (moment and pd.Timestamp(moment, tz="UTC").value // 1000)
