"""Chinese and Korean, read a character at a time, so that neither needs a dictionary."""

import html
import re
from functools import lru_cache

from . import emoji, english
from .korean import tidy_term
from .language import Case, Language, Role, Word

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
    """Latin letters, digits, punctuation and markup mean what they do in English.

    >>> interpret("好").form, interpret("ㅠㅠㅠ").form, interpret("！").role.name
    ('好', ':(', 'STOP')
    """
    if _is_weeping(token):
        return Word(emoji.FROWN, Role.EMOTICON)
    if _is_syllabic(form := html.unescape(token)):
        return Word(form if form in _ROLES else form[0], _ROLES.get(form, Role.WORD), Case.NONE)
    return english.interpret(token)


CHINESE = Language(english.token_pattern(_WORD), interpret, syllabic=True)
KOREAN = Language(
    CHINESE.token,
    interpret,
    syllabic=True,
    # A polite verb ending closes a sentence, and reviewers often leave it at that.
    unmarked_end=re.compile(r"(?<=니다|[어아해네세에예워와져려돼봐구군라]요) (?=[가-힣])"),
    tidy_term=tidy_term,
)
