"""All that differs from one language to another, behind `language_for`.

To add a language, write a module or a folder here that defines `LANGUAGE`, and list it below.
"""

from functools import cache
from importlib import import_module

from .language import Language

_MODULES = {
    "en": "english",
    "ja": "japanese",
    "ko": "korean",
    "zh": "chinese",
}
CODES = tuple(_MODULES)


@cache
def language_for(code: str) -> Language:
    """Return the rules of the language with this ISO 639-1 code.

    A language that is not listed is split as English is, and has no other rules.

    >>> language_for("en").singular("straps"), language_for("de").singular("glas")
    ('strap', 'glas')
    """
    if code not in _MODULES:
        return Language(language_for("en").splitting)
    language: Language = import_module(f".{_MODULES[code]}", __name__).LANGUAGE
    return language
