"""The `lexicon` commands, which build, publish, inspect and edit a category's aspects."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec

from ...models.discovery.options import DEFAULT_ENCODER
from ...models.errors import UserError
from ...models.lexicon import edits
from ...models.lexicon.lexicon import Lexicon
from ..files.options import ReadOptions
from ..flags import Argument, Option
from ..settings import EncoderName, LearningOptions, Models, Settings

if TYPE_CHECKING:
    from sqlalchemy import Connection

log = logging.getLogger(__name__)
Category = Annotated[str, Argument(help="The category that the lexicon belongs to.")]
Aspect = Annotated[str, Argument(help="An aspect's name or id.")]
Language = Annotated[
    str | None, Option(help="The lexicon's language, if the category has several.")
]


def build(
    files: Annotated[
        list[Path], Argument(help="The review files, which are read as one category.")
    ],
    learning: LearningOptions,
    reading: ReadOptions,
    model: Models = None,
    output: Annotated[
        Path | None, Option(flags=("--output", "-o"), help="Write to this file instead of stdout.")
    ] = None,
    previous: Annotated[
        Path | None,
        Option(help="Keep the ids and edits of this earlier lexicon, or your own list of aspects."),
    ] = None,
    language: Annotated[
        str | None, Option(help="The language to learn. The default is the commonest one.")
    ] = None,
) -> None:
    """Learn one category's lexicon from files, and write it as JSON. Nothing is stored."""
    from ...models.tagger.taggers import Taggers
    from ..runtime.row_validation import usable_reviews
    from ..runtime.stateless import lexicon_from, read_lexicon
    from ..terminal.progress import progress

    if output and not output.parent.is_dir():
        raise UserError(f"There is no folder {output.parent} to write {output.name} in.")
    earlier = read_lexicon(previous) if previous else None
    with progress("Learning aspects", measured=False):
        reviews = usable_reviews(files, reading)
        lexicon = lexicon_from(
            reviews, Taggers(model or ()), learning.for_build(), earlier, language
        )
    if output:
        output.write_bytes(lexicon.to_json())
    else:
        sys.stdout.buffer.write(lexicon.to_json())
    log.info("%s: %s.", lexicon.label, ", ".join(aspect.name for aspect in lexicon.aspects))
    for note in lexicon.notes:
        log.info(note)


def publish(
    file: Annotated[Path, Argument(help="A lexicon as JSON, such as `lexicon build` writes.")],
    settings: Settings,
) -> None:
    """Make a lexicon file the live version for the category that it names."""
    from ...processors import curation
    from ..runtime.stateless import read_lexicon

    lexicon = read_lexicon(file)
    _change(settings, lambda db: curation.load(db, lexicon), create=True)


def list_(
    settings: Settings,
    category: Annotated[
        str | None, Argument(help="The category to list. The default is all of them.")
    ] = None,
) -> None:
    """List every version, and every retraining that published nothing, with the reason."""
    from ...processors.queries.versions import VersionRow, versions
    from ..files.writing import write_rows
    from ..runtime.state import connect

    with connect(settings) as database, database.read() as db:
        write_rows(versions(db, category), VersionRow, None)


def show(
    category: Category,
    settings: Settings,
    version: Annotated[
        int | None, Argument(help="The version. The default is the live one.")
    ] = None,
    language: Language = None,
) -> None:
    """Print a lexicon as JSON."""
    from ...processors.queries.versions import lexicon_of
    from ..runtime.state import connect

    with connect(settings) as database, database.read() as db:
        sys.stdout.buffer.write(lexicon_of(db, category, language, version).to_json())


def diff(
    category: Category,
    settings: Settings,
    old: Annotated[
        int | None, Argument(help="The older version. The default is the one before NEW.")
    ] = None,
    new: Annotated[
        int | None, Argument(help="The newer version. The default is the live one.")
    ] = None,
    language: Language = None,
) -> None:
    """Print what changed between two versions."""
    from ...processors.queries.versions import difference
    from ..runtime.state import connect

    with connect(settings) as database, database.read() as db:
        changes = difference(db, category, language, old, new)
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(changes), indent=1) + b"\n")


def rollback(
    category: Category,
    settings: Settings,
    version: Annotated[
        int | None,
        Argument(help="The version to restore. The default is the one before the live one."),
    ] = None,
    language: Language = None,
) -> None:
    """Make an earlier version live again, under a new number."""
    from ...processors.curation import roll_back
    from ...processors.queries.versions import find_corpus

    _change(settings, lambda db: roll_back(db, find_corpus(db, category, language), version))


def rename(
    category: Category, aspect: Aspect, name: str, settings: Settings, language: Language = None
) -> None:
    """Give an aspect another name. Like every edit, this survives retraining."""
    _edit(settings, category, language, edits.Rename(aspect, name))


def merge(
    category: Category, aspect: Aspect, into: Aspect, settings: Settings, language: Language = None
) -> None:
    """Merge the aspect ASPECT into the aspect INTO."""
    _edit(settings, category, language, edits.Merge(aspect, into))


def add_term(
    category: Category, aspect: Aspect, term: str, settings: Settings, language: Language = None
) -> None:
    """Move a term into an aspect, out of any other. Separate several terms with commas."""
    _edit(settings, category, language, edits.AddTerm(aspect, term))


def remove_term(
    category: Category, term: str, settings: Settings, language: Language = None
) -> None:
    """Keep a term out of every aspect."""
    _edit(settings, category, language, edits.RemoveTerm(term))


def add_aspect(
    category: Category,
    name: Annotated[str, Argument(help='A name that says what it means, such as "gets too hot".')],
    settings: Settings,
    example: Annotated[
        list[str] | None,
        Option(metavar="TEXT", variable="", help="A sentence that is about this aspect."),
    ] = None,
    reject: Annotated[
        list[str] | None,
        Option(metavar="TEXT", variable="", help="A similar sentence that is not about it."),
    ] = None,
    term: Annotated[
        list[str] | None, Option(variable="", help="A term that always counts as this aspect.")
    ] = None,
    under: Annotated[
        str | None,
        Option(metavar="ASPECT", variable="", help="Make it a sub-aspect of this aspect."),
    ] = None,
    language: Language = None,
    encoder: EncoderName = DEFAULT_ENCODER,
) -> None:
    """Define an aspect by meaning, and count it in every review, past and future.

    Repeat --example, --reject and --term as needed, and run it again to refine the definition.
    """
    from ..runtime.curating import add_and_count

    edit = edits.AddAspect(name, example or [], reject or [], term or [], under)
    log.info("%s is live.", add_and_count(settings, encoder, category, language, edit).label)


def _edit(settings: Settings, category: str, language: str | None, change: edits.Edit) -> None:
    from ...processors.curation import edit
    from ...processors.queries.versions import find_corpus

    _change(settings, lambda db: edit(db, find_corpus(db, category, language), change))


def _change(
    settings: Settings, publish: Callable[["Connection"], Lexicon], *, create: bool = False
) -> None:
    """Publish a new version of a lexicon, and reassign the stored reviews before returning."""
    from ...processors import corpora
    from ..runtime.pipeline import open_pipeline

    with open_pipeline(settings, create=create) as pipeline:
        with pipeline.database.write() as db:
            live = {each.label(each.lexicon_version) for each in corpora.by_key(db).values()}
            label = publish(db).label
        log.info("That changes nothing, so %s stays." if label in live else "Published %s.", label)
        pipeline.catch_up()


COMMANDS = (
    build,
    publish,
    list_,
    show,
    diff,
    rollback,
    rename,
    merge,
    add_aspect,
    add_term,
    remove_term,
)
