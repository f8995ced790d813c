"""Japanese. No tagger for it is bundled, but one that a user trains reads it by the character."""

from .language import Language
from .syllabic import SPLITTING

LANGUAGE = Language(SPLITTING)
