"""Run the tagger's network over reviews. The result depends only on the text and the tagger."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from ...models.tagger.reading import Reading
from ...models.tagger.taggers import Taggers
from ...models.text.detection import detect_language, script_language
from ..database.tokens import tokens_of
from ..events import Field, Review


class Extraction(Struct, array_like=True, gc=False):
    """All that the tagger found in one review. It is stored whole."""

    language: str
    model: str | None = None
    """None if the language has no tagger."""
    title: Reading | None = None
    text: Reading | None = None

    def readings(self) -> list[tuple[Field, Reading]]:
        found: list[tuple[Field, Reading]] = [("title", self.title)] if self.title else []
        if self.text:
            found.append(("text", self.text))
        return found


class Extracted(NamedTuple):
    """What is worked out from a review before it is stored, in a form that is quick to pass on."""

    extraction: bytes
    tokens: str
    """For the index of words."""


encode_extraction = msgspec.json.Encoder().encode
decode_extraction = msgspec.json.Decoder(Extraction).decode


def extract(taggers: Taggers, reviews: Sequence[Review]) -> list[Extraction]:
    """Run each language's tagger once, over all its titles and texts."""
    extractions = [Extraction(language_of(review)) for review in reviews]
    members: dict[str, list[int]] = defaultdict(list)
    for at, extraction in enumerate(extractions):
        members[extraction.language].append(at)
    for language, positions in members.items():
        if not (tagger := taggers.get(language)):
            continue
        label = tagger.card.label
        for at in positions:
            extractions[at].model = label
        fields = [(at, field) for at in positions for field in _fields(reviews[at])]
        texts = [reviews[at].text_of(field) for at, field in fields]
        given = (reviews[at].spans for at, _ in fields)
        spans = [None if s is None else [(g.start, g.end) for g in s] for s in given]
        for (at, field), reading in zip(fields, tagger.read(texts, spans), strict=True):
            setattr(extractions[at], field, reading)
    return extractions


def extract_to_store(taggers: Taggers, reviews: Sequence[Review]) -> list[Extracted]:
    encoded = map(encode_extraction, extract(taggers, reviews))
    return list(map(Extracted, encoded, map(tokens_of, reviews)))


def language_of(review: Review) -> str:
    words = f"{review.title}\n{review.text or ''}" if review.title else review.text or ""
    if review.spans is not None:
        return script_language(words)
    return detect_language(words, review.language)


def _fields(review: Review) -> tuple[Field, ...]:
    if review.deleted:
        return ()
    if not review.title or review.spans is not None:
        return ("text",) if review.text else ()
    return ("title", "text") if review.text else ("title",)
