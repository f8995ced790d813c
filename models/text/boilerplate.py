"""Blank out what a site adds to a review, such as "Read more", since it is not the customer's.

Every repetition in these patterns has a limit, so that no text can make them slow.
"""

import re

TRANSLATED = "(Translated by Google)"
_ORIGINAL = "(Original)"
_BBCODE_BLOCKS = r"h[1-6]|hr|list|olist|\*|table|tr|td|th|quote|code"
_BBCODE_INLINE = "b|i|u|s|strike|spoiler|noparse|url|color|size|font|center|img"
_NOTHING = (
    r"none|nothing|nil|n/?a|no|nope|no (?:cons|pros|complaints|negatives?|positives?|comments?)"
    r"|(?:none|nothing)(?: really| at all| so far| yet| much| to (?:say|report|dislike))"
)
_NOTICES = {
    "READ MORE": r"READ MORE(?=\s{0,9}\Z)",
    "media c": r"(?:Video Player is loading\.\s{0,99})?"
    r"[Tt]he media could not be loaded(?:, either because [^.]{1,99})?\.?",
    "5 stars": r"(?m:^)\s{0,99}\d[.,]\d out of 5 stars",
    "Reviewed in ": r"Reviewed in [^\n.]{2,40} on (?:\w{3,9} \d\d?,|\d\d? \w{3,9}) \d{4}",
    "Verified": r"(?m:^)\W{0,9}(?:(?:Trip|Not) Verified ?\||Verified (?:Purchase|Buyer)(?m:\s?$))",
    "G2.com": r"Review collected by and hosted on G2\.com\.?",
    "No ": r"\bNo (?:Negative|Positive)(?m:\s?$)",
    "[": r"\[This review was collected as part of a promotion\.?\]"
    rf"|(?i:\[img\][^\[]{{0,500}}\[/img\]|\[/?(?:{_BBCODE_BLOCKS})(?:=[^\]\n]{{0,200}})?\])",
    "评": r"此用户(?:没有|未及时|未)填写评[价论](?:内容)?[。!！]?|您没有填写内容[,，]默认好评"
    r"|(?:评价方未及时做出评价[,，] ?)?系统默认好评[。!！]?|该用户觉得商品[^。]{1,20}好评",
}
"""Each pattern is keyed by some text that any match holds, which is far quicker to look for."""
_SEARCHES = [(piece[0], piece, re.compile(pattern)) for piece, pattern in _NOTICES.items()]
_OPENING = re.compile(
    r"\s{0,9}Th(?:ere are no comments available for this review"
    r"|(?:is|e) (?:guest|user|customer|buyer|reviewer) did(?: not|n['’]t) (?:leave|write) a(?:ny)? "
    r"(?:written )?(?:comments?|review)(?:, and [^.]{1,40})?"
    r"|e (?:host canceled this )?reservation [^.]{1,60}\. This is an automated posting"
    r"|is review was collected as part of a promotion)\.?"
)
_CLOSING = re.compile(
    r"(?:(?:Read|Show|See) (?:[Mm]ore|[Ll]ess)|(?:\.\.\.|…) ?(?:More|(?:read|show|see) more)"
    r"|(?:One|[\d,]{1,9}) (?:people|persons?) found this (?:review )?helpful)[.\s]{0,9}\Z"
)
_LAST_WORDS = ("ore", "ess", "helpful")
_INLINE = re.compile(rf"\[/?(?:{_BBCODE_INLINE})(?:=[^\]\n]{{0,500}})?\]", re.IGNORECASE)
_EMPTY_SIDE = re.compile(
    rf"\b(?:pros|cons|likes|dislikes):\s{{0,9}}(?:{_NOTHING})[.! ]{{0,9}}(?=[\r\n]|\Z)",
    re.IGNORECASE,
)
_NO_COMMENT = re.compile(
    r"\W{0,9}(?:no (?:comments?|review|text|content|title|written review|review text|feedback)"
    r"(?: (?:was )?(?:provided|given|left|available|entered))?|rating only|sin comentarios"
    r"|sem coment[aá]rios?|kein kommentar|pas de commentaire)\W{0,9}",
    re.IGNORECASE,
)


def without_boilerplate(text: str) -> str:
    """Return the text with each notice replaced by as many spaces, so that offsets stay valid.

    >>> without_boilerplate("Very [b]bad[/b]READ MORE").split()
    ['Very', 'bad']
    """
    if len(text) < 50 and _NO_COMMENT.fullmatch(text):
        return " " * len(text)
    if ":" in text:
        text = _EMPTY_SIDE.sub(_as_break, text)
    for first, piece, notice in _SEARCHES:
        if first in text and piece in text:
            text = notice.sub(_as_break, text)
    if opening := _OPENING.match(text):
        text = _as_break(opening) + text[opening.end() :]
    if text.rstrip(". \r\n").endswith(_LAST_WORDS):
        text = text[:-60] + _CLOSING.sub(_as_break, text[-60:])
    if "[" in text:
        text = _INLINE.sub(lambda tag: " " * len(tag[0]), text)
    return _translation_only(text) if "(" in text and TRANSLATED in text else text


def _as_break(notice: re.Match[str]) -> str:
    return "\n".ljust(len(notice[0]))


def _translation_only(text: str) -> str:
    """Blank out all but Google's translation. The original may stand before it or after it."""
    start = text.index(TRANSLATED) + len(TRANSLATED)
    translation = text[start:].partition(_ORIGINAL)[0]
    if not translation.strip():
        return text.replace(TRANSLATED, " " * len(TRANSLATED))
    return (" " * start + translation).ljust(len(text))
