import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.words import keyword_places, keywords


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, []),
        ("-- !", []),
        ("MAYOR rescues_woman, 1984!", ["mayor", "rescues", "woman", "1984"]),
        ("Éric Straße Łódź Søren İzmir Œuvre", ["eric", "strasse", "lodz", "soren", "izmir", "oeuvre"]),
        ("ＮＨＫ ﬁnal Acme™", ["nhk", "final", "acme"]),
        ("北京2024年", ["北", "京", "2024", "年"]),
        ("ｶﾞス・ガス", ["ガ", "ス", "ガ", "ス"]),
        ("서울 뉴스", ["서울", "뉴스"]),
        ("ΟΔΌΣ Новости", ["οδοσ", "новости"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("مُحَمَّد", ["محمد"]),
    ],
)
def test_keywords(text, words):
    assert keywords(text) == words
    assert keywords(unicodedata.normalize("NFD", text or "")) == words


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.text(st.characters(max_codepoint=127)))
def test_every_keyword_has_a_place_that_holds_it(text):
    for word, (start, end) in zip(keywords(text), keyword_places(text), strict=True):
        assert word in keywords(text[start:end])
