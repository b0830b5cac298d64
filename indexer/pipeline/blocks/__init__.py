"""From a video's lines to its blocks. It needs nothing but the rows of `lines`."""

from indexer.pipeline.blocks.finding import find_blocks

__all__ = ["find_blocks"]
