import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectstream.models.text.detection import detect_language, script_language

TEXTS = {
    "en": [
        *("", "Ok", "A++", "Super", "5/5", "👍👍", "¯\\_(ツ)_/¯", "Nice dress, très chic"),
        *(
            "Elegant blouse",
            "Ok product",
            "Orders" + " ORD0001" * 50,
            "The 麻婆豆腐 was very good and not too hot",
        ),
    ],
    "es": [
        "Muy bueno",
        "No lo recomiendo",
        "Pros:\nLa tela es suave",
        "La tela es bonita pero la talla es pequeña.",
    ],
    "de": [
        "Sehr gut",
        "Die Hose war mir zu lang",
        "Ware war top, gerne wieder",
        "Der Akku hält nicht lange.",
    ],
    "fr": ["Livraison rapide et produit conforme"],
    "pt": ["Produto de ótima qualidade"],
    "ru": ["Отлично", "Хороший товар, быстрая доставка"],
    "ja": ["とても良い", "価格相応", "品質満足", "配送が早くて助かりました"],
    "he": ["מוצר מעולה"],
    "hi": ["बहुत अच्छा"],
    "zh": [
        "好",
        "iPhone 15 Pro 屏幕很好",
        "質量很好",
        "物流超快",
        "價格實惠",
        "服務態度差",
        "Cons:\n差",
    ],
    "ko": ["굿", "Galaxy S24 배송 빨라요"],
}


@pytest.mark.parametrize(("code", "text"), [(c, t) for c, texts in TEXTS.items() for t in texts])
def test_language_of_a_text(code, text):
    assert detect_language(text) == code


@pytest.mark.parametrize(
    ("stated", "code"),
    [
        *[("en-US", "en"), ("English", "en"), ("zh_CN", "zh"), ("KO", "ko"), ("Swedish", "sv")],
        *[("pt-BR", "pt"), ("Deutsch", "de"), ("", "es"), ("unknown", "es"), ("xx", "es")],
    ],
)
def test_a_usable_stated_language_wins(stated, code):
    assert detect_language("Excelente producto, gracias", stated) == code


@pytest.mark.parametrize(
    ("text", "stated", "code"),
    [
        ("배송이 빨라요", "en-US", "ko"),
        ("Хороший товар, быстрая доставка", "english", "ru"),
        ("The lid is very good and the price too", "zh", "en"),
        ("最高", "ja", "ja"),
        ("(Translated by Google) Very good food (Original) 很好吃，服务也很好", "zh", "en"),
    ],
)
def test_a_stated_language_yields_to_a_text_in_another_script(text, stated, code):
    assert detect_language(text, stated) == code


@given(st.text(st.characters(exclude_categories=())), st.none() | st.text())
def test_any_text_has_a_code_and_a_model(text, stated):
    assert len(detect_language(text, stated)) == 2
    assert script_language(text) in ("en", "zh", "ko")
