"""What went wrong with a task or with part of a video, as a record that travels and is stored."""

import traceback
from dataclasses import dataclass
from typing import Literal

from indexer.errors import EngineError, IndexerError, NoVideoError, UndecodableError, UsageError

Cause = Literal[
    "usage",  # a wrong setting, which ends the run
    "unfit",  # a worker that cannot do the job, which ends the run
    "late",  # not begun, because time ran out
    "lost",  # its Dask workers kept dying
    "bug",
    "crash",
    "hang",
    "killed",
    "passing",  # an I/O error or the like, which may be gone tomorrow
    "undecodable",
    "no video",
    "limit",
    "damage",
    "ocr",
]
"""The gravest first."""


@dataclass(frozen=True)
class Failure:
    cause: Cause
    reason: str
    traceback: str | None = None


def failure_of(error: Exception) -> Failure:
    if isinstance(error, UndecodableError):
        return Failure("no video" if isinstance(error, NoVideoError) else "undecodable", str(error))
    if isinstance(error, EngineError):
        return Failure("ocr", str(error), _traceback(error.__cause__) if error.__cause__ else None)
    if isinstance(error, IndexerError):
        return Failure("usage" if isinstance(error, UsageError) else "passing", str(error))
    if isinstance(error, OSError) and error.strerror:
        return Failure("passing", error.strerror)
    if isinstance(error, MemoryError):
        return Failure("passing", "out of memory")
    return Failure("bug", f"a bug in indexer ({type(error).__name__}: {error})", _traceback(error))


def _traceback(error: BaseException) -> str:
    return "".join(traceback.format_exception(error))
