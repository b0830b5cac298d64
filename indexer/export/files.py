"""Where an export goes. Nothing is replaced unasked, and a file appears whole or not at all."""

import hashlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path, PurePath

from indexer.errors import IndexerError, UsageError
from indexer.store import real_path

LONGEST_NAME_BYTES = 255


def file_for(folder: Path, path: str, programme: int | None, extension: str) -> Path:
    """`news/a.mxf` becomes `news/a.mxf.srt`. A name that would be too long is cut, and told apart by a hash."""
    if PurePath(path).anchor or ".." in PurePath(path).parts:
        raise IndexerError(f"the index holds a path that leads out of its archive: {path}")
    video, ending = real_path(folder, path), f".{extension}" if programme is None else f".{programme}.{extension}"
    name = video.name
    if len(os.fsencode(name + ending)) > LONGEST_NAME_BYTES:
        ending = f"~{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}{ending}"
        while len(os.fsencode(name + ending)) > LONGEST_NAME_BYTES:
            name = name[:-1]
    return video.with_name(name + ending)


def check_free(file: Path, overwrite: bool) -> None:
    if str(file) == "-":
        return
    if file.is_dir():
        raise UsageError(f"{file} is a folder: name a file to write")
    if file.is_file() and not overwrite:
        raise UsageError(f"{file} exists already: choose another output, or replace it with --overwrite")


def write(file: Path, content: Iterable[bytes], overwrite: bool) -> list[Path]:
    """Returns the file, or nothing for `-`, which is standard output."""
    check_free(file, overwrite)
    if str(file) == "-":
        sys.stdout.buffer.writelines(content)
        sys.stdout.buffer.flush()
        return []
    if file.exists() and not file.is_file():  # a pipe or a device, such as /dev/stdout
        with file.open("wb") as stream:
            stream.writelines(content)
        return [file]
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.resolve().with_name(f".indexer-{os.urandom(8).hex()}")
    try:
        with unfinished.open("xb") as stream:
            stream.writelines(content)
        unfinished.replace(file.resolve())
    except OSError as error:
        raise IndexerError(f"cannot write {file}: {error.strerror or error}") from error
    finally:
        unfinished.unlink(missing_ok=True)
    return [file]
