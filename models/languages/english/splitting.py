"""English tokens and what they mean for splitting sentences."""

import html
import re
import unicodedata
from functools import lru_cache

from ...text import emoji, markup
from ...text.splitting import Case, Role, SplittingRules, Word

_APOSTROPHE = r"(?:['’‘`´]|&(?:amp;)?(?:#0?39|#[xX]27|#8217|apos|rsquo);)"
_ACCENT = r"(?:&\w(?:acute|grave|uml|tilde|circ|cedil);|&#2[2-5]\d;|[\u0300-\u036f\xad])"
_WORD_ENDINGS = (
    rf"{_APOSTROPHE}[tT]\b",
    rf"{_ACCENT}[^\W_]{{0,40}}",
    r"(?<=\d)[.,:]\d{1,9}",  # 4.5
    r"(?<=\b[a-zA-Z])(?:\.[a-zA-Z]\b){1,5}\.",  # e.g.
    r"\.(?:com|net|org)\b",
)
_OTHER_TOKENS = (
    r"[.!?…。！？]{1,40}",
    rf"{_APOSTROPHE}(?i:s|ve|ll|re|d|m)\b",
    markup.LINE_BREAK,
    markup.CLOSED_UP_TAG,
    markup.ENTITY,
    emoji.EMOTICON,
    r"\S",
)

_FORMS_BY_ROLE = {
    Role.CONJUNCTION: "and so",
    Role.OPENER: "my mine our your its their there after before when if once since not no never "
    "very too way only just also even still now then sometimes every some would could should "
    "won't don't doesn't didn't can't isn't wasn't had has have was is does did got took came "
    "unfortunately sadly what why how",
    Role.PRONOUN: "i we you he she it they me us him her them this that these those one the a an",
    Role.ABBREVIATION: "mr mrs ms dr st vs approx incl esp ave blvd",
    Role.PROS: "pro pros positives advantages pluses plusses likes liked upsides strengths good",
    Role.CONS: "con cons negatives disadvantages minuses dislikes disliked downsides drawbacks "
    "weaknesses bad",
    Role.VERDICT: "overall summary verdict conclusion update edit",
    Role.CONTRAST: "but although though however yet while whereas except ;",
    Role.PLUS: "+",
    Role.COMMA: ", (",
    Role.COLON: ":",
    Role.DASH: "-",
    Role.CLOSER: "\" ' ) ]",
}
_ROLES = {form: role for role, forms in _FORMS_BY_ROLE.items() for form in forms.split()}
_STRAIGHTEN = str.maketrans("’‘`´“”„「」–—−。、", '\'\'\'\'"""""---.,', "\xad")
_STRETCHED = re.compile(r"([a-z])\1{2,}")
_LONG_NUMBER = re.compile(r"\d{3,}")


@lru_cache(maxsize=60_000)
def interpret(token: str) -> Word:
    """Tidy a token's spelling and say what part it plays.

    >>> interpret("ISN&#39;T").form, interpret("Sooooo").form, interpret("<br />").role.name
    ("isn't", 'soo', 'LINE_BREAK')
    """
    if not token.isalnum():
        if not token:
            return Word("", Role.TEXT_END)
        if markup.is_invisible(token) and not markup.is_line_break(token):
            return Word("", Role.IGNORED)
        token = html.unescape(token.replace("&amp;", "&"))
        if markup.is_line_break(token):
            return Word("", Role.LINE_BREAK)
        if mood := emoji.mood(token):
            return Word(mood, Role.EMOTICON)
    form = token.lower()
    if not form.isascii():
        form = unicodedata.normalize("NFKD", form.translate(_STRAIGHTEN))
        form = "".join(letter for letter in form if not unicodedata.combining(letter))
    if not any(map(str.isalnum, form)):
        return _punctuation(form)
    form = _LONG_NUMBER.sub("100", _STRETCHED.sub(r"\1\1", form))
    return Word(form, _ROLES.get(form, Role.WORD), _case(token))


def _punctuation(form: str) -> Word:
    if "?" in form or "!" in form:
        return Word("?" if "?" in form else "!", Role.STOP)
    if form.startswith("."):
        return Word(".", Role.STOP) if form == "." else Word("...", Role.ELLIPSIS)
    if "!" <= form <= "~" or form in ("€", "£"):
        return Word(form, _ROLES.get(form, Role.SYMBOL))
    return Word("", Role.IGNORED)


def _case(token: str) -> Case:
    if not token[0].isupper():
        return Case.LOWER
    return Case.UPPER if len(token) > 1 and token.isupper() else Case.CAPITALISED


def token_pattern(word: str) -> str:
    """Extend a language's pattern for words to match links, markup, punctuation and emoticons."""
    return f"(?! )({'|'.join((markup.LINK, word, *_OTHER_TOKENS))})"


SPLITTING = SplittingRules(
    token_pattern(rf"[^\W_]{{1,40}}(?:(?! )(?:{'|'.join(_WORD_ENDINGS)})){{0,4}}"), interpret
)
