"""Time the page's player in Chromium on two-hour files, and count its gaps.

Two hours of HD would fill a disk. So each file has noisy 1080-line pictures at a broadcast's bit rate in the three
stretches that are played, and plain ones in between. It needs ffmpeg, Chromium and Playwright, and 2.5 GB in SCRATCH.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import click
import psutil
from playwright.sync_api import Page, sync_playwright

from indexer.store import Video
from indexer.store.writer import open_writer

CLIP_SECONDS, STRETCH_CLIPS, PLAIN_CLIPS = 1.2, 10, 2985
STARTS_SECONDS = (3594.7, 7188.9, 0.7)
PLAYED_SECONDS = 8
MPEG2 = "-c:v mpeg2video -maxrate 25M -bufsize 9M -b:v 25M -g 15 -bf 2 -flags +ildct+ilme -top 1 -c:a mp2"
PRORES = "-c:v prores -profile:v 2 -c:a pcm_s16le -ar 16000 -ac 1"
FILES = {"mpeg2.ts": MPEG2, "mpeg2.mpg": MPEG2, "prores.mov": PRORES}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

# The seconds from a seek until the picture moves.
START = """async (start) => {
  const [player, began] = [await import("/static/player.js"), performance.now()];
  player.play(start);
  const moves = () => clip.currentTime > start + 0.01 && clip.currentTime < start + 2;
  while (!moves()) await new Promise((resolve) => setTimeout(resolve, 5));
  return (performance.now() - began) / 1000;
}"""
# How often it then has to wait, and whether the browser holds picture and sound as one unbroken run.
PLAY = """async ([start, end]) => {
  let stalls = 0;
  clip.onwaiting = () => stalls++;
  while (clip.currentTime < end) await new Promise((resolve) => setTimeout(resolve, 50));
  clip.pause();
  const ranges = [...Array(clip.buffered.length).keys()].map((n) => [clip.buffered.start(n), clip.buffered.end(n)]);
  return [stalls, ranges.some(([from, to]) => from <= start && to >= end)];
}"""


def ffmpeg(arguments: str, output: Path) -> None:
    subprocess.run(["ffmpeg", "-v", "fatal", "-y", *arguments.split(), output.name], cwd=output.parent, check=True)


def make(folder: Path) -> None:
    (archive := folder / "archive").mkdir(parents=True, exist_ok=True)
    for name, codecs in FILES.items():
        pictures = {"busy": "testsrc2=s=1920x1080,noise=alls=8:allf=t", "plain": "color=s=256x144"}
        for kind, picture in pictures.items():
            ffmpeg(
                f"-f lavfi -i {picture} -f lavfi -i sine=r=48000 -t {CLIP_SECONDS} {codecs}", archive / f"{kind}.mov"
            )
        clips = (["busy"] * STRETCH_CLIPS + ["plain"] * PLAIN_CLIPS) * 2 + ["busy"] * STRETCH_CLIPS
        (archive / "list").write_text("".join(f"file {clip}.mov\nduration {CLIP_SECONDS}\n" for clip in clips))
        ffmpeg("-f concat -i list -c copy", archive / name)
    with open_writer(folder / "index") as writer:
        writer.manifest.archive = str(archive.resolve())
        for number, name in enumerate(FILES):
            writer.put(Video(f"{number:016}", name, "ok", duration=7200.0), [])
        writer.commit()


def time_file(page: Page, name: str, server: psutil.Process) -> None:
    def cpu() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in [server, *server.children()])

    page.evaluate("async () => { while (viewer.dataset.state !== 'still') await new Promise(requestAnimationFrame) }")
    print(f"{name:12}first frame {page.evaluate('performance.now()') / 1000:.2f} s after the page was asked for")
    for start in STARTS_SECONDS:
        before = cpu()
        waited, starting = page.evaluate(START, start), cpu() - before
        stalls, unbroken = page.evaluate(PLAY, [start, start + PLAYED_SECONDS])
        memory = max(process.memory_info().rss for process in server.children()) / 1e6
        print(
            f"{name:12}from {start:6.1f} s: plays after {waited:.2f} s ({starting:.2f} CPU s), {stalls} stalls, "
            f"unbroken: {unbroken}, {cpu() - before:.1f} CPU s in all, largest decoder {memory:.0f} MB",
            flush=True,
        )


@click.command(help=__doc__)
@click.argument("scratch", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
def main(scratch: Path) -> None:
    folder = scratch / "playback"
    if not (folder / "index").exists():
        make(folder)
    command = [sys.executable, "-m", "indexer", "serve", "--index", folder / "index", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            assert server.stdout
            url = server.stdout.readline().split()[1]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
            for number, name in enumerate(FILES):
                page.goto(f"{url}video/{number:016}")
                time_file(page, name, psutil.Process(server.pid))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
