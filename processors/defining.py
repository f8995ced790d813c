"""Define an aspect by its name and a few examples, and sharpen it with more or with new reviews."""

import numpy as np
from msgspec.structs import replace
from sqlalchemy import Connection

from ..models.errors import UserError
from ..models.lexicon.curation import definition_so_far
from ..models.lexicon.edits import AddAspect
from ..models.lexicon.lexicon import Definition, Lexicon
from ..models.problems.wording import LONGEST
from ..models.quoting import tidy_input
from . import corpora, curation, lexicons, reviews
from .corpora import Corpus
from .database.tokens import word_tokens
from .encoding import Encoding
from .ingest.verdicts import SIGN_OF
from .queries.search import likely_reviews
from .queries.selection import Selection
from .queries.versions import find_corpus
from .retraining.learning import ERASURES

_MOST_TEXTS, _LONGEST_TEXT = 500, 1000
_LATEST, _LIKELIEST = 2000, 2000
"""A definition is fitted on this many of the latest reviews, and of those most like its texts."""
_SEARCHED_FOR = 8
"""How many of the name and the latest examples choose the likeliest reviews."""
_WORTHWHILE_GAIN = 0.1


def add_aspect(encoding: Encoding, category: str, language: str | None, edit: AddAspect) -> Lexicon:
    """Fit a definition to a name and its examples, and publish a lexicon that has it.

    The encoder works on a snapshot, so no writer waits for it.
    """
    with encoding.database.read() as db:
        corpus = find_corpus(db, category, language)
        definition = definition_for(db, encoding, corpus, edit)
    with encoding.database.write() as db:
        return curation.edit(db, find_corpus(db, category, corpus.language), edit, definition)


def definition_for(
    db: Connection, encoding: Encoding, corpus: Corpus, edit: AddAspect
) -> Definition:
    """Teach the definition that an edit would give its aspect, and publish nothing."""
    _check(edit)
    earlier = definition_so_far(lexicons.version(db, corpus, corpus.lexicon_version), edit)
    examples = _joined(earlier.examples, edit.examples, edit.rejected)
    rejected = _joined(earlier.rejected, edit.rejected, edit.examples)
    return _fitted(db, encoding, corpus, tidy_input(edit.name), examples, rejected)[0]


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


def refit_definitions(encoding: Encoding, corpus_key: int) -> Lexicon | None:
    """Fit each definition again, and publish the result if it finds reviews that were missed.

    A definition knows only the words of the reviews that were stored when it was fitted. Publishing
    makes every review be assigned again, so a small gain does not justify it.
    """
    with encoding.database.read() as db:
        corpus, erasures = corpora.get(db, corpus_key), db.scalar(ERASURES)
        if not (lexicon := lexicons.live(db, corpus)):
            return None
        improved = []
        for aspect in lexicon.aspects:
            for at, old in enumerate(aspect.definitions):
                name = old.sub_aspect or aspect.name_as_term
                new, clauses = _fitted(db, encoding, corpus, name, old.examples, old.rejected)
                missed = [each for each in clauses if not old.covers(each)]
                worthwhile = max(_WORTHWHILE_GAIN * (len(clauses) - len(missed)), 1)
                if sum(map(new.covers, missed)) >= worthwhile:
                    aspect.definitions[at] = replace(new, sub_aspect=old.sub_aspect)
                    improved.append(old.sub_aspect or aspect.name)
    if not improved:
        return None
    with encoding.database.write() as db:
        corpus = corpora.get(db, corpus_key)
        # The new weights must not undo an edit, nor hold the words of a user just erased.
        if corpus.lexicon_version != lexicon.version or db.scalar(ERASURES) != erasures:
            return None
        reason = f"Learnt new wordings of {', '.join(improved)}."
        return lexicons.publish(db, corpus, replace(lexicon, changes=[]), lexicons.EDITED, reason)


def _joined(old: list[str], new: list[str], other_side: list[str]) -> list[str]:
    """Add new examples to the old ones, leaving out any that are now given for the other side."""
    withdrawn = set(map(tidy_input, other_side))
    texts = dict.fromkeys(map(tidy_input, [*old, *new]))
    return [text for text in texts if text not in withdrawn][-_MOST_TEXTS:]


def _fitted(
    db: Connection,
    encoding: Encoding,
    corpus: Corpus,
    name: str,
    examples: list[str],
    rejected: list[str],
) -> tuple[Definition, list[str]]:
    """Fit a definition, and return it with the stored clauses that it was fitted on."""
    from ..models.problems.definitions import fit_definition

    selection, pieces = Selection(db, (corpus,)), encoding.load(corpus.language).word_pieces
    keys = [key for *_, key in reviews.keys_by_time(db, selection.where(), _LATEST)]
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
    embed = encoding.embedder(corpus.language)
    return fit_definition(name, examples, rejected, clauses, signs, pieces, embed), clauses
