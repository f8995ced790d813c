"""Turn the filter into SQL: the corpora that a question is about, and conditions on reviews."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, FromClause, false, or_, select

from ...models.errors import NotFoundError, UserError
from ...models.lexicon.lexicon import resolve_aspect_id
from .. import corpora, times
from ..corpora import Corpus, folded
from ..database import word_index
from ..database.bulk import among
from ..database.schema import review_contents, review_totals, stored_reviews
from ..database.tokens import field_token, unspaced_runs, word_tokens
from ..filters import Filter
from ..ingest.verdicts import PRODUCT
from ..lexicons import StoredAspect, aspects_of
from ..reviews import Condition
from ..syndication import OTHER, counted_once

_review = stored_reviews.c
_NAMES_SHOWN = 30
_EVERYTHING = Filter()


@dataclass(frozen=True, slots=True)
class Selection:
    """The reviews that a question is about, within one transaction.

    A syndicated review is among them once, unless they are taken `with_copies`.
    """

    db: Connection
    corpora: tuple[Corpus, ...]
    """The fullest first."""
    products: tuple[str, ...] | None = None
    """None is all of them, and "" stands for the reviews that name none."""
    conditions: tuple[Condition, ...] = ()
    """The conditions that the rollup cannot answer: those on dates, stars, fields and words."""
    variants: tuple[Condition, ...] = ()
    """The conditions on fields again, for `OTHER`, since syndicated copies can differ in them."""
    keeps_copies: bool = False

    @classmethod
    def of(cls, db: Connection, wanted: Filter = _EVERYTHING) -> Self:
        """Select the reviews that a filter keeps.

        A category, language, product or field that no review has is an error, and not a zero.
        """
        known = list(corpora.in_use(db))
        chosen = known
        if wanted.category is not None:
            chosen = [c for c in known if folded(c.category) == folded(wanted.category)]
            if not chosen:
                raise NotFoundError(
                    f"There is no category {wanted.category!r}. "
                    f"There are: {_listed([corpus.category for corpus in known])}."
                )
        variants = (_has_value(db, OTHER, *each) for each in wanted.field_values.items())
        selection = cls(db, tuple(chosen), None, tuple(_conditions(db, wanted)), tuple(variants))
        if wanted.product is not None:
            selection = selection.of_products(wanted.product)
        if wanted.language is not None:
            languages = [corpus.language for corpus in selection.corpora]
            if (language := wanted.language.lower()) not in languages:
                raise NotFoundError(
                    f"There are no such reviews in {wanted.language!r}. "
                    f"Their languages are: {_listed(languages)}."
                )
            own = tuple(corpus for corpus in selection.corpora if corpus.language == language)
            selection = replace(selection, corpora=own)
        return selection

    @property
    def corpus(self) -> Corpus:
        """The only corpus, in a selection that has been narrowed to one."""
        [corpus] = self.corpora
        return corpus

    @property
    def updating(self) -> bool:
        """Whether any of its corpora is still being brought up to a new version."""
        return any(corpus.updating for corpus in self.corpora)

    def per_corpus(self) -> list[Self]:
        """Split it into a selection for each corpus, the largest first."""
        return [replace(self, corpora=(corpus,)) for corpus in self.corpora]

    def by_name(self) -> list[Self]:
        """Split it into a selection for each corpus, in order of category and language."""
        return sorted(self.per_corpus(), key=lambda own: (own.corpus.category, own.corpus.language))

    def main(self) -> Self:
        """Narrow it to the largest corpus that has a lexicon, or else to the largest.

        Bare ratings count as English, and must not hide the reviews that have words.
        """
        return min(self.per_corpus(), key=lambda own: not own.corpus.lexicon_version)

    def of_products(self, product_ids: list[str]) -> Self:
        """Narrow it as `holding` does, but raise `NotFoundError` for an unknown product."""
        held = self._sizes(product_ids)
        for product_id in set(product_ids) - {product_id for product_id, _, _ in held}:
            raise NotFoundError(
                f"There are no reviews of the product {product_id!r}. Check its spelling."
            )
        return self._holding(product_ids, held)

    def holding(self, product_ids: list[str]) -> Self:
        """Narrow it to these products' reviews, and to the corpora that have some."""
        return self._holding(product_ids, self._sizes(product_ids))

    def all_products(self) -> Self:
        """Widen it to every product, keeping its other conditions."""
        return replace(self, products=None)

    def with_copies(self) -> Self:
        """Include every copy of a syndicated review, for figures that go product by product."""
        return replace(self, keeps_copies=True)

    def narrowed(self, *conditions: Condition) -> Self:
        """Add conditions on `stored_reviews`."""
        return replace(self, conditions=(*self.conditions, *conditions))

    def where(self, *, indexed: bool = True) -> list[Condition]:
        """List all the conditions that a row of `stored_reviews` must meet.

        A query that has a narrower way in should not be `indexed` by corpus. Adding zero to a
        column is how both planners are kept from using its index.
        """
        corpus_key: ColumnElement[int] = _review.corpus_key
        if self.products is not None or not indexed:
            corpus_key = corpus_key + 0
        conditions = [corpus_key.in_([corpus.key for corpus in self.corpora]), *self.conditions]
        scope = list(self.variants)
        if self.products is not None:
            conditions.append(self._is_of_products(_review.product_id))
            # The expression keeps the planner on the index of signatures.
            scope.append(self._is_of_products(OTHER.c.product_id + ""))
        return [*conditions, counted_once(scope)] if self.may_drop_copies else conditions

    @property
    def may_drop_copies(self) -> bool:
        """Whether syndicated copies are left out. A single product's reviews all count."""
        return not self.keeps_copies and (self.products is None or len(self.products) > 1)

    def find_aspects(self, wanted: str) -> list[StoredAspect]:
        """Find the aspect with this name or id in each corpus, or raise if none has it."""
        found, choices = [], []
        for corpus in self.corpora:
            live = {each.aspect_id: each for each in aspects_of(self.db, corpus).live.values()}
            choices += [each.name for each in live.values()]
            if aspect_id := resolve_aspect_id({at: each.name for at, each in live.items()}, wanted):
                found.append(live[aspect_id])
        if not found:
            cure = f"Choose from {_listed(choices)}." if choices else "None has been learnt yet."
            raise NotFoundError(f"There is no aspect {wanted!r}. {cure}")
        if len(names := {each.name.casefold() for each in found}) > 1:
            raise UserError(
                f"{wanted!r} means {' and '.join(sorted(names))} in different lexicons. "
                "Give the aspect's name, or its category and language."
            )
        return found

    def _is_of_products(self, product_id: ColumnElement[str]) -> Condition:
        products = self.products or ()
        named = among(self.db, product_id, products)
        return named | product_id.is_(None) if "" in products else named

    def _sizes(self, product_ids: list[str]) -> Sequence[Any]:
        total = review_totals.c
        query = select(total.member, total.corpus_key, total.reviews).where(
            among(self.db, total.corpus_key, [corpus.key for corpus in self.corpora]),
            total.grain == PRODUCT,
            among(self.db, total.member, product_ids),
        )
        return self.db.execute(query).all()

    def _holding(self, product_ids: list[str], held: Sequence[Any]) -> Self:
        sizes: Counter[int] = Counter()
        for _, corpus_key, reviews in held:
            sizes[corpus_key] += reviews
        own = sorted((c for c in self.corpora if c.key in sizes), key=lambda c: -sizes[c.key])
        return replace(self, corpora=tuple(own), products=tuple(dict.fromkeys(product_ids)))


