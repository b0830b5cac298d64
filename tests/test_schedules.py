"""The recipes in workflows/nightly, as far as they can be run without their schedulers."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from nights import posix_only, spawned

pytestmark = [posix_only, pytest.mark.usefixtures("indexed")]

NIGHTLY = Path(__file__).parents[1] / "workflows" / "nightly"


@pytest.fixture
def recipe(archive, index, tmp_path):
    """A recipe's text, with this test's places in it."""
    program = tmp_path / "indexer"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -P -m indexer "$@"\n')
    program.chmod(0o755)
    places = {"/opt/indexer/bin/indexer": program, "/mnt/archive": archive, "/var/lib/indexer": index.parent}
    return lambda name: re.sub("|".join(places), lambda found: str(places[found[0]]), (NIGHTLY / name).read_text())


def shell(script):
    with spawned(["sh", "-c", script], env={"SLURM_CPUS_PER_TASK": "2"}) as process:
        return process.communicate()[0]


def test_the_service_and_the_slurm_script_run(recipe):
    assert "4 unchanged" in shell(re.search("ExecStart=(.*)", recipe("indexer.service"))[1])
    assert "4 unchanged" in shell(recipe("indexer.sbatch"))


def test_the_crontab_line_prints_only_on_failure(recipe, archive):
    line = recipe("crontab").splitlines()[-1].split(maxsplit=5)[5]
    assert "%" not in line  # cron would cut the command there
    assert shell(line) == ""
    shutil.rmtree(archive)
    assert "is it mounted?" in shell(line)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_units(recipe, tmp_path):
    units = [tmp_path / "indexer.service", tmp_path / "indexer.timer"]
    for unit in units:
        unit.write_text(recipe(unit.name))
    checked = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert checked.returncode == 0
    assert "indexer." not in checked.stderr
