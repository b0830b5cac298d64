"""Real `dask scheduler` and `dask worker` processes, on loopback."""

import json
import os
import shlex
import shutil
import socket
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from subprocess import DEVNULL

import psutil
import pytest
from distributed import Client, Security
from nights import QUICK, assert_same, background, command, kill_tree, posix_only, spawned, statuses, table, wait_for

import indexer
from indexer.errors import IndexerError
from indexer.jobs.run import run

pytestmark = posix_only

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Site:
    """A scheduler, the config file that leads to it, and workers on demand."""

    def __init__(self, folder, stack, tls):
        self.folder, self.options, self.security = folder, LOOPBACK, None
        self.config = folder / "night.toml"
        self.bare = str(folder / "bare")  # on PYTHONPATH, this hides the package
        Path(self.bare).mkdir()
        Path(self.bare, "indexer.py").touch()
        credentials = ""
        if tls:
            self.security = Security.temporary()
            (folder / "cert.pem").write_text(self.security.tls_client_cert)
            (folder / "key.pem").write_text(self.security.tls_client_key)
            credentials = "[tls]\nca_file = 'cert.pem'\ncert = 'cert.pem'\nkey = 'key.pem'"
            self.options = [*LOOPBACK, "--tls-ca-file", "cert.pem", "--tls-cert", "cert.pem", "--tls-key", "key.pem"]
        scheduler = self._dask(
            "scheduler", "--port=0", "--scheduler-file=scheduler.json", env={"PYTHONPATH": self.bare}
        )
        self.scheduler = stack.enter_context(scheduler)
        self.address = wait_for(self._address)
        self.config.write_text(f"cluster = '{self.address}'\nworker_timeout = 60\n{credentials}")
        self.client = stack.enter_context(Client(self.address, security=self.security, set_as_default=False))

    @contextmanager
    def worker(self, **env):
        before = set(self.client.nthreads())
        with self._dask("worker", self.address, "--nthreads=1", "--no-nanny", env=env) as process:
            [process.address] = wait_for(lambda: set(self.client.nthreads()) - before)
            yield process
        if self.scheduler.poll() is None:
            wait_for(lambda: process.address not in self.client.nthreads())

    def _dask(self, *arguments, env=None):
        program = [sys.executable, "-P", "-m", "dask", *arguments, *self.options]
        return spawned(program, env=env, cwd=self.folder, stdout=DEVNULL)

    def _address(self):
        with suppress(OSError, ValueError):
            return json.loads((self.folder / "scheduler.json").read_text())["address"]


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    with ExitStack() as stack:
        yield Site(tmp_path_factory.mktemp("secure"), stack, tls=True)


@pytest.fixture
def plain(tmp_path):
    with ExitStack() as stack:
        yield Site(tmp_path, stack, tls=False)


def test_over_tls_with_a_worker_killed_and_another_joining_the_index_equals_the_local_one(
    secure, first_night, index, tmp_path, faulty_log
):
    assert secure.address.startswith("tls://")
    archive = first_night / "archive"
    with ThreadPoolExecutor() as threads:
        with secure.worker():
            night = threads.submit(run, archive, index, config=secure.config, ocr="faulty:WaitsOnce")
            wait_for(lambda: faulty_log.exists() or night.done())
        with secure.worker() as second:
            assert night.result(90).ok
            assert not psutil.Process(second.pid).children()
            run(archive, tmp_path / "local", ocr="faulty:WaitsOnce", workers=1)
            assert_same(index, tmp_path / "local")
            command("ocr", "--index", index, "--config", secure.config, "--all", "--ocr", QUICK)
    ours, theirs = (table(each, "lines").drop(columns="tried_by") for each in (index, first_night / "index"))
    assert ours.equals(theirs)


def test_a_worker_without_the_package_the_models_or_the_archive_is_named_before_any_work(secure, archive, index, add):
    add("a.mp4")
    other = secure.folder / "other" / "indexer"
    shutil.copytree(Path(indexer.__file__).parent, other)
    (other / "models" / "verifier.npz").write_bytes(b"retrained")
    # This worker's processes find nothing where the archive is, as on a machine that has not mounted it.
    (secure.folder / "unmounted").mkdir()
    (secure.folder / "unmounted" / "sitecustomize.py").write_text(
        "import pathlib\nexists = pathlib.Path.exists\n"
        f"pathlib.Path.exists = lambda path, **_: not path.is_relative_to({str(archive)!r}) and exists(path)"
    )
    with (
        secure.worker(PYTHONPATH=secure.bare) as bare,
        secure.worker(PYTHONPATH=str(other.parent)) as retrained,
        secure.worker(PYTHONPATH=str(secure.folder / "unmounted")) as blind,
    ):
        output = command("run", "--archive", archive, "--index", index, "--config", secure.config, code=3)
    assert f"{retrained.address}: it differs in its models" in output
    assert f"{bare.address}: it cannot load this release of indexer" in output
    assert f"{blind.address}: it does not see the archive" in output
    assert not index.exists()


def test_workers_may_see_a_root_at_another_path(secure, archive, index, add, tmp_path):
    shutil.copytree(add("a.mp4").parent, tmp_path / "theirs")
    with (archive / "a.mp4").open("r+b") as ours:  # so that only the workers' copy decodes
        ours.write(bytes(100))
    os.utime(archive / "a.mp4", (5, 5))
    config = secure.folder / "elsewhere.toml"
    root = f"[roots.tapes]\npath = '{archive}'\nworker_path = '{tmp_path / 'theirs'}'"
    config.write_text(f"{secure.config.read_text()}\n{root}")
    with secure.worker():
        assert run(index=index, config=config, ocr=QUICK).lines == 2
    assert statuses(index) == {"tapes/a.mp4": "ok"}


