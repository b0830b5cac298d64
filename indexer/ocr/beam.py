"""The likeliest glyph strings of a stretch of CTC output, by prefix beam search."""

from collections import defaultdict

import numpy as np

from indexer.arrays import Array
from indexer.ocr.glyphs import GLYPHS

BEAM_WIDTH, GLYPHS_A_COLUMN = 16, 5
LEAST_CHANCE = 0.002
"""A glyph less likely than this in its column is not tried."""
LEAST_SHARE = 1e-4
"""A string is given up when it is so much less likely than the best."""


def likeliest(chances: Array) -> dict[str, float]:
    """From (columns, glyphs) probabilities, up to `BEAM_WIDTH` strings, each with the sum over its alignments."""
    beam = {"": [1.0, 0.0]}  # the chance of ending in a blank, and in the last glyph
    numbers = np.argpartition(chances, -GLYPHS_A_COLUMN, axis=1)[:, -GLYPHS_A_COLUMN:]
    for column, odds in zip(numbers.tolist(), np.take_along_axis(chances, numbers, 1).tolist(), strict=True):
        least = min(LEAST_CHANCE, max(odds))
        beam = _advanced(beam, [(GLYPHS[n], chance) for n, chance in zip(column, odds, strict=True) if chance >= least])
    return {prefix: sum(ends) for prefix, ends in beam.items()}


def _advanced(beam: dict[str, list[float]], tried: list[tuple[str, float]]) -> dict[str, list[float]]:
    grown: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for glyph, chance in tried:
        for prefix, (closed, running) in beam.items():
            if not glyph:
                grown[prefix][0] += (closed + running) * chance
            elif prefix.endswith(glyph):
                grown[prefix][1] += running * chance
                grown[prefix + glyph][1] += closed * chance
            else:
                grown[prefix + glyph][1] += (closed + running) * chance
    ranked = sorted([(closed + running, prefix) for prefix, (closed, running) in grown.items()], reverse=True)
    return {prefix: grown[prefix] for chance, prefix in ranked[:BEAM_WIDTH] if chance > LEAST_SHARE * ranked[0][0]}
