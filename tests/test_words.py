import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.scripts import script_of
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
        ("Đà Nẵng, Việt Nam", ["da", "nang", "viet", "nam"]),
        ("ข่าว 3HD", ["ข", "่", "า", "ว", "3hd"]),
        ("٢٠٢٤ ۱۴۰۳ २५ ๗", ["2024", "1403", "25", "7"]),
    ],
)
def test_keywords(text, words):
    assert keywords(text) == words
    assert keywords(unicodedata.normalize("NFD", text or "")) == words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("أحمد إلى القاهرة", "احمد الي القاهره"),
        ("کتاب علی", "كتاب علي"),
        ("می\u200cرود", "میرود"),
        ("ज़रूर हूँ", "जरूर हूं"),
        ("שָׁלוֹם", "שלום"),
    ],
)
def test_variant_spellings_have_the_same_keywords(one, other):
    assert keywords(one) == keywords(other)


@pytest.mark.parametrize(("one", "other"), [("कम", "काम"), ("दिन", "दीन"), ("ป่า", "ป้า")])
def test_vowel_signs_and_tone_marks_tell_words_apart(one, other):
    assert keywords(one) != keywords(other)


@pytest.mark.parametrize(
    ("text", "script"),
    [
        (None, None),
        (" ", None),
        ("12:30 +", "Zyyy"),
        ("٢٠٢٤", "Zyyy"),
        ("Thời sự", "Latn"),
        ("Интервью для BBC", "Cyrl"),
        ("ΕΡΤ NEW", "Grek"),
        ("قناة 2HD", "Arab"),
        ("חדשות", "Hebr"),
        ("समाचार", "Deva"),
        ("ข่าว", "Thai"),
        ("KBS 뉴스", "Kore"),
        ("美 대통령", "Kore"),
        ("CCTV 新闻", "Hani"),
        ("東京都の天気", "Jpan"),
        ("ｶﾞｽ", "Jpan"),
        ("செய்திகள்", "Taml"),
    ],
)
def test_script_of(text, script):
    assert script_of(text) == script


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.text(st.characters(max_codepoint=127)))
def test_every_keyword_has_a_place_that_holds_it(text):
    for word, (start, end) in zip(keywords(text), keyword_places(text), strict=True):
        assert word in keywords(text[start:end])
