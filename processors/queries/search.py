"""Find the reviews that say something, in any words. It needs no index but that of words."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from sqlalchemy import exists, select

from ...models.arrays import Floats, Ints
from ...models.discovery.word_pieces import WordPieces
from ...models.errors import UserError
from ...models.languages import language_for
from ...models.languages.by_script import STOP_WORDS
from ...models.problems.search import rank
from ...models.problems.wording import LONGEST
from ...models.quoting import tidy, tidy_input
from ...models.tagger.reading import Span
from ...models.tagger.taggers import Taggers
from ...models.text.clauses import clause_bounds
from ...models.text.detection import script_language
from ...models.text.segments import segment
from .. import reviews
from ..corpora import in_use, last_review_key
from ..database import word_index
from ..database.bulk import among, columns, select_among
from ..database.schema import review_tags, stored_reviews
from ..database.tokens import word_tokens
from ..encoding import Encoding
from ..events import Mention
from ..ingest.verdicts import SIGN_OF
from . import HITS_SHOWN
from .clauses import WRITTEN
from .selection import Selection

_READ_WHOLE = 2000
"""A selection of up to this many reviews, and two more for each hit wanted, is read whole."""
_CANDIDATES = 1000
"""From a larger one, the word index chooses this many reviews, and two more for each hit."""
_COMPLAINING = 0.75
"""For a complaint, this share of those must complain. The tagger may have misread the rest."""
_LONGEST_READ, _LONGEST_SENTENCE = 10_000, 400
_MOST_WORDS = 12
"""How many of a query's words are looked up in the index, the longest first."""
_WORDS_LIKE = 16
"""How many similar words are looked up with each of those."""
_LIKE_ABOVE = 0.3
"""The least cosine of a similar word."""
_WEAKEST_HIT = 0.2
_WORTH_WARMING = 20_000
_TAGGERS = Taggers()
_review, _tags = stored_reviews.c, review_tags.c


class Hit(Struct):
    """A review that a search found, with the sentence that matches."""

    review_id: str
    product_id: str | None
    category: str
    rating: float | None
    sentence: str
    score: float
    """From 0 to 1. It orders one search's hits, and is no probability."""


class _Passage(NamedTuple):
    """A clause of a review that may be a hit."""

    review_key: int
    clause: str
    side: float
    text: str
    sentence: Span


def search(
    selection: Selection, encoding: Encoding, text: str, *, top: int = HITS_SHOWN
) -> list[Hit]:
    """Find the `top` reviews that say `text` in any words, the best first and each once."""
    text = tidy_input(text)
    if len(text) > LONGEST or not word_tokens(text):
        raise UserError(f"Search for a word or a phrase, of up to {LONGEST} characters.")
    found = [
        each for own in _languages(selection, text) for each in _found(own, encoding, text, top)
    ]
    best = sorted(found, key=lambda each: -each[0])[:top]
    stored = reviews.with_keys(selection.db, [passage.review_key for _, passage in best])
    return [
        Hit(
            *(review.review_id, review.product_id, review.category, review.rating),
            _quoted(passage),
            round(min(score, 1), 3),
        )
        for (score, passage), (*_, review) in zip(best, stored, strict=True)
    ]


def warm_up(encoding: Encoding) -> None:
    """Load the encoder ahead of a large shop's first search, which would otherwise wait for it."""
    with suppress(UserError):
        with encoding.database.read() as db:
            sizes = in_use(db)
        if sum(sizes.values()) >= _WORTH_WARMING:
            language = max(sizes, key=sizes.__getitem__).language
            encoding.load(language).word_pieces.words_like("review", 1)
            _TAGGERS.get(language)


def _languages(selection: Selection, text: str) -> list[Selection]:
    """Split a selection by language, for a search.

    The text's own language, or else the commonest, is searched whole. In any other, only the
    reviews that have the text's words are.
    """
    languages = list(dict.fromkeys(corpus.language for corpus in selection.corpora))
    main = own if (own := script_language(text)) in languages else next(iter(languages), None)
    has_words = _review.key.in_(word_index.holding(selection.db, word_tokens(text)))
    chosen = []
    for language in languages:
        corpora = tuple(corpus for corpus in selection.corpora if corpus.language == language)
        alike = replace(selection, corpora=corpora)
        if language == main:
            chosen.append(alike)
        elif any(corpus.model for corpus in corpora):
            chosen.append(alike.narrowed(has_words))
    return chosen


def _found(
    selection: Selection, encoding: Encoding, text: str, top: int
) -> list[tuple[float, _Passage]]:
    """Score the best clause of each likely review, in a selection that has one language."""
    language = selection.corpora[0].language
    whole = _READ_WHOLE + 2 * top
    query = select(_review.key).where(*selection.where()).limit(whole + 1)
    if not (keys := list(selection.db.scalars(query))):
        return []
    pieces = encoding.load(language).word_pieces
    is_complaint = _is_complaint(text)
    if len(keys) > whole:
        most = _CANDIDATES + 2 * top
        keys = likely_reviews(selection, text, pieces, most, is_complaint=is_complaint)
    if not (passages := list(_passages(selection, keys, language))):
        return []
    clauses, wanted = [each.clause for each in passages], set(word_tokens(text))
    holders = set(_holders(selection, text).tolist())
    exact = [p.review_key in holders and wanted <= set(word_tokens(p.clause)) for p in passages]
    sides = np.array([each.side for each in passages], np.float32)
    embed = encoding.embedder(language)
    scores = rank(text, is_complaint, clauses, sides, np.array(exact), top, pieces, embed)
    best: dict[int, tuple[float, _Passage]] = {}
    for row in sorted(scores, key=lambda row: -scores[row]):
        if scores[row] >= _WEAKEST_HIT or exact[row]:
            best.setdefault(passages[row].review_key, (max(scores[row], 0), passages[row]))
    return list(best.values())


