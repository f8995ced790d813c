"""What `import aspectstream` offers: the main commands, as functions."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ..models.discovery.options import BuildOptions, Method
from ..models.errors import UserError
from ..models.lexicon.lexicon import Lexicon
from ..models.tagger.taggers import Taggers
from ..processors.decoding import BadRecord, review_from
from ..processors.events import Review, TaggedReview
from ..processors.queries.aspects import AspectRow, all_aspects
from ..processors.queries.reviews import all_reviews
from ..processors.queries.summary import ShelfSummary, summarise
from ..processors.tagging import Tagging
from .files.options import ReadOptions
from .jobs.batches import batched
from .jobs.importing import Import
from .jobs.parallel import tag_batches
from .jobs.pipeline import Pipeline
from .jobs.report import ImportReport
from .jobs.stateless import fixed_tagging, lexicon_from, read_lexicon
from .settings import Settings
from .state.backend import connect

__all__ = ["UserError", "aspects", "build_lexicon", "reviews", "run", "tag"]

Location = str | PathLike[str]
Given = Iterable[str | Mapping[str, Any]]
_STATE = Settings().state


class Result(NamedTuple):
    """Print it for the table that the command shows."""

    report: ImportReport
    categories: list[ShelfSummary]

    def __str__(self) -> str:
        from .terminal.summary import summary_text

        return summary_text(self.categories)


def run(
    *files: Location, state: Location = _STATE, method: Method = "default", **how: Any
) -> Result:
    """Read files of reviews, learn their aspects and store them tagged.

    `how` takes the reading options: `category`, `column`, `catalogue`, `date_order` and so on.
    """
    settings = Settings(state=Path(state))
    with connect(settings, create=True) as backend:
        job = Import(Pipeline(backend, settings), BuildOptions(method=method))
        report = job.run(list(map(Path, files)), ReadOptions(**how))
        report.raise_failure()
        return Result(report, summarise(backend.store))


def tag(reviews: Given, lexicon: Lexicon | Location | None = None) -> list[TaggedReview]:
    """Tag texts, or dicts with a review's fields. Nothing is stored."""
    if isinstance(lexicon, str | PathLike):
        lexicon = read_lexicon(Path(lexicon))
    tagging = _tagging(lexicon.to_json() if lexicon else None)
    return [each for batch in tag_batches(tagging, batched(_reviews(reviews))) for each in batch]


def build_lexicon(reviews: Given, previous: Lexicon | None = None, **options: Any) -> Lexicon:
    """Learn one category's aspects. `options` are the command's: `method`, `seed` and so on."""
    return lexicon_from(_reviews(reviews), _taggers(), BuildOptions(**options), previous)


def reviews(state: Location = _STATE) -> Iterator[TaggedReview]:
    """Every stored review, with its mentions."""
    with connect(Settings(state=Path(state))) as backend:
        yield from all_reviews(backend.store)


def aspects(state: Location = _STATE) -> list[AspectRow]:
    """Each product's aspects: counts of reviews, a score and its interval."""
    with connect(Settings(state=Path(state))) as backend:
        return list(all_aspects(backend.store))


@cache
def _taggers() -> Taggers:
    return Taggers()


@lru_cache(maxsize=8)
def _tagging(lexicon: bytes | None) -> Tagging:
    return fixed_tagging(_taggers(), Lexicon.from_json(lexicon) if lexicon else None)


def _reviews(given: Given) -> Iterator[Review]:
    for number, each in enumerate([given] if isinstance(given, str | Mapping) else given, 1):
        try:
            yield review_from({"text": each} if isinstance(each, str) else each, str(number))
        except BadRecord as error:
            raise UserError(f"Review {number}: {error}.") from None
