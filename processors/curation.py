"""What a shop can do to its lexicons. Each act publishes a new version."""

import msgspec
from sqlalchemy import Connection

from ..models.errors import UserError
from ..models.lexicon.adoption import adopt_ids
from ..models.lexicon.curation import apply_edit
from ..models.lexicon.definitions import Definition
from ..models.lexicon.edits import AddAspect, Edit
from ..models.lexicon.lexicon import Lexicon
from . import lexicons
from .corpora import Corpus, Directory
from .decoding.values import identifier
from .lexicons import EDITED, FROM_FILE, ROLLED_BACK


def load(db: Connection, lexicon: Lexicon) -> Lexicon:
    """Publish a lexicon that was written or built elsewhere."""
    _check_names(lexicon)
    corpus = Directory(db).find_or_add(lexicon.category, lexicon.language)
    if live := lexicons.live(db, corpus):
        lexicon = adopt_ids(lexicon, live)
    return lexicons.publish(db, corpus, lexicon, FROM_FILE, "From a file.")


def edit(db: Connection, corpus: Corpus, change: Edit, taught: Definition | None = None) -> Lexicon:
    edited = apply_edit(lexicons.version(db, corpus, corpus.lexicon_version), change, taught)
    _check_names(edited)
    if isinstance(change, AddAspect):  # Its examples may quote a review, and the log is kept.
        change = AddAspect(change.name, aspect=change.aspect)
    words = (str(value) for value in msgspec.to_builtins(change).values() if value)
    return lexicons.publish(db, corpus, edited, EDITED, " ".join(words).replace("\0", ""))


def roll_back(db: Connection, corpus: Corpus, number: int | None = None) -> Lexicon:
    """Publish an earlier version again, under a new number, so that numbers only ever rise."""
    if number is None:
        number = corpus.lexicon_version - 1
        published = [each for each in lexicons.history(db, corpus) if each.version]
        if published and published[-1].cause == ROLLED_BACK:
            raise UserError(
                f"Version {number} is the one that was just rolled back. Name the version you want."
            )
        if number < 1:
            raise UserError(f"{corpus} has only one version, so none to go back to.")
    earlier = lexicons.version(db, corpus, number)
    earlier.changes = []
    return lexicons.publish(db, corpus, earlier, ROLLED_BACK, f"A copy of version {number}.")


def _check_names(lexicon: Lexicon) -> None:
    """Names go into the database's columns and indexes, so the limits on a review's ids hold."""
    names = [lexicon.category, lexicon.language]
    for aspect in lexicon.aspects:
        names += aspect.id, aspect.name, *aspect.sub_aspect_names
    try:
        for name in names:
            identifier(name)
    except UserError as error:
        raise UserError(f"A name in the lexicon {error}. Choose a plainer one.") from None
