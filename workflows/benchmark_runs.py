"""Measure what a nightly run costs and survives, through the `indexer` command.

\b
nights  a night with nothing new, and adding one video, on small and very large indexes
million a night with nothing new on a million files
clips   memory and the index's files for 2,000 one-second clips
long    memory for a two-hour video, and two workers against one
kills   30 runs killed at random moments, on short clips and long videos

By default it does all of these. The inputs are made once, in SCRATCH, and used again.
"""

import multiprocessing
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.compute as pc

from indexer.store import Index, Video
from indexer.store.corrections import MARKS
from indexer.store.rows import videos_table
from indexer.store.schema import BLOCKS, CROPS, LINES
from indexer.store.shards import shard_path, write_shard
from indexer.store.writer import CAPACITY

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from clips import captioned

WORDS = ["harbour", "market", "storm", "council", "river", "bridge", "mayor", "school", "winter", "record", "final"]
CROP_BYTES = 3000


def start(archive, index, *options, before=""):
    program = [sys.executable, "-c", f"{before}\nfrom indexer.cli import main; main()"]
    arguments = ["run", "--archive", archive, "--index", index, *options]
    return subprocess.Popen([*program, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def used(archive, index, *options):
    """A run's wall seconds, its CPU seconds, and the peak memory of its largest process in MB."""
    began = time.perf_counter()
    _, code, usage = os.wait4(start(archive, index, *options).pid, 0)
    if code:
        sys.exit(f"indexer run on {archive} failed")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def timed(archive, index, *options):
    return used(archive, index, *options)[0]


def watched(archive, index, *options):
    """A fresh run's wall time, and a line on the main process's CPU and on memory in the second and last quarters."""
    shutil.rmtree(index, ignore_errors=True)
    began, process, samples = time.perf_counter(), start(archive, index, *options), []
    while process.poll() is None:
        with suppress(psutil.Error, ValueError):
            main = psutil.Process(process.pid)
            own_cpu = sum(main.cpu_times()[:2])
            samples.append((main.memory_info().rss, max(each.memory_info().rss for each in main.children())))
        time.sleep(0.2)
    if process.returncode:
        sys.exit(f"indexer run on {archive} ended with {process.returncode}")
    _, early, _, late = (quarter.max(axis=0) / 1e6 for quarter in np.array_split(np.array(samples), 4))
    memory = f"main process {early[0]:.0f} then {late[0]:.0f} MB, worker {early[1]:.0f} then {late[1]:.0f} MB"
    return time.perf_counter() - began, f"{memory}; the main process used {own_cpu:.1f} CPU-seconds"


def once(path, make):
    if not path.exists():
        shutil.rmtree(draft := path.with_name(f"draft-{path.name}"), ignore_errors=True)
        draft.mkdir(parents=True)
        make(draft)
        draft.rename(path)
    return path


def programme(file, seconds, seed=0, **encoding):
    """A new caption every four seconds."""
    chance = random.Random(seed)
    shown = [(" ".join(chance.sample(WORDS, 3)).title(), at, at + 3) for at in range(0, seconds, 4)]
    return captioned(file, shown, seconds, **encoding)


def short_clips(folder, count):
    for n in range(count):
        file = folder / f"{n % 20:02}" / f"{n:04}.mp4"
        if n < 20:
            programme(file, 1, n, size=(384, 216))
        else:
            shutil.copy(file.with_name(f"{n % 20:04}.mp4"), file)


def large_index(folder, files):
    """An archive of placeholder files, and an index that gives them 10 million lines between them.

    The shards that a new video goes into are nearly full, which is the worst case. To save 30 GB, the other
    shards of `crops` have the true number of files, rows and row groups, but images of one byte.
    """
    archive, index, each = folder / "archive", folder / "index", 10_000_000 // files
    archive.mkdir()
    timed(archive, index)
    per_shard = {"lines": CAPACITY["lines"] // each, "crops": CAPACITY["crops"] // (each * CROP_BYTES) + 1}
    settings, videos = Index(index).manifest.settings, []
    probed = {"width": 720, "height": 576, "codec": "mpeg2video", "frame_rate": 25.0, "timecode": "10:00:00:00"}
    for n in range(files):
        path, size = f"{n // 200:03}/programme {n:06}.mp4", 10**9 + n
        if n % 200 == 0:
            (archive / path).parent.mkdir()
        with open(f"{archive}/{path}", "wb", buffering=0) as file:  # noqa: PTH123
            file.truncate(size)  # sparse
            stamps = {"size": size, "mtime_ns": os.fstat(file.fileno()).st_mtime_ns, "indexed_at": 10**15 + n}
        shards = {f"{table}_shard": (n + 1) // count for table, count in per_shard.items()}  # the first has room
        held = {"lines": each, "crop_bytes": each * CROP_BYTES, "duration": 1800 + n / 1e4, "settings": settings}
        videos.append(Video(f"{n:016x}", path, "ok", fingerprint=f"{n:032x}", **probed, **stamps, **shards, **held))
    frame, chance = pd.DataFrame(videos), np.random.default_rng(0)
    for number, owners in frame.groupby("lines_shard"):
        rows = identities(owners, each)
        words = [pa.array(WORDS).take(chance.integers(len(WORDS), size=len(rows["path"]))) for _ in range(4)]
        rows["text"] = pc.binary_join_element_wise(*words, " ")
        rows["keywords"] = pc.utf8_split_whitespace(rows["text"])
        rows |= {"block_id": rows["line_id"]} | dict.fromkeys(("last_text", *MARKS), pa.nulls(len(rows["path"])))
        for field in LINES:
            if field.name not in rows:
                filler = chance.random(len(rows["path"]))
                rows[field.name] = pa.repeat("static", len(filler)) if field.type == pa.string() else filler
        table = pa.table(rows).select(LINES.names).cast(LINES, safe=False)
        write_shard("lines", table, shard_path(index, "lines", number))
        alone = pa.ListArray.from_arrays(np.arange(len(table) + 1), table["line_id"].combine_chunks())
        table = table.append_column("line_ids", alone).append_column("fields", pa.nulls(len(table)))
        write_shard("blocks", table.select(BLOCKS.names).cast(BLOCKS), shard_path(index, "blocks", number))
    for number, owners in frame.groupby("crops_shard"):
        rows = identities(owners, each)
        count = len(rows.pop("path"))
        rows["image"] = pa.repeat(b"x", count) if number else [chance.bytes(CROP_BYTES) for _ in range(count)]
        write_shard("crops", pa.table(rows, CROPS), shard_path(index, "crops", number))
    for number, owners in frame.groupby((frame.index + 1) // CAPACITY["videos"]):
        write_shard("videos", videos_table([videos[n] for n in owners.index]), shard_path(index, "videos", number))


def identities(owners, each):
    owner, number = np.divmod(np.arange(len(owners) * each), each)
    video_id, path = (pa.array(list(owners[name])).take(owner) for name in ("video_id", "path"))
    numbers = pa.array([f"{n:06}" for n in range(each)]).take(number)
    return {"line_id": pc.binary_join_element_wise(video_id, numbers, "-"), "video_id": video_id, "path": path}


def nights(scratch, sizes=(5_000, 100_000)):
    new = once(scratch / "new", lambda folder: programme(folder / "new.mp4", 60, size=(720, 576))) / "new.mp4"
    small, index = once(scratch / "small", lambda folder: short_clips(folder, 20)), scratch / "index"
    shutil.rmtree(index, ignore_errors=True)
    timed(small, index)
    print(f"nothing new, 20 files: {statistics.median(timed(small, index) for _ in range(3)):.2f} s")

    def adding(site):
        shutil.rmtree(index)
        shutil.copytree(site / "index", index, copy_function=os.link)  # a run replaces files, and never edits one
        shutil.copy2(new, site / "archive")
        os.utime(site / "archive" / new.name, (0, 0))
        try:
            return used(site / "archive", index)[:2]
        finally:
            (site / "archive" / new.name).unlink()

    def blank(folder):
        (folder / "archive").mkdir()
        timed(folder / "archive", folder / "index")

    sites = {"an empty index": once(scratch / "empty", blank)}
    for files in sizes:
        site = once(scratch / f"large-{files}", lambda folder, files=files: large_index(folder, files))
        sites[f"10 million lines in {files:,} videos"] = site
        timed(site / "archive", site / "index")
        idle = statistics.median(timed(site / "archive", site / "index") for _ in range(3))
        print(f"nothing new, {files:,} files: {idle:.2f} s")
    costs = np.median([[adding(site) for site in sites.values()] for _ in range(3)], axis=0)
    for name, (wall, cpu), ratios in zip(sites, costs, costs / costs[0], strict=True):
        print(f"adding a minute of SD to {name}: {wall:.2f} s ({ratios[0]:.2f}x), {cpu:.2f} CPU-s ({ratios[1]:.2f}x)")


def million(scratch):
    site = scratch / "large-1000000"
    if not site.exists():  # in a process of its own, or its memory would count as the run's
        maker = multiprocessing.Process(target=once, args=(site, partial(large_index, files=10**6)))
        maker.start()
        maker.join()
    wall, cpu, memory = min(used(site / "archive", site / "index") for _ in range(2))
    print(f"nothing new, 1,000,000 files: {wall:.1f} s, {cpu:.1f} CPU-seconds, {memory:,.0f} MB")


def clips(scratch):
    archive, index = once(scratch / "clips", lambda folder: short_clips(folder, 2000)), scratch / "index"
    seconds, memory = watched(archive, index)
    print(f"2,000 one-second clips: {seconds:.1f} s, {len(pd.read_parquet(index / 'lines')):,} lines; {memory}")
    print(f"  the index: {census(index)}")


def long(scratch):
    encoding = {"size": (384, 216), "rate": 2, "options": {"preset": "ultrafast", "g": "10"}}
    archive = once(scratch / "long", lambda folder: programme(folder / "long.mp4", 7200, **encoding))
    seconds, tables = [], []
    for workers in (1, 2):
        wall, memory = watched(archive, scratch / "index", f"--workers={workers}")
        seconds.append(wall)
        tables.append(pd.read_parquet(scratch / "index" / "lines"))
        print(f"two hours, --workers {workers}: {wall:.1f} s, {len(tables[-1]):,} lines; {memory}")
    print(f"  two workers are {seconds[0] / seconds[1]:.2f}x as fast; the same rows: {tables[0].equals(tables[1])}")


def kills(scratch):
    """Commits come 100 times as often as usual, so that kills fall inside them too."""

    def mixed(folder):
        short_clips(folder, 200)
        encoding = {"size": (384, 216), "rate": 1, "options": {"preset": "ultrafast", "g": "10"}}
        os.utime(programme(folder / "long.mp4", 2400, **encoding), (2 * 10**9,) * 2)  # it goes first

    archive = once(scratch / "kills", mixed)
    unbroken, index, chance = scratch / "unbroken", scratch / "index", random.Random(0)
    for folder in (unbroken, index):
        shutil.rmtree(folder, ignore_errors=True)
    whole_run = timed(archive, unbroken)
    expected = pd.read_parquet(unbroken / "lines").groupby("path").size()
    start_up = timed(archive, unbroken, "--redo", "--include=0000.mp4")
    killed = inside = begun = wrong = 0
    had = set()
    while killed < 30:
        process = start(archive, index, before="from indexer.executor import loop; loop.COMMIT_SECONDS = 0.15")
        time.sleep(start_up * chance.uniform(0.5, 1.2) + chance.uniform(0, whole_run / 30))
        hunt_until = time.monotonic() + 0.5 * (killed % 2)  # every other kill waits for a commit to begin
        while time.monotonic() < hunt_until and not is_committing(index):
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.01))
        if process.poll() is not None:
            shutil.rmtree(index)
            had = set()
            continue
        process.kill()
        process.wait()
        killed, inside = killed + 1, inside + is_committing(index)
        begun += any(index.glob(".unfinished/*"))
        if (index / "lines").exists():
            seen = pd.read_parquet(index / "lines").groupby("path").size()
            wrong += (seen != expected.reindex(seen.index)).sum() + len(had - set(seen.index))
            had = set(seen.index)
    timed(archive, index)
    same = all(
        contents(index, table).equals(contents(unbroken, table)) for table in ("lines", "blocks", "crops", "videos")
    )
    print(f"{killed} kills, {inside} inside a commit and {begun} in a long video: {wrong} videos lost, torn or doubled")
    print(f"  the next run ends with the same index as an unbroken one: {same}; {census(index)}")


def is_committing(index):
    return (index / ".staging").exists() or (index / ".committed").exists()


def contents(index, table):
    frame = pd.read_parquet(index / table).drop(columns="indexed_at", errors="ignore")
    return frame.sort_values(frame.columns[0], ignore_index=True)


def census(index):
    sizes = [file.stat().st_size for file in index.rglob("*") if file.is_file()]
    return f"{len(sizes)} files, {sum(sizes) / 1e6:.1f} MB"


PARTS = {part.__name__: part for part in (million, nights, clips, long, kills)}


@click.command(help=__doc__)
@click.argument("scratch", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("parts", type=click.Choice(list(PARTS)), nargs=-1)
def main(scratch, parts):
    for name in parts or PARTS:
        PARTS[name](scratch)


if __name__ == "__main__":
    main()
