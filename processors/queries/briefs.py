"""Put together each product's highlights, pros and cons, for the command `highlights`."""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from ...models.arrays import Embed
from ...models.quoting import LONGEST_QUOTE, quotability, tidy
from ..corpora import Corpus
from ..encoding import Encoding
from ..events import Mention
from ..ingest.verdicts import PRODUCT
from ..lexicons import StoredAspect, aspects_of
from . import totals
from .highlights import (
    Highlights,
    Pool,
    PooledReview,
    choose_by_clusters,
    choose_by_words,
    pools,
    product_batches,
    reader_priorities,
)
from .problems import ProOrCon, pros_and_cons
from .selection import Selection

_POINTS = 5
"""How many pros a product gets, and how many cons."""
_QUOTED_FROM = 10
"""How many of an aspect's mentions its quote is chosen from."""
_MentionInReview = tuple[PooledReview, Mention]
_Counted = tuple[int, Corpus, StoredAspect, list[_MentionInReview]]
"""How many reviews take one side on an aspect, with the pool's mentions that do."""


class Brief(Highlights):
    """A product's highlights, with its pros and cons."""

    pros: list[ProOrCon]
    cons: list[ProOrCon]


def briefs(
    selection: Selection,
    encoding: Encoding | None,
    *,
    top: int,
    words: int | None,
    user_id: str | None,
    embed: Embed | None,
) -> Iterator[Brief]:
    """Yield a brief for each selected product. With `embed`, the published method chooses.

    With an `encoding`, pros and cons are specific strengths and problems. Without one they are
    aspects, which is hundreds of times quicker, since no clause has to be encoded.
    """
    priorities_in = reader_priorities(selection, user_id)
    for batch in product_batches(selection):
        by_aspect = _AspectPoints(batch)
        for pool in pools(batch):
            if embed:
                chosen = choose_by_clusters(pool, top, words, embed)
            else:
                chosen = choose_by_words(pool, top, words, priorities_in(pool.corpora))
            if encoding:
                specific = pros_and_cons(selection.holding([pool.product_id or ""]), encoding)
                pros, cons = specific.pros, specific.cons
            else:
                pros, cons = by_aspect.points(pool)
            yield Brief(chosen.product_id, chosen.review_ids, chosen.opinions, pros, cons)


class _AspectPoints:
    """Makes pros and cons of the aspects that a product's reviews most often take a side on."""

    def __init__(self, products: Selection) -> None:
        self._aspects, self._verdicts, self._reviews = {}, {}, {}
        for part in products.per_corpus():
            key = part.corpus.key
            self._aspects[key] = aspects = aspects_of(part.db, part.corpus).specific
            self._verdicts[key] = totals.grouped_verdicts(part, PRODUCT, aspects)
            self._reviews[key] = totals.reviews_by_product(part)

    def points(self, pool: Pool) -> tuple[list[ProOrCon], list[ProOrCon]]:
        """Count over all the product's reviews, and quote from those in its pool."""
        said: dict[tuple[int, str | None, str], list[_MentionInReview]] = defaultdict(list)
        for review in pool.reviews:
            for each in review.mentions:
                said[review.corpus_key, each.aspect_id, each.polarity].append((review, each))
        pros: list[_Counted] = []
        cons: list[_Counted] = []
        product = pool.product_id or ""
        for corpus in pool.corpora:
            aspects, key = self._aspects[corpus.key], corpus.key
            for at, (tally, _) in self._verdicts[key].get(product, {}).items():
                if tally.positive and (own := said.get((key, aspects[at].aspect_id, "positive"))):
                    pros.append((tally.positive, corpus, aspects[at], own))
                if tally.negative and (own := said.get((key, aspects[at].aspect_id, "negative"))):
                    cons.append((tally.negative, corpus, aspects[at], own))
        return self._commonest(product, pros), self._commonest(product, cons)

    def _commonest(self, product: str, counted: list[_Counted]) -> list[ProOrCon]:
        points = []
        for count, corpus, aspect, said in sorted(counted, key=itemgetter(0), reverse=True)[
            :_POINTS
        ]:
            quoted = max(said[:_QUOTED_FROM], key=_worth_as_a_quote) if said[1:] else said[0]
            about = aspect.name, corpus.category, corpus.language, aspect.aspect_id, aspect.name
            out_of, quote = self._reviews[corpus.key][product], tidy(_sentence(quoted))
            points.append(ProOrCon(*about, count, out_of, quote, quoted[0].review_id))
        return points


def _sentence(said: _MentionInReview) -> str:
    review, mention = said
    start, end = mention.sentence
    text = (review.title if mention.field == "title" else review.text) or ""
    return text[start:end][:LONGEST_QUOTE]


def _worth_as_a_quote(said: _MentionInReview) -> float:
    """Rate a sentence as a quote: it should be confidently tagged, and stand well alone.

    A mention with no term is marked down, as it may be about something else.
    """
    mention = said[1]
    return quotability(_sentence(said)) * mention.confidence**4 / (1 + 2 * mention.implicit)
