import json
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from stored import line, write_index

from indexer.cli import main
from indexer.errors import UsageError
from indexer.search import search
from indexer.times import timecode_at


def index_of(tmp_path, *texts):
    """One video, in which the texts are shown in turn."""
    return write_index(tmp_path / "index", {"a.mp4": [line(text, 2.0 * n) for n, text in enumerate(texts)]})


def found(query, index, **options):
    return search(query, index, **options).caption.tolist()


def run(index, *arguments):
    return CliRunner().invoke(main, ["search", "--index", str(index), *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("francois muller", "FRANÇOIS MÜLLER"),
        ("WAŁĘSA", "Lech Walesa"),
        ("woman mayor", "MAYOR RESCUES WOMAN"),
        ('"mayor rescues" woman', "Woman: mayor rescues!"),
        ("“mayor rescues", "MAYOR RESCUES WOMAN"),
        ("O'Brien", "Pat O’BRIEN"),
        ("京大", "北京大学今天开学"),
        ("ニュース 東京", "東京のニュースです"),
        ("2024年", "北京2024年春"),
        ("новости", "НОВОСТИ дня"),
    ],
)
def test_exact_matches(tmp_path, query, text):
    index = index_of(tmp_path, "something else", text)
    assert found(query, index, exact=True) == [text]
    assert search(query, index).exact.tolist() == [True]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("rescues", "MAYOR RESCUFS WOMAN"),
        ("rescues", "MAYOR RESCES WOMAN"),
        ("rescues", "MAYOR RESCUUES WOMAN"),
        ("mayor", "NAYOR"),
        ("romney woos", "R0MNEY W00S NRA"),
        ("illinois", "lLLlN0lS"),
        ("oil", "0IL PRICE"),
        ("w0man", "WOMAN"),
        ("kim jong", "KIN JONG"),
        ("news minute", "NEWSMINUTE"),
        ("minute", "NEWSMINUTE"),
        ("rescues", "MAYORRESCUESWOMAN"),
        ("mayor of london", "MAYOROF LONDON"),
        ('"mayor of london"', "THEMAYOROFLONDON"),
        ('"mayor of london"', "MAYOROTLONDON"),
        ("prime minister speaks", "PRIMEMINISTFR SPEAKS"),
        ("newsminute", "NEWS MINUTE"),
        ("obrien", "Pat O'Brien"),
        ("casablanca", "C A S A B L A N C A"),
        ("2024", "ELECTION 2O24"),
        ("1984", "AIRED1984"),
        ("10000", "10,000 march"),
        ("10,000", "10000 march"),
        ("北京大学", "北京太学今天开学"),
        ("北京大学开学", "在北京学开学"),
        ("北京大学", "京大学"),
        ("run 5", "RUN 5km"),
        ("новости", "НОВОСТН"),
    ],
)
def test_forgiven_misreadings(tmp_path, query, text):
    index = index_of(tmp_path, "something else", text)
    assert search(query, index)[["text", "exact"]].to_numpy().tolist() == [[text, False]]
    assert found(query, index, exact=True) == []


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        ("1984", ["1985", "19845", "21984", "198", "19 84", "1948", "AIRED19841"]),
        ("election 1984", ["ELECTION 1985", "ELECTION1985", "ELECTION"]),
        ("home 1 away 0", ["HOME 1 AWAY 1", "HOME1 AWAY1"]),
        ("home 1 away 1", ["HOME 1 AWAY 0"]),
        ("2 1", ["21"]),
        ("21", ["2 1", "2-1"]),
        ("a320", ["A321", "A3200"]),
        ("covid19", ["COVID18"]),
        ("part 1", ["partly", "party"]),
        ("channel 5", ["channels"]),
        ("805", ["80s"]),
        ("b52", ["852"]),
        ("505", ["SOS"]),
        ("sos", ["505"]),
        ("一九八四", ["一九八五", "一九八"]),
        ("北京", ["南京", "京北"]),
        ("cat", ["car", "education"]),
        ("mayor", ["manner"]),
        ('"rescues mayor"', ["mayor rescues", "MAYORRESCUES", "rescues the mayor"]),
        ("mayor rescues", ["mayor", "rescues"]),
    ],
)
def test_what_is_not_a_match(tmp_path, query, texts):
    assert found(query, index_of(tmp_path, *texts)) == []


