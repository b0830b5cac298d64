"""Serving the page."""

import logging
import os
import secrets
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
    edit: bool = False,
    ready: Callable[[str], object] = print,
) -> None:
    """Serve the search page until interrupted. `ready` is given its address; port 0 takes any that is free.

    There is no login: any `host` but a loopback address shows the archive to all who can reach it.
    With `edit`, the address ends in a key, and whoever has that may make corrections.
    """
    searcher = Searcher(index, for_long=True)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise IndexerError(f"cannot listen on {host} port {port} ({error.strerror}): choose another") from error
    with listener:
        searcher.segments()
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a page's crops queue up
        key = secrets.token_urlsafe(24) if edit else None
        app = create_app(searcher, host, key)
        # Looking ahead tells when a browser no longer waits for a piece.
        server = waitress.create_server(app, sockets=[listener], threads=16, channel_request_lookahead=1)
        ready(
            f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/{f'#key={key}' if key else ''}"
        )
        server.run()
