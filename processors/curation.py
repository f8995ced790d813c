"""Load, edit and roll back lexicons. Each change publishes a new version."""

from sqlalchemy import Connection

from ..models.errors import UserError
from ..models.lexicon.adoption import adopt_ids
from ..models.lexicon.curation import apply_edit
from ..models.lexicon.diff import is_same
from ..models.lexicon.edits import AddAspect, AddTerm, Edit, Merge, OwnAspects, RemoveTerm, Rename
from ..models.lexicon.lexicon import Definition, Lexicon
from . import corpora, lexicons
from .alerts import revising
from .corpora import Corpus, CorpusIndex
from .decoding.values import identifier
from .lexicons import EDITED, FROM_FILE, ROLLED_BACK


def load(db: Connection, lexicon: Lexicon) -> Lexicon:
    """Publish a lexicon that was written or built elsewhere."""
    _check_names(lexicon)
    corpus = CorpusIndex(db).find_or_add(lexicon.category, lexicon.language)
    if live := lexicons.live(db, corpus):
        lexicon = adopt_ids(lexicon, live)
    return _publish(db, corpus, lexicon, FROM_FILE, "From a file.")


def edit(db: Connection, corpus: Corpus, change: Edit, fitted: Definition | None = None) -> Lexicon:
    """Make an edit, and return the live lexicon. If it changes nothing, that is the old one."""
    live = lexicons.version(db, corpus, corpus.lexicon_version)
    candidate = edited(live, change, fitted)
    if is_same(live, candidate):
        return live
    return _publish(db, corpus, candidate, EDITED, _in_words(live, candidate))


def edited(live: Lexicon, change: Edit, fitted: Definition | None = None) -> Lexicon:
    """Return the lexicon that an edit would publish, without publishing it."""
    candidate = apply_edit(live, change, fitted)
    _check_names(candidate)
    return candidate


def roll_back(db: Connection, corpus: Corpus, number: int | None = None) -> Lexicon:
    """Publish an earlier version again, under a new number, unless it is the same as the live."""
    live = lexicons.version(db, corpus, corpus.lexicon_version)
    earlier = rollback_target(db, corpus, number)
    if is_same(live, earlier):
        return live
    return _publish(db, corpus, earlier, ROLLED_BACK, f"A copy of version {earlier.version}.")


def rollback_target(db: Connection, corpus: Corpus, number: int | None) -> Lexicon:
    """Load the version that a rollback would copy: by default, the one before the live one."""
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
    return earlier


def _in_words(old: Lexicon, new: Lexicon) -> str:
    """Describe an edit for the history. No example is quoted, since it may be from a review."""
    names = {aspect.id: f"“{aspect.name}”" for aspect in (*new.aspects, *old.aspects)}
    *_, last = made = new.edits[len(old.edits) :]
    terms = ", ".join(f"“{each.term}”" for each in made if isinstance(each, AddTerm | RemoveTerm))
    match last:
        case Rename():
            return f"Renamed {names[last.aspect]} to “{last.name}”."
        case Merge():
            return f"Merged {names[last.aspect]} into {names[last.into]}."
        case AddTerm():
            return f"Added {terms} to {names[last.aspect]}."
        case RemoveTerm():
            return f"Removed {terms}."
        case OwnAspects():
            return f"Made these the shop's own: {', '.join(map(names.__getitem__, last.aspects))}."
        case AddAspect():
            aspect = names[last.aspect or ""]
            within = "" if aspect == f"“{last.name}”" else f" within {aspect}"
            return f"Defined “{last.name}”{within}."


def _publish(db: Connection, corpus: Corpus, lexicon: Lexicon, cause: str, reason: str) -> Lexicon:
    """Publish a version. A rename needs no reassignment, so the alerts take up new names here."""
    published = lexicons.publish(db, corpus, lexicon, cause, reason)
    if not (corpus := corpora.get(db, corpus.key)).updating:
        revising.follow_tags(db, corpus)
    return published


def _check_names(lexicon: Lexicon) -> None:
    """Refuse names that break the limits on ids, since they too go into columns and indexes."""
    names = [lexicon.category, lexicon.language]
    for aspect in lexicon.aspects:
        names += aspect.id, aspect.name, *aspect.sub_aspect_names
    try:
        for name in names:
            identifier(name)
    except UserError as error:
        raise UserError(f"A name in the lexicon {error}. Choose a plainer one.") from None
