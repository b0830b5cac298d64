"""The classifiers against scikit-learn's own answers, the model file, and the shipped verifier."""

import math
import pickle
import subprocess
import sys

import cv2
import numpy as np
import pytest
from clips import draw, scenery
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from indexer.errors import UsageError
from indexer.training import fitting
from indexer.vision.verify import MLP, SHIPPED, Verifier, classify, line_confidence, load_verifier


def rings(count, seed=0):
    """Two classes that no plane parts, in the first of 256 dimensions."""
    vectors = np.zeros((count, 256), np.float32)
    vectors[:, :3] = np.random.default_rng(seed).normal(0, 0.6, (count, 3))
    return fitting.Windows(vectors, np.linalg.norm(vectors, axis=1) < 0.9, np.arange(count) % 6)


@pytest.mark.parametrize("count", [500, 7000], ids=["at once", "by working sets"])
def test_the_svm_answers_as_scikit_learn_does(count):
    seen, unseen = rings(count), rings(200, seed=1)
    expected = SVC(C=fitting.PENALTY, gamma=1.4).fit(seen.vectors[:, :3], seen.is_text)
    answers = classify(fitting.fit_svm(seen, 1.4), unseen.vectors)
    assert answers == pytest.approx(expected.decision_function(unseen.vectors[:, :3]), abs=0.05)


def test_fewer_support_vectors_give_nearly_the_same_answers():
    seen, unseen = rings(1500), rings(200, seed=1)
    full = fitting.fit_svm(seen, 1.4)
    small = fitting.reduced(full, len(full.vectors) // 2, seen.vectors)
    assert len(small.vectors) == len(full.vectors) // 2
    assert np.abs(small(unseen.vectors) - full(unseen.vectors)).mean() < 0.1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_mlp_answers_as_scikit_learn_does_once_centred():
    seen = rings(300)
    net = MLPClassifier((8,), activation="logistic", max_iter=20, random_state=0).fit(seen.vectors, seen.is_text)
    ours = MLP(net.coefs_[0], net.intercepts_[0], net.coefs_[1][:, 0], net.intercepts_[1][0])
    assert ours(seen.vectors) == pytest.approx(2 * net.predict_proba(seen.vectors)[:, 1] - 1, abs=1e-5)


@pytest.mark.parametrize("kind", ["svm", "mlp"])
def test_cross_validation_gives_a_classifier_that_survives_its_file(tmp_path, kind):
    model, chosen = fitting.fit(kind, rings(3000 if kind == "mlp" else 600))
    assert chosen in fitting.FITS[kind][1]
    with (tmp_path / "model").open("wb") as file:
        Verifier("dct", np.ones(256, np.float32), model, 2.0, 1.5).save(file)
    loaded = load_verifier(tmp_path / "model")
    assert fitting.error_rate(loaded.classifier, rings(500, seed=1)) < 0.08
    assert (loaded.feature, loaded.accepts(0.0, 0.8), loaded.accepts(0.0, 0.7)) == ("dct", True, False)


def test_the_confidence_follows_equation_6():
    outputs, sigma = [-1.0, 0.5, 2.0, 0.1, -0.3], 32 / 2
    weights = [math.exp(-(d**2) / (2 * sigma**2)) / (math.sqrt(2 * math.pi) * sigma) for d in (-8, -4, 0, 4, 8)]
    assert line_confidence(np.array(outputs)) == pytest.approx(np.dot(outputs, weights) / sum(weights))


@pytest.mark.parametrize("size", [10, 24, 90])
@pytest.mark.parametrize("ink", [255, 190, 0])
def test_the_shipped_verifier_accepts_text_of_any_size_and_grey(size, ink):
    picture = draw(scenery((12 * size, 2 * size)), "Harbour opens in 1984", at=(0, 0), size=size, fill=ink)
    verifier = load_verifier(None)
    confidence = verifier.confidence(picture[round(0.22 * size) : round(1.1 * size), : 10 * size])
    assert confidence > 0
    assert verifier.accepts(confidence, 0.75)


def test_the_shipped_verifier_rejects_texture_and_blank():
    grain = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (24, 200), dtype=np.uint8), (0, 0), 2)
    verifier = load_verifier(None)
    for crop in (grain, scenery((200, 24)), np.zeros((24, 200), np.uint8), np.zeros((0, 5), np.uint8)):
        assert verifier.doubts(verifier.confidence(crop), 0.55)
    for crop in (grain, np.zeros((24, 200), np.uint8)):
        assert not verifier.accepts(verifier.confidence(crop), 0.55)
    assert SHIPPED.stat().st_size < 5_000_000


def test_a_file_that_is_no_verifier_is_refused_by_name(tmp_path):
    arrays = dict(np.load(SHIPPED))
    (tmp_path / "pickle").write_bytes(pickle.dumps({"a": 1}))
    (tmp_path / "empty").touch()
    (tmp_path / "cut").write_bytes(SHIPPED.read_bytes()[:5000])
    np.save(tmp_path / "array.npy", np.zeros(3))
    np.savez(tmp_path / "shapes.npz", **arrays | {"scale": np.ones(3)})
    np.savez(tmp_path / "newer.npz", **arrays | {"format": 2})
    for path in [*tmp_path.iterdir(), tmp_path / "absent"]:
        with pytest.raises(UsageError, match="newer release" if path.stem == "newer" else path.name):
            load_verifier(path)


def test_the_default_verifier_needs_no_heavy_library():
    code = (
        "import sys, numpy; from indexer.vision.verify import load_verifier;"
        "load_verifier().confidence(numpy.eye(20, dtype='u1'));"
        "sys.exit(bool({'sklearn', 'skimage', 'scipy', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
