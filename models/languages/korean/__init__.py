"""Korean."""

import re
from dataclasses import replace
from pathlib import Path

from ..language import Language, word_set
from ..syllabic import SPLITTING, with_english_words
from .complaints import COMPLAINTS
from .particles import tidy_term
from .summary import SUMMARY

_STOP_WORDS = """
    너무 정말 진짜 아주 완전 그냥 조금 좀 많이 약간 살짝 딱 더 잘 다 안 못 또 꼭 것 거 수 때
    제 저 이 그 근데 그리고 그래도 하지만 그래서 같아요 같습니다 있어요 있습니다 있어서 있는
    합니다 했는데 해서 하고 입니다 생각
"""
_POLITE_ENDING = re.compile(r"(?<=니다|[어아해네세에예워와져려돼봐구군라]요) (?=[가-힣])")
"""A polite verb ending closes a sentence, and reviewers often put no full stop after it."""

LANGUAGE = with_english_words(
    Language(
        replace(SPLITTING, unmarked_end=_POLITE_ENDING, tidy_term=tidy_term),
        Path(__file__).parent,
        joins_words=True,
        stop_words=word_set(_STOP_WORDS),
        positive_words=word_set("만족 최고"),
        negative_words=word_set("실망 별로"),
        complaints=COMPLAINTS,
        summary=SUMMARY,
        spacy_pipeline="ko_core_news_md",
    )
)
