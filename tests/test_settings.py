import re
from pathlib import Path

import pytest
from nights import command

from indexer.settings import Analysis, Settings, load_settings

CONF = Path(__file__).parents[1] / "conf"


@pytest.mark.parametrize("example", sorted(CONF.glob("*.toml")), ids=lambda path: path.name)
def test_the_examples_load(example):
    assert isinstance(load_settings(example), Settings)


def test_the_example_shows_every_setting_and_the_true_defaults(tmp_path):
    (tmp_path / "all.toml").write_text(re.sub(r"(?m)^#(?=[\w[])", "", (CONF / "indexer.toml").read_text()))
    settings = load_settings(tmp_path / "all.toml")
    assert settings.model_fields_set == set(Settings.model_fields)
    assert settings.analysis.model_fields_set == set(Analysis.model_fields)
    assert settings.analysis == Analysis()
    assert (settings.hang_timeout, settings.worker_timeout) == (Settings().hang_timeout, Settings().worker_timeout)


def test_options_override_the_file_which_overrides_the_index(tmp_path):
    config = tmp_path / "night.toml"
    text = '\ufeffarchive = "tapes"\r\nworkers = 3\r\nexclude = "x"\r\n[analysis]\r\nocr = "none"\r\nverify = true\r\n'
    config.write_bytes(text.encode())
    settings = load_settings(config, workers=5, ocr="tesseract", index=None, exclude=())
    assert (settings.archive, settings.workers, settings.exclude) == (tmp_path / "tapes", 5, ("x",))
    analysis = settings.analysis_over({"verify": False, "language": "rus", "ocr": "ppocr"})
    assert analysis == Analysis(verify=True, language="rus", ocr="tesseract")


@pytest.mark.parametrize(("given", "seconds"), [("6h", 21600), ("1h 30m", 5400), ("90", 90), ("0.5s", 0.5), (2, 2)])
def test_lengths_of_time(given, seconds):
    assert load_settings(time_limit=given).time_limit == seconds


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (b"wrokers = 2", "unknown setting wrokers (did you mean workers"),
        (b"ocr = 'none'", "under [analysis]"),
        (b"workers = 0", "workers = 0"),
        (b"time_limit = 'soon'", "time_limit = 'soon'"),
        (b"index = 3", "index = 3"),
        (b"[analysis]\nlocalizer = 'magic'", "analysis.localizer = 'magic'"),
        (b"[analysis]\nverifier = 'gone.npz'", "gone.npz"),
        (b"[clusters.big]\ncores = 2", "clusters.big.class is missing"),
        (b"cluster = 'big'", "unknown cluster 'big'"),
        (b"workers = = 2", "line 1"),
        ("workers = 2".encode("utf-16"), "not UTF-8"),
        (None, "No such file"),
    ],
)
def test_a_wrong_setting_gets_one_line_that_names_it(tmp_path, archive, index, text, named):
    if text:
        (tmp_path / "night.toml").write_bytes(text)
    output = command("run", "--archive", archive, "--index", index, "--config", tmp_path / "night.toml", code=2)
    assert named in output
    assert output.count("\n") == 1
    assert not index.exists()


def test_only_run_makes_an_index(index, tmp_path):
    for name in ("status", "ocr"):
        assert "no index in" in command(name, "--index", index, code=2)
    assert "--archive" in command("run", "--index", index, code=2)
    assert "does not exist" in command("run", "--archive", tmp_path / "typo", "--index", index, code=2)
    assert not index.exists()
