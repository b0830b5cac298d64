"""Fitting the verifier's two classifiers with scikit-learn, and choosing their size by cross-validation."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from indexer.arrays import Array
from indexer.vision.features import WINDOW
from indexer.vision.verify import MLP, SVM, Classifier, classify

PENALTY = 5.0
GAMMAS = (0.35, 0.7, 1.4, 2.8, 5.6)
"""1 / 2σ², for vectors of unit total variance."""
HIDDEN_SIZES = (16, 48, 144)
FOLDS = 3
VALIDATION_WINDOWS = 6000
MAX_WORKING_SET = 12_000
"""libsvm takes a kernel matrix in double precision: 1.2 GB at this size."""


class Windows(NamedTuple):
    """Feature vectors, whether each is text, and the video or picture that it came from."""

    vectors: Array
    is_text: Array
    groups: Array

    def take(self, rows: Array) -> "Windows":
        return Windows(self.vectors[rows], self.is_text[rows], self.groups[rows])

    def sample(self, count: int) -> "Windows":
        return self.take(np.random.default_rng(0).permutation(len(self.vectors))[:count])


def unit_scale(vectors: Array) -> Array:
    """Factors that bring the total variance to 1, and give each feature in a fusion an equal share."""
    variances = vectors.var(axis=0).reshape(-1, WINDOW * WINDOW).sum(axis=1)
    return np.repeat(1 / np.sqrt(variances * len(variances) + 1e-9), WINDOW * WINDOW).astype(np.float32)


def error_rate(classifier: Classifier, windows: Windows) -> float:
    return float(np.mean((classify(classifier, windows.vectors) >= 0) != windows.is_text))


def fit_svm(windows: Windows, gamma: float) -> SVM:
    """Fit on a working set, add the windows inside the margin, drop those outside it, and repeat.

    libsvm computes a kernel one pair at a time; on a working set it can be handed a matrix product instead.
    """
    vectors, signs = windows.vectors, np.where(windows.is_text, 1, -1)
    shuffled = np.random.default_rng(0).permutation(len(vectors))
    working = np.concatenate([shuffled[signs[shuffled] == sign][:3000] for sign in (1, -1)])
    if len(vectors) <= VALIDATION_WINDOWS:
        working = shuffled
    for _ in range(5):
        kernel = SVM(vectors[working], np.empty(0), 0.0, gamma).kernel(vectors[working])
        fitted = SVC(C=PENALTY, kernel="precomputed").fit(kernel, signs[working])
        support = working[fitted.support_]
        svm = SVM(vectors[support], fitted.dual_coef_[0].astype(np.float32), float(fitted.intercept_[0]), gamma)
        others = shuffled[~np.isin(shuffled, working)]
        inside = others[signs[others] * classify(svm, vectors[others]) < 0.99] if len(others) else others
        room = MAX_WORKING_SET - len(support)
        if not len(inside) or room < len(support) // 50:
            break
        working = np.concatenate([support, inside[:room]])
    return svm


def reduced(svm: SVM, count: int, vectors: Array) -> SVM:
    """An SVM of at most `count` of the support vectors, weighted to answer as `svm` does on `vectors`."""
    if len(svm.vectors) <= count:
        return svm
    odds = np.abs(svm.weights).astype(np.float64)
    chosen = np.random.default_rng(0).choice(len(odds), count, replace=False, p=odds / odds.sum())
    small = replace(svm, vectors=svm.vectors[chosen])
    normal, target = np.zeros((count, count)), np.zeros(count)
    for batch in np.array_split(vectors, -(-len(vectors) // 4096)):
        kernel = small.kernel(batch).astype(np.float64)
        normal += kernel.T @ kernel
        target += kernel.T @ (classify(svm, batch) - svm.bias)
    return replace(small, weights=np.linalg.solve(normal + 1e-3 * np.eye(count), target).astype(np.float32))


def fit_mlp(windows: Windows, hidden: float) -> MLP:
    """Backpropagation on standardised inputs; the standardisation is then folded into the first layer."""
    mean, gain = windows.vectors.mean(axis=0), np.sqrt(windows.vectors.shape[1])
    net = MLPClassifier(
        (int(hidden),), activation="logistic", alpha=0.01, learning_rate_init=0.003, max_iter=40, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        net.fit(((windows.vectors - mean) * gain).astype(np.float32), windows.is_text)
    weights = (net.coefs_[0] * gain).astype(np.float32)
    return MLP(weights, net.intercepts_[0] - mean @ weights, net.coefs_[1][:, 0], float(net.intercepts_[1][0]))


FITS: dict[str, tuple[Callable[[Windows, float], Classifier], Sequence[float]]] = {
    "svm": (fit_svm, GAMMAS),
    "mlp": (fit_mlp, HIDDEN_SIZES),
}


def fit(kind: str, windows: Windows) -> tuple[Classifier, float]:
    """The `svm` or `mlp`, and the bandwidth or hidden size that was chosen for it."""
    chosen = choose(kind, windows)
    return FITS[kind][0](windows, chosen), chosen


def choose(kind: str, windows: Windows) -> float:
    """The best bandwidth or hidden size by K-fold cross-validation on a sample. No fold parts a group."""
    fit_with, choices = FITS[kind]
    sample = windows.sample(VALIDATION_WINDOWS)
    splits = GroupKFold(min(FOLDS, len(np.unique(sample.groups)))).split(sample.vectors, groups=sample.groups)
    folds = [(sample.take(seen), sample.take(unseen)) for seen, unseen in splits if np.ptp(1 * sample.is_text[seen])]
    return min(choices, key=lambda choice: sum(error_rate(fit_with(seen, choice), unseen) for seen, unseen in folds))
