import os
import shutil
from itertools import count

import pytest
from clips import captioned
from hypothesis import settings
from nights import FIRST_NIGHT, QUICK

from indexer.jobs.run import run

pytest.register_assert_rewrite("seeing")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

CAPTIONS = {
    "harbour": ["Harbour opens", "Storm warning"],
    "market": ["Market closed"],
    "poison": ["This one line is much longer than any of the others"],
}


@pytest.fixture(scope="session")
def masters(tmp_path_factory):
    """Short videos with the lines of CAPTIONS, one a second. The engines of faulty.py choke on `poison`."""
    folder = tmp_path_factory.mktemp("masters")
    for name, texts in CAPTIONS.items():
        shown = [(text, n, n + 1) for n, text in enumerate(texts)]
        captioned(folder / f"{name}.mp4", shown, len(texts), size=(768, 192), rate=10)
    return folder


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "archive").mkdir()
    return tmp_path / "archive"


@pytest.fixture
def index(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def add(masters, archive):
    """Copy a master into the archive. Each copy is a minute newer than the last, and long at rest."""
    return _adder(masters, archive, 1_700_000_000)


@pytest.fixture(scope="session")
def first_night(masters, tmp_path_factory):
    """An archive of four videos and its index, to be read and never changed."""
    folder = tmp_path_factory.mktemp("first_night")
    add = _adder(masters, folder / "archive", 1_600_000_000)
    for path, master in FIRST_NIGHT.items():
        add(path, master)
    run(folder / "archive", folder / "index", ocr=QUICK, workers=1)
    return folder


@pytest.fixture
def indexed(first_night, archive, index):
    """`archive` and `index` as copies of the first night's."""
    shutil.copytree(first_night, archive.parent, dirs_exist_ok=True)
    assert run(archive, index).unchanged == len(FIRST_NIGHT)


@pytest.fixture
def no_cluster(monkeypatch):
    monkeypatch.setattr("indexer.jobs.indexing.start_workers", lambda *_: pytest.fail("a cluster was started"))


@pytest.fixture
def faulty_log(tmp_path, monkeypatch):
    """Gains a line, the worker's process id, each time that an engine of faulty.py meets the poison."""
    monkeypatch.setenv("FAULTY_LOG", str(tmp_path / "faulty.log"))
    return tmp_path / "faulty.log"


def _adder(masters, archive, first_time):
    clock = count(first_time, 60)

    def add(path, master="harbour"):
        file = archive / path
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(masters / f"{master}.mp4", file)
        os.utime(file, ns=(next(clock) * 10**9 + 123_456_789,) * 2)
        return file

    return add