def test_ranking_goes_from_the_whole_line_to_the_far_fetched(tmp_path):
    best_first = [
        "Mayor rescues",
        "Mayor rescues woman from fire",
        "Rescues praised by mayor",
        "May0r rescues dog",
        "Mayor rescuez cat",
    ]
    assert found("mayor rescues", index_of(tmp_path, *reversed(best_first))) == best_first


def test_a_channel_name_does_not_bury_other_hits(tmp_path):
    videos = {
        f"{day}.ts": [line("CHANNEL NEWS", 0, 3600, top=0.05), *(line(f"NEWS 12:{m:02}", 60 * m) for m in range(30))]
        for day in range(40)
    }
    videos["z.ts"] = [line("Good news for the channel tunnel at long last", 5)]
    index = write_index(tmp_path / "index", videos)
    for query in ("news", "channel", "channel news"):
        assert "z.ts" in search(query, index, limit=3).path.tolist()
    assert search("channel news", index).text.value_counts()["CHANNEL NEWS"] == 40


def test_a_phrase_runs_over_the_stacked_lines_of_one_caption(tmp_path):
    lines = [
        line("Alexandria", 10.2, 15, top=0.70),
        line("LIVE", 10, 15, top=0.73, left=0.8, width=0.1),
        line("Ocasio-Cortez", 10, 15, top=0.76),
        line("New York", 10.5, 15, top=0.82),
        line("Weather", 10, 15, top=0.1),
        line("Giants", 15, 20, top=0.88),
        line("北京", 30, top=0.70),
        line("大学", 30, top=0.76),
    ]
    index = write_index(tmp_path / "index", {"a.mp4": lines, "b.mp4": [line("Other", 30, top=0.82)]})
    assert found('"alexandria ocasio cortez new"', index, exact=True) == ["Alexandria Ocasio-Cortez New York"]
    assert search("york alexandria", index).text.tolist() == ["Alexandria"]
    assert found("cortez", index) == ["Ocasio-Cortez"]
    assert found("北京大学", index, exact=True) == ["北京 大学"]
    for apart in ("weather alexandria", "alexandria live", "york giants", '"cortez alexandria"', "大学 other"):
        assert found(apart, index) == []


def test_a_phrase_runs_over_the_pieces_of_one_line(tmp_path):
    pieces = [("Film fund", 0.42, 0.7), ("Supported by the", 0.1, 0.7), ("of Norway", 0.3, 0.76), ("LIVE", 0.85, 0.7)]
    index = write_index(tmp_path / "index", {"a.mp4": [line(t, left=x, top=y, width=0.3) for t, x, y in pieces]})
    assert found('"the film fund of norway"', index) == ["Supported by the Film fund of Norway"]
    assert found("fund live", index) == []


def test_a_phrase_runs_over_rolling_lines_but_not_into_the_next_column(tmp_path):
    rolling = [("Directed by", 0.1, 1.0), ("Music by", 0.6, 1.0), ("Agnes Varda", 0.1, 1.6), ("The End", 0.1, 6.0)]
    lines = [line(text, start, start + 10, left=left, width=0.3, motion="roll") for text, left, start in rolling]
    index = write_index(tmp_path / "index", {"a.mp4": lines})
    assert found('"directed by agnes"', index) == ["Directed by Agnes Varda"]
    assert found("music agnes", index) == found("varda end", index) == []


def test_a_phrase_runs_over_rolling_lines_that_are_cut_off(tmp_path):
    times = {"Cast": (0, 1), "in order": (0, 1.6), "Extra": (0.2, 10), "Made in": (8, 10), "Norway": (8.6, 10)}
    tops = zip(times, (0, 0.03, 0.9, 0.9, 0.93), strict=True)
    index = write_index(tmp_path / "index", {"a.mp4": [line(t, *times[t], motion="roll", top=y) for t, y in tops]})
    assert found('"cast in order"', index) == ["Cast in order"]
    assert found('"made in norway"', index) == ["Made in Norway"]