def _is_complaint(text: str) -> bool:
    """Return whether the tagger finds a complaint in a query, and no praise."""
    if not (tagger := _TAGGERS.get(script_language(text))):
        return False
    sides = {found.polarity for found in tagger.read([text])[0].findings}
    return "negative" in sides and "positive" not in sides


def likely_reviews(
    selection: Selection, text: str, pieces: WordPieces, most: int, *, is_complaint: bool = False
) -> list[int]:
    """List the keys of the selected reviews whose words are most like a text's.

    If the text is a complaint, most of them must complain of something. Otherwise the many that say
    "easy to use" would crowd out the few that say "hard to use".
    """
    scores = _word_scores(selection, text, pieces)
    if not is_complaint:
        return _best_selected(selection, scores, most)
    complains = exists().where(_tags.review_key == _review.key, _tags.mentions.like('%"negative"%'))
    keys = _best_selected(selection.narrowed(complains), scores, int(_COMPLAINING * most))
    scores[keys] = 0
    return keys + _best_selected(selection, scores, most - len(keys))


def _best_selected(selection: Selection, scores: Floats, most: int) -> list[int]:
    """List the selected reviews' keys that have the highest scores, which are indexed by key."""
    keys = np.flatnonzero(scores)[::-1]
    keys, size, kept = keys[np.argsort(-scores[keys], kind="stable")], 2 * most, keys[:0]
    # Listing all that are selected would take longer than the rest of a search.
    while len(keys) and len(kept) < most:
        (page, keys), size = np.split(keys, [size]), 4 * size
        listed = among(selection.db, _review.key, page.tolist())
        query = select(_review.key).where(listed, *selection.where(indexed=False))
        kept = np.append(kept, page[np.isin(page, columns(selection.db, query)[0])])
    return list(kept[:most].tolist())


def _word_scores(selection: Selection, text: str, pieces: WordPieces) -> Floats:
    """Score each review key by its use of the text's words or like ones, favouring rare words."""
    scores = np.zeros(last_review_key(selection.db) + 1, np.float32)
    words = [word for word in dict.fromkeys(word_tokens(text)) if word not in STOP_WORDS]
    for word in sorted(words, key=len, reverse=True)[:_MOST_WORDS]:
        own = np.zeros_like(scores)
        for like, cosine in (pieces.words_like(word, _WORDS_LIKE) | {word: 1}).items():
            if cosine > _LIKE_ABOVE and len(holders := _holders(selection, like)):
                own[holders] = np.maximum(own[holders], cosine)
        scores += own * np.log(len(own) / (own.sum() + 1) + 1)
    scores[_holders(selection, text)] += 1
    return scores


def _holders(selection: Selection, words: str) -> Ints:
    """Return the keys of all the reviews that have these words, whether selected or not."""
    tokens = word_tokens(words)
    [keys] = columns(selection.db, word_index.holding(selection.db, tokens)) if tokens else [[]]
    return np.array(keys, np.int64)


def _passages(selection: Selection, keys: list[int], language: str) -> Iterator[_Passage]:
    """Split these reviews' titles and texts into clauses."""
    rows = select_among(selection.db, WRITTEN, _review.key, keys)
    fields = [
        (row, field, written[:_LONGEST_READ])
        for row in sorted(rows, key=lambda row: row.review_id)
        for field, written in (("title", row.title), ("text", row.text))
        if written
    ]
    if not fields:
        return
    words = segment([written for *_, written in fields], language_for(language).splitting)
    bounds = clause_bounds(words, language_for(language).splitting)
    first, last = bounds[:-1], bounds[1:] - 1
    sentence = words.sentence[first]
    spans = (
        *(words.text[first], words.start[first], words.end[last]),
        *(words.start[words.bounds[sentence]], words.end[words.bounds[sentence + 1] - 1]),
    )
    mentions = {row.key: reviews.decode_mentions(row.mentions) for row in rows}
    for at, start, end, opening, close in zip(*(each.tolist() for each in spans), strict=True):
        row, field, written = fields[at]
        within = [m for m in mentions[row.key] if start <= m.start < end and m.field == field]
        side, is_long = _side(within, row.rating), close - opening > _LONGEST_SENTENCE
        quoted = (start, min(end, start + _LONGEST_SENTENCE)) if is_long else (opening, close)
        yield _Passage(row.key, written[start:end], side, written, quoted)


def _side(mentions: Sequence[Mention], rating: float | None) -> float:
    """Rate a clause from -1 to 1. One that takes no side leans a little the way its stars do."""
    signs = [sign for each in mentions if (sign := SIGN_OF[each.polarity])]
    return min(signs) if signs else ((rating or 4) - 4) / 4


def _quoted(passage: _Passage) -> str:
    return tidy(passage.text[slice(*passage.sentence)])
