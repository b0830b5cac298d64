"""The code on the recipes page runs, and gives the right answers."""

import io
import re
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from layouts import strap
from PIL import Image
from stored import line, write_index

PAGE = Path(__file__).parents[1] / "docs" / "recipes.md"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def crop(tmp_path, monkeypatch):
    image = io.BytesIO()
    Image.new("L", (120, 16)).save(image, "png")
    lines = [
        line("Dr ANNA MÜLLER", 10, 15, image.getvalue()),
        line("Hanna Mullery", 20, 21),
        line("Storm, storm", 0, 30, top=0.1),
        line("Storm warning", 5, 8, top=0.4),
        line("After the storm", 25, 40),
        line(None, 50),
    ]
    write_index(tmp_path / "index", {"a.mp4": lines, "b.mp4": [line("storm", 0, 2)], "blank.mp4": []})
    nurse, pilot = strap("Jane Fraser", "Nurse", 10), strap("Peter Walsh", "Harbour pilot", 20)
    bulletins = {
        "news/one_2024-03-18.mp4": [*nurse, *pilot, *strap("JANE FRASER", "Nurse", 30)],
        "news/one_2024-03-24_late.mp4": nurse,
        "news/one_2024-03-25.mp4": nurse,
        "two.mp4": nurse,
    }
    write_index(tmp_path / "index", bulletins, recorded_at=pd.Timestamp("2024-03-20").value // 1000)
    write_index(tmp_path / "index", {"bad.mp4": []}, status="failed", error="the file is empty")
    monkeypatch.chdir(tmp_path)
    return image.getvalue()


def test_pandas_recipes():
    made = {}
    with pytest.warns(UserWarning, match="1 file failed"):
        exec("\n".join(blocks("python")), made)
    assert made["named"].text.tolist() == ["Dr ANNA MÜLLER"]
    assert made["hits"].caption[0] == "Dr ANNA MÜLLER"
    assert made["on_screen"][["storm", "warning"]].tolist() == [42, 3]
    dated = made["by_week"].reset_index().dropna().itertuples(index=False)
    assert {(person, channel, f"{week:%m-%d}"): seconds for person, channel, week, seconds in dated} == {
        ("Jane Fraser", "one", "03-18"): 12,
        ("Jane Fraser", "one", "03-25"): 4,
        ("Jane Fraser", "two", "03-18"): 4,
        ("Peter Walsh", "one", "03-18"): 4,
    }
    assert made["picture"].size == (120, 16)
    assert made["troubled"].to_numpy().tolist() == [["bad.mp4", "failed", "the file is empty"]]


def test_duckdb_recipes(crop):
    with duckdb.connect() as database:
        _, named, on_screen, crops, troubled = (database.execute(block).fetchall() for block in blocks("sql"))
    assert named == [("a.mp4", 10, 15, "Dr ANNA MÜLLER")]
    assert on_screen[0] == ("storm", 42) and ("warning", 3) in on_screen
    assert crops == [("Dr ANNA MÜLLER", crop)]
    assert troubled == [("bad.mp4", "failed", "the file is empty")]
