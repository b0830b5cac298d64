"""The three things asked of a store: a listing, an object's size and time, and a range of its bytes.

Whatever goes wrong is raised as an OSError in this module's own words. A library's or a server's message may quote a
key, a token or a signed request.
"""

import errno
import threading
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

COLD = "it is in cold storage, and has to be restored before it can be read"
PAGE_KEYS = 1000
"""The most that S3 gives."""

_COLD_CLASSES = ("GLACIER", "DEEP_ARCHIVE")
_TIME_KEYS = ("LastModified", "mtime", "last_modified", "updated", "created")
"""Each kind of store has its own name for it."""

_EXPIRED = "the credentials for its store have expired"
_REASONS = {
    name: reason
    for names, reason in {
        "InvalidObjectState": COLD,
        "ExpiredToken TokenRefreshRequired RequestExpired TokenRetrievalError UnauthorizedSSOTokenError": _EXPIRED,
        "InvalidAccessKeyId SignatureDoesNotMatch InvalidToken": "its store does not accept the credentials",
        "NoCredentialsError PartialCredentialsError ProfileNotFound": "the AWS settings hold no credentials",
        "AccessDenied 403 PermissionError": "its store denies access",
        "SlowDown ServiceUnavailable Throttling TooManyRequests 429 503": "its store is throttling requests",
        "NoSuchBucket": "there is no such bucket",
        "NoSuchKey 404 FileNotFoundError": "there is no such object",
        "EndpointConnectionError ConnectTimeoutError": "its store does not answer",
        "ConnectionClosedError ClientPayloadError ResponseStreamingError IncompleteReadError HTTPClientError "
        "ReadTimeoutError AioReadTimeoutError": "the connection to its store dropped",
    }.items()
    for name in names.split()
}

_Answer = TypeVar("_Answer")
_lock = threading.Lock()
_connections: dict[str, Any] = {}


class _NoPackageError(Exception):
    """fsspec lacks what it needs for a kind of store."""


class Entry(NamedTuple):
    key: str
    """Below the URL that was listed."""
    size: int
    mtime_ns: int
    cold: bool = False


def entries(url: str) -> Iterator[Entry]:
    """Every object below `url`. One page or one folder is held at a time."""
    return _pages(url) if url.startswith("s3://") else _folders(url)


def size_and_time(url: str) -> tuple[int, int]:
    info = _ask(url, lambda store: store.info(url))
    return info["size"], _time_ns(info)


def fetch(url: str, start: int, end: int) -> bytes:
    data = _ask(url, lambda store: store.cat_file(url, start=start, end=end))
    if len(data) != end - start:
        raise OSError(errno.EIO, "its store sent other bytes than were asked for")
    return data


def _pages(url: str) -> Iterator[Entry]:
    bucket, _, prefix = f"{url}/".removeprefix("s3://").partition("/")
    request: dict[str, Any] = {"Bucket": bucket, "Prefix": prefix, "MaxKeys": PAGE_KEYS}
    while True:
        page = _ask(url, lambda store: store.call_s3("list_objects_v2", **request))
        if "OptionalObjectAttributes" not in request and any(map(_is_cold, page.get("Contents", ()))):
            request["OptionalObjectAttributes"] = ["RestoreStatus"]  # only now, as not every store knows of it
            continue
        for item in page.get("Contents", ()):
            if not item["Key"].endswith("/"):  # a console's stand-in for a folder
                yield Entry(item["Key"][len(prefix) :], item["Size"], _time_ns(item), _is_cold(item))
        if not page.get("IsTruncated"):
            return
        request["ContinuationToken"] = page["NextContinuationToken"]


def _is_cold(item: Mapping[str, Any]) -> bool:
    return item.get("StorageClass") in _COLD_CLASSES and "RestoreExpiryDate" not in item.get("RestoreStatus", ())


def _folders(url: str) -> Iterator[Entry]:
    top = _ask(url, lambda store: store._strip_protocol(url)).rstrip("/")
    walk = _ask(url, lambda store: store.walk(url, detail=True, on_error="raise"))
    while folder := _ask(url, lambda _: next(walk, None), again=False):
        for info in folder[2].values():
            yield Entry(info["name"].removeprefix(top).lstrip("/"), info["size"], _time_ns(info))


def _time_ns(info: Mapping[str, Any]) -> int:
    """In whole seconds, which is all that S3 tells of a single object."""
    time = next((info[key] for key in _TIME_KEYS if info.get(key)), 0)
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    return int(time.timestamp() if isinstance(time, datetime) else time) * 10**9


def _ask(url: str, request: Callable[[Any], _Answer], again: bool = True) -> _Answer:
    """s3fs itself tries again, with growing pauses, after throttling or a dropped connection."""
    place = "/".join(url.split("/")[:3])
    try:
        return request(_connection(place, url))
    except _NoPackageError as error:
        raise OSError(errno.ENOSYS, str(error)) from None
    except Exception as error:
        code = _code(error)
    reason = _REASONS.get(code, "its store failed")
    if reason == _EXPIRED and again:  # a new connection reads the AWS settings again, which may have been renewed
        _connections.pop(place, None)
        return _ask(url, request, again=False)
    raise OSError(errno.ENOENT if reason == _REASONS["404"] else errno.EIO, f"{reason} ({code})")


def _code(error: BaseException) -> str:
    """S3's name for what went wrong, or else the exception's."""
    response = getattr(error.__cause__ or error, "response", None)
    code = response.get("Error", {}).get("Code", "") if isinstance(response, dict) else ""
    return code if code.isalnum() else type(error).__name__


def _connection(place: str, url: str) -> Any:
    import fsspec  # an archive on disk never waits for this

    with _lock:
        if place not in _connections:
            protocol = url.partition("://")[0]
            try:
                fsspec.get_filesystem_class(protocol)
            except (ImportError, ValueError) as error:
                advice = "install indexer with its extra, indexer[s3]" if protocol == "s3" else error
                raise _NoPackageError(f"cannot use {protocol}:// addresses: {advice}") from None
            _connections[place] = fsspec.url_to_fs(url, skip_instance_cache=True, use_listings_cache=False)[0]
        return _connections[place]
