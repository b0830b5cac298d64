import os
import shutil

import pytest
from clips import captioned
from hypothesis import settings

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
    clock = iter(range(1_700_000_000, 1_800_000_000, 60))

    def add(path, master="harbour"):
        file = archive / path
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(masters / f"{master}.mp4", file)
        os.utime(file, ns=(next(clock) * 10**9 + 123_456_789,) * 2)
        return file

    return add
