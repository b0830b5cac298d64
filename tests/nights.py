"""Running the command, and reading an index as users do."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from click.testing import CliRunner

from indexer.cli import main

QUICK = "faulty:Quick"
FIRST_NIGHT = {"a.mp4": "harbour", "b.mp4": "market", "news/c.mp4": "harbour", "news/d.mp4": "poison"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and files")


def command(*arguments, code=0):
    """Run `indexer` in this process, and return what it printed."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


@contextmanager
def background(*arguments, before="", prefix=(), **options):
    """`indexer` as a process of its own, after the Python statement `before`."""
    program = f"{before}\nfrom indexer.cli import main; main()"
    with spawned([*prefix, sys.executable, "-c", program, *arguments], **options) as process:
        yield process


@contextmanager
def spawned(arguments, env=None, **options):
    """A process that ends with the block, as do those that it started."""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)} | (env or {})
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
    with subprocess.Popen(list(map(str, arguments)), env=environment, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_tree(process.pid)


def kill_tree(pid):
    with suppress(psutil.NoSuchProcess):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def table(index, name):
    frame = pd.read_parquet(index / name)
    return frame.sort_values("path" if name == "videos" else "line_id", ignore_index=True)


def statuses(index):
    return dict(table(index, "videos")[["path", "status"]].values)


def line_counts(index):
    return table(index, "lines")["path"].value_counts().to_dict()


def snapshot(index):
    """Every byte of an index."""
    return {file: file.read_bytes() for file in index.rglob("*") if file.is_file() and file.name != ".lock"}


def assert_same(index, other):
    for name in ("lines", "crops", "videos"):
        first, second = (table(each, name).drop(columns="indexed_at", errors="ignore") for each in (index, other))
        pd.testing.assert_frame_equal(first, second)
