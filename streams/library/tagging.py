"""The functions that store nothing: `tag` and `build_lexicon`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import cache, lru_cache
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from ...models.discovery.options import BuildOptions
from ...models.errors import UserError
from ...models.lexicon.lexicon import Lexicon
from ...models.tagger.taggers import Taggers
from ...processors.decoding import BadRecord, review_from
from ...processors.decoding.review import BlankRecord
from ...processors.events import Review, TaggedReview
from ...processors.mentions import MentionRow, mention_rows
from ..files.frames import DataFrame, FrameTable, is_frame, plain_value, read_table
from ..files.options import ReadOptions
from ..runtime.pool import Pool, batched
from ..runtime.stateless import FixedTagging, lexicon_from, read_lexicon
from .keywords import LearningKeywords, Location, ReadingKeywords, public, read_options
from .rows import Rows

Reviews = DataFrame | Iterable[str | Mapping[str, Any] | None]


class TaggedReviews(Rows[TaggedReview]):
    """A list of tagged reviews, whose mentions can also be had as one flat table."""

    @property
    def mentions(self) -> Rows[MentionRow]:
        """Return a row for each mention, with its review's id, product, rating and date."""
        return Rows(chain.from_iterable(map(mention_rows, self)), MentionRow)


@public
def tag(
    reviews: Reviews, lexicon: Lexicon | Location | None = None, **keywords: Unpack[ReadingKeywords]
) -> TaggedReviews:
    """Find what each review praises and complains about. Nothing is stored.

    `reviews` is a pandas or polars DataFrame, or a list or column of texts, or a list of dicts
    with a review's fields. The result has one tagged review for each, in the same order, and its
    `.mentions` is a flat table. A review with no id gets its number, counting from 1.

    Mentions have aspects only if there is a `lexicon`: a file, or the result of `build_lexicon`.

    >>> [(each.term, each.polarity) for each in tag(["Nice lid.", "The zip broke."]).mentions]
    [('lid', 'positive'), ('zip', 'negative')]
    """
    tagging = _tagging(_lexicon(lexicon).to_json() if lexicon is not None else None)
    given = batched(_read(reviews, read_options(keywords)))
    with closing(Pool(lambda: tagging)) as pool:
        batches = pool.map_reviews(FixedTagging.tag, given)
        return TaggedReviews(chain.from_iterable(batches), TaggedReview)


@public
def build_lexicon(
    reviews: Reviews,
    previous: Lexicon | Location | None = None,
    **keywords: Unpack[LearningKeywords],
) -> Lexicon:
    """Learn the aspects of one category from its reviews. Nothing is stored.

    `reviews` is anything that `tag` takes. `previous` is an earlier lexicon, or its file, whose
    ids, names and edits are kept. Give the result to `tag`, or save its `.to_json()` for the
    commands.
    """
    options = BuildOptions(**{name: at for name, at in keywords.items() if at is not None})  # type: ignore[arg-type]
    earlier = None if previous is None else _lexicon(previous)
    return lexicon_from(_read(reviews, ReadOptions()), _taggers(), options, earlier)


def _lexicon(given: Lexicon | Location) -> Lexicon:
    if isinstance(given, Lexicon):
        return given
    if not isinstance(given, str | PathLike):
        raise UserError(f"The lexicon is a {type(given).__name__}. Give a lexicon, or its path.")
    return read_lexicon(Path(given))


@cache
def _taggers() -> Taggers:
    return Taggers()


@lru_cache(maxsize=8)
def _tagging(lexicon: bytes | None) -> FixedTagging:
    return FixedTagging(lexicon=lexicon)


def _read(given: Any, options: ReadOptions) -> Iterator[Review]:
    if is_frame(given):
        return read_table(FrameTable.of(given), options)
    if isinstance(given, PathLike | bytes) or not isinstance(given, Iterable):
        raise UserError(
            f"The reviews are a {type(given).__name__}. Give texts, dicts or a DataFrame. "
            "To read a file, use `run`; to read a LazyFrame, collect it first."
        )
    records = map(_record, enumerate([given] if isinstance(given, str | Mapping) else given, 1))
    if options == ReadOptions():
        return map(_review, enumerate(records, 1))
    listed = list(records)
    return read_table(FrameTable(lambda: listed), options)


def _record(numbered: tuple[int, object]) -> dict[str, Any]:
    number, given = numbered
    if isinstance(value := plain_value(given), dict):
        return value
    if not isinstance(value, str | None):
        raise UserError(f"Review {number} is a {type(value).__name__}, not a text or a dict.")
    return {"text": value}


def _review(numbered: tuple[int, dict[str, Any]]) -> Review:
    number, record = numbered
    try:
        return review_from(record, str(number))
    except BadRecord as error:
        # A dict that has other keys and no text has probably misnamed it.
        if isinstance(error, BlankRecord) and "text" in record:
            return error.review
        raise UserError(f"Review {number}: {error}.") from None
