"""Telling lines of text from the localizer's false alarms: Chen and Odobez, IDIAP-RR 02-16, sections 3.3 and 3.4."""

import zipfile
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from indexer.arrays import Array, Grey
from indexer.errors import UsageError
from indexer.vision.features import FEATURES, STEP, WINDOW, to_strip

SHIPPED = Path(__file__).parents[1] / "models" / "verifier.npz"
MODEL_FORMAT = 1
_BATCH = 512


@dataclass(frozen=True, eq=False)
class SVM:
    """A support vector machine with the kernel exp(-gamma |x - y|²)."""

    vectors: Array
    weights: Array
    bias: float
    gamma: float

    def __call__(self, windows: Array) -> Array:
        """G(z) of each row of `windows`: positive for text."""
        return self.kernel(windows) @ self.weights + self.bias

    def kernel(self, windows: Array) -> Array:
        """Of shape (windows, vectors), by one matrix product."""
        exponent = (windows * (2 * self.gamma)) @ self.vectors.T
        exponent -= self._vector_terms
        exponent -= self.gamma * np.square(windows).sum(axis=1, keepdims=True)
        return np.exp(exponent, out=exponent)

    @cached_property
    def _vector_terms(self) -> Array:
        return self.gamma * np.square(self.vectors).sum(axis=1)


@dataclass(frozen=True, eq=False)
class MLP:
    """A perceptron with one hidden layer of sigmoids."""

    hidden_weights: Array
    hidden_biases: Array
    weights: Array
    bias: float

    def __call__(self, windows: Array) -> Array:
        """G(z) of each row of `windows`: the output sigmoid, centred to run from -1 to 1."""
        hidden = (1 + np.tanh((windows @ self.hidden_weights + self.hidden_biases) / 2)) / 2
        return np.tanh((hidden @ self.weights + self.bias) / 2)


Classifier = SVM | MLP
CLASSIFIERS: dict[str, type[Classifier]] = {"svm": SVM, "mlp": MLP}


def classify(classifier: Classifier, windows: Array) -> Array:
    """G(z) for any number of windows, in bounded memory."""
    return np.concatenate([classifier(windows[at : at + _BATCH]) for at in range(0, len(windows), _BATCH)])


def line_confidence(outputs: Array) -> float:
    """Eq. 6 over a line's windows. Sigma is half the line's length, and the weights are scaled to sum to 1."""
    distances = STEP * (np.arange(len(outputs)) - (len(outputs) - 1) / 2)
    sigma = (WINDOW + STEP * (len(outputs) - 1)) / 2
    return float(np.average(outputs, weights=np.exp(-(distances**2) / (2 * sigma**2))))


@dataclass(frozen=True, eq=False)
class Verifier:
    """A feature, a classifier and a rule. The defaults give the paper's rule, Conf >= 0."""

    feature: str
    scale: Array
    """Multiplies the feature's vectors, so that the parts of a fusion weigh alike."""
    classifier: Classifier
    score_weight: float = 0.0
    threshold: float = 0.0
    doubt: float = 0.0
    """A line that passes the threshold by less than this is text only if it can be read."""

    def confidence(self, line: Grey) -> float:
        """Eq. 6 for the crop of one line, of any size and either polarity."""
        if not line.size:
            return -1.0
        return line_confidence(classify(self.classifier, FEATURES[self.feature](to_strip(line)) * self.scale))

    def accepts(self, confidence: float, score: float) -> bool:
        """Whether a line with this confidence, and this score from the localizer, is text."""
        return confidence >= self.least_confidence(score)

    def doubts(self, confidence: float, score: float) -> bool:
        return confidence < self.least_confidence(score) + self.doubt

    def least_confidence(self, score: float) -> float:
        return self.threshold - self.score_weight * score

    def save(self, file: BinaryIO) -> None:
        """Write plain arrays. Half precision is ample for support vectors, which are most of the file."""
        [kind] = (name for name, kind in CLASSIFIERS.items() if isinstance(self.classifier, kind))
        arrays = {field.name: getattr(self.classifier, field.name) for field in fields(self.classifier)}
        if isinstance(self.classifier, SVM):
            arrays["vectors"] = arrays["vectors"].astype(np.float16)
        arrays |= {"scale": self.scale, "score_weight": self.score_weight, "threshold": self.threshold}
        arrays["doubt"] = self.doubt
        np.savez_compressed(file, format=MODEL_FORMAT, feature=self.feature, classifier=kind, **arrays)


def load_verifier(path: Path | None = None) -> Verifier:
    """The model that `indexer train` wrote to `path`, or the shipped one. Kept until the file changes."""
    path = path or SHIPPED
    try:
        return _load(path, path.stat().st_mtime_ns)
    except OSError as error:
        raise UsageError(f"cannot read the verifier {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise UsageError(f"{path} is not a verifier written by `indexer train`") from error


@lru_cache(maxsize=4)
def _load(path: Path, _modified: int) -> Verifier:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        if arrays["format"] > MODEL_FORMAT:
            raise UsageError(f"the verifier {path} was written by a newer release of indexer")
        kind = CLASSIFIERS[str(arrays["classifier"])]
        parts = (arrays[field.name] for field in fields(kind))
        verifier = Verifier(
            str(arrays["feature"]),
            arrays["scale"],
            kind(*(part.astype(np.float32) if part.ndim else float(part) for part in parts)),  # type: ignore[arg-type]
            float(arrays["score_weight"]),
            float(arrays["threshold"]),
            float(arrays.get("doubt", 0)),
        )
    if not np.isfinite(verifier.confidence(np.zeros((WINDOW, WINDOW), np.uint8))):  # raises if the shapes disagree
        raise ValueError("the weights are not numbers")
    return verifier
