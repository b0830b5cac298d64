"""Probing files and reading their frames. Nothing outside this package imports av.

The names load on first use, so that a scan can import `info` without paying for the decoder.
"""

from typing import TYPE_CHECKING

from indexer.lazy import on_first_use

if TYPE_CHECKING:
    from indexer.video.frame import Frame
    from indexer.video.probing import probe, probe_programmes
    from indexer.video.reading import read_frames

__all__ = ["Frame", "probe", "probe_programmes", "read_frames"]
__getattr__ = on_first_use(
    __name__,
    Frame="indexer.video.frame",
    probe="indexer.video.probing",
    probe_programmes="indexer.video.probing",
    read_frames="indexer.video.reading",
)
