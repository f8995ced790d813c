"""Chinese."""

from pathlib import Path

from ..language import Language, word_set
from ..syllabic import SPLITTING, with_english_words
from .complaints import COMPLAINTS
from .summary import SUMMARY

_STOP_CHARACTERS = """
    的了是在我你他她它们这那就也都还很太挺有和与但而又不没吧啊呀哦吗呢个一些么得地着过把被给到说要
"""

LANGUAGE = with_english_words(
    Language(
        SPLITTING,
        Path(__file__).parent,
        joins_words=True,
        stop_words=frozenset(_STOP_CHARACTERS.strip()),
        positive_words=word_set("满意 喜欢"),
        negative_words=word_set("失望 垃圾"),
        complaints=COMPLAINTS,
        summary=SUMMARY,
        spacy_pipeline="zh_core_web_sm",
    )
)
