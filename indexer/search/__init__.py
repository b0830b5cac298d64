"""Finding lines in an index. `export` and `serve`, which build on it, can be imported from here too."""

from typing import TYPE_CHECKING

from indexer.lazy import on_first_use

if TYPE_CHECKING:
    from indexer.export.exporting import export
    from indexer.search.searcher import search
    from indexer.web.server import serve

__all__ = ["export", "search", "serve"]
__getattr__ = on_first_use(
    __name__, export="indexer.export.exporting", search="indexer.search.searcher", serve="indexer.web.server"
)
