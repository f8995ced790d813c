"""The keywords that several functions share, and the check that refuses an unknown one."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import date
from difflib import get_close_matches
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypedDict, TypeVar, get_args

from ...models.discovery.options import Method
from ...models.errors import UserError
from ...processors.filters import Filter
from ..files.options import ReadOptions
from ..settings import Settings

if TYPE_CHECKING:
    from ...processors.queries.selection import Selection

P = ParamSpec("P")
R = TypeVar("R")
Location = str | PathLike[str]
Ids = str | int | Iterable[str | int]
STATE = str(Settings().state)


class QueryKeywords(TypedDict, total=False):
    """`state` is a state folder, and `database` is a PostgreSQL URL to read instead.

    The other keywords filter the reviews, as in `category="kettles"`, `language="en"`,
    `product=["p1", "p2"]`, `since="2025-03-01"`, `until=date(2025, 4, 1)`, `stars=(1, 2)`,
    `where={"region": "CA"}` and `matching="battery"`.
    """

    database: str | None
    category: str | None
    language: str | None
    product: Ids | None
    since: str | date | None
    until: str | date | None
    stars: str | float | tuple[float, float] | None
    where: Mapping[str, Any] | str | Iterable[str] | None
    matching: str | None


class ReadingKeywords(TypedDict, total=False):
    """Columns are recognised by their names and values. `column={"text": "Comment"}` names one.

    `category` puts every review in one category, and `catalogue` is a file that lists the
    products. `date_order`, `rating_scale` and `lowest_rating` say how to read dates and ratings.
    `source` is put before each review's id, to keep it apart from those of another source.
    """

    column: Mapping[str, str | None] | str | Iterable[str] | None
    category: str | None
    catalogue: Location | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    rating_scale: int | None
    lowest_rating: int | None
    encoding: str | None
    source: str | None


class LearningKeywords(TypedDict, total=False):
    """The other keywords are the options of `aspectstream lexicon build`."""

    method: Method
    seed: int
    max_aspects: int
    encoder: str
    vectors: str
    variant: Literal["unigram", "bigram", "ngram"]
    labels: Literal["topic", "head", "both"] | None
    wordnet: str | None
    spacy_pipeline: str | None


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function refuse unknown keywords with a `UserError` that lists the known ones.

    If it takes `**keywords: Unpack[SomeKeywords]`, those keywords and their description are
    written into its signature and docstring, where `help()` and tab completion find them.
    """
    signature, documentation = inspect.signature(function), inspect.getdoc(function)
    parameters = list(signature.parameters.values())
    if parameters[-1].kind is inspect.Parameter.VAR_KEYWORD:
        [shared] = get_args(parameters.pop().annotation)
        documentation = f"{documentation}\n\n{inspect.getdoc(shared)}"
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for name in shared.__annotations__
        ]
    known = [each.name for each in parameters if each.kind is not each.VAR_POSITIONAL]

    @wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
        for name in sorted(keywords.keys() - set(known)):
            guess = "".join(f" Did you mean {at!r}?" for at in get_close_matches(name, known, 1))
            raise UserError(
                f"{function.__name__}() has no keyword {name!r}.{guess} "
                f"It takes {', '.join(known)}."
            )
        return function(*arguments, **keywords)

    # Annotations with their modules' full names would fill a screen before the docstring began.
    shown = [each.replace(annotation=each.empty) for each in parameters]
    checked.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    checked.__doc__ = documentation
    return checked


def settings_and_filter(state: Location, keywords: QueryKeywords) -> tuple[Settings, Filter]:
    """Separate a query's keywords into where the reviews are stored and which ones are wanted."""
    wanted = {name: value for name, value in keywords.items() if name != "database"}
    return settings_of(state, keywords.get("database")), Filter.from_keywords(**wanted)


def settings_of(state: Location, database: str | None) -> Settings:
    """Make the settings for a state folder or a database URL."""
    if not isinstance(state, str | PathLike):
        raise UserError(
            f"state is a {type(state).__name__}, and should be the path of a state folder. "
            "Store reviews in one with run(reviews, state=FOLDER)."
        )
    return Settings(Path(state), database)


def select(state: Location, keywords: QueryKeywords) -> AbstractContextManager["Selection"]:
    """Open the database, and select the reviews that a query's keywords ask for."""
    from ..runtime.state import selected  # `tag` starts quickly without the database's libraries.

    return selected(*settings_and_filter(state, keywords))


def read_options(keywords: ReadingKeywords) -> ReadOptions:
    """Convert a function's reading keywords to `ReadOptions`, and check their values."""
    given: dict[str, Any] = dict(keywords)
    if isinstance(column := given.get("column"), Mapping):
        given["column"] = [f"{field}={name or ''}" for field, name in column.items()]
    elif column:
        given["column"] = as_strings(column)
    if catalogue := given.get("catalogue"):
        given["catalogue"] = Path(catalogue)
    require_one_of(("dmy", "mdy", "ymd", None), date_order=given.get("date_order"))
    if (rating_scale := given.get("rating_scale")) is not None:
        require_positive(rating_scale=rating_scale)
    return ReadOptions(**given)


def as_strings(given: Ids) -> list[str]:
    """Convert one text or id, or any collection of them, to a list of strings."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return list(map(str, given)) if is_many else [str(given)]  # type: ignore[arg-type]


def require_positive(**counts: int) -> None:
    """Refuse any of these keywords that is not a whole number above zero."""
    for name, count in counts.items():
        if not (hasattr(count, "__index__") and count >= 1):
            raise UserError(f"{name} is {count!r}. Give a whole number, of 1 or more.")


def require_one_of(choices: tuple[str | None, ...], **values: object) -> None:
    """Refuse any of these keywords whose value is not among the choices."""
    for name, value in values.items():
        if value not in choices:
            raise UserError(f"{name} is {value!r}. Choose from {', '.join(map(repr, choices))}.")
