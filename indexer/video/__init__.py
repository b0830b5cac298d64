"""Probing files and reading their frames. Nothing outside this package imports av.

The names load on first use, so that a scan can import `info` without paying for the decoder.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from indexer.video.frame import Frame
    from indexer.video.probing import probe, probe_programmes
    from indexer.video.reading import read_frames

__all__ = ["Frame", "probe", "probe_programmes", "read_frames"]
_MODULES = {"Frame": "frame", "probe": "probing", "probe_programmes": "probing", "read_frames": "reading"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
