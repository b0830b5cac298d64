"""Keeps one dead worker from breaking every TLS connection of a scheduler that runs in this process.

Python can leave a broken pipe in OpenSSL's error queue, which is shared by the thread. The next
read on any other socket then fails with it.
"""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def isolated_tls_errors() -> Iterator[None]:
    before, ssl.SSLContext.sslsocket_class = ssl.SSLContext.sslsocket_class, _Socket
    try:
        yield
    finally:
        ssl.SSLContext.sslsocket_class = before


class _Socket(ssl.SSLSocket):
    def read(self, *arguments: Any, **options: Any) -> Any:
        with _queue_cleared():
            return super().read(*arguments, **options)

    def send(self, *arguments: Any, **options: Any) -> int:
        with _queue_cleared():
            return super().send(*arguments, **options)


@contextmanager
def _queue_cleared() -> Iterator[None]:
    try:
        yield
    except ConnectionError:
        with suppress(ssl.SSLError):  # Python has no call to clear the queue, but does so when this one fails.
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("none")
        raise
