"""Serving the page."""

import logging
import os
import socket
from collections.abc import Callable

import waitress

from indexer.errors import IndexerError
from indexer.search.searcher import Searcher
from indexer.web.app import create_app


def serve(
    index: str | os.PathLike[str] = "index",
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    ready: Callable[[str], object] = print,
) -> None:
    """Serve the search page until interrupted. `ready` is given its address; port 0 takes any that is free.

    There is no login: any `host` but a loopback address shows the archive to all who can reach it.
    """
    searcher = Searcher(index)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise IndexerError(f"cannot listen on {host} port {port} ({error.strerror}): choose another") from error
    with listener:
        searcher.segments()
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a page's crops queue up
        server = waitress.create_server(create_app(searcher, host), sockets=[listener], threads=8)
        ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        server.run()