def test_the_words_may_lie_anywhere_in_a_slate_and_kinds_filter(tmp_path):
    labels = ["Show:", "Reel:", "Taped:", "Length:", "Operator:"]
    values = ["Harbour Lights", "12", "04/05/91", "28:40", "Anna Berg"]
    slate = [
        line(text, 0, 6, left=left, top=0.2 + 0.12 * n, width=0.018 * len(text))
        for left, texts in ((0.1, labels), (0.5, values))
        for n, text in enumerate(texts)
    ]
    crawl = line("Harbour closed to ships", 10, 20, motion="crawl")
    index = write_index(tmp_path / "index", {"a.mp4": [*slate, crawl]})
    assert found('"operator anna"', index) == ["Operator: Anna Berg"]
    assert search("berg harbour", index).kind.tolist() == ["slate"]
    assert found("harbour", index, kind="ticker") == ["Harbour closed to ships"]
    assert len(found("harbour", index, kind=["ticker", "slate"])) == 2
    assert run(index, "harbour", "--kind", "slate").stdout.endswith("[Harbour] Lights\n")


def test_logos_are_repeated_only_after_all_other_hits(tmp_path):
    logo = line("COAST NEWS", 0, 100, top=0.05, left=0.05, width=0.12, height=0.04)
    item = line("More news from the coast road", 10, 20, motion="crawl")
    index = write_index(tmp_path / "index", {f"{n}.mp4": [logo, item] for n in range(6)})
    kinds = search("coast news", index).kind.tolist()
    assert (kinds.count("logo"), kinds[-5:]) == (6, ["logo"] * 5)


WORDS = ["ab", "abc", "abd", "ba", "1", "12", "abcde", "abcdf", "北", "京"]
LINES = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5), min_size=1, max_size=12)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(LINES, st.lists(st.sampled_from(WORDS), min_size=1, max_size=3))
def test_exact_search_agrees_with_a_plain_scan_and_leads_the_forgiving_one(tmp_path_factory, lines, asked):
    texts, query = [" ".join(words) for words in lines], " ".join(asked)
    index = index_of(tmp_path_factory.mktemp("scan"), *texts)
    assert sorted(found(query, index, exact=True)) == sorted(t for t in texts if Counter(asked) <= Counter(t.split()))
    assert sorted(found(f'"{query}"', index, exact=True)) == sorted(t for t in texts if f" {query} " in f" {t} ")
    forgiving, exact = search(query, index), search(query, index, exact=True)
    assert forgiving.line_id.is_unique
    assert set(forgiving.line_id[: len(exact)]) == set(forgiving.line_id[forgiving.exact]) == set(exact.line_id)


@pytest.fixture(scope="module")
def programmes(tmp_path_factory):
    index = tmp_path_factory.mktemp("programmes") / "index"
    news = [
        line("Storm warning", 10, 20),
        line("Storm hits coast", 3605, 3610, motion="crawl", text_confidence=0.7),
        line("storm \x1b[2J\nover", 4000),
    ]
    write_index(index, {"news/1984/a.mxf": news}, timecode="10:00:00:00")
    return write_index(index, {"film/Storm [1984].mp4": [line("THE STORM", 0, 5), line(None, 9)], "blank.mp4": []})


@pytest.mark.parametrize(
    ("filters", "starts"),
    [
        ({"path": "news"}, [10, 3605, 4000]),
        ({"path": ["*.MP4", "nothing"]}, [0]),
        ({"path": "film/Storm [1984].mp4"}, [0]),
        ({"start": 5, "end": "1:00:06"}, [10, 3605]),
        ({"start": "0:15", "end": 16}, [10]),
        ({"motion": "crawl"}, [3605]),
        ({"min_confidence": 0.9}, [0, 10, 4000]),
        ({"path": "nothing"}, []),
    ],
)
def test_filters(programmes, filters, starts):
    assert sorted(search("storm", programmes, **filters).start) == starts


@pytest.mark.parametrize(
    "options",
    [
        {"start": "soon"},
        {"start": 9, "end": 3},
        {"motion": "spin"},
        {"kind": "poem"},
        {"min_confidence": 80},
        {"limit": -1},
    ],
)
def test_a_wrong_filter_is_named(programmes, options):
    with pytest.raises(UsageError):
        search("storm", programmes, **options)


