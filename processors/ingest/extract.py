"""Run the tagger over reviews. The result depends only on their words, stars and the tagger."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import msgspec
from msgspec import Struct

from ...models.tagger.reading import Reading
from ...models.tagger.stance import rating_prior
from ...models.tagger.tagger import Tagger
from ...models.tagger.taggers import Taggers
from ...models.text.detection import detect_language, script_language
from ..database.tokens import tokens_of
from ..events import Field, Review


class Extraction(Struct, array_like=True, gc=False):
    """All that the tagger found in one review. It is stored whole."""

    language: str
    model: str | None = None
    """The tagger's label, or None if the language has no tagger."""
    title: Reading | None = None
    text: Reading | None = None

    def readings(self) -> list[tuple[Field, Reading]]:
        """List each field that the tagger read, with what it found there."""
        found: list[tuple[Field, Reading]] = [("title", self.title)] if self.title else []
        if self.text:
            found.append(("text", self.text))
        return found


class EncodedExtraction(NamedTuple):
    """A review's extraction and search tokens, encoded to pass quickly between processes."""

    extraction: bytes
    tokens: str
    """The tokens for the word index, with spaces between them."""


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
        fields = [
            (reviews[at], extractions[at], f) for at in positions for f in _fields(reviews[at])
        ]
        # Where there are no stars the title stands in for them, so those texts are read after it.
        waits = [field == "text" and r.rating is None and bool(r.title) for r, _, field in fields]
        _read(tagger, [each for each, waiting in zip(fields, waits, strict=True) if not waiting])
        _read(tagger, list(compress(fields, waits)))
    return extractions


def _read(tagger: Tagger, fields: list[tuple[Review, Extraction, Field]]) -> None:
    """Run the tagger over these fields, and put each reading into its review's extraction."""
    texts = [review.text_of(field) for review, _, field in fields]
    given = (review.spans for review, _, _ in fields)
    spans = [None if each is None else [(at.start, at.end) for at in each] for each in given]
    priors = [f.title.score if f.title else rating_prior(review.rating) for review, f, _ in fields]
    for (_, found, field), reading in zip(fields, tagger.read(texts, spans, priors), strict=True):
        setattr(found, field, reading)


def extract_to_store(taggers: Taggers, reviews: Sequence[Review]) -> list[EncodedExtraction]:
    """Run the tagger and tokenise each review, which is all that needs no database."""
    encoded = map(encode_extraction, extract(taggers, reviews))
    return list(map(EncodedExtraction, encoded, map(tokens_of, reviews)))


def language_of(review: Review) -> str:
    """Detect a review's language. If it comes with spans, its script alone decides."""
    if review.spans is not None:
        return script_language(review.words)
    return detect_language(review.words, review.language)


def _fields(review: Review) -> tuple[Field, ...]:
    """Name the fields that the tagger should read. Given spans refer only to the text."""
    if review.deleted:
        return ()
    if not review.title or review.spans is not None:
        return ("text",) if review.text else ()
    return ("title", "text") if review.text else ("title",)
