"""Look up a category's lexicon, list its versions, and compare two of them."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct
from sqlalchemy import Connection

from ...models.errors import NotFoundError, UserError
from ...models.lexicon.diff import Diff, diff
from ...models.lexicon.lexicon import Lexicon
from .. import corpora, lexicons
from ..corpora import Corpus, folded
from ..filters import Filter
from .selection import Selection


class VersionRow(Struct):
    """One line of a lexicon's history: a published version, or a retraining that made none."""

    category: str
    language: str
    version: int | None
    """None for a retraining that published nothing."""
    live: bool
    at: datetime
    cause: str
    reason: str


def find_corpus(db: Connection, category: str, language: str | None = None) -> Corpus:
    """Find a category's corpus that has a lexicon. If it has only one, no language is needed."""
    known = [corpus for corpus in corpora.by_key(db).values() if corpus.lexicon_version]
    found = [each for each in known if folded(each.category) == folded(category)]
    found = [each for each in found if language in (None, each.language)]
    if len(found) > 1:
        languages = ", ".join(each.language for each in found)
        raise UserError(f"{category!r} has lexicons in {languages}. Name the language.")
    if not found:
        choices = ", ".join(map(str, known)) or "none yet"
        wanted = f"{category}/{language}" if language else category
        raise NotFoundError(f"There is no lexicon for {wanted!r}. There are: {choices}.")
    return found[0]


def versions(db: Connection, category: str | None = None) -> Iterator[VersionRow]:
    """Yield the lexicon history of one category, or of all, oldest first within each."""
    for part in Selection.of(db, Filter(category=category)).by_name():
        corpus = part.corpus
        for each in lexicons.history(db, corpus):
            is_live = each.version == corpus.lexicon_version
            about = each.version, is_live, each.at, each.cause, each.reason
            yield VersionRow(corpus.category, corpus.language, *about)


def lexicon_of(
    db: Connection, category: str, language: str | None = None, version: int | None = None
) -> Lexicon:
    """Load a version of a category's lexicon, by default the live one."""
    corpus = find_corpus(db, category, language)
    return lexicons.version(db, corpus, corpus.lexicon_version if version is None else version)


def difference(
    db: Connection, category: str, language: str | None, old: int | None, new: int | None
) -> Diff:
    """Compare two versions: by default the live one and the one before it, or else an empty one."""
    newer = lexicon_of(db, category, language, new)
    if old is None and newer.version == 1:
        return diff(
            Lexicon(category=category, language=newer.language, version=0, aspects=[]), newer
        )
    return diff(
        lexicon_of(db, category, language, newer.version - 1 if old is None else old), newer
    )
