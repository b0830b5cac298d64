"""Time `indexer run` on a folder of video, beside plain decoding and a tuned RapidOCR, on all cores.

Run it with nothing else going on, and trust the ratios. RapidOCR comes with the `train` extra.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import Event, Thread

import av
import click
import cv2
import psutil

from indexer.video.info import VIDEO_EXTENSIONS

OCR_RATE, OCR_SIDE_PIXELS = 2, 1280
UNCHANGED_LEVELS = 16
"""RapidOCR is spared a frame whose small copy differs nowhere by more than this from the last one that it read."""


def decode(path: Path, look: Callable[[av.VideoFrame], object] = lambda frame: None) -> None:
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        due = 0.0
        for frame in container.decode(video=0):
            if (frame.time or 0) >= due:
                due = (int((frame.time or 0) * OCR_RATE) + 1) / OCR_RATE
                look(frame)


@cache
def rapid_ocr() -> Callable:
    from rapidocr import RapidOCR

    cv2.setNumThreads(1)
    runtime = {"intra_op_num_threads": 1, "enable_cpu_mem_arena": True}
    settings = {"Global.use_cls": False, "Global.log_level": "error", "Det.limit_type": "max", "Rec.rec_batch_num": 1}
    return RapidOCR(params=settings | {f"EngineConfig.onnxruntime.{name}": value for name, value in runtime.items()})


def read_frames(path: Path) -> None:
    last_read = None

    def read(frame: av.VideoFrame) -> None:
        nonlocal last_read
        scale = min(1, OCR_SIDE_PIXELS / max(frame.width, frame.height))
        picture = frame.reformat(
            round(frame.width * scale), round(frame.height * scale), "bgr24", threads=1
        ).to_ndarray()
        green = cv2.resize(picture[:, :, 1], None, fx=1 / 4, fy=1 / 4, interpolation=cv2.INTER_AREA)
        if last_read is None or cv2.norm(green, last_read, cv2.NORM_INF) > UNCHANGED_LEVELS:
            last_read = green
            rapid_ocr()(picture)

    decode(path, read)


@contextmanager
def measured() -> Iterator[dict[str, float]]:
    """Wall and CPU seconds of the child processes inside the block, and the memory of the largest."""
    figures, done, cpu = {"memory": 0.0}, Event(), {}

    def watch() -> None:
        while not done.wait(0.05):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    cpu[process.pid] = sum(process.cpu_times()[:2])
                    figures["memory"] = max(figures["memory"], process.memory_info().rss / 1e6)

    watcher, began = Thread(target=watch), time.perf_counter()
    watcher.start()
    try:
        yield figures
    finally:
        figures["wall"] = time.perf_counter() - began
        done.set()
        watcher.join()
    figures["cpu"] = sum(cpu.values())


@click.command(help=__doc__)
@click.argument("archive", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--rapidocr/--no-rapidocr", default=True, help="It takes several times as long as the rest.")
def main(archive: Path, rapidocr: bool) -> None:
    videos = [path for path in archive.rglob("*") if path.suffix.lower() in VIDEO_EXTENSIONS]
    videos.sort(key=lambda path: -path.stat().st_size)
    results = {}
    with tempfile.TemporaryDirectory() as index:
        command = [sys.executable, "-m", "indexer", "run", "--archive", archive, "--index", index, "--json"]
        with measured() as results["indexer run"]:
            summary = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        size = sum(file.stat().st_size for file in Path(index).rglob("*.parquet"))
    jobs = {"decoding every frame": decode} | (
        {f"RapidOCR, {OCR_RATE} frames a second": read_frames} if rapidocr else {}
    )
    for name, job in jobs.items():
        with measured() as results[name], ProcessPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(job, videos))

    ours, seconds = results["indexer run"], summary["video_seconds"]
    print(
        f"{len(videos)} videos, {seconds:.0f} s, {summary['lines']} lines, {size / seconds * 3600 / 1e6:.1f} MB an hour"
    )
    print(f"{'':30}  wall s   CPU s  x real time a core  largest process MB  wall / ours  our CPU / this")
    for name, n in results.items():
        speed, ratios = seconds / n["cpu"], (n["wall"] / ours["wall"], ours["cpu"] / n["cpu"])
        print(
            f"{name:30}{n['wall']:8.1f}{n['cpu']:8.1f}{speed:20.1f}{n['memory']:20.0f}{ratios[0]:13.2f}{ratios[1]:16.2f}"
        )
    stages = summary["cpu"] | {"start-up, scheduling, writing": ours["cpu"] - sum(summary["cpu"].values())}
    print("CPU seconds of indexer run:", ", ".join(f"{stage} {spent:.1f}" for stage, spent in stages.items()))


if __name__ == "__main__":
    main()
