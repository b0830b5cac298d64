"""The page's application: who may ask, and what every answer carries."""

import ipaddress
import re
import socket

from flask import Flask, Response, render_template, request
from werkzeug.exceptions import HTTPException

from indexer.block import KINDS
from indexer.errors import IndexerError, UsageError, counted
from indexer.search.searcher import Searcher
from indexer.times import clock
from indexer.web.asked import address
from indexer.web.downloads import FORMATS, add_downloads
from indexer.web.editing import add_editing
from indexer.web.library import Library
from indexer.web.media import add_media
from indexer.web.rows import shown_lines, viewed
from indexer.web.video import add_video_page
from indexer.web.views import add_views

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; "
    "img-src 'self' blob:; media-src blob:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(searcher: Searcher, host: str = "127.0.0.1", key: str | None = None) -> Flask:
    """With a `key`, those who send it may make corrections. Without one, there is no way to write."""
    app = Flask(__name__)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(
        clock=clock, counted=counted, viewed=viewed, shown_lines=shown_lines, sentence=_sentence
    )
    app.jinja_env.globals.update(address=address, kinds=KINDS, formats=FORMATS, editable=bool(key))
    names = {"localhost", host.lower()}
    if host not in ("127.0.0.1", "::1", "localhost"):
        names |= {socket.gethostname().lower(), socket.getfqdn().lower()}

    @app.before_request
    def refuse_foreign_hosts() -> Response | None:
        # Another site can point its own name at this machine, and would then be allowed to read the page.
        name = re.sub(r":\d+$", "", request.headers.get("Host", "")).strip("[]").lower()
        if name in names or _is_ours(name, anywhere=host in ("0.0.0.0", "::")):
            return None
        return Response("This page does not answer to that host name.", 403, mimetype="text/plain")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(IndexerError)
    @app.errorhandler(HTTPException)
    def explain(error: Exception) -> Response:
        if isinstance(error, HTTPException):
            message, status = str(error.description), error.code
        else:
            message, status = str(error), 400 if isinstance(error, UsageError) else 503
        if request.endpoint not in (None, "home", "video", "download"):
            return Response(message, status, mimetype="text/plain")
        return Response(render_template("problem.html", message=message), status)

    library = Library(searcher)
    for add in (add_views, add_video_page, add_media, add_downloads):
        add(app, library)
    if key:
        add_editing(app, library, key)
    return app


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _is_ours(name: str, anywhere: bool) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback or anywhere
    except ValueError:
        return False
