"""Scripts outside the default recognizer's dictionary, right-to-left pages and vertical text."""

import pickle
from difflib import SequenceMatcher

import numpy as np
import pytest

from holotext_mm import InputError, Reader
from holotext_mm.recognition.tesseract import parse_tesseract_output
from tests.support.script_pages import draw_columns, draw_rows, require_tesseract

HEBREW_ROWS = ["הספרים נמצאים על המדף", "השיעור מתחיל בשעה תשע", "המורה כתבה על הלוח"]
MIXED_ROW = "Пишите нам на адрес sales@example.org каждый день"


@pytest.fixture(scope="module")
def reader():
    return Reader(threads=1)


def create_reader(lang):
    require_tesseract(lang.split("+")[0])
    return Reader(threads=1, lang=lang)


def compute_similarity(actual, expected):
    return SequenceMatcher(None, actual, expected, autojunk=False).ratio()


@pytest.mark.parametrize(
    ("lang", "font_name", "text"),
    [
        ("rus", "DejaVuSans.ttf", "Книги стоят на верхней полке"),
        ("ell", "DejaVuSans.ttf", "Τα βιβλία είναι πάνω στο τραπέζι"),
        ("vie", "DejaVuSans.ttf", "Mọi người được nghỉ buổi chiều"),
        ("ara", "NotoNaskhArabic-Regular.ttf", "الكتب موجودة على الطاولة الكبيرة"),
        ("heb", "DejaVuSans.ttf", "החדרים 10 20 30 סגורים היום בגלל עבודות הצביעה"),
        ("kor", "NotoSansCJK-Regular.ttc", "우리는 내일 도서관에서 다시 만나기로 했다"),
        ("hin", "NotoSansDevanagari-Regular.ttf", "किताबें बड़ी मेज पर रखी हुई हैं"),
    ],
)
def test_script_is_unread_by_default_and_recognized_with_lang(reader, lang, font_name, text):
    image = draw_rows([text], font_name)
    lang_reader = create_reader(lang)
    reading = lang_reader(image)
    assert compute_similarity(reading.text, text) > 0.95 and lang_reader.can_spell(text)
    assert reading.rotation == 0 and not reading.unread_lines
    default_reading = reader(image)
    assert default_reading.unread_lines
    assert all((line.confidence or 0) < 0.9 for line in default_reading.unread_lines)


def test_latin_address_in_russian_line_is_recognized_without_lang(reader):
    reading = reader(draw_rows([MIXED_ROW]))
    assert "sales@example.org" in reading.text and reading.unread_lines


def test_lang_combines_both_recognizers_after_pickling():
    rows = [MIXED_ROW, "Delivery within three days", "Total 12.50", "на 25 лет"]
    reader = pickle.loads(pickle.dumps(create_reader("rus+eng")))
    assert [line.text for line in reader(draw_rows(rows)).lines] == rows


def test_lang_recognizes_russian_name_in_english_line():
    text = "Signed for Иван Петров, our agent in the northern region."
    assert create_reader("rus+eng")(draw_rows([text])).text == text


def test_upright_hebrew_is_not_rotated_without_lang(reader):
    reading = reader(draw_rows(HEBREW_ROWS, right_to_left=True))
    assert reading.rotation == 0 and len(reading.unread_lines) == 3


def test_right_to_left_columns_start_on_the_right():
    right_rows, left_rows = HEBREW_ROWS * 2, HEBREW_ROWS[::-1] * 2
    image = np.hstack(
        [draw_rows(rows, em=20, right_to_left=True) for rows in (left_rows, right_rows)]
    )
    reading = create_reader("heb")(image)
    assert reading.right_to_left and reading.rotation == 0
    assert reading.lines[0].polygon[:, 0].min() > image.shape[1] / 2
    assert [line.text for line in reading.lines] == right_rows + left_rows


@pytest.mark.parametrize(
    ("font_name", "columns"),
    [
        (
            "NotoSansCJK-Regular.ttc",
            ["「ケーキを買って、家に帰った」", "明日はもっと早く起きましょう。"],
        ),
        ("NotoSerifCJK-Regular.ttc", ["今天天气很好，我们去公园。", "他说：「明天再见吧。」"]),
    ],
)
def test_vertical_text_keeps_punctuation_and_small_kana(reader, font_name, columns):
    text = "".join(reader(draw_columns(columns, font_name)).text.split())
    assert compute_similarity(text, "".join(columns)) > 0.93, text


def test_rotated_horizontal_japanese_is_not_treated_as_vertical(reader):
    text = "明日はもっと早く起きましょう"
    assert reader(np.rot90(draw_rows([text], "NotoSansCJK-Regular.ttc"), -1)).text == text


@pytest.mark.parametrize("lang", ["", "rus+", "rus eng", "-l", "../rus", ["rus"], "ru", "rus+en"])
def test_malformed_lang_is_rejected(lang):
    with pytest.raises(InputError, match=r"lang must be Tesseract language codes .* got"):
        Reader(lang=lang)


def test_missing_model_error_names_its_package():
    require_tesseract("rus")
    with pytest.raises(InputError, match=r"no model for 'abc_def'.* tesseract-ocr-abc-def$"):
        Reader(lang="rus+abc_def")


def test_only_other_scripts_require_the_tesseract_program(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert Reader(threads=1, lang="eng+deu+chi_sim").can_spell("Straße")
    with pytest.raises(InputError, match=r"apt install tesseract-ocr tesseract-ocr-rus$"):
        Reader(lang="rus+eng")


def test_tesseract_output_takes_spaces_from_the_plain_text():
    rows = [
        f"5\t2\t1\t1\t1\t1\t{10 * i}\t0\t9\t20\t90\t{text}" for i, text in enumerate("우리는집")
    ]
    empty_words, words = parse_tesseract_output("\n".join([*rows, "\f우리는 집", ""]), 2)
    assert empty_words == [] and words[1] == (10, 9, "리", 0.9, False)
    assert [word.follows_space for word in words] == [True, False, False, True]
