"""Rendered lines as the script reader learns from them: the backbone's features, compressed, in files of 2,000 lines.

The backbone is frozen and costs more than a step of training, so each line goes through it once.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np

from indexer.arrays import Array, Grey
from indexer.ocr.backbone import NARROW, look
from indexer.ocr.glyphs import NUMBERS
from indexer.training.reading.languages import LANGUAGES, UNREAD
from indexer.training.reading.lines import illegible_crop, random_crop, random_pieces
from indexer.training.reading.typefaces import Typefaces

SHARD_LINES = 2000
COMPONENTS = (256, 192)
"""How many principal components are kept of each stage's 1,152 features."""
LEVELS_A_DEVIATION = 24
"""Components are stored as bytes, with this many levels to a standard deviation."""
UNREAD_SHARE, ILLEGIBLE_SHARE, NARROW_SHARE = 0.07, 0.03, 0.3
WIDE_STRETCHES = (1.0, 1.4)


def examples(random: Random, faces: Typefaces, pictures: list[Grey]) -> Iterator[tuple[Array, str]]:
    """Endless pairs of a line's features and its glyphs."""
    shares = {name: share for script in LANGUAGES if script in faces for name, share in LANGUAGES[script].items()}
    unread = [script for script in UNREAD if script in faces]
    shares |= {script: 100 * UNREAD_SHARE / len(unread) for script in unread}
    while True:
        if random.random() < ILLEGIBLE_SHARE:
            crop, glyphs = illegible_crop(random, faces, pictures), ""
        else:
            [language] = random.choices(list(shares), list(shares.values()))
            pieces = random_pieces(random, faces, language)
            crop, glyphs = random_crop(random, pieces, pictures), "".join(piece.glyphs for piece in pieces)
        stretch = NARROW if random.random() < NARROW_SHARE else random.uniform(*WIDE_STRETCHES)
        yield look(crop, stretch).features, glyphs


def principal_axes(features: Array) -> dict[str, Array]:
    """The `mean` of (columns, 2304) features, `axes` that give components of unit variance, and each one's `weight`.

    Half-whitened components learn faster than raw or fully whitened ones; the weights make them so.
    """
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-3
    stages = np.split((features - mean) / deviation, len(COMPONENTS), axis=1)
    blocks, weights = [], []
    for stage, count in zip(stages, COMPONENTS, strict=True):
        variances, vectors = np.linalg.eigh(stage.T @ stage / len(stage))
        spread = np.sqrt(variances[::-1][:count])
        blocks.append(vectors[:, ::-1][:, :count] / spread)
        weights.append(np.sqrt(spread / spread.mean()))
    return {"mean": mean, "axes": np.hstack(blocks) / _by_stage(deviation), "weight": np.concatenate(weights)}


def _by_stage(values: Array) -> Array:
    """(2304,) values as (1152, components): for each component, the values of its own stage."""
    return np.repeat(values.reshape(len(COMPONENTS), -1).T, COMPONENTS, axis=1)


def compressed(features: Array, basis: dict[str, Array]) -> Array:
    stages = np.split(features - basis["mean"], len(COMPONENTS), axis=1)
    axes = np.split(basis["axes"], COMPONENTS[:1], axis=1)
    components = np.hstack([stage @ matrix for stage, matrix in zip(stages, axes, strict=True)])
    return (components * LEVELS_A_DEVIATION).round().clip(-127, 127).astype(np.int8)


def shard_path(folder: Path, number: int) -> Path:
    return folder / f"{number:04}.npz"


def write_shards(folder: Path, faces: Typefaces, pictures: list[Grey], numbers: range, seed: int) -> None:
    """Write the shards that are missing. Each has a seed of its own, so several processes can share the work."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "basis.npz").exists():
        source = examples(Random(f"{seed} basis"), faces, pictures)
        _save(folder / "basis.npz", principal_axes(np.vstack([next(source)[0][::3] for _ in range(SHARD_LINES)])))
    basis = dict(np.load(folder / "basis.npz"))
    for number in numbers:
        if shard_path(folder, number).exists():
            continue
        source = examples(Random(f"{seed} {number}"), faces, pictures)
        lines = [(compressed(features, basis), glyphs) for features, glyphs in islice(source, SHARD_LINES)]
        arrays = {
            "components": np.vstack([components for components, _ in lines]),
            "columns": np.array([len(components) for components, _ in lines]),
            "glyphs": np.array([NUMBERS[glyph] for _, glyphs in lines for glyph in glyphs]),
            "lengths": np.array([len(glyphs) for _, glyphs in lines]),
        }
        _save(shard_path(folder, number), arrays)


def read_shard(path: Path) -> list[tuple[Array, Array]]:
    """Each line's (columns, components) bytes and the numbers of its glyphs."""
    with np.load(path) as shard:
        components = np.split(shard["components"], shard["columns"].cumsum()[:-1])
        return list(zip(components, np.split(shard["glyphs"], shard["lengths"].cumsum()[:-1]), strict=True))


def _save(path: Path, arrays: dict[str, Array]) -> None:
    """Whole or not at all, since training reads shards while others are written."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    partial.replace(path)
