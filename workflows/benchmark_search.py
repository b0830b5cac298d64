"""Time search on a large made-up index, beside pandas.

The index is written to SCRATCH once and used again. Its words follow Zipf's law over a vocabulary of 500,000,
one in 50 is misread, and lines come in captions of one to three. Memory is read as Linux reports it.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import click
import psutil

LINES_OF_A_VIDEO, VIDEOS_OF_A_SHARD = 1000, 100
NAME = "Ingrid Halvorsen"
INDEXER = [sys.executable, "-m", "indexer"]
PANDAS = """
import sys, pandas
lines = pandas.read_parquet(sys.argv[1], columns=sys.argv[3:] or None)
print(lines[lines.text.str.contains(sys.argv[2], case=False, regex=False, na=False)].head(50))
"""


def make_index(folder: Path, shards: int) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    from indexer.store import Video
    from indexer.store.schema import BLOCKS, LINES
    from indexer.store.shards import shard_path
    from indexer.store.writer import open_writer

    random = np.random.default_rng(0)
    onsets = [*"bcdfghjklmnprstvwy", "st", "tr", "ch", "sh", "pr", "br", "th"]
    syllables = [a + b + c for a in onsets for b in "aeiou" for c in ["", "", "", "n", "r", "s", "l", "t"]]
    counts = np.clip(np.log10(np.arange(1, 700_000)) / 2 + random.random(699_999), 1, 4).astype(int)
    made = (
        "".join(syllables[n] for n in row[:k])
        for row, k in zip(random.integers(0, len(syllables), (len(counts), 4)).tolist(), counts, strict=True)
    )
    words = list(dict.fromkeys(["the", "news", "of", "live", *made]))[:500_000]
    vocabulary = pa.array(words)
    odds = np.cumsum(1 / np.arange(1, len(words) + 1))
    size = LINES_OF_A_VIDEO * VIDEOS_OF_A_SHARD

    def misread(word: str, place: int) -> str:
        place %= len(word)
        return (
            word[:place]
            + "abcdefghilmnorstuv01"[(place * 7 + len(word) + random.integers(20)) % 20]
            + word[place + 1 :]
        )

    with open_writer(folder) as writer:
        writer.commit()
        for shard in range(shards):
            offsets = np.concatenate([[0], np.cumsum(random.integers(1, 8, size))])
            chosen = odds.searchsorted(random.random(offsets[-1]) * odds[-1])
            wrong = np.flatnonzero(random.random(len(chosen)) < 0.02)
            extra = [misread(words[n], place) for place, n in enumerate(chosen[wrong])] + NAME.lower().split()
            chosen[wrong] = len(words) + np.arange(len(wrong))
            named = offsets[np.flatnonzero(np.diff(offsets) == 2)[0]]
            chosen[named : named + 2] = len(words) + len(wrong) + np.arange(2)
            spelled = pa.concat_arrays([vocabulary, pa.array(extra)]).take(chosen)
            keywords = pa.ListArray.from_arrays(offsets.astype(np.int32), spelled)

            row = np.arange(size)
            first = (random.random(size) < 0.5) | (row % 3 == 0) | (row % LINES_OF_A_VIDEO == 0)
            head = np.maximum.accumulate(row * first)
            start = (head % LINES_OF_A_VIDEO * 3.6 + random.random(size)[head]).round(2)
            ids = [random.bytes(8).hex() for _ in range(VIDEOS_OF_A_SHARD)]
            paths = [f"channel{n % 7}/{1950 + shard % 75}/tape_{shard}_{n}.mxf" for n in range(VIDEOS_OF_A_SHARD)]
            columns = {
                "line_id": [f"{video}-{n:06}" for video in ids for n in range(LINES_OF_A_VIDEO)],
                "video_id": pa.array(ids).take(row // LINES_OF_A_VIDEO),
                "path": pa.array(paths).take(row // LINES_OF_A_VIDEO),
                "start": start,
                "end": start + (2 + 8 * random.random(size)[head]).round(2),
                "left": random.uniform(0.05, 0.3, size)[head],
                "top": random.uniform(0.05, 0.8, size)[head] + 0.06 * (row - head),
                "width": random.uniform(0.2, 0.6, size),
                "height": random.uniform(0.04, 0.05, size),
                "motion": pa.array(["static", "crawl"]).take((random.random(size)[head] < 0.15).astype(int)),
                "confidence": random.uniform(0, 3, size),
                "text": pc.utf8_title(pc.binary_join(keywords, " ")),
                "text_confidence": random.uniform(0.6, 1, size),
                "keywords": keywords,
                "ocr_engine": pa.repeat("ppocr", size),
                "tried_by": pa.repeat("ppocr", size),
                "script": pa.repeat("Latn", size),
                **dict.fromkeys(("programme", "wanders", "last_text"), pa.nulls(size)),
                **dict.fromkeys(("correction", "machine_text", "given_kind"), pa.nulls(size)),
                "block_id": [f"{ids[n // LINES_OF_A_VIDEO]}-b{n % LINES_OF_A_VIDEO:06}" for n in head.tolist()],
                "kind": pa.repeat("other", size),
                "reading_order": row % LINES_OF_A_VIDEO,
            }
            lines = pa.table(columns).select(LINES.names).cast(LINES)
            firsts = np.append(np.flatnonzero(first), size).astype(np.int32)
            held = pa.ListArray.from_arrays(firsts, lines["line_id"].combine_chunks())
            blocks = lines.take(firsts[:-1]).append_column("line_ids", held)
            blocks = blocks.append_column("fields", pa.array([[]] * len(held), BLOCKS.field("fields").type))
            for table, rows in ("lines", lines), ("blocks", blocks.select(BLOCKS.names).cast(BLOCKS)):
                pq.write_table(rows, shard_path(folder, table, shard), compression="zstd")
            for video_id, path in zip(ids, paths, strict=True):
                video = Video(
                    video_id, path, "ok", duration=3600.0, frame_rate=25.0, timecode="10:00:00:00", timecode_rate=25.0
                )
                writer.put(video, [])
                writer.update(video._replace(lines=LINES_OF_A_VIDEO, lines_shard=shard, crops_shard=0))
        writer.commit()
    # Which words are how common is the generator's secret, so it writes the queries too.
    middling, rare = (next(word for word in words[rank:] if len(word) >= 7) for rank in (1000, 100_000))
    queries = [NAME, "Ingrid Halvorsan", rare, middling, "news", "the news", '"news of the"', f"the {middling} of"]
    (folder.parent / "queries.json").write_text(json.dumps(queries))


def measure(command: list[str], repeats: int = 1) -> tuple[float, float, float]:
    """Median wall seconds, CPU seconds and peak megabytes of a command."""
    runs = []
    for _ in range(repeats):
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            raise SystemExit(f"failed: {command}")
        runs.append((time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
    return wall, cpu, memory


def report(name: str, figures: tuple[float, float, float], note: str = "") -> None:
    print(f"{name:44}{figures[0]:7.2f} s{figures[1]:7.2f} CPU s{figures[2]:7.0f} MB  {note}", flush=True)


def time_page(index: Path, queries: list[str]) -> None:
    """The server keeps no answers, so each of five requests does the whole search."""
    get = build_opener(ProxyHandler({})).open
    command = [*INDEXER, "serve", "--index", index, "--port", "0", "--edit"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:

        def timed(name: str, action: Callable[[int], str]) -> None:
            times, cpu = [], sum(psutil.Process(server.pid).cpu_times()[:2])
            for attempt in range(5):
                began = time.perf_counter()
                note = action(attempt)
                times.append((time.perf_counter() - began) * 1000)
            cpu = (sum(psutil.Process(server.pid).cpu_times()[:2]) - cpu) / len(times) * 1000
            print(f"page: {name:38}{statistics.median(times):6.0f} ms{cpu:6.0f} CPU ms  {note}", flush=True)

        def page(query: str) -> str:
            return get(f"{url}?{urlencode({'q': query})}").read().decode()

        def correct_and_find(attempt: int) -> str:
            [line], word = named[attempt]["lines"], f"corrected{time.time_ns()}"
            change = json.dumps({"line": line["id"], "check": line["check"], "text": f"{NAME} {word}"}).encode()
            get(
                Request(f"{url}correct", change, {"Authorization": f"Bearer {key}", "Content-Type": "application/json"})
            )
            assert f"<mark>{word}" in page(word)
            return ""

        try:
            assert server.stdout
            url, _, key = server.stdout.readline().split()[1].decode().partition("#key=")
            get(url).read()
            for query in ["the", *queries]:
                timed(query, lambda _, query=query: page(query).partition("<b>")[2].partition("</b>")[0])
            named = [json.loads(row) for row in re.findall(r"data-line='([^']*)'", page(NAME))]
            timed("a correction, until it is found", correct_and_find)
        finally:
            server.terminate()


@click.command(help=__doc__)
@click.argument("scratch", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--millions", default=10, show_default=True)
@click.option("--cold", is_flag=True, help="Delete the search cache first, and time its building.")
@click.option("--page", is_flag=True, help="Time only the page, and a correction on it.")
def main(scratch: Path, millions: int, cold: bool, page: bool) -> None:
    home = scratch / f"search-{millions}m"
    index = home / "index"
    if not (home / "queries.json").exists():
        shutil.rmtree(home, ignore_errors=True)
        with ProcessPoolExecutor(1) as pool:  # or its memory would count as every child's
            pool.submit(make_index, index, millions * 10).result()
    queries = json.loads((home / "queries.json").read_text())
    if page:
        return time_page(index, queries)

    search = [*INDEXER, "search", "--index", str(index)]
    if cold or not (index / ".cache").exists():
        shutil.rmtree(index / ".cache", ignore_errors=True)
        figures = measure([*search, NAME])
        sizes = [sum(file.stat().st_size for file in (index / name).iterdir()) / 1e6 for name in (".cache", "lines")]
        report("first search ever", figures, f"cache {sizes[0]:.0f} MB, lines {sizes[1]:.0f} MB")
    max((index / "lines").iterdir()).touch()
    report("first search after the newest shard changed", measure([*search, NAME]))

    pandas = [sys.executable, "-c", PANDAS, str(index / "lines"), NAME]
    report("pandas", whole := measure(pandas))
    report("pandas, reading four columns", lean := measure([*pandas, "path", "start", "end", "text"]))
    for query in queries:
        for flags in ([], ["--exact"]):
            figures = measure([*search, *flags, query], repeats=3)
            note = f"{whole[0] / figures[0]:.1f} and {lean[0] / figures[0]:.1f} times as fast"
            report(" ".join(["search", *flags, query]), figures, note)
    return time_page(index, queries)


if __name__ == "__main__":
    main()
