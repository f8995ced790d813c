"""Whatever is sent, however often and in whatever order, the totals equal a recount."""

from collections import Counter
from datetime import UTC, datetime
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.models.tagger.taggers import Taggers
from aspectstream.processors import curation
from aspectstream.processors.applying import apply
from aspectstream.processors.events import Review
from aspectstream.processors.queries.aspects import all_aspects
from aspectstream.processors.queries.reviews import all_reviews
from aspectstream.processors.queries.shelves import shelves
from aspectstream.processors.queries.trends import all_weekly
from aspectstream.streams.jobs.stateless import fixed_tagging

TAGGERS = Taggers()
TEXTS = [
    "The zip is terrible.",
    "Great zip. Really great zip, and the strap is lovely.",
    "The strap is awful but the price is great.",
    "It came on Tuesday.",
]


@cache
def lexicon(version):
    names = ["zip", "strap", "price"][: version + 1]
    return Lexicon(category="bags", version=version, aspects=[Aspect(name=n) for n in names])


def day(number):
    return None if number is None else datetime(2026, 1, number, tzinfo=UTC)


versions = st.builds(
    Review,
    review_id=st.sampled_from("abcd"),
    product_id=st.sampled_from(["p", "q", None]),
    user_id=st.sampled_from(["u", "v", None]),
    category=st.just("bags"),
    rating=st.sampled_from([1.0, 4.5, None]),
    text=st.sampled_from(TEXTS),
    created_at=st.sampled_from([None, 1, 20]).map(day),
    updated_at=st.sampled_from([None, None, 21, 22]).map(day),
    deleted=st.sampled_from([False, False, False, True]),
)
NOW = round(day(30).timestamp() * 1000)


def survivors(sent):
    """The rule, written out apart from the code: latest `updated_at`, then latest position."""
    newest = {}
    for position, review in enumerate(sent):
        order = (review.updated_at or day(30 if review.deleted else 1), position)
        if review.review_id not in newest or order > newest[review.review_id][0]:
            newest[review.review_id] = order, review
    return [review for _, review in newest.values() if not review.deleted]


def filled(store, batches):
    curation.load(store, lexicon(1))
    curation.load(store, lexicon(2))
    for batch in batches:
        apply(store, batch, live=False)
    return (
        list(all_reviews(store)),
        list(all_aspects(store)),
        list(all_weekly(store)),
        shelves(store),
    )


@settings(max_examples=60)
@given(sent=st.lists(versions, min_size=1, max_size=12), random=st.randoms(use_true_random=True))
def test_totals_equal_a_recount(open_store, sent, random):
    for position, review in enumerate(sent):
        review.receive(NOW, position)
    old, new = (fixed_tagging(TAGGERS, lexicon(version)).process for version in (1, 2))
    deliveries = new(sent) + random.choices(old(sent) + new(sent), k=len(sent))
    random.shuffle(deliveries)
    cut = random.randrange(len(deliveries))

    stored = filled(open_store(), [deliveries[:cut], *([each] for each in deliveries[cut:])])

    remaining = new(survivors(sent))
    assert stored == filled(open_store(), [remaining])
    recount = Counter(
        (review.product_id, *verdict)
        for review in remaining
        for verdict in {(each.aspect, each.polarity) for each in review.mentions if each.aspect}
    )
    assert recount == +Counter(
        {
            (row.product_id, row.aspect, polarity): getattr(row, polarity)
            for row in stored[1]
            for polarity in ("positive", "neutral", "negative")
        }
    )


def test_a_deletion_removes_a_version_dated_in_the_future_in_either_order(open_store):
    future = datetime(2090, 1, 1, tzinfo=UTC)
    sent = [
        Review(review_id="a", category="bags", text=TEXTS[0], updated_at=future),
        Review(review_id="a", category="bags", deleted=True),
    ]
    for position, review in enumerate(sent):
        review.receive(NOW, position)
    tagged = fixed_tagging(TAGGERS, lexicon(2)).process(sent)
    for order in (tagged, tagged[::-1]):
        assert filled(open_store(), [order, order])[0] == []
