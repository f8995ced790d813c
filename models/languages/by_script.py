"""The rules for code that is given text without its language, such as search and highlights.

English, Chinese and Korean share no script, so their stop words can be one list.
"""

from dataclasses import replace

from . import chinese, english, korean

LANGUAGE = replace(
    english.LANGUAGE, stop_words=chinese.LANGUAGE.stop_words | korean.LANGUAGE.stop_words
)
STOP_WORDS = LANGUAGE.stop_forms
is_content_word = LANGUAGE.is_content_word
