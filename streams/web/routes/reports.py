"""Compare groups of reviews, and write "customers say" summaries and reports."""

from typing import Annotated

from fastapi import Depends, HTTPException, Query, Response

from ....processors.decoding.limits import MAX_NAME_LENGTH
from ....processors.queries import COMPLAINTS_SAMPLE, FIELDS, comparison
from ....processors.queries import report as report_queries
from ....processors.queries.groups import PUBLIC_FIELDS, GroupRow, aspects_by
from ....processors.queries.product_summary import ProductSummary, product_summaries
from ...reports import MEDIA_TYPES, Format, rendered
from ..access import Caller
from ..filtering import Everything, Product
from ..routing import Routes
from ..service import TheService

routes = Routes("reports", "/v1")
Value = Annotated[str, Query(max_length=MAX_NAME_LENGTH, description="A value of the field.")]


async def _field(
    role: Caller, by: Annotated[str, Query(max_length=MAX_NAME_LENGTH, description=FIELDS)]
) -> str:
    if by not in PUBLIC_FIELDS and role != "full":
        choices = ", ".join(PUBLIC_FIELDS)
        raise HTTPException(403, f"The read-only token sees no region or extra. Use {choices}.")
    return by


Field = Annotated[str, Depends(_field)]


@routes.read("/compare")
def compare(
    asked: Everything,
    service: TheService,
    by: Field,
    a: Value,
    b: Value,
    problems: Annotated[bool, Query(description="Compare problems too, which is slower.")] = True,
    sample: Annotated[
        int, Query(ge=100, le=50_000, description="About how many complaints to find problems in.")
    ] = COMPLAINTS_SAMPLE,
) -> comparison.Comparison:
    """Compare how often two groups of reviews complain of each aspect and problem."""
    with asked.selection() as selection:
        encoding = service.encoding if problems else None
        return comparison.compare(selection, by, a, b, encoding, sample=sample)


@routes.read("/aspects")
def aspects(asked: Everything, by: Field) -> list[GroupRow]:
    """List each aspect's counts and score in each group of reviews."""
    with asked.selection() as selection:
        return list(aspects_by(selection, by))


@routes.read("/products/{product_id}/summary")
def summary(asked: Product) -> ProductSummary:
    """Write a "customers say" paragraph for a product, with the reviews behind each claim."""
    with asked.selection() as selection:
        return next(product_summaries(selection))


@routes.read("/report", reply=tuple(MEDIA_TYPES.values()))
def report(
    asked: Everything,
    service: TheService,
    format_: Annotated[Format, Query(alias="format")] = "html",
) -> Response:
    """Download a report on what changed, the top problems, products, and what to fix first."""
    with asked.selection() as selection:
        found = report_queries.report(selection, asked.filter, service.encoding)
    # Shown in place, the page would lose its styles to this server's content security policy.
    saved_as = {"Content-Disposition": f'attachment; filename="report.{format_}"'}
    return Response(rendered(found, format_), headers=saved_as, media_type=MEDIA_TYPES[format_])