def _conditions(db: Connection, wanted: Filter) -> list[Condition]:
    conditions: list[Condition] = []
    since, until = wanted.period
    if since:
        conditions.append(_review.created_at >= times.to_micros(since))
    if until:
        conditions.append(_review.created_at < times.to_micros(until))
    if stars := wanted.star_range:
        conditions.append(_review.rating.between(*stars))
    for field, values in wanted.field_values.items():
        conditions.append(_has_value(db, stored_reviews, field, values))
    if wanted.matching is not None:
        conditions.append(_has_words(db, wanted.matching))
    return conditions


def _has_value(db: Connection, table: FromClause, field: str, values: list[str]) -> Condition:
    if field == "region":
        return table.c.region.in_(values)
    if db.scalar(word_index.holding(db, [field_token(field)]).limit(1)) is None:
        raise UserError(f"No review has a field {field!r}. Name region, or a field of extra.")
    tokens = (field_token(field, value) for value in values)
    key = table.c.key + 0 if table is OTHER else table.c.key
    return or_(*(key.in_(word_index.holding(db, [token])) for token in tokens))


def _has_words(db: Connection, words: str) -> Condition:
    if not (tokens := word_tokens(words)):
        return false()
    keys = word_index.holding(db, tokens)
    # The index has only pairs of characters, which need not stand together in a review.
    content = review_contents.c
    runs = {run for run in unspaced_runs(words) if len(run) > 2}
    if held := [content.title.contains(run) | content.text.contains(run) for run in sorted(runs)]:
        keys = select(content.review_key).where(content.review_key.in_(keys), *held)
    return _review.key.in_(keys)


def _listed(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:_NAMES_SHOWN]) + ", …" * bool(distinct[_NAMES_SHOWN:]) or "none yet"
