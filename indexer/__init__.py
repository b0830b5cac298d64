"""Make the text in a video archive findable.

The commands are plain functions: `run`, `read_stored` and `status` here, and `search`, `export` and `serve` in
`indexer.search`. They load on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from indexer.batch.reread import read_stored
    from indexer.batch.run import run
    from indexer.batch.status import status

__all__ = ["read_stored", "run", "status"]
_MODULES = {"read_stored": "reread", "run": "run", "status": "status"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.batch.{_MODULES[name]}"), name)
