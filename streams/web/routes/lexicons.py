"""Read and curate a category's lexicon. After a change the agent reassigns its reviews."""

from typing import Annotated, Any

from fastapi import Depends, Query, Request
from msgspec import Meta, Struct

from ....models.errors import UserError
from ....models.lexicon.diff import Diff
from ....models.lexicon.edits import AddAspect, Edit
from ....models.lexicon.lexicon import Lexicon
from ....processors import curation, lexicons
from ....processors.corpora import folded
from ....processors.defining import add_aspect, definition_for
from ....processors.queries import versions as queries
from ....processors.queries.edit_effects import Effect, UnplacedTerm, effect_of, unplaced_terms
from ..bodies import decoded, read_body
from ..routing import Id, Limit, Name, Routes
from ..service import TheDatabase, TheService

routes = Routes("lexicons", "/v1/categories/{category}/lexicon")
Language = Annotated[str | None, Query(description="Needed only if the category has several.")]
Version = Annotated[int | None, Query(ge=1, le=10**9)]
_EDIT: Any = Edit


async def _body(request: Request) -> bytes:
    return await read_body(request)


Body = Annotated[bytes, Depends(_body)]


class Rollback(Struct, forbid_unknown_fields=True):
    """A request to make an earlier version live again."""

    version: Annotated[int, Meta(ge=1)] | None = None
    """The default is the version before the live one."""


@routes.read("")
def show(
    category: Id, database: TheDatabase, language: Language = None, version: Version = None
) -> Lexicon:
    """Get the category's live lexicon, or an earlier version."""
    with database.read() as db:
        return queries.lexicon_of(db, category, language, version)


@routes.full("", "PUT", body=Lexicon)
def publish(category: Id, body: Body, database: TheDatabase) -> Lexicon:
    """Make a lexicon that was written or built elsewhere the live version."""
    lexicon = Lexicon.from_json(body)
    if folded(lexicon.category) != folded(category):
        raise UserError(f"The lexicon is for {lexicon.category!r}, and the path for {category!r}.")
    with database.write() as db:
        return curation.load(db, lexicon)


@routes.read("/versions")
def versions(
    category: Id, database: TheDatabase, language: Name = None
) -> list[queries.VersionRow]:
    """List every version, and every recent retraining that published nothing, oldest first."""
    with database.read() as db:
        return [row for row in queries.versions(db, category) if language in (None, row.language)]


@routes.read("/diff")
def diff(
    category: Id,
    database: TheDatabase,
    language: Language = None,
    old: Version = None,
    new: Version = None,
) -> Diff:
    """Show what changed between two versions. The default is what the live one changed."""
    with database.read() as db:
        return queries.difference(db, category, language, old, new)


@routes.read("/unplaced")
def unplaced(
    category: Id, database: TheDatabase, language: Language = None, limit: Limit = 20
) -> list[UnplacedTerm]:
    """List the commonest terms in the latest reviews that have no aspect."""
    with database.read() as db:
        return unplaced_terms(db, queries.find_corpus(db, category, language), limit)


@routes.full("/edits/preview", "POST", body=Edit)
def preview_edit(
    category: Id, body: Body, service: TheService, language: Language = None
) -> Effect:
    """Show which reviews an edit would move between aspects. Nothing is published."""
    change, taught = decoded(body, _EDIT), None
    with service.pipeline.database.read() as db:
        corpus = queries.find_corpus(db, category, language)
        if isinstance(change, AddAspect):
            taught = definition_for(db, service.encoding, corpus, change)
        live = lexicons.version(db, corpus, corpus.lexicon_version)
        return effect_of(db, corpus, curation.edited(live, change, taught))


@routes.full("/rollback/preview", "POST", body=Rollback)
def preview_rollback(
    category: Id, body: Body, database: TheDatabase, language: Language = None
) -> Effect:
    """Show which reviews a rollback would move between aspects. Nothing is published."""
    with database.read() as db:
        corpus = queries.find_corpus(db, category, language)
        earlier = curation.rollback_target(db, corpus, decoded(body, Rollback).version)
        return effect_of(db, corpus, earlier)


@routes.full("/edits", "POST", body=Edit)
def edit(category: Id, body: Body, service: TheService, language: Language = None) -> Lexicon:
    """Publish a version with one edit, which retraining will keep, unless it changes nothing."""
    if isinstance(change := decoded(body, _EDIT), AddAspect):
        return add_aspect(service.encoding, category, language, change)
    with service.pipeline.database.write() as db:
        return curation.edit(db, queries.find_corpus(db, category, language), change)


@routes.full("/rollback", "POST", body=Rollback)
def rollback(category: Id, body: Body, database: TheDatabase, language: Language = None) -> Lexicon:
    """Publish an earlier version again, under a new number."""
    with database.write() as db:
        corpus = queries.find_corpus(db, category, language)
        return curation.roll_back(db, corpus, decoded(body, Rollback).version)
