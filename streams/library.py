"""What `import aspectstream` offers: the main commands, as functions."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from ..models.discovery.options import DEFAULT_ENCODER, BuildOptions, Method
from ..models.errors import UserError
from ..models.lexicon.edits import AddAspect
from ..models.lexicon.lexicon import Lexicon
from ..models.tagger.taggers import Taggers
from ..processors.decoding import BadRecord, review_from
from ..processors.events import Review, TaggedReview
from ..processors.filters import Filter
from ..processors.queries import HITS_SHOWN, PROBLEMS_SAMPLE, PROBLEMS_SHOWN
from .files.frames import is_frame, read_records, rows_of
from .files.options import ReadOptions
from .runtime.batches import batched
from .runtime.pool import Pool
from .runtime.stateless import FixedTagging, lexicon_from, read_lexicon
from .settings import Settings

# The database's libraries are imported only by the functions that use one, so `tag` starts quickly.
if TYPE_CHECKING:
    from ..processors.queries.aspects import AspectRow
    from ..processors.queries.problems import ProblemRow, Side
    from ..processors.queries.search import Hit
    from ..processors.queries.summary import CorpusSummary
    from .runtime.report import ImportReport

__all__ = [
    "UserError",
    "add_aspect",
    "aspects",
    "build_lexicon",
    "feedback",
    "problems",
    "reviews",
    "run",
    "search",
    "strengths",
    "tag",
]

Location = str | PathLike[str]
Given = Iterable[str | Mapping[str, Any]]
_STATE = Settings().state


class Result(NamedTuple):
    """Print it for the table that the command shows."""

    report: "ImportReport"
    categories: list["CorpusSummary"]

    def __str__(self) -> str:
        from .terminal.summary import summary_text

        return summary_text(self.categories)


def run(
    *files: Location,
    state: Location = _STATE,
    database: str | None = None,
    method: Method = "default",
    **how: Any,
) -> Result:
    """Read files of reviews, learn their aspects and store them tagged.

    `how` takes the reading options: `category`, `column`, `catalogue`, `date_order` and so on.
    """
    from ..processors.encoding import Encoding
    from ..processors.queries.selection import Selection
    from ..processors.queries.summary import summarise
    from .runtime.importing import import_files
    from .runtime.pipeline import open_pipeline

    if not all(isinstance(file, str | PathLike) for file in files):
        raise UserError("run takes the paths of files. Save the table as Parquet or CSV first.")
    paths, reading = list(map(Path, files)), ReadOptions(**how)
    with open_pipeline(Settings(Path(state), database), create=True) as pipeline:
        report = import_files(pipeline, paths, reading, BuildOptions(method=method))
        report.raise_failure()
        with pipeline.database.read() as db:
            return Result(report, summarise(Selection.of(db), Encoding(pipeline.database)))


def tag(reviews: Given, lexicon: Lexicon | Location | None = None) -> list[TaggedReview]:
    """Tag texts, dicts with a review's fields, or a DataFrame's rows. Nothing is stored."""
    if isinstance(lexicon, str | PathLike):
        lexicon = read_lexicon(Path(lexicon))
    tagging = _tagging(lexicon.to_json() if lexicon else None)
    with closing(Pool(lambda: tagging)) as pool:
        batches = pool.map_reviews(FixedTagging.tag, batched(_reviews(reviews)))
        return [each for batch in batches for each in batch]


def build_lexicon(reviews: Given, previous: Lexicon | None = None, **options: Any) -> Lexicon:
    """Learn one category's aspects. `options` are the command's: `method`, `seed` and so on."""
    return lexicon_from(_reviews(reviews), _taggers(), BuildOptions(**options), previous)


def reviews(
    state: Location = _STATE, *, database: str | None = None, **wanted: Any
) -> Iterator[TaggedReview]:
    """The stored reviews, with their mentions. Other keywords are the filter's."""
    from ..processors.queries.reviews import all_reviews
    from .runtime.state import selected

    chosen = Filter.from_keywords(**wanted)

    def stored() -> Iterator[TaggedReview]:
        with selected(Settings(Path(state), database), chosen) as selection:
            yield from all_reviews(selection)

    return stored()


def aspects(
    state: Location = _STATE, *, database: str | None = None, **wanted: Any
) -> list["AspectRow"]:
    """Each product's aspects: counts, a score and its interval. Other keywords are the filter's."""
    from ..processors.queries.aspects import all_aspects
    from .runtime.state import selected

    with selected(Settings(Path(state), database), Filter.from_keywords(**wanted)) as selection:
        return list(all_aspects(selection))


