"""Write a "customers say" paragraph for a product, with the reviews behind each claim."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import Struct
from sqlalchemy import select

from ...models.insights.claims import Evidence, Remark, findings_from
from ...models.insights.customers_say import Claim, paragraph
from .. import reviews
from ..corpora import folded
from ..database.schema import review_contents, review_tags, stored_reviews
from ..ingest.verdicts import polarities_on
from ..lexicons import aspects_of
from . import totals
from .selection import Selection

_MOST_REVIEWS = 20_000
_review, _content, _tags = stored_reviews.c, review_contents.c, review_tags.c


class ProductSummary(Struct):
    """A paragraph on what one product's customers say, with the claims that it makes."""

    product_id: str
    text: str
    """Empty if too few reviews agree on anything."""
    claims: list[Claim]
    language: str
    """That of most of its reviews, which are the ones that are read."""
    reviews: int
    """How many were read. Of a great many, only the latest are."""


def product_summaries(selection: Selection) -> Iterator[ProductSummary]:
    """Summarise each selected product or, if none is named, every one."""
    for product_id in selection.products or totals.product_ids(selection):
        yield _summary(selection.of_products([product_id]), product_id)


def _summary(selection: Selection, product_id: str) -> ProductSummary:
    db, language = selection.db, selection.main().corpus.language
    alike = tuple(corpus for corpus in selection.corpora if corpus.language == language)
    # Names are what join the aspects of a product that is in two categories.
    by_name: dict[str, Evidence] = {}
    by_id = {
        (corpus.key, each.aspect_id): by_name.setdefault(
            folded(each.name), Evidence(each.name, each.whole_product, [], [])
        )
        for corpus in alike
        for each in aspects_of(db, corpus).live.values()
    }
    latest = select(_review.key).where(*replace(selection, corpora=alike).where())
    latest = latest.order_by(_review.sorted_at.desc(), _review.review_id.desc())
    query = (
        select(_review.corpus_key, _review.review_id, _review.user_id, _tags.mentions)
        .add_columns(_content.title, _content.text)
        .where(_review.key.in_(latest.limit(_MOST_REVIEWS)))
        .where(_content.review_key == _review.key, _tags.review_key == _review.key)
        .order_by(_review.sorted_at.desc(), _review.review_id.desc())
    )
    rows = db.execute(query).all()
    for corpus_key, review_id, user_id, stored, title, text in rows:
        mentions = reviews.decode_mentions(stored)
        verdicts = polarities_on((each.aspect_id, each) for each in mentions)
        author = user_id or f"{title} {text}"
        for each in mentions:
            evidence = by_id.get((corpus_key, each.aspect_id or ""))
            if evidence and each.polarity == verdicts[each.aspect_id] != "neutral":
                sentence = (title if each.field == "title" else text)[slice(*each.sentence)]
                term = "" if each.implicit else each.term
                remark = Remark(review_id, author, term, each.opinion or "", sentence)
                side = evidence.positive if each.polarity == "positive" else evidence.negative
                side.append(remark)
    findings = findings_from(list(by_name.values()), len(rows), language)
    return ProductSummary(
        product_id, *paragraph(findings, len(rows), language), language, len(rows)
    )
