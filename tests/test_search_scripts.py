"""Search in scripts other than Latin."""

import pytest
from stored import line, write_index

from indexer.search import search


def hits(tmp_path, query, text):
    index = write_index(tmp_path / "index", {"a.mp4": [line("something else", 0.0), line(text, 2.0)]})
    return search(query, index).exact.tolist()


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("กรุงเทพ", "ข่าวกรุงเทพมหานคร"),
        ("ข่าว เช้า", "ข่าวเช้าวันนี้"),
        ("احمد", "الرئيس أحمد"),
        ("كتاب", "این کتاب"),
        ("2024", "عام ٢٠٢٤"),
        ("da nang", "ĐÀ NẴNG"),
        ("जरूर", "ज़रूर देखें"),
    ],
)
def test_exact_matches(tmp_path, query, text):
    assert hits(tmp_path, query, text) == [True]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("москва", "MOCKBA"),
        ("taxi", "ΤΑΧΙ"),
        ("новости", "HOВOCТИ"),
        ("서울", "서울에서 열린"),
        ("مصر", "الأخبار بمصر"),
        ("กรุงเทพมหานคร", "กรงเทพมหานคร"),
    ],
)
def test_look_alikes_joined_particles_and_a_lost_mark_are_forgiven(tmp_path, query, text):
    assert hits(tmp_path, query, text) == [False]


@pytest.mark.parametrize(("query", "text"), [("ข้าว", "ข่าวเช้า"), ("कम", "काम"), ("на", "HA"), ("вов", "808")])
def test_other_words_are_not_found(tmp_path, query, text):
    assert hits(tmp_path, query, text) == []
