"""Repeat the experiment of Chen and Odobez (IDIAP-RR 02-16, section 4) and print its tables beside the paper's.

BACKGROUNDS holds pictures and clips without text. OUT receives the two figures.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random

import click
import cv2
import numpy as np
from figures import candidates_figure, features_figure
from rapidfuzz.distance import LCSseq, Levenshtein
from regions import Found, Region, caption_fonts, frames

from indexer.arrays import Array
from indexer.ocr import load_engine
from indexer.training import fitting
from indexer.training.backdrops import load_pictures
from indexer.vision import features
from indexer.vision.verify import Verifier

FALSE_ALARM_SHARE = 0.156
PAPER_LINES, PAPER_FALSE_ALARMS = 9369, 7537
PAPER_ERRORS = {
    "mlp": {"distance": "5.28%", "derivative": "4.88%", "cgv": "4.40%", "dct": "4.95%"},
    "svm": {"distance": "2.56%", "derivative": "3.99%", "cgv": "1.07%", "dct": "2.92%", "fusion": "0.72%"},
}
GREYS = {"light": range(200, 256), "middle": range(60, 200), "dark": range(60)}
LINES_TO_READ = 500
PICTURES_A_BLOCK = 4
SCORE_WEIGHT = 3

Feature = Callable[[Array], Array]


@click.command(help=__doc__)
@click.argument("backgrounds", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=Path)
@click.option("--windows", default=76_470, show_default=True, help="Half to train on and half to test on.")
def main(backgrounds: Path, out: Path, windows: int) -> None:
    cv2.setNumThreads(1)
    pictures, fonts = load_pictures(backgrounds), caption_fonts()
    out.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(out / "paper-figure-1.png"), candidates_figure(fonts))
    cv2.imwrite(str(out / "paper-figure-2.png"), features_figure(fonts[0]))

    halves = [{n: one for n, one in enumerate(pictures) if n // PICTURES_A_BLOCK % 2 == side} for side in (0, 1)]
    to_train, to_test = (frames(half, fonts, seed) for seed, half in enumerate(halves))
    (train, _), (more, _), (test, seen) = (draw(source, windows // 2) for source in (to_train, to_train, to_test))
    seen += islice(to_test, len(seen))  # a rejection rate of 0.24% takes thousands of lines to measure
    captions, found = sum(frame.captions for frame in seen), sum(frame.captions_found for frame in seen)
    print(f"The edge localizer found {found:,} of {captions:,} captions in {len(seen):,} test frames.")

    verifiers, gammas = table_1(train, test)
    gap_table(train, more, test, verifiers["cgv"].scale, gammas["cgv"])
    candidates = [region for frame in seen for region in frame.regions]
    improved = framed_trial(train + more, test, gammas["cgv"])
    trials = {name: (verifier, candidates) for name, verifier in verifiers.items()}
    line_table(trials | {"cgv, margins and twice the regions": (improved, framed(candidates))})
    grey_table(train, test, gammas)
    reading_table([region for region in test if region.text and verifiers["cgv"].confidence(region.crop) >= 0])
    print(f"\n{time.process_time():.0f} CPU seconds, without Tesseract's.")


def draw(source: Iterator[Found], count: int) -> tuple[list[Region], list[Found]]:
    """Regions with `count` windows in all, the paper's share of them false alarms; and the frames they came from."""
    wanted = {True: count * (1 - FALSE_ALARM_SHARE), False: count * FALSE_ALARM_SHARE}
    seen, available = [], {True: 0, False: 0}
    while any(available[kind] < wanted[kind] for kind in wanted):
        seen.append(next(source))
        for region in seen[-1].regions:
            available[region.is_text] += window_count(region)
    regions, chosen = [region for frame in seen for region in frame.regions], []
    for region in Random(0).sample(regions, len(regions)):
        if wanted[region.is_text] > 0:
            wanted[region.is_text] -= window_count(region)
            chosen.append(region)
    return chosen, seen


def window_count(region: Region) -> int:
    return len(features.windows(features.to_strip(region.crop)))


def windows_of(
    regions: Sequence[Region], feature: Feature, scale: Array | float = 1, squeeze: float = features.SQUEEZE
) -> fitting.Windows:
    vectors = [feature(features.to_strip(region.crop, squeeze)) for region in regions]
    labels = np.repeat([(region.is_text, region.picture) for region in regions], [len(v) for v in vectors], axis=0)
    return fitting.Windows(np.vstack(vectors) * scale, labels[:, 0].astype(bool), labels[:, 1])


def scaled_windows(regions: Sequence[Region], feature: Feature) -> tuple[fitting.Windows, Array]:
    windows = windows_of(regions, feature)
    scale = fitting.unit_scale(windows.vectors)
    return windows._replace(vectors=windows.vectors * scale), scale


def table_1(train: Sequence[Region], test: Sequence[Region]) -> tuple[dict[str, Verifier], dict[str, float]]:
    counts = [sum(map(window_count, half)) for half in (train, test)]
    print(f"{counts[0]:,} windows to train on and {counts[1]:,} to test on, from {len(train) + len(test):,} regions.")
    heading("Window error", "MLP", "Paper", "SVM", "Paper", "Hidden units", "Gamma", "Support vectors")
    verifiers, gammas = {}, {}
    for name, feature in features.FEATURES.items():
        seen, scale = scaled_windows(train, feature)
        unseen = windows_of(test, feature, scale)
        (mlp, hidden), (svm, gammas[name]) = fitting.fit("mlp", seen), fitting.fit("svm", seen)
        errors = [
            cell
            for kind, model in (("mlp", mlp), ("svm", svm))
            for cell in (f"{fitting.error_rate(model, unseen):.2%}", PAPER_ERRORS[kind].get(name, ""))
        ]
        row(name, *errors, hidden, gammas[name], f"{len(svm.weights):,}")
        verifiers[name] = Verifier(name, scale, svm)
    return verifiers, gammas


