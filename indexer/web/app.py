"""The page's application: who may ask, and what every answer carries."""

import ipaddress
import re
import socket

from flask import Flask, Response, render_template, request
from werkzeug.exceptions import HTTPException

from indexer.errors import IndexerError, UsageError
from indexer.search.catalogue import counted
from indexer.search.searcher import Searcher
from indexer.times import clock
from indexer.web.media import add_media
from indexer.web.views import add_views, address, viewed

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(searcher: Searcher, host: str = "127.0.0.1") -> Flask:
    app = Flask(__name__)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(clock=clock, counted=counted, viewed=viewed)
    app.jinja_env.globals.update(address=address)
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
        if request.endpoint in ("crop", "frame", "clip"):
            return Response(message, status, mimetype="text/plain")
        return Response(render_template("problem.html", message=message), status)

    add_views(app, searcher)
    add_media(app, searcher)
    return app


def _is_ours(name: str, anywhere: bool) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback or anywhere
    except ValueError:
        return False
