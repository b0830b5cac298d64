"""Measure how many workers one run can feed, by replaying recorded results through a real Dask scheduler.

CLIP is repeated, by FFmpeg, into a programme of half an hour. That is analysed once, and each task's result and CPU
time are recorded. Then the `indexer run` command, a `dask scheduler` and a `dask worker` run over TCP on
loopback, and the index is written in full: about 8 MB for each programme.

Simulated are the workers: as many tasks are out as for that number, but one Dask worker answers each at once with its
recorded result. The archive's files are empty. There is no network, and no storage to read.
"""

import hashlib
import json
import os
import pickle
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import click
import psutil
import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from indexer.executor import pool
from indexer.jobs import tasks
from indexer.pipeline.records import spans
from indexer.settings import Analysis
from indexer.store import Index
from indexer.store.grouping import Grouped

PROGRAMME_SECONDS = 1800
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
RECORDED = tasks.Label("0" * 16, "recorded")


def record(clip, recording):
    """By task, its CPU seconds and its result."""
    from indexer.pipeline.chunk import warm_up

    def done(task, *arguments):
        began = time.process_time()
        result = task(lambda: None, *arguments)
        return time.process_time() - began, result

    programme, analysis = recording.with_suffix(clip.suffix), Analysis()
    repeat = ["-stream_loop", "-1", "-i", clip, "-t", str(PROGRAMME_SECONDS), "-c", "copy", "-y", programme]
    subprocess.run(["ffmpeg", "-v", "error", *repeat], check=True)
    warm_up(analysis)
    threadpool_limits(1)  # as in a worker; idle threads would spin, and count as its cost
    results = {"open": done(tasks.open_video, analysis, programme)}
    cuts = spans(results["open"][1].programmes)
    results |= {span.start: done(tasks.analyse_span, analysis, programme, span) for span in cuts}
    finish = tasks.finish_video, cuts, [results[span.start][1].text for span in cuts], RECORDED
    done(*finish)  # loads what a warm worker has loaded
    recording.write_bytes(pickle.dumps(results | {"finish": done(*finish)}))
    programme.unlink()


def dask_setup(worker):
    """Dask calls this in each worker, which preloads this file."""
    results = pickle.loads(Path(os.environ["RECORDING"]).read_bytes())

    def replay(setup, task, arguments=(), grace=0):
        if task is None:
            return None
        key = "open" if task is tasks.open_video else "finish" if task is tasks.finish_video else arguments[2].start
        _, result = results[key]
        if key == "open":
            return tasks.Opened(hashlib.sha256(bytes(arguments[1])).hexdigest()[:32], result.programmes, None)
        if key == "finish":
            return result._replace(rows=Grouped(*(relabelled(rows, arguments[2]) for rows in result.rows)))
        return result

    pool.execute = replay


def relabelled(rows, label):
    def changed(name, column):
        if name == "line_ids":
            lists = column.combine_chunks()
            return pa.ListArray.from_arrays(lists.offsets, changed("line_id", lists.values))
        if name.endswith("_id"):
            return pc.replace_substring(column, RECORDED.video_id, label.video_id)
        return pa.repeat(label.path, len(column)) if name == "path" else column

    return pa.table([changed(name, rows[name]) for name in rows.column_names], schema=rows.schema)


def started(stack, *arguments, **options):
    process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options))
    stack.callback(process.kill)
    return process


def replay(site, recording, programmes, workers):
    from distributed import Client

    (archive := site / "archive").mkdir(parents=True)
    for n in range(programmes):
        (archive / f"{n:05}.ts").touch()
        os.utime(archive / f"{n:05}.ts", (n, n))
    (site / "replay.toml").write_text(f"readers = {2 * workers + 1}\nworkers = {2 * workers + 1}")
    quiet = {"stderr": subprocess.DEVNULL, "cwd": site, "env": os.environ | {"RECORDING": str(recording)}}
    with ExitStack() as stack:
        scheduler = started(stack, "dask", "scheduler", *LOOPBACK, "--port=0", "--scheduler-file=at.json", **quiet)
        client = stack.enter_context(Client(scheduler_file=site / "at.json"))
        address = json.loads((site / "at.json").read_text())["address"]
        options = ["--nthreads=2", "--no-nanny", "--memory-limit=0", "--preload", __file__]
        started(stack, "dask", "worker", address, *LOOPBACK, *options, **quiet)
        client.wait_for_workers(1)
        idle, began = sum(psutil.Process(scheduler.pid).cpu_times()[:2]), time.perf_counter()
        run = started(
            stack, "indexer", "run", "--archive", archive, "--cluster", address, "--config=replay.toml", cwd=site
        )
        _, code, usage = os.wait4(run.pid, 0)
        wall, scheduling = time.perf_counter() - began, sum(psutil.Process(scheduler.pid).cpu_times()[:2]) - idle
    if code:
        sys.exit("the run failed")
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, scheduling


@click.command(help=__doc__)
@click.argument("scratch", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("clip", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--programmes", default=600, show_default=True)
@click.option("--workers", default=1000, show_default=True)
def main(scratch, clip, programmes, workers):
    scratch.mkdir(parents=True, exist_ok=True)
    site, recording = scratch / "replay", scratch / f"{clip.stem}.recorded"
    if not recording.exists():
        record(clip, recording)
    each = sum(seconds for seconds, _ in pickle.loads(recording.read_bytes()).values())
    shutil.rmtree(site, ignore_errors=True)
    wall, cpu, memory, scheduling = replay(site, recording, programmes, workers)
    videos, work = Index(site / "index").videos(), each * programmes
    crops = sum(video.crop_bytes for video in videos) / 1e9
    print(f"{len(videos)} programmes of {each:.0f} CPU-seconds each, with {crops:.1f} GB of crops")
    print(f"the run took {wall:.1f} s, start and end included: the work of {work / wall:,.0f} workers")
    print(f"the starting process: {cpu:.1f} CPU-seconds, so one core feeds {work / cpu:,.0f}; {memory / 1e6:.0f} MB")
    print(f"the scheduler: {scheduling:.1f} CPU-seconds, so one core feeds {work / scheduling:,.0f}")
    shutil.rmtree(site)


if __name__ == "__main__":
    main()
