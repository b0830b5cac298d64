"""The default engine on every script that it reads, and on some that it does not."""

from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps, features

from indexer.ocr import load_engine, read_crop
from indexer.ocr.beam import likeliest
from indexer.ocr.crops import decode, encode
from indexer.ocr.glyphs import GLYPHS, NUMBERS, glyphs_of
from indexer.ocr.spelling import in_logical_order, spell
from indexer.training.lettering import SYSTEM_FONTS

SANS, CJK = "DejaVuSans.ttf", "wqy-microhei.ttc"


@cache
def font(name):
    path = next((path for folder in SYSTEM_FONTS for path in folder.rglob(name)), None)
    if path is None or not features.check("raqm"):
        pytest.skip(f"needs the font {name}, and FriBiDi to lay it out")
    return ImageFont.truetype(path, 28)


def crop_of(text, name=SANS):
    canvas = Image.new("L", (1200, 120))
    ImageDraw.Draw(canvas).text((20, 30), text, fill=200, font=font(name))
    return decode(encode(np.array(ImageOps.expand(canvas.crop(canvas.getbbox()), 6)) + 30))


def read(text, name=SANS):
    return read_crop(load_engine("ppocr"), crop_of(text, name))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Thời sự Việt Nam", SANS),
        ("Wiadomości z Łodzi", SANS),
        ("Новости дня, 12 мая", SANS),
        ("Київ і Україна", SANS),
        ("Έκτακτο δελτίο ειδήσεων", SANS),
        ("ארבע מאות 25 שקלים", SANS),
        ("نشرة الأخبار 2024 من القاهرة", "NotoSansArabic-Regular.ttf"),
        ("اخبار کشور ایران در سال ۱۴۰۳", "NotoSansArabic-Regular.ttf"),
        ("आज की मुख्य खबरें", "NotoSansDevanagari-Regular.ttf"),
        ("ข่าวเช้าวันนี้", "NotoSansThai-Regular.ttf"),
        ("서울 오늘의 뉴스", CJK),
        ("一百块够不够", CJK),
        ("東京のニュース", CJK),
        ("Репортаж для CNN News", SANS),
        ("北京 서울 Москва", CJK),
        ("قناة BBC العربية", SANS),
    ],
)
def test_every_script_is_read_alone_or_mixed(text, name):
    reading = read(text, name)
    assert reading.text == text
    assert reading.confidence > 0.9


@pytest.mark.parametrize("text", ["МОСКВА", "РОСТОВ СЕГОДНЯ", "ΝΕΑ ΑΘΗΝΑ", "BBC", "TAXI", "HOME OFFICE", "MAX PAKE"])
def test_look_alike_capitals_are_settled_by_the_word_and_the_line(text):
    assert read(text).text == text


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("இன்றைய முக்கிய செய்திகள்", "NotoSansTamil-Regular.ttf"),
        ("საქართველოს ახალი ამბები", SANS),
        ("Հայաստանի նորություններ", SANS),
        ("የኢትዮጵያ ዜና", "NotoSansEthiopic-Regular.ttf"),
        ("আজকের প্রধান খবর", "NotoSansBengali-Regular.ttf"),
    ],
)
def test_a_script_that_is_not_read_gives_no_text(text, name):
    assert read(text, name) == (None, None)


@pytest.mark.parametrize(
    "text", ["FTSE +0.3%", "FTSE -0.3%", "Price 1.50", "Price 150", "7", "If I fall ill, tell Lily"]
)
def test_signs_and_short_words_are_kept(text):
    assert read(text).text == text


def test_a_smudged_word_lowers_the_confidence_and_leaves_the_rest():
    crop = crop_of("The harbour master resigned today").copy()
    crop[:, 200:260] = np.random.default_rng(0).integers(30, 230, (len(crop), 60))
    text, confidence = read_crop(load_engine("ppocr"), crop)
    assert text.startswith("The harbour")
    assert text.endswith("resigned today")
    assert confidence < read("The harbour master resigned today").confidence


@pytest.mark.parametrize(
    "text",
    [
        "שלום 123 עולם",
        "מחיר 50% (בערך)",
        "الساعة 20:15 مساءً اليوم",
        "فوز 3-1 على Real Madrid أمس",
        "Visit ירושלים today",
    ],
)
def test_logical_order_undoes_the_layout(text):
    from bidi import get_display

    shown = get_display(text).replace("ءً", "ًء")  # the reader gives a right-to-left word's marks backwards too
    assert shown != text
    assert in_logical_order(shown) == text


def columns(*choices):
    """Probabilities with a blank after each column, which is a glyph or a dictionary of them."""
    chances = np.zeros((2 * len(choices), len(GLYPHS)))
    chances[1::2, 0] = 1
    for n, choice in enumerate(choices):
        for glyph, chance in (choice if isinstance(choice, dict) else {choice: 1}).items():
            chances[2 * n, NUMBERS[glyph]] = chance
    return chances


def spelt(*choices):
    return in_logical_order(" ".join(word.text for word in spell(columns(*choices), lambda start, stop: ("", 0))))


def test_the_beam_sums_over_alignments():
    chances = np.zeros((2, len(GLYPHS)))
    chances[:, [0, NUMBERS["a"]]] = 0.6, 0.4
    assert likeliest(chances) == pytest.approx({"": 0.36, "a": 0.64})


def test_the_lexicon_settles_a_doubtful_letter_but_not_a_sure_one():
    assert spelt(*glyphs_of("бо"), {"п": 0.6, "л": 0.4}, *glyphs_of("ьше")) == "больше"
    assert spelt(*glyphs_of("бопьше")) == "бопьше"


@pytest.mark.parametrize("text", ["كتاب جديد في المدينة", "کتاب جدید برای کودکان"])
def test_shapes_that_arabic_and_persian_share_are_spelt_in_the_line_s_language(text):
    assert spelt(*glyphs_of(text)[::-1]) == text
