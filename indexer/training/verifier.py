"""`indexer train`: from hits and false alarms to a calibrated verifier."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from tqdm import tqdm

from indexer.arrays import Array
from indexer.errors import UsageError
from indexer.training import fitting
from indexer.training.candidates import Candidate, labelled_candidates, rendered_candidates
from indexer.training.labels import read_labels
from indexer.training.lettering import SYSTEM_FONTS
from indexer.training.scenes import Scenes
from indexer.vision.features import FEATURES, to_strip
from indexer.vision.verify import SVM, Verifier

LOST_SHARE = 0.01
"""The share of true lines that the threshold gives up. A lost line costs far more than a wasted reading."""
DOUBTED_SHARES = (0.95, 0.04)
"""The doubt above the threshold reaches over this share of false alarms, but over no more than that of true lines."""
MAX_VECTORS = 1000
MAX_WINDOWS = {True: 11_000, False: 8_000}
WINDOWS_A_LINE = 6
SCORE_WEIGHTS = (0.0, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0)
MIN_GROUPS = 4
MIN_EXAMPLES = 10


@dataclass(frozen=True)
class Training:
    """A verifier, and how it did on videos or pictures that were used neither to fit nor to calibrate it."""

    verifier: Verifier
    chosen: float
    """The gamma or hidden size that cross-validation chose."""
    lines: int
    lines_kept: int
    false_alarms: int
    false_alarms_removed: int


def train(
    output: str | os.PathLike[str],
    *,
    backgrounds: str | os.PathLike[str] | None = None,
    labels: str | os.PathLike[str] | None = None,
    archive: str | os.PathLike[str] | None = None,
    fonts: Sequence[Path] = (),
    scenes: int = 1500,
    localizer: str = "net",
    feature: str = "cgv",
    classifier: str = "svm",
    seed: int = 0,
    overwrite: bool = False,
) -> Training:
    """Fit a verifier to text rendered over `backgrounds`, to `labels` of videos in `archive`, or to both."""
    output = Path(output)
    if not backgrounds and not labels:
        raise UsageError("nothing to learn from: give --backgrounds, or --labels and --archive")
    if bool(labels) != bool(archive):
        raise UsageError("--labels and --archive go together")
    if output.is_dir() or not output.parent.is_dir():
        raise UsageError(f"cannot write {output}: name a file in a folder that exists")
    if output.exists() and not overwrite:
        raise UsageError(f"{output} exists: add --overwrite to replace it")
    with tempfile.TemporaryDirectory(prefix=".", dir=output.parent) as scratch:  # fails now if it is read-only
        candidates: list[Candidate] = []
        if labels and archive:
            found = labelled_candidates(Path(archive), read_labels(Path(labels)), localizer)
            candidates += tqdm(found, "Labelled videos", unit=" candidates", disable=None)
        if backgrounds:
            found = rendered_candidates(Scenes(Path(backgrounds), seed, fonts or SYSTEM_FONTS), scenes, localizer)
            candidates += tqdm(found, "Rendered scenes", unit=" candidates", disable=None)
        training = fit_verifier(candidates, feature, classifier, seed)
        with Path(scratch, "model").open("wb") as file:
            training.verifier.save(file)
        Path(scratch, "model").replace(output)
    return training


def fit_verifier(candidates: Sequence[Candidate], feature: str, classifier: str, seed: int = 0) -> Training:
    to_fit, to_calibrate, to_test = split(candidates, seed)
    to_calibrate, to_test = ([one for one in part if one.score is not None] for part in (to_calibrate, to_test))
    windows = _windows(to_fit, feature, Random(seed))
    scale = fitting.unit_scale(windows.vectors)
    windows = windows._replace(vectors=windows.vectors * scale)
    model, chosen = fitting.fit(classifier, windows)
    if isinstance(model, SVM):
        model = fitting.reduced(model, MAX_VECTORS, windows.vectors)
    verifier = calibrated(Verifier(feature, scale, model), to_calibrate)
    is_text = np.array([candidate.is_text for candidate in to_test])
    kept = np.array([verifier.accepts(verifier.confidence(crop), score or 0) for crop, _, score, _ in to_test])
    counts = (int(flags.sum()) for flags in (is_text, is_text & kept, ~is_text, ~is_text & ~kept))
    return Training(verifier, chosen, *counts)


def split(candidates: Sequence[Candidate], seed: int) -> list[list[Candidate]]:
    """Three fifths of the groups to fit on, a fifth to calibrate on and a fifth to test on."""
    groups = sorted({candidate.group for candidate in candidates})
    if len(groups) < MIN_GROUPS:
        raise UsageError(
            f"found candidates in {len(groups)} videos or pictures, and need {MIN_GROUPS} to keep some apart for "
            "testing: label more videos, or give more --backgrounds"
        )
    random, held = Random(seed), max(1, len(groups) // 5)
    for _ in range(50):  # some videos have no text, and some no false alarms
        random.shuffle(groups)
        names = set(groups[2 * held :]), set(groups[:held]), set(groups[held : 2 * held])
        parts = [[candidate for candidate in candidates if candidate.group in part] for part in names]
        hits = [sum(candidate.is_text for candidate in part) for part in parts]
        if min(*hits, len(parts[0]) - hits[0]) >= MIN_EXAMPLES:
            return parts
    lines = sum(candidate.is_text for candidate in candidates)
    raise UsageError(
        f"found {lines} lines and {len(candidates) - lines} false alarms, too few or in too few videos to learn from: "
        "label more videos, or give --backgrounds and more --scenes"
    )


def calibrated(verifier: Verifier, candidates: Sequence[Candidate]) -> Verifier:
    """The weight for the localizer's score, and the threshold, that remove most while losing `LOST_SHARE` of lines."""
    is_text = np.array([candidate.is_text for candidate in candidates])
    scores = np.array([candidate.score for candidate in candidates])
    confidences = np.array([verifier.confidence(candidate.crop) for candidate in candidates])

    def rule(weight: float) -> tuple[int, float, float]:
        joined = confidences + weight * scores
        threshold = float(np.quantile(joined[is_text], LOST_SHARE, method="lower"))
        return int((joined[~is_text] >= threshold).sum()), weight, threshold

    _, weight, threshold = min(map(rule, SCORE_WEIGHTS))
    joined = confidences + weight * scores
    parts = (joined[~is_text], joined[is_text])
    sure = min(np.quantile(part, share) for part, share in zip(parts, DOUBTED_SHARES, strict=True) if len(part))
    doubt = max(float(sure) - threshold, 0) * (not is_text.all())
    return replace(verifier, score_weight=weight, threshold=threshold, doubt=doubt)


def _windows(candidates: Sequence[Candidate], feature: str, random: Random) -> fitting.Windows:
    """A few windows of each candidate, so that long lines do not drown the short ones, which are the hard ones."""
    parts: list[Array] = []
    sources: list[Candidate] = []
    room = dict(MAX_WINDOWS)
    for candidate in random.sample(candidates, len(candidates)):
        # False alarms are scarce, and are still false alarms in a mirror.
        for crop in [candidate.crop] if candidate.is_text else [candidate.crop, candidate.crop[:, ::-1]]:
            if room[candidate.is_text] > 0:
                vectors = FEATURES[feature](to_strip(crop))
                parts.append(vectors[random.sample(range(len(vectors)), min(len(vectors), WINDOWS_A_LINE))])
                sources += [candidate] * len(parts[-1])
                room[candidate.is_text] -= len(parts[-1])
    is_text, groups = zip(*((source.is_text, source.group) for source in sources), strict=True)
    return fitting.Windows(np.vstack(parts), np.array(is_text), np.array(groups))
