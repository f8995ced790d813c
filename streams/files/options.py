"""The flags with which a user says how to read reviews, where that cannot be inferred."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from ..flags import Option


@dataclass(frozen=True, slots=True)
class RecordOptions:
    """How the fields of a row, a Kafka record or a posted event are to be understood."""

    column: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=NAME",
            help="Take a field from this column, as in text=Comment. An empty NAME turns it off.",
        ),
    ] = None
    category: Annotated[
        str | None, Option(metavar="NAME", help="Put every review in this category.")
    ] = None
    catalogue: Annotated[
        Path | None,
        Option(metavar="FILE", help="Take products' names, categories and parents from this file."),
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        Option(help="How to read 04/03/25, if the other dates do not show it."),
    ] = None
    rating_scale: Annotated[
        int | None,
        Option(metavar="TOP", min=1, help="The best possible rating, if it is inferred wrongly."),
    ] = None
    lowest_rating: Annotated[
        int | None,
        Option(metavar="LOW", help="The rating that is one star, as on a scale of -1 to 1."),
    ] = None


@dataclass(frozen=True, slots=True)
class ReadOptions(RecordOptions):
    """The options for a whole file, which add its encoding and its source to those of a record."""

    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's encoding, such as cp1252 or gb18030.")
    ] = None
    source: Annotated[
        str | None,
        Option(metavar="NAME", help="Store ids as NAME:id, so that sources' ids cannot clash."),
    ] = None
