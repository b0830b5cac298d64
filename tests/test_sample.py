"""The README's first steps, through the command."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

SAMPLE = Path(__file__).parents[1] / "sample"
README = SAMPLE.parent / "README.md"


def test_the_sample_archive_is_indexed_and_searched(tmp_path):
    def indexer(*arguments):
        command = [sys.executable, "-m", "indexer", *arguments]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, encoding="utf-8").stdout

    indexer("run", "--archive", str(SAMPLE), "--cluster", "local")
    lines = pd.read_parquet(tmp_path / "index/lines")
    assert lines.motion.value_counts().to_dict() == {"static": 30, "roll": 10, "crawl": 5}
    assert set(pd.read_parquet(tmp_path / "index/crops").line_id) == set(lines.line_id)
    hit = json.loads(indexer("search", "bridge reopens", "--json").splitlines()[0])
    assert (hit["path"], round(hit["start"]), round(hit["end"])) == ("news/evening_news.mov", 1, 7)
    command, *shown = re.search(r"\$ indexer (export --format catalogue.*?)\n```", README.read_text(), re.S)[1].split(
        "\n"
    )
    rows, expected = (pd.read_csv(io.StringIO(text)) for text in (indexer(*command.split()), "\n".join(shown)))
    pd.testing.assert_frame_equal(rows.drop(columns="timecode"), expected.drop(columns="timecode"), atol=0.1)
