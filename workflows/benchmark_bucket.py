"""Compare a run from S3 with one from disk. It needs SeaweedFS's `weed` on the path, and the extra [s3].

The folders' videos go into a real S3 server on loopback, behind a gateway that counts bytes and adds 30 ms to each
request. The server and the gateway take their CPU time from the same cores as the run.
"""

import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import click
from benchmark_runs import contents, used

from indexer.remote.stores import entries
from indexer.store import Video
from indexer.store.writer import open_writer
from indexer.video.info import VIDEO_EXTENSIONS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from buckets import Gateway, aws_settings, seaweed

DELAY_SECONDS = 0.03


def compare(scratch, gateway, folders):
    found = ((folder, file) for folder in folders for file in folder.rglob("*") if file.suffix in VIDEO_EXTENSIONS)
    files = {f"{folder.name}/{file.relative_to(folder).as_posix()}": file for folder, file in found}
    for number, (key, file) in enumerate(files.items()):
        (copy := scratch / "disk" / key).parent.mkdir(parents=True, exist_ok=True)
        os.utime(shutil.copyfile(file, copy), (number, number))  # so that both runs take them in one order
        gateway.store.put("archive", {f"videos/{key}": file.read_bytes()})
    gateway.delay = DELAY_SECONDS
    disk = used(scratch / "disk", scratch / "from disk")
    bucket = used("s3://archive/videos", scratch / "from S3")
    for name, (wall, cpu, _) in {"disk": disk, "S3": bucket}.items():
        print(f"{len(files)} videos from {name}: {wall:.1f} s ({wall / disk[0]:.2f}x), {cpu:.1f} CPU-seconds")
    sent = Counter()
    for request in gateway.requests:
        sent[request.path.removeprefix("/archive/videos/")] += request.sent
    shares = {key: sent[key] / file.stat().st_size for key, file in files.items()}
    worst = max(shares, key=shares.get)
    print(f"  {len(gateway.requests):,} requests; the most of one file: {shares[worst]:.2f} times its bytes ({worst})")
    for table in ("lines", "blocks", "crops", "videos"):
        ours, theirs = (contents(scratch / f"from {name}", table) for name in ("S3", "disk"))
        ours, theirs = (rows.drop(columns="mtime_ns", errors="ignore") for rows in (ours, theirs))
        print(f"  {table}: {len(ours):,} rows, the same as from disk: {ours.equals(theirs)}")


def quiet_night(scratch, gateway, objects):
    """The objects are empty, and their rows are written straight into the index."""
    gateway.store.put("archive", {f"many/{n // 200:03}/programme {n:06}.mp4": b"" for n in range(objects)})
    with open_writer(scratch / "many") as writer:
        for n, (key, size, mtime_ns, _) in enumerate(entries("s3://archive/many")):
            writer.put(Video(f"{n:016x}", key, "ok", size=size, mtime_ns=mtime_ns, indexed_at=1), [])
        writer.manifest.archive = "s3://archive/many"
        writer.commit()
    gateway.reset()
    gateway.delay = DELAY_SECONDS
    wall, cpu, _ = used("s3://archive/many", scratch / "many")
    listings = sum(request.is_listing for request in gateway.requests)
    print(f"a quiet night on {objects:,} objects: {wall:.1f} s, {cpu:.1f} CPU-seconds")
    print(f"  {listings} requests for a page of the listing, and {len(gateway.requests) - listings} others")


@click.command(help=__doc__)
@click.argument("scratch", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("folders", type=click.Path(exists=True, resolve_path=True, path_type=Path), nargs=-1)
@click.option("--objects", default=20_000, show_default=True, help="For the quiet night.")
def main(scratch, folders, objects):
    shutil.rmtree(site := scratch / "bucket", ignore_errors=True)
    with seaweed(site / "server") as store, Gateway(store) as gateway:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ |= aws_settings(gateway.url)
        if folders:
            compare(site, gateway, folders)
        if objects:
            quiet_night(site, gateway, objects)
    shutil.rmtree(site)


if __name__ == "__main__":
    main()
