"""The scripts in workflows/ still fit the package that they call."""

import subprocess
import sys
from pathlib import Path

import pytest

WORKFLOWS = Path(__file__).parents[1] / "workflows"


def printed(*arguments, folder=WORKFLOWS):
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "script",
    [
        *(f"benchmark_{name}" for name in ("bucket", "playback", "replay", "search")),
        "paper/choices",
        "paper/experiment",
    ],
)
def test_a_long_script_loads(script):
    assert "Usage:" in printed(f"{script}.py", "--help")


def test_the_speed_benchmark_compares_a_run_with_decoding():
    report = printed("benchmark_speed.py", WORKFLOWS.parent / "sample", "--no-rapidocr")
    assert "4 videos, 76 s" in report
    assert "decoding every frame" in report


def test_the_papers_figures_are_drawn():
    program = (
        "import figures, regions; fonts = regions.caption_fonts();"
        "print(figures.candidates_figure(fonts).ndim, figures.features_figure(fonts[0]).ndim)"
    )
    assert printed("-c", program, folder=WORKFLOWS / "paper").split() == ["3", "2"]