def gap_table(train: list[Region], more: list[Region], test: list[Region], scale: Array, gamma: float) -> None:
    """What moves the window error of CGV with the SVM."""
    heading("CGV and SVM", "Window error")

    def trial(name: str, seen: fitting.Windows, unseen: fitting.Windows) -> None:
        row(name, f"{fitting.error_rate(fitting.fit_svm(seen, gamma), unseen):.2%}")

    def cgv(regions: list[Region], squeeze: float = features.SQUEEZE) -> fitting.Windows:
        return windows_of(regions, features.cgv_feature, scale, squeeze)

    both = cgv(train + test)
    half, order = len(both.vectors) // 2, np.random.default_rng(0).permutation(len(both.vectors))
    trial("Lines not narrowed", cgv(train, 1).sample(half), cgv(test, 1))
    trial("Twice the training windows", cgv(train + more), cgv(test))
    trial("Windows split at random, not by picture", both.take(order[:half]), both.take(order[half:]))


def framed(regions: Sequence[Region]) -> list[Region]:
    return [region._replace(crop=region.framed) for region in regions]


def framed_trial(train: Sequence[Region], test: Sequence[Region], gamma: float) -> Verifier:
    seen, scale = scaled_windows(framed(train), features.cgv_feature)
    svm = fitting.fit_svm(seen, gamma)
    error = fitting.error_rate(svm, windows_of(framed(test), features.cgv_feature, scale))
    row("Margins above and below, and twice the regions", f"{error:.2%}")
    return Verifier("cgv", scale, svm)


def line_table(trials: dict[str, tuple[Verifier, list[Region]]]) -> None:
    _, regions = next(iter(trials.values()))
    is_text, scores = (np.array(column) for column in zip(*((one.is_text, one.score) for one in regions), strict=True))
    print(f"\nEq. 6 on {is_text.sum():,} lines and {(~is_text).sum():,} false alarms; precision at the paper's mix.")
    heading("SVM", "Rejected", "Removed", "Precision", "At 0.24% rejected", "The same, with the localizer's score")
    row("Paper, cgv", "0.24%", "96.3%", "97%", "97%", "")

    def precision(values: Array, threshold: float | None = None) -> str:
        kept = values >= (np.quantile(values[is_text], 0.0024) if threshold is None else threshold)
        lines = PAPER_LINES * kept[is_text].mean()
        return f"{lines / (lines + PAPER_FALSE_ALARMS * kept[~is_text].mean()):.1%}"

    for name, (verifier, regions) in trials.items():
        values = np.array([verifier.confidence(region.crop) for region in regions])
        rejected, removed = (values[is_text] < 0).mean(), (values[~is_text] < 0).mean()
        joined = values + SCORE_WEIGHT * scores
        row(name, f"{rejected:.2%}", f"{removed:.1%}", precision(values, 0), precision(values), precision(joined))


def literal_cgv(strip: Array) -> Array:
    return features.windows(features.constant_gradient_variance(features.gradient(strip)))


def grey_table(train: Sequence[Region], test: Sequence[Region], gammas: dict[str, float]) -> None:
    print("\nSVMs trained on light text alone: windows classed wrongly.")
    heading("Feature", *(f"{name.capitalize()} text" for name in GREYS), "False alarms")
    light = [region for region in train if region.is_text and region.grey in GREYS["light"]]
    false_alarms = [region for region in train if not region.is_text]
    light += false_alarms[: len(false_alarms) * len(light) // (len(train) - len(false_alarms))]
    sets = [[region for region in test if region.is_text and region.grey in greys] for greys in GREYS.values()]
    sets.append([region for region in test if not region.is_text])
    for name, feature in (features.FEATURES | {"cgv, Eq. 4 as printed": literal_cgv}).items():
        seen, scale = scaled_windows(light, feature)
        svm = fitting.fit_svm(seen, gammas.get(name) or fitting.choose("svm", seen))
        row(name, *(f"{fitting.error_rate(svm, windows_of(one, feature, scale)):.1%}" for one in sets))


def reading_table(regions: Sequence[Region]) -> None:
    regions = regions[:LINES_TO_READ]
    print(f"\nReading {len(regions)} verified lines, with case and punctuation.")
    heading("Engine", "Characters", "Words")
    row("Paper", "96.8%", "93.9%")
    truths = [region.text for region in regions]
    for engine in ("tesseract", "ppocr"):
        readings = load_engine(engine).read([region.with_margins for region in regions])
        pairs = [(text, truth) for (text, _), truth in zip(readings, truths, strict=True)]
        errors = sum(min(Levenshtein.distance(text, truth), len(truth)) for text, truth in pairs)
        words = sum(LCSseq.similarity(text.split(), truth.split()) for text, truth in pairs)
        row(engine, f"{1 - errors / len(''.join(truths)):.1%}", f"{words / len(' '.join(truths).split()):.1%}")


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
