"""Define an aspect by its name and a few examples, or sharpen one with more."""

import numpy as np
from sqlalchemy import Connection

from ..models.errors import UserError
from ..models.lexicon.curation import definition_so_far
from ..models.lexicon.definitions import Definition
from ..models.lexicon.edits import AddAspect
from ..models.lexicon.lexicon import Lexicon
from ..models.problems.wording import LONGEST
from ..models.quoting import tidy
from . import curation, lexicons, reviews
from .corpora import Corpus
from .database.tokens import word_tokens
from .encoding import Encoding
from .ingest.verdicts import SIGN_OF
from .queries.search import likely_reviews
from .queries.selection import Selection
from .queries.versions import find_corpus

_MOST_TEXTS, _LONGEST_TEXT = 500, 1000
_LATEST, _LIKELIEST = 2000, 2000
_SEARCHED_FOR = 8
"""How many of the name and the latest examples choose the likeliest reviews."""


def add_aspect(encoding: Encoding, category: str, language: str | None, edit: AddAspect) -> Lexicon:
    """Publish the next lexicon. The encoder works on a snapshot, so no writer waits for it."""
    _check(edit)
    with encoding.database.read() as db:
        corpus = find_corpus(db, category, language)
        earlier = definition_so_far(lexicons.version(db, corpus, corpus.lexicon_version), edit)
        definition = _taught(db, encoding, corpus, edit, earlier)
    with encoding.database.write() as db:
        return curation.edit(db, find_corpus(db, category, corpus.language), edit, definition)


def _check(edit: AddAspect) -> None:
    if len(edit.name) > LONGEST or not word_tokens(edit.name):
        raise UserError(f"Name the aspect in a word or a phrase, of up to {LONGEST} characters.")
    texts = [*edit.examples, *edit.rejected, *edit.terms]
    if len(texts) > _MOST_TEXTS or any(len(text) > _LONGEST_TEXT for text in texts):
        raise UserError(f"Give up to {_MOST_TEXTS} texts, of up to {_LONGEST_TEXT:,} characters.")
    if not all(map(word_tokens, texts)):
        raise UserError("An example or a term has no letters or digits. Leave it out.")
    if both := set(edit.examples) & set(edit.rejected):
        raise UserError(f"{min(both)!r} is both an example and rejected. Give it as one of them.")


def _taught(
    db: Connection, encoding: Encoding, corpus: Corpus, edit: AddAspect, earlier: Definition
) -> Definition:
    from ..models.problems.teaching import teach

    def joined(old: list[str], new: list[str], other_side: list[str]) -> list[str]:
        withdrawn = set(map(_plain, other_side))
        texts = dict.fromkeys(map(_plain, [*old, *new]))
        return [text for text in texts if text not in withdrawn][-_MOST_TEXTS:]

    name = _plain(edit.name)
    examples = joined(earlier.examples, edit.examples, edit.rejected)
    rejected = joined(earlier.rejected, edit.rejected, edit.examples)
    selection, pieces = Selection(db, (corpus,)), encoding.load(corpus.language).word_pieces
    keys = [key for *_, key in reviews.places_by_time(db, selection.where(), _LATEST)]
    if len(keys) == _LATEST:
        texts = [name, *examples[1 - _SEARCHED_FOR :]]
        for text in texts:
            keys += likely_reviews(selection, text, pieces, _LIKELIEST // len(texts))
    sides: dict[str, int] = {}
    for *_, review in reviews.with_keys(db, dict.fromkeys(keys)):
        for mention in review.mentions:
            span = mention.clause or mention.sentence
            clause = review.text_of(mention.field)[slice(*span)][:LONGEST]
            sides[clause] = min(sides.get(clause) or 1, SIGN_OF[mention.polarity] or 1)
    clauses = sorted(sides)
    signs = np.array([sides[clause] for clause in clauses], np.float32)
    return teach(
        name, examples, rejected, clauses, signs, pieces, encoding.embedder(corpus.language)
    )


def _plain(text: str) -> str:
    return tidy(text.encode(errors="replace").decode())
