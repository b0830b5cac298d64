"""Files behind an fsspec URL, read by ranges. Nothing outside this package talks to a store."""

from indexer.remote.file import Location, Remote, paced, pinned

__all__ = ["Location", "Remote", "paced", "pinned"]
