"""The recipe of the block model."""

import numpy as np
import pytest

from indexer.pipeline.blocks.model import Model, shipped_model
from indexer.pipeline.blocks.wording import PERSON
from indexer.training.blocks import fitting, vocabulary
from indexer.training.blocks.examples import examples_of
from indexer.training.blocks.programmes import programme


def test_the_word_table_tells_names_from_words(monkeypatch):
    for module in ("training.blocks.fitting", "pipeline.blocks.wording"):
        monkeypatch.setattr(f"indexer.{module}.BUCKETS", 2048)
    words = {"given name": ["anna", "tomas"], "family name": ["berg", "reed"], "place": ["leeds"], "trade": ["pilot"]}
    words |= {"word": ["storm", "bridge"], "frequent word": ["the"]}
    wording = Model(fitting.word_table({(word, sort): 5.0 for sort in words for word in words[sort]})).wording
    assert wording.of("Anna REED")[PERSON] > 0.7 > 0.3 > wording.of("the storm")[PERSON]


@pytest.mark.parametrize("classes", [2, 3])
def test_numpy_runs_what_scikit_learn_fitted(classes):
    random = np.random.default_rng(0)
    answers = random.integers(classes, size=2000)
    features = random.normal(size=(2000, 4)) + 8 * np.eye(4)[answers] + 30
    table = {"words": np.zeros((1, 1)), "words.bias": np.zeros(1)}
    model = Model(table | fitting.perceptron("net", features, answers, lambda _: None))
    assert (model.predict("net", features).argmax(axis=1) == answers).mean() > 0.99


def test_the_shipped_model_fits_the_recipe_as_it_stands(monkeypatch):
    """A change to the features or to the programmes calls for fitting again."""
    for package in ("faker", "names", "wordfreq"):
        pytest.importorskip(package)
    for locale in set(vocabulary.LOCALES) - {"en_GB", "ru_RU"}:
        monkeypatch.delitem(vocabulary.LOCALES, locale)
    model, right = shipped_model(), {"kinds": [], "cuts": [], "parts": []}
    for seed in range(10**6, 10**6 + 30):
        for question, evidence, answers in examples_of(programme(seed), model.wording):
            right[question] += list(model.decide(question, evidence).argmax(axis=1) == answers)
    assert {question: np.mean(each) > 0.93 for question, each in right.items()} == dict.fromkeys(right, True)
