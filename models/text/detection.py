"""Which language a review is in. Ordinary English is known at a glance; CLD2 judges the rest."""

import re
from functools import cache, lru_cache
from pathlib import Path

_GLANCE, _SAMPLE = 100, 600
"""In characters: how much is checked for common English words, and how much at most is read."""

# None of these is also a common word of another language, as "was", "is", "to" and "super" are.
_PLAINLY_ENGLISH = frozenset(
    """the and this that these they with very but not have has had you your it it's its are were
    would from when what just only than too out does don't doesn't didn't been really much well
    love loved loves great good nice bad poor better easy cute pretty beautiful awesome amazing
    awful works work worked bought buy price quality size small big cheap stars recommend happy
    thanks thank comfortable disappointed value gift stay clean lovely wonderful broke worst
    """.split()  # noqa: SIM905
)
_ENGLISH_SHARE = 0.66
_HAN = re.compile(r"[\u3400-\u9fff\uf900-\ufaff]")
_HANGUL = re.compile(r"[\uac00-\ud7a3\u3131-\u318e\u1100-\u1112]")
_KANA = re.compile(r"[\u3041-\u3096\u30a1-\u30fa]")
_EAST_ASIAN = re.compile(r"[\u1100-\u1112\u3041-\u318e\u3400-\u9fff\uac00-\ud7a3]")
_LATIN_WORD = re.compile(r"[a-zA-Z]{2,}")
_OTHER_ALPHABET = re.compile(r"[\u0370-\u1dff]{3}")
_WORD = re.compile(r"(?:[^\W\d_]|[\u0900-\u0dff\u0e31-\u0e4e])+(?:'\w+)?")
_GUESSABLE = frozenset({"de", "es", "fr", "id", "it", "nl", "pl", "pt", "sv", "tr", "vi"})
"""On a few words, CLD2's guess of a language rarer than these is more often odd English."""

_OTHER_NAMES = {
    "en": "en eng english",
    "zh": "zh zho chi cmn cn chinese mandarin 中文 简体中文 繁體中文 汉语",
    "ko": "ko kor kr korean 한국어",
    "ja": "jpn jp 日本語",
    "de": "deu ger deutsch",
    "es": "spa español espanol",
    "fr": "fra fre français francais",
    "it": "ita italiano",
    "pt": "por português portugues",
    "nl": "nld dut nederlands",
    "ru": "rus русский",
    "no": "nb nob norsk",
    "he": "he iw heb",
    "jv": "jv jw",
}
_CODES = {name: code for code, names in _OTHER_NAMES.items() for name in names.split()}


def detect_language(text: str, stated: str | None = None) -> str:
    """An ISO 639-1 code: the stated language if it names one, else the text's. In doubt, "en".

    >>> [detect_language(text) for text in ("A++", "Nice dress, très chic", "Muy bueno", "很好")]
    ['en', 'en', 'es', 'zh']
    >>> detect_language("Ok", "zh_CN"), detect_language("Sehr gut", "n/a")
    ('zh', 'de')
    """
    if stated and (code := language_code(stated[:40])):
        return code
    if not text.isascii() and (code := _east_asian(text[:_SAMPLE])):
        return code
    opening = text[:_GLANCE].lower().split()
    if len(_PLAINLY_ENGLISH.intersection(opening)) * 7 >= len(opening):
        return "en"
    return _judge(_WORD.findall(text[:_SAMPLE].lower()))


def script_language(text: str) -> str:
    """The bundled model that can best read this script.

    >>> [script_language(text) for text in ("Très bien", "iPhone屏幕", "배송 빨라요")]
    ['en', 'zh', 'ko']
    """
    code = None if text.isascii() else _east_asian(text[:_SAMPLE])
    return "zh" if code == "ja" else code or "en"


@lru_cache(maxsize=256)
def language_code(stated: str) -> str | None:
    """The code for a name such as "en-US", "zh_CN" or "English"; None if it names no language."""
    name = re.split(r"[-_ (,;]", stated.strip().lower())[0]
    if name in _CODES:
        return _CODES[name]
    import pycld2

    known = (code for full, code in pycld2.LANGUAGES if name in (full.lower(), code))
    return next((_CODES.get(code, code) for code in known if len(code) == 2), None)


def _east_asian(text: str) -> str | None:
    """One character says about as much as a word, so a brand name does not outvote them."""
    if not _EAST_ASIAN.search(text):
        return None
    han, hangul, kana = (len(script.findall(text)) for script in (_HAN, _HANGUL, _KANA))
    latin = _LATIN_WORD.findall(text.lower())
    # A lone kana is a shrug's face, and English with a dish's name in it is still English.
    english = len(latin) + 2 * len(_PLAINLY_ENGLISH.intersection(latin))
    if han + hangul + kana * (kana > 1) < max(1, english):
        return None
    if hangul > han + kana:
        return "ko"
    return "ja" if kana * 5 > han else "zh"


def _judge(words: list[str]) -> str:
    text = " ".join(dict.fromkeys(words))
    is_latin = not _OTHER_ALPHABET.search(text)
    if is_latin and _passes_for_english(words):
        return "en"
    import pycld2

    for best_effort in (False, True):
        _, _, ((_, found, _, _), *_) = pycld2.detect(text, isPlainText=True, bestEffort=best_effort)
        code = language_code(found)
        if code in (*_GUESSABLE, "en") or (code and (len(set(words)) > 5 or not is_latin)):
            return code or "en"
    return "en"


def _passes_for_english(words: list[str]) -> bool:
    """CLD2 takes "Elegant blouse" for French, so a text of English words is never shown to it."""
    known = sum(map(len, filter(_common_english().__contains__, words)))
    return len(set(words)) < 2 or known >= _ENGLISH_SHARE * sum(map(len, words))


@cache
def _common_english() -> frozenset[str]:
    """The 10,000 commonest words of English reviews."""
    return frozenset(Path(__file__).with_name("english-words.txt").read_text("utf-8").split())
