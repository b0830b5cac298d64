"""A Dask client for `--cluster local`, for an address, or for a cluster named in the config file."""

import logging
import pkgutil
import secrets
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any
from weakref import WeakSet

import dask
from dask.system import CPU_COUNT
from distributed import Client, Scheduler, Security, SpecCluster, Status, Worker
from distributed.comm.inproc import global_manager
from distributed.system import MEMORY_LIMIT
from distributed.utils import silence_logging_cmgr

from indexer.errors import IndexerError, UsageError
from indexer.executor.tls import isolated_tls_errors
from indexer.progress import say
from indexer.settings import Settings

_WORKER_BYTES = 600 * 2**20

_LOCAL_CLUSTER = {
    "distributed.admin.low-level-log-length": 0,  # these logs keep thousands of finished tasks in memory
    "distributed.admin.tick.interval": "10s",
    "distributed.admin.tick.limit": "1h",
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.worker-saturation": float("inf"),  # submission is bounded already
    "distributed.scheduler.worker-ttl": None,  # a laptop that slept has not lost its worker
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}
_UNWATCHED = {"distributed.admin.system-monitor.interval": "1h", "distributed.scheduler.http.routes": []}


def local_workers() -> int:
    """One for each core that this process may use, as far as memory allows, with one share left for itself."""
    return max(1, min(CPU_COUNT, MEMORY_LIMIT // _WORKER_BYTES - 1))


@contextmanager
def connect(settings: Settings) -> Iterator[Client]:
    with ExitStack() as stack:
        # Many tasks go in one message, and those that finish a video carry its lines.
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}))
        try:
            if settings.cluster == "local":
                stack.enter_context(dask.config.set(_LOCAL_CLUSTER | ({} if settings.dashboard else _UNWATCHED)))
                target, security = (
                    stack.enter_context(_local(settings.workers or local_workers(), settings.dashboard)),
                    None,
                )
                if settings.dashboard:
                    say(f"Dask's dashboard is at http://127.0.0.1:{target.scheduler.http_server.port}/status")
            elif settings.cluster in settings.clusters:
                target, security = _named(settings, stack), None
            else:
                stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # its errors reach us as exceptions
                target, security = settings.cluster, _security(settings)
            with _no_hardware_address():
                client = stack.enter_context(Client(target, security=security, set_as_default=False))
        except IndexerError:
            raise
        except Exception as error:
            cause = " ".join(str(error).split()) or type(error).__name__
            raise IndexerError(f"cannot use the cluster {settings.cluster}: {cause}") from error
        yield client


@contextmanager
def _no_hardware_address() -> Iterator[None]:
    """A client's id would hold this machine's MAC address, and libuuid, asked for that, writes under /var/lib."""
    getnode, uuid.getnode = uuid.getnode, lambda: secrets.randbits(48)
    try:
        yield
    finally:
        uuid.getnode = getnode


def _local(workers: int, dashboard: int | None) -> SpecCluster:
    """Dask's scheduler and bookkeeping stay in this process, with a thread for each worker process.

    So Dask is imported once, no port accepts tasks, and a script needs no `__main__` guard.
    """
    # Left to itself, Dask names in-process endpoints by looking up a route to the internet, and warns without one.
    global_manager._ip = global_manager._ip or "127.0.0.1"
    # Even with no dashboard, each side opens an HTTP port, by default on every interface.
    common = {"protocol": "inproc://", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    shown = {"dashboard": True, "dashboard_address": f"127.0.0.1:{dashboard}"} if dashboard else {}
    if dashboard and not find_spec("bokeh"):
        raise UsageError("--dashboard needs Bokeh: install indexer with its extra, indexer[dashboard]")
    return SpecCluster(
        scheduler={"cls": Scheduler, "options": common | shown},
        workers={0: {"cls": Worker, "options": common | {"nthreads": workers, "memory_limit": 0}}},
        silence_logs=logging.CRITICAL,
    )


def _named(settings: Settings, stack: ExitStack) -> Any:
    recipe = settings.clusters[settings.cluster]
    try:
        factory = pkgutil.resolve_name(recipe.factory)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"clusters.{settings.cluster}.class: cannot import {recipe.factory}: {error}") from error
    stack.enter_context(isolated_tls_errors())
    cluster = factory(**recipe.model_extra or {})
    closing = threading.Event()
    stack.callback(_close, cluster, closing)
    if settings.workers:
        if isinstance(cluster, SpecCluster):
            with silence_logging_cmgr(logging.CRITICAL, root="tornado"):
                cluster.sync(_launch, cluster, settings.workers)
        threading.Thread(target=_keep_up, args=(cluster, settings.workers, closing), daemon=True).start()
    return cluster


def _keep_up(cluster: Any, workers: int, closing: threading.Event) -> None:
    """Dask replaces a job whose walltime has ended only when it is asked to scale again."""
    cluster.scale(workers)
    while not closing.wait(2):
        cluster.scale(workers)


def _close(cluster: Any, closing: threading.Event) -> None:
    closing.set()
    if isinstance(cluster, SpecCluster):  # it asserts that every job has closed, even one that never started
        cluster._created = WeakSet(job for job in cluster._created if job.status != Status.created)
    cluster.close()


async def _launch(cluster: SpecCluster, workers: int) -> None:
    """Wait until the jobs are submitted, so that a refusal is an error now and not a night spent waiting."""
    cluster.scale(workers)
    await cluster


def _security(settings: Settings) -> Security | None:
    if not (tls := settings.tls):
        return None
    for key, file in tls:
        if file and not file.is_file():
            raise UsageError(f"tls.{key}: no such file: {file}")
    key_file = tls.key and str(tls.key)
    return Security(True, tls_ca_file=str(tls.ca_file), tls_client_cert=str(tls.cert), tls_client_key=key_file)
