"""File names as the index stores them, and patterns that select them."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Mapping
from pathlib import Path

from indexer.places import is_url
from indexer.remote import Location, Remote

_ESCAPED = rb"x([89a-f][0-9a-f]|5c)"


def stored_path(name: str) -> str:
    r"""A file name as valid UTF-8: other bytes become `\xe9`, and a backslash that would look like that, `\x5c`."""
    if name.isascii() and "\\" not in name:
        return name
    return re.sub(rb"\\(?=%b)" % _ESCAPED, rb"\\x5c", os.fsencode(name)).decode("utf-8", "backslashreplace")


def real_path(archive: Path, stored: str) -> Path:
    """The file that a stored `path` stands for."""
    return archive / _real_name(stored)


def split_root(stored: str, names: Container[str]) -> tuple[str, str]:
    """The name of a stored path's root, which is "" for the first root, and the path within that."""
    name, slash, rest = stored.partition("/")
    return (name, rest) if name and slash and name in names else ("", stored)


def locate(places: Mapping[str, str], stored: str) -> Location:
    """The file or the object that a stored `path` stands for. `places` has each root's folder or URL, by name."""
    name, rest = split_root(stored, places)
    place = places.get(name) or os.devnull  # a retired root holds nothing
    return Remote(f"{place}/{_real_name(rest)}") if is_url(place) else real_path(Path(place), rest)


def _real_name(stored: str) -> str:
    return os.fsdecode(re.sub(rb"\\%b" % _ESCAPED, lambda m: bytes([int(m[1], 16)]), stored.encode()))


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether any pattern selects a stored path. With no patterns, nothing is selected.

    A pattern is a shell pattern for a file or for a folder above it, in any case; `*` also matches `/`.
    One without a `/` matches at any depth. A name given letter for letter matches too, brackets and all.
    """
    choices = []
    for given in patterns:
        pattern = _folded(stored_path(given) if not given.isprintable() else given).rstrip("/")
        stem = pattern.removeprefix("./").removeprefix("/")
        above = "" if "/" in pattern else "(?s:.*/)?"
        for form in {stem, stem.replace("**/", ""), stem.replace("[", "[[]")}:
            choices += [above + fnmatch.translate(form), above + fnmatch.translate(form + "/*")]
    if not choices:
        return lambda path: False
    expression = re.compile("|".join(choices))
    return lambda path: expression.match(_folded(path)) is not None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
