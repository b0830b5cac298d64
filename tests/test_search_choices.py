"""Swapped letters, OR, timecodes as filters, and searches that find nothing."""

import numpy as np
import pytest
from nights import command
from stored import line, write_index

from indexer.errors import UsageError
from indexer.search import export, ranking, search
from indexer.search.query import Filters, parse_query
from indexer.search.searcher import Searcher
from indexer.search.spans import Spans, union

TEXTS = ["MAYOR RESCUES WOMAN", "Michael Biden speaks", "Haley speaks", "Biden and Haley", "TRICK OR TREAT", "A treat"]
TEXTS += ["Channel 1984", "Internationalisation"]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    lines = [line(text, 10.0 * n) for n, text in enumerate(TEXTS)]
    return write_index(tmp_path_factory.mktemp("choices") / "index", {"a.mp4": lines})


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("mayor resuces", [0]),
        ("micheal", [1]),
        ("amyor", [0]),
        ("itnernationalisatoin", [7]),
        ("imcheal", []),
        ("1948", []),
        ("biden OR haley", [1, 2, 3]),
        ("speaks biden OR haley", [1, 2]),
        ('woman OR "haley speaks" OR 1984', [0, 2, 6]),
        ("biden or haley", []),
        ('"biden OR haley"', []),
        ("OR treat", [4]),
    ],
)
def test_hits(index, query, numbers):
    assert sorted(search(query, index).start / 10) == numbers


def test_a_caption_with_or_in_it_comes_first_and_both_words_are_marked(index):
    assert search("TRICK OR TREAT", index).text.tolist() == TEXTS[4:6]
    assert "[Biden] and [Haley]" in command("search", "--index", index, "biden", "OR", "haley")
    with pytest.raises(UsageError, match="more than 32"):
        search("a OR b " * 6, index)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["mayor", "rescues", "giraffe"], "(closest)  a.mp4  0:00:00-0:00:01  [MAYOR RESCUES] WOMAN"),
        (["mayor", "--from", "5", "--motion", "static"], "No hits. Without --from, there would be 1."),
        (["mayos", "--exact", "--motion", "roll"], "Without --motion and --exact"),
        (["mayor", "--path", "b.mp4"], "--path matches no file"),
    ],
)
def test_a_miss_is_explained(index, arguments, said):
    assert said in command("search", "--index", index, *arguments)
    assert "{" not in command("search", "--index", index, "--json", *arguments)


def test_a_timecode_is_each_video_s_own(tmp_path):
    index, lines = tmp_path / "index", [line("Storm", start) for start in (10.0, 70.0, 700.0)]
    write_index(index, {"ten.mxf": lines}, timecode="10:00:00:00")
    write_index(index, {"drop.mxf": lines}, timecode="09:59:00;02", timecode_rate=30000 / 1001)
    write_index(index, {"late.mxf": lines}, timecode="23:59:00:00")
    write_index(index, {"none.mp4": lines})

    def found(start, end):
        return sorted(
            search("storm", index, start=start, end=end)[["path", "start"]].itertuples(index=False, name=None)
        )

    assert found("10:00:10:00", "10:00:10:20") == [("drop.mxf", 70), ("ten.mxf", 10)]
    assert found("00:00:10:00", "00:00:11:00") == [("late.mxf", 70), ("none.mp4", 10)]
    assert (
        export(tmp_path / "a.jsonl", index=index, start="10:11:40:00", path="ten.mxf")[0].read_text().count("\n") == 1
    )


def test_ranking_a_few_gives_the_order_of_ranking_all(tmp_path, monkeypatch):
    rng, words = np.random.default_rng(0), ["storm", "st0rm", "gale", "sea", "warning"]
    videos = {
        f"{video}.mp4": [line(" ".join(rng.choice(words, rng.integers(1, 6))), 3.0 * n) for n in range(20)]
        for video in range(15)
    }
    hits = Searcher(write_index(tmp_path / "index", videos)).find(parse_query("storm"), Filters())
    best, by_video = hits.best().tolist(), hits.by_video().tolist()
    monkeypatch.setattr(ranking, "FEW_HITS", 8)
    for limit in (1, 3, 12, 40):
        assert hits.best(limit).tolist() == best[:limit] and hits.by_video(limit).tolist() == by_video[:limit]
    first, stop = by_video[-1]
    assert hits.best_first([np.arange(first, stop)])[0].tolist() == [n for n in best if first <= n < stop]


@pytest.mark.parametrize("few", [1, 5, 60])
def test_a_union_keeps_the_cheapest_at_each_position(few):
    rng = np.random.default_rng(few)
    firsts = [np.sort(rng.choice(200, size, replace=False)).astype(np.int32) for size in (100, few)]
    both = [Spans(first, first + n, rng.integers(0, 4, len(first), np.int32)) for n, first in enumerate(firsts)]
    cheapest = {
        first: (first, last, cost)
        for cost, last, first in sorted((s for e in both for s in zip(*e[::-1], strict=True)), reverse=True)
    }
    assert list(zip(*union(*both), strict=True)) == sorted(cheapest.values())
