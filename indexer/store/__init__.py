"""An index on disk: its tables, how to read them and how to change them safely."""

from indexer.store.index import Index, Manifest
from indexer.store.paths import matcher, real_path, stored_path
from indexer.store.schema import Video

__all__ = ["Index", "Manifest", "Video", "matcher", "real_path", "stored_path"]
