"""A worker process: warm, single-threaded and safe to kill.

Decoders and OCR engines are native code that a bad file can crash or hang. Each thread of a Dask worker therefore
hands its tasks to a process of its own. When that process dies, the one task in it is to blame; when the Dask
worker dies, no task is. The two talk in pickles over the child's standard input and output.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

from indexer.executor.seam import Pulse
from indexer.failure import Failure, failure_of

_BOOT = """
import gc, signal
gc.disable()
signal.signal(signal.SIGINT, signal.SIG_IGN)
from indexer.executor.child import serve
serve()
"""
_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_KEEP_MEMORY = ":".join(
    f"glibc.malloc.{setting}"
    for setting in ("hugetlb=1", "mmap_threshold=0x2000000", "trim_threshold=0x10000000", "top_pad=0x800000")
)
"""Freed frames are used again, in large pages. Faulting their memory in anew takes a fifth of the time on HD clips."""
_TICK = 0.25
_IDLE_SECONDS = 600
"""A child whose run has vanished from a long-lived cluster frees its memory after this long."""

_PULSE, _END = "pulse", "end"


class Child:
    def __init__(self) -> None:
        environment = os.environ | dict.fromkeys(_ONE_THREAD, "1")
        environment.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask's nanny sets this
        environment.setdefault("GLIBC_TUNABLES", _KEEP_MEMORY)
        environment["PYTHONPATH"] = os.pathsep.join(str(entry) or "." for entry in sys.path)
        command = [sys.executable, "-P", "-c", _BOOT]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Start `function(pulse, *arguments)`, which calls `pulse()` as it makes progress."""
        assert self._process.stdin
        with suppress(OSError, ValueError):  # `result` tells why it is gone
            _post(self._process.stdin, (function, arguments))

    def result(self, patience: float, grace: float = 0.0) -> Any:
        """What the function returned, or a Failure. Pulses may be `patience` seconds apart, the first `grace` more."""
        silence = -grace
        while silence < patience:
            try:
                reply = self._replies.get(timeout=_TICK)
            except Empty:
                silence += _TICK  # counted and not clocked, so that a sleeping laptop loses one tick
                continue
            if reply == _END:
                return _death(self._process.wait())
            if reply != _PULSE:
                return reply[0]
            silence = 0.0
        self.kill()
        return Failure("hang", f"decoding or reading made no progress for {patience:g} s")

    def kill(self) -> None:
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # one that waits on a dead share cannot die yet
            self._process.wait(2)

    def _listen(self) -> None:
        assert self._process.stdin and self._process.stdout
        _relay(self._process.stdout, self._replies)
        self._replies.put(_END)
        with suppress(OSError):
            self._process.stdin.close()


def _death(code: int) -> Failure:
    how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
    # SIGHUP, SIGINT, SIGKILL and SIGTERM come from outside: a person, a batch system or the kernel's memory guard.
    if -code in (1, 2, 9, 15):
        return Failure("killed", f"its worker process was ended from outside, perhaps for lack of memory ({how})")
    return Failure("crash", f"it crashed the decoder or the OCR engine ({how})")


def serve() -> None:
    """The child's whole life."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what an engine prints must not get among the replies
    inbox: SimpleQueue[Any] = SimpleQueue()
    last_pulse = 0.0

    def listen() -> None:
        try:
            _relay(requests, inbox)
        except Exception:
            traceback.print_exc()
        os._exit(0)  # the parent is gone

    def reply(message: Any) -> None:
        try:
            _post(replies, message)
        except OSError:
            os._exit(0)

    def pulse() -> None:
        nonlocal last_pulse
        if time.monotonic() - last_pulse > _TICK:
            last_pulse = time.monotonic()
            reply(_PULSE)

    threading.Thread(target=listen, daemon=True).start()
    with suppress(Empty):
        while True:
            reply((_attempt(pulse, *inbox.get(timeout=_IDLE_SECONDS)),))
            if not gc.isenabled():  # the first task loads the libraries, and none of that is garbage
                gc.freeze()
                gc.enable()
    os._exit(0)


def _attempt(pulse: Pulse, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(pulse, *arguments)
    except Exception as error:
        return failure_of(error)


def _post(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _relay(pipe: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    """Move messages from a pipe to a queue until the pipe's other end closes."""
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(pipe))