def test_the_dashboard_is_served_on_loopback_when_asked_for(archive, index, add, faulty_log):
    pytest.importorskip("bokeh")
    add("held.mp4", "poison")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with background("run", "--archive", archive, "--index", index, "--ocr=faulty:Waits", "--dashboard", port) as night:
        wait_for(lambda: faulty_log.exists() or night.poll())
        with closing(HTTPConnection("127.0.0.1", port)) as browser:
            browser.request("GET", "/status")
            assert b"Bokeh" in browser.getresponse().read()
        assert {each.laddr.ip for each in psutil.Process(night.pid).net_connections()} == {"127.0.0.1"}
        faulty_log.unlink()
        assert f"http://127.0.0.1:{port}/status" in night.communicate(timeout=90)[0]
    assert night.returncode == 0


def test_a_worker_that_joins_later_without_the_package_is_named(secure, archive, index, add):
    add("a.mp4")
    with ThreadPoolExecutor() as threads:
        night = threads.submit(run, archive, index, config=secure.config)
        wait_for((index / "index.json").exists)
        with secure.worker(PYTHONPATH=secure.bare) as bare:
            assert f"{bare.address}: it cannot load" in str(night.exception(90))
    assert statuses(index) == {}


def test_a_cluster_without_credentials_or_without_workers_is_an_error(secure, archive, index, add, tmp_path):
    add("a.mp4")
    with pytest.raises(IndexerError, match="cannot use the cluster tls://"):
        run(archive, index, cluster=secure.address)
    impatient = secure.folder / "impatient.toml"
    impatient.write_text(secure.config.read_text().replace("worker_timeout = 60", "worker_timeout = 0.5"))
    with pytest.raises(IndexerError, match="has had no workers"):
        run(archive, index, config=impatient)
    assert run(archive, index, config=secure.config, time_limit=0.5).pending == 1


def test_a_scheduler_that_dies_costs_no_finished_video(plain, archive, index, add, faulty_log):
    add("held.mp4", "poison")
    add("first.mp4")
    options = ["--archive", archive, "--index", index, "--cluster", plain.address, "--workers=1", "--ocr=faulty:Waits"]
    with plain.worker(), background("run", *options) as night:
        wait_for(lambda: faulty_log.exists() or night.poll())
        plain.client.close()
        plain.scheduler.kill()
        output = night.communicate(timeout=90)[0]
    assert night.returncode == 3
    assert f"Error: the cluster {plain.address} failed" in output
    assert "Traceback" not in output
    assert statuses(index) == {"first.mp4": "ok"}


@pytest.fixture
def slurm(tmp_path):
    """The example config, for one small job on loopback."""
    example = (Path(__file__).parents[1] / "conf" / "slurm.toml").read_text()
    example = example.replace("workers = 10", "workers = 1").replace("cores = 8", "cores = 1")
    example = example.replace("{ dashboard", '{ host = "127.0.0.1", dashboard')
    example = example.replace('["--dashboard', '["--host", "127.0.0.1", "--dashboard')
    assert tomllib.loads(example)["clusters"]["slurm"]["scheduler_options"]["host"] == "127.0.0.1"
    (tmp_path / "slurm.toml").write_text(example)
    return tmp_path / "slurm.toml"


@pytest.mark.skipif(shutil.which("sbatch") is not None, reason="would submit a real job")
def test_a_job_that_cannot_be_submitted_is_an_error_at_once(slurm, first_night, index, tmp_path):
    with background("run", "--archive", first_night / "archive", "--config", slurm, cwd=tmp_path) as night:
        output = night.communicate(timeout=90)[0]
    assert night.returncode == 3
    assert "sbatch" in output.splitlines()[-1]
    assert "Traceback" not in output


def test_slurm_with_stand_ins_replaces_a_job_whose_walltime_ends(slurm, first_night, index, tmp_path, faulty_log):
    jobs = tmp_path / "jobs"
    stand_ins = {
        "sbatch": f'cp "$1" job.sh; bash job.sh > job.log 2>&1 & echo $! >> {shlex.quote(str(jobs))}; echo job $!',
        "scancel": 'echo "$@" >> cancelled',
    }
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    options = ["--archive", first_night / "archive", "--index", index, "--config", slurm, "--ocr=faulty:WaitsOnce"]
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT": "0.1s"}
    try:
        with background("run", *options, cwd=tmp_path, env=env) as night:
            wait_for(lambda: faulty_log.exists() or night.poll())
            kill_tree(int(jobs.read_text()))
            output = night.communicate(timeout=90)[0]
    finally:
        for job in jobs.read_text().split():
            kill_tree(int(job))
    assert night.returncode == 0, output
    assert "Traceback" not in output
    assert "#SBATCH -t 02:00:00" in (tmp_path / "job.sh").read_text()
    assert "tls://127.0.0.1" in (tmp_path / "job.sh").read_text()
    assert set((tmp_path / "cancelled").read_text().split()) == set(jobs.read_text().split())
    assert len(jobs.read_text().split()) == 2
    assert list(table(index, "lines").text) == list(table(first_night / "index", "lines").text)