def test_hits_have_the_columns_and_values_of_lines(programmes):
    stored = pd.read_parquet(programmes / "lines")
    hits = search("storm", programmes).sort_values("start", ignore_index=True)
    pd.testing.assert_frame_equal(
        hits[stored.columns], stored.dropna(subset="text").sort_values("start", ignore_index=True)
    )
    assert list(search("absent", programmes).columns) == [
        *stored.columns,
        "caption",
        "exact",
        "timecode",
        "end_timecode",
    ]


def test_the_command_shows_file_time_timecode_and_match(programmes):
    assert run(programmes, "coast", "storn").stdout == (
        "news/1984/a.mxf  1:00:05-1:00:10  TC 11:00:05:00  [Storm] hits [coast]\n"
    )


def test_the_command_and_python_agree(programmes):
    result = run(programmes, "storm", "--json", "--limit", "3")
    rows = [json.loads(row) for row in result.stdout.splitlines()]
    assert [row["line_id"] for row in rows] == search("storm", programmes).line_id[:3].tolist()
    assert rows[0]["text_confidence"] == 0.9
    assert "3 of 4 hits" in result.stderr


def test_text_never_steers_the_terminal(programmes):
    assert run(programmes, "over").stdout.endswith("storm \\x1b[2J\\n[over]\n")


@pytest.mark.parametrize("arguments", [[], [""], ["  "], ["?!*"], ['""'], ["x" * 501]])
def test_a_query_without_words_gets_one_line(programmes, arguments):
    result = run(programmes, *arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(max_size=12) | st.text('storm "北1.*\\[', max_size=20))
def test_no_query_raises(programmes, query):
    assert run(programmes, "--", query).exit_code in (0, 2)


def test_search_says_what_it_cannot_see(tmp_path):
    index = write_index(tmp_path / "index", {"a.mp4": [line("hello"), line(None, ocr_engine=None)]})
    write_index(index, {"b.mp4": [], "c.mp4": []}, status="failed", pending=1200)
    assert "1,200 files pending, 2 files failed, 1 line unread" in run(index, "absent").stderr
    with pytest.warns(UserWarning, match="2 files failed"):
        assert found("hello", index) == ["hello"]


@pytest.mark.parametrize("videos", [{}, {"a.mp4": []}, {"a.mp4": [line(None), line("!!")]}])
def test_an_index_without_words(tmp_path, videos):
    assert found("hello", write_index(tmp_path / "index", videos)) == []


def test_a_missing_index_is_not_created(tmp_path):
    assert run(tmp_path / "nowhere", "hello").exit_code == 2
    assert not any(tmp_path.iterdir())


def test_the_command_does_not_wait_for_pandas(tmp_path):
    command = ["-X", "importtime", "-m", "indexer", "search", "helo", "--index", index_of(tmp_path, "hello")]
    result = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    assert "[hello]" in result.stdout
    assert " pandas" not in result.stderr


@pytest.mark.parametrize(
    ("first", "rate", "frames", "timecode"),
    [
        ("10:00:00:00", 25, 90125, "11:00:05:00"),
        ("23:59:59:24", 25, 1, "00:00:00:00"),
        ("01:00:00:00", 24000 / 1001, 24 * 3600, "02:00:00:00"),
        ("00:00:00:00", 30000 / 1001, 1800, "00:01:00:00"),
        ("00:00:00;00", 30000 / 1001, 1799, "00:00:59;29"),
        ("00:00:00;00", 30000 / 1001, 1800, "00:01:00;02"),
        ("00:09:59;29", 30000 / 1001, 1, "00:10:00;00"),
        ("00:58:00;02", 30000 / 1001, 107892, "01:58:00;02"),
        ("00:00:59;59", 60000 / 1001, 1, "00:01:00;04"),
        (None, 25, 1, None),
        ("unknown", 25, 1, None),
    ],
)
def test_timecodes(first, rate, frames, timecode):
    assert timecode_at(frames / rate, first, rate) == timecode
