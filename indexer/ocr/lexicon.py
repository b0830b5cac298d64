"""How common a word is. It settles doubtful letters and look-alikes. Other words are still read as they stand."""

from functools import cache
from hashlib import blake2s
from importlib.resources import files

import numpy as np

from indexer.arrays import Array

LEVELS_A_NAT = 8
"""A word's rarity, the negative logarithm of its share of running text, is stored as a byte of this many levels."""


def key(writing: str, word: str) -> int:
    """Words are stored as 32-bit hashes, so about one unknown word in 8,000 passes for a known one."""
    return int.from_bytes(blake2s(f"{writing} {word.casefold()}".encode(), digest_size=4).digest())


def rarity(writing: str, word: str) -> float | None:
    """In nats; None for an unknown word."""
    keys, levels = _table()
    wanted = np.uint32(key(writing, word))
    at = min(int(keys.searchsorted(wanted)), len(keys) - 1)
    return int(levels[at]) / LEVELS_A_NAT if keys[at] == wanted else None


@cache
def _table() -> tuple[Array, Array]:
    with (files("indexer") / "models" / "lexicon.npz").open("rb") as file, np.load(file) as table:
        return table["gaps"].cumsum(dtype=np.uint32), table["levels"]
