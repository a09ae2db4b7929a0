import pytest
from hypothesis import given
from hypothesis import strategies as st
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from model.text.detection import detect_language, market_languages, read_as
from model.text.languages import LANGUAGES


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("La tapa no cierra y el servicio es muy malo", "es"),
        ("Der Deckel ist nicht dicht, und das nervt", "de"),
        ("Крышка не закрывается, и это плохо", "ru"),
        ("這家餐廳的服務非常好", "zh"),
        ("物流很快质量不错下次还会再来", "zh"),
        ("事发学校校长已被停职检查", "zh"),
        ("電池交換の対応が最悪", "ja"),
        ("LA TAPA NO CIERRA Y EL SERVICIO ES MUY MALO", "es"),
        (f"https://example.com/{'x' * 200} La tapa no cierra y el servicio es muy malo", "es"),
        ("The 餃子 were cold and the waiter was rude", "en"),
        ("로그인이 안됩니다 빨리 고쳐주세요", "ko"),
        ("<p>The lid leaks all over\x7f the counter</p> https://ejemplo.es/la-tapa-no-cierra", "en"),
        *((terse, "en") for terse in ("Gr8, thx", "The lid is a de luxe one", "Tirimisu flavr", "Top!", "👍", "")),
    ],
)
def test_a_foreign_text_is_told_from_a_terse_or_misspelt_one(text, code):
    assert read_as(*detect_language(text), ["en"]) == code


def test_every_language_with_a_dictionary_can_be_chosen():
    assert set(SUPPORTED_LANGUAGES) <= set(LANGUAGES)


@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_any_text_has_a_known_language_or_none(text):
    assert detect_language(text).code in (*LANGUAGES, None)


@pytest.mark.parametrize(
    ("sure", "languages"),
    [
        ({}, ["en"]),
        ({"de": 900, "en": 10}, ["de"]),
        ({"en": 5000, "es": 150}, ["en"]),
        ({"fr": 480, "nl": 440, "en": 90, "af": 3}, ["fr", "nl", "en"]),
        ({"de": 500, "en": 400}, ["en", "de"]),
        ({"id": 7000, "ms": 400}, ["id"]),
    ],
)
def test_a_market_has_the_languages_that_are_more_than_a_stray_few(sure, languages):
    assert market_languages(sure, "en") == languages
