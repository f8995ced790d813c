"""The splitting rules for each language."""

from .english import ENGLISH
from .language import Language


def rules_for(code: str) -> Language:
    """A language with no rules of its own is split as English is, at spaces and punctuation."""
    if code not in ("zh", "ja", "ko"):
        return ENGLISH
    from .syllabic import CHINESE, KOREAN  # Its patterns take a while to compile.

    return KOREAN if code == "ko" else CHINESE