def feedback(
    corrections: Iterable[Mapping[str, Any]] | Mapping[str, Any],
    state: Location = _STATE,
    *,
    database: str | None = None,
) -> list[str]:
    """Correct mentions, and learn from that. Return the reason for each one that is refused."""
    from .runtime.correcting import correct_and_learn
    from .runtime.pipeline import open_pipeline

    given = [corrections] if isinstance(corrections, Mapping) else corrections
    try:
        records = [(f"Correction {n}", msgspec.json.encode(at)) for n, at in enumerate(given, 1)]
    except (TypeError, UnicodeError) as error:
        raise UserError(f"Give each correction as a dict of plain values. {error}.") from None
    with open_pipeline(Settings(Path(state), database)) as pipeline:
        return correct_and_learn(pipeline, records)


def problems(
    state: Location = _STATE, *, database: str | None = None, **options: Any
) -> list["ProblemRow"]:
    """What exactly is complained of in each category, the most harmful first.

    `options` are `top`, `no_aspect`, `sample`, `encoder` and the filter's.
    """
    return _listed("negative", Settings(Path(state), database), **options)


def strengths(
    state: Location = _STATE, *, database: str | None = None, **options: Any
) -> list["ProblemRow"]:
    """What exactly is praised in each category, the commonest first. Options are as above."""
    return _listed("positive", Settings(Path(state), database), **options)


def search(
    text: str,
    state: Location = _STATE,
    *,
    database: str | None = None,
    top: int = HITS_SHOWN,
    encoder: str = DEFAULT_ENCODER,
    **wanted: Any,
) -> list["Hit"]:
    """The reviews that say this in any words, the best first. Other keywords are the filter's."""
    from ..processors.queries import search as query
    from .runtime.state import selected_with_encoder

    _require_positive(top=top)
    settings, chosen = Settings(Path(state), database), Filter.from_keywords(**wanted)
    with selected_with_encoder(settings, chosen, encoder) as (selection, encoding):
        return query.search(selection, encoding, text, top=top)


def add_aspect(
    category: str,
    name: str,
    state: Location = _STATE,
    *,
    database: str | None = None,
    examples: Iterable[str] = (),
    rejected: Iterable[str] = (),
    terms: Iterable[str] = (),
    under: str | None = None,
    language: str | None = None,
    encoder: str = DEFAULT_ENCODER,
) -> Lexicon:
    """Define an aspect by meaning, or sharpen it, and count it in the stored reviews."""
    from .runtime.following import add_and_count

    texts = (
        [each] if isinstance(each, str) else list(each) for each in (examples, rejected, terms)
    )
    edit = AddAspect(name, next(texts), next(texts), next(texts), under)
    return add_and_count(Settings(Path(state), database), encoder, category, language, edit)


def _listed(
    side: "Side",
    settings: Settings,
    /,
    top: int = PROBLEMS_SHOWN,
    no_aspect: bool = False,
    sample: int = PROBLEMS_SAMPLE,
    encoder: str = DEFAULT_ENCODER,
    **wanted: Any,
) -> list["ProblemRow"]:
    from ..processors.queries import problems as query
    from .runtime.state import selected_with_encoder

    _require_positive(top=top, sample=sample)
    with selected_with_encoder(settings, Filter.from_keywords(**wanted), encoder) as reading:
        return list(query.problems(*reading, side, top=top, sample=sample, no_aspect=no_aspect))


def _require_positive(**counts: object) -> None:
    for name, count in counts.items():
        if not isinstance(count, int) or count < 1:
            raise UserError(f"{name} is {count!r}. Give a whole number, of 1 or more.")


@cache
def _taggers() -> Taggers:
    return Taggers()


@lru_cache(maxsize=8)
def _tagging(lexicon: bytes | None) -> FixedTagging:
    return FixedTagging(lexicon=lexicon)


def _reviews(given: Given) -> Iterator[Review]:
    if is_frame(given):
        yield from read_records(rows_of(given), ReadOptions())
        return
    if isinstance(given, PathLike | bytes):
        raise UserError("Give texts, dicts or a DataFrame. To read a file, use `run`.")
    for number, each in enumerate([given] if isinstance(given, str | Mapping) else given, 1):
        if not isinstance(each, str | Mapping):
            raise UserError(f"Review {number} is a {type(each).__name__}, not a text or a dict.")
        try:
            yield review_from({"text": each} if isinstance(each, str) else each, str(number))
        except BadRecord as error:
            raise UserError(f"Review {number}: {error}.") from None
