"""Finding the atoms, or boxes, of a QuickTime or MP4 file."""

import struct
from collections.abc import Iterator

from indexer.video.container import SectionFile

_MAX_CONTENT_BYTES = 4096

Atom = tuple[int, int]
"""Where an atom's content starts and ends."""


def movies(file: SectionFile) -> Iterator[Atom]:
    """The atoms that describe a movie. Only a joined file has more than one."""
    return atoms(file, (0, file.size), b"moov")


def content(file: SectionFile, atom: Atom, *names: bytes) -> bytes:
    """The start of the atom that `names` lead to. Empty if there is none."""
    for name in names:
        atom = next(atoms(file, atom, name), (0, 0))
    file.seek(atom[0])
    return file.read(min(atom[1] - atom[0], _MAX_CONTENT_BYTES))


def atoms(file: SectionFile, parent: Atom, name: bytes) -> Iterator[Atom]:
    """The atoms called `name` directly inside `parent`."""
    at, end = parent
    while at + 8 <= end:
        file.seek(at)
        size, kind, large_size = struct.unpack(">I4sQ", file.read(16).ljust(16))
        header, size = (16, large_size) if size == 1 else (8, size or end - at)
        if kind == name:
            yield at + header, min(at + size, end)
        at += max(size, header)
