"""The weights in `models/blocks.npz`, which scikit-learn fitted and NumPy runs."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.pipeline.blocks.wording import Wording

GUESS_SHARE = 0.35
"""The first guess keeps this much of a say, since the second look may also spread a mistake."""


class Evidence(NamedTuple):
    """What is known of some things that are to be classed together."""

    features: Array
    """A row for each."""
    hearsay: Callable[[Array], Array]
    """From a first guess at all their classes to more features: what is guessed of each one's neighbours."""

    def with_guess(self, shares: Array) -> Array:
        return np.column_stack([self.features, shares, self.hearsay(shares)])


class Model:
    """A table of what words tend to be, and two small perceptrons for each of `kinds`, `cuts` and `parts`."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = {name: array.astype(np.float32) for name, array in weights.items() if name != "words"}
        self.wording = Wording(weights["words"], weights["words.bias"])

    def decide(self, question: str, evidence: Evidence) -> Array:
        """For each thing, the probability of each class. A second look makes neighbours agree."""
        guess = self.predict(question, evidence.features)
        again = self.predict(f"{question}.again", evidence.with_guess(guess))
        return GUESS_SHARE * guess + (1 - GUESS_SHARE) * again

    def predict(self, net: str, features: Array) -> Array:
        values, layer = features.astype(np.float32), 0
        while f"{net}.{layer}" in self._weights:
            values = np.maximum(values, 0) if layer else values
            values = values @ self._weights[f"{net}.{layer}"] + self._weights[f"{net}.{layer}.bias"]
            layer += 1
        odds = np.exp(values - values.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@cache
def shipped_model() -> Model:
    with (files("indexer") / "models" / "blocks.npz").open("rb") as file, np.load(file) as weights:
        return Model({name: weights[name] for name in weights})
