"""Fitting the table of words and the perceptrons with scikit-learn."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from zlib import crc32

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from indexer.arrays import Array
from indexer.pipeline.blocks.model import Evidence, Model
from indexer.pipeline.blocks.wording import BUCKETS, LEVELS_A_NAT, SORTS, buckets
from indexer.training.blocks.examples import examples_of
from indexer.training.blocks.programmes import programme
from indexer.training.blocks.vocabulary import sorted_words

UNKNOWN_SHARE = 0.3
"""The perceptrons learn with a table that lacks this share of the rarer words, as it will lack real ones."""
COMMON_WEIGHT = 4
HIDDEN = (160, 48)
MOST_EXAMPLES, EPOCHS = 400_000, 18
BATCHES = 128, 4096
"""In the first epoch and in the last. Growing batches do the work of a falling learning rate."""
WEIGHT_DECAY = 3e-4


def fit(programmes: int, report: Callable[[str], None]) -> dict[str, Array]:
    """The arrays of `blocks.npz`."""
    words = sorted_words()
    known = {key: weight for key, weight in words.items() if _is_known(*key, weight)}
    return word_table(words) | perceptrons(programmes, word_table(known), report)


def _is_known(spelling: str, sort: str, weight: float) -> bool:
    is_common = weight >= COMMON_WEIGHT and sort not in ("given name", "family name")
    return is_common or crc32(spelling.encode()) % 100 >= 100 * UNKNOWN_SHARE


def word_table(words: dict[tuple[str, str], float]) -> dict[str, Array]:
    listed = sorted(words)
    rows = [buckets(spelling) for spelling, _ in listed]
    columns, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    features = csr_matrix((np.ones(len(columns), np.float32), columns, starts), (len(rows), BUCKETS))
    sorts, weights = [SORTS.index(sort) for _, sort in listed], [words[key] for key in listed]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the table is rounded anyway
        fitted = LogisticRegression(C=0.4, max_iter=150).fit(features, sorts, weights)
    table = (fitted.coef_.T * LEVELS_A_NAT).round().clip(-127, 127).astype(np.int8)
    return {"words": np.ascontiguousarray(table), "words.bias": fitted.intercept_.astype(np.float32)}


def perceptrons(programmes: int, table: dict[str, Array], report: Callable[[str], None]) -> dict[str, Array]:
    """Each question's second perceptron learns from the guesses of its first."""
    wording = Model(table).wording
    weights: dict[str, Array] = {}
    evidence: defaultdict[str, list[Evidence]] = defaultdict(list)
    classes: defaultdict[str, list[int]] = defaultdict(list)
    for seed in range(programmes):
        for question, known, answers in examples_of(programme(seed), wording):
            evidence[question].append(known._replace(features=known.features.astype(np.float16)))
            classes[question] += answers
    for question, answers in classes.items():
        cases = evidence.pop(question)
        first = perceptron(question, np.concatenate([case.features for case in cases]), np.array(answers), report)
        model = Model(table | first)
        again = [case.with_guess(model.predict(question, case.features)).astype(np.float16) for case in cases]
        weights |= first | perceptron(f"{question}.again", np.concatenate(again), np.array(answers), report)
    return weights


def perceptron(net: str, features: Array, classes: Array, report: Callable[[str], None]) -> dict[str, Array]:
    """The last twentieth of the examples is held apart, to be reported on."""
    held = len(classes) - len(classes) // 20
    rows = np.random.default_rng(0).permutation(held)[:MOST_EXAMPLES]
    scaled = features[rows].astype(np.float32)
    mean, spread = scaled.mean(axis=0), np.maximum(scaled.std(axis=0), 0.2)
    scaled -= mean
    scaled /= spread
    fitted = MLPClassifier(HIDDEN, learning_rate_init=1.5e-3, random_state=0)
    for batch in np.geomspace(*BATCHES, EPOCHS).astype(int).clip(max=len(rows)).tolist():
        fitted.set_params(batch_size=batch, alpha=WEIGHT_DECAY * batch)
        fitted.partial_fit(scaled, classes[rows], classes=np.unique(classes))
    right = fitted.score((features[held:].astype(np.float32) - mean) / spread, classes[held:])
    report(f"{net}: {len(rows):,} examples; {right:.1%} right of {len(classes) - held:,} others")
    layers, biases = list(fitted.coefs_), list(fitted.intercepts_)
    layers[0], biases[0] = layers[0] / spread[:, None], biases[0] - mean / spread @ layers[0]
    if len(fitted.classes_) == 2:  # scikit-learn gives the odds of the second class alone
        layers[-1], biases[-1] = np.pad(layers[-1], ((0, 0), (1, 0))), np.pad(biases[-1], (1, 0))
    named = {f"{net}.{n}": layer for n, layer in enumerate(layers)} | {
        f"{net}.{n}.bias": b for n, b in enumerate(biases)
    }
    return {name: array.astype(np.float16) for name, array in named.items()}
