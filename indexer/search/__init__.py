"""Getting things out of an index: `search`, `export` and `serve`. Each loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from indexer.search.exports import export
    from indexer.search.page.server import serve
    from indexer.search.searcher import search

__all__ = ["export", "search", "serve"]
_HOMES = {"export": "exports", "search": "searcher", "serve": "page.server"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
