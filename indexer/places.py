"""Folders, URLs and the names of roots, as people write them in options and config files."""

import os
import re
from pathlib import Path
from typing import Any

from indexer.errors import UsageError

_URL = re.compile(r"([A-Za-z][\w+.:-]+?)://([^/]*)(.*)", re.DOTALL)
_NAMED = re.compile(r"([^/\\:=]*)=(.*)", re.DOTALL)


def is_url(place: str) -> bool:
    return bool(_URL.match(place))


def local_path(value: Any, base: Path | None) -> Path:
    """Relative to `base`, or else to the current folder."""
    if not isinstance(value, str | os.PathLike):
        raise ValueError("should be a path")
    if isinstance(value, str) and is_url(value):
        raise UsageError(f"{value.partition('://')[0]}:// will not do here: only a root of the archive may be a URL")
    return Path(os.path.abspath(Path(base or "", os.path.expanduser(value))))  # noqa: PTH100, PTH111


def root_place(value: Any, base: Path | None) -> Path | str:
    """A folder, a URL in its one spelling, or "" for no place at all. No message quotes a URL: it may hold a secret."""
    if value == "":
        return ""
    if not (url := isinstance(value, str) and _URL.match(value.strip())):
        return local_path(value, base)
    protocol, host, rest = url[1].lower().replace("s3a", "s3"), url[2], url[3].rstrip("/")
    if protocol == "file":
        return local_path(host + rest or "/", base)
    if protocol in ("http", "https") or ":" in protocol:
        raise UsageError(
            f"a root cannot be {protocol}://. For a bucket, write s3://BUCKET/PREFIX, and for a server other than "
            "Amazon's, set AWS_ENDPOINT_URL"
        )
    if re.match(r"[^/]*:.*@", host + rest) or (protocol == "s3" and "@" in host) or re.search(r"\?.*=", host + rest):
        raise UsageError(
            f"a root's {protocol}:// address is stored in the index, so it must hold no credentials and no query. "
            "Give those in the store's own settings, such as AWS_PROFILE or ~/.aws/credentials"
        )
    if protocol == "s3" and not re.fullmatch(r"[\w.-]+", host):
        raise UsageError("write a bucket as s3://BUCKET/PREFIX. Its server, if not Amazon's, goes in AWS_ENDPOINT_URL")
    return f"{protocol}://{host}{rest}"


def root_name(name: str) -> str:
    if name.startswith(".") or not name.isprintable() or not re.fullmatch(r"[^/\\:=]+", name):
        raise UsageError(f"{name!r} cannot name a root: it has to be a plain name for a folder, such as tapes")
    return name


def by_name(given: Any, base: Path | None) -> dict[str, Any]:
    """The places in one `DIR` or `NAME=PLACE`, in a list of those, or in a mapping. The first root's name is ""."""
    if isinstance(given, dict):
        return given
    places: dict[str, Any] = {}
    for each in given if isinstance(given, list | tuple) else [given]:
        if each == "":  # as from a variable that is not set
            continue
        named = isinstance(each, str) and _NAMED.fullmatch(each)
        is_named = named and not Path(base or "", each).is_dir()  # a folder may well be called year=1999
        name, place = (named[1].strip(), named[2].strip()) if named and is_named else ("", each)
        if root_place(places.setdefault(name, place), base) != root_place(place, base):
            raise UsageError(
                f"two roots have the name {name}"
                if name
                else "only one --archive goes without a name. Name a second root as --archive NAME=DIR_OR_URL: "
                "NAME is then the first folder of its videos' paths"
            )
    return places
