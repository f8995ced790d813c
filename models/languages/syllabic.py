"""What Chinese, Japanese and Korean share. Each is read by the character, with no dictionary."""

import html
import re
from dataclasses import replace
from functools import lru_cache

from ..text import emoji
from ..text.splitting import Case, Role, SplittingRules, Word
from . import english
from .language import Language

CHARACTERS = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_JAMO = r"\u3131-\u318e"
_FORMS_BY_ROLE = {
    Role.PROS: "优点 優點 优势 장점 좋은점",
    Role.CONS: "缺点 缺點 不足 단점 아쉬운점",
    Role.VERDICT: "总结 總結 总评 총평 결론",
    Role.PRONOUN: "的 了 很 也 挺",
    Role.CONTRAST: "但 却 卻",
}
_ROLES = {form: role for role, forms in _FORMS_BY_ROLE.items() for form in forms.split()}
_HEADINGS = "|".join(form for form in _ROLES if len(form) > 1)
_WORD = (
    rf"(?:{_HEADINGS})(?=[:：\n\r<]| |\Z)|[{CHARACTERS}]|[{_JAMO}]{{1,40}}|\d{{1,9}}[.:]\d{{1,9}}"
    rf"|[^\W_{CHARACTERS}{_JAMO}]{{1,40}}"
)
_is_syllabic = re.compile(rf"[{CHARACTERS}{_JAMO}]+").fullmatch
_is_weeping = re.compile("[ㅠㅜ]+").fullmatch


@lru_cache(maxsize=60_000)
def interpret(token: str) -> Word:
    """Say what part a token plays. Anything in another script means what it does in English.

    >>> interpret("好").form, interpret("ㅠㅠㅠ").form, interpret("！").role.name
    ('好', ':(', 'STOP')
    """
    if _is_weeping(token):
        return Word(emoji.FROWN, Role.EMOTICON)
    if _is_syllabic(form := html.unescape(token)):
        return Word(form if form in _ROLES else form[0], _ROLES.get(form, Role.WORD), Case.NONE)
    return english.splitting.interpret(token)


SPLITTING = SplittingRules(english.splitting.token_pattern(_WORD), interpret, syllabic=True)


def with_english_words(language: Language) -> Language:
    """Add English's word lists to a language in which the words in Latin letters are English."""
    latin = english.LANGUAGE
    return replace(
        language,
        stop_words=language.stop_words | latin.stop_words,
        demonstratives=latin.demonstratives,
        phrase_endings=latin.phrase_endings,
        singular=latin.singular,
        negation=latin.negation,
        intensifiers=latin.intensifiers,
        positive_words=language.positive_words | latin.positive_words,
        negative_words=language.negative_words | latin.negative_words,
    )
