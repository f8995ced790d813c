"""Check a detector's alarm against the stored reviews, before it may become an alert.

A detector only counts. It cannot tell that one person wrote five of the reviews, that some have
since been deleted, that the lexicon has changed, or that a word came in with a new product. Nor
can it judge a product that has no past, so a new one is compared here with its category.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import mean
from typing import NamedTuple

from sqlalchemy import Connection, false, func, or_, select, tuple_

from ...models.insights.change_point import Rise
from ...models.insights.detector import WHOLE, Alarm
from .. import lexicons, reviews, syndication, times
from ..corpora import Corpus
from ..database import word_index
from ..database.bulk import among
from ..database.schema import alerts, review_tags, review_totals, stored_reviews, verdict_totals
from ..database.tokens import word_tokens
from ..ingest.verdicts import CORPUS, PRODUCT
from ..reviews import Condition, Cursor, StoredReview
from .detectors import LAPSES_AFTER, SENSITIVITY, DetectorState, Subject, Trials
from .records import Kind

_REREAD = 2000
"""The most earlier reviews that are read to find a usual rate."""
_LONGEST_RISE = 730 * times.DAY
"""A change that takes longer than this to show is a drift, which the trend shows better."""
_MOST_STARS_IF_UNHAPPY, _SURPRISE_IF_CONTENT = 3, 16.0
"""A broad alert needs this much surprise if those who complain still give good ratings."""
_SURPRISE_WITHIN_PRODUCTS = 7.0
_WIDESPREAD, _RATIO_IF_WIDESPREAD = 5, 20
"""A new term that is said of this many products need not be new to any, if it rises this much."""
_NEW_PRODUCT_REVIEWS, _ESTABLISHED_REVIEWS = 60, 100
"""A product is new for this many reviews, if its category had that many before its first."""
_FAR_WORSE_PEOPLE, _FAR_WORSE_ODDS, _FAR_WORSE_GAP = 6, 4, 0.15
_HEAD_START = 2
_SURPRISE_IN_CATEGORY, _RATIO_IN_CATEGORY, _MOST_STARS_FOR_A_FAULT = 14.0, 10, 3.7
"""What a fault needs if its product's own past leaves its rise in doubt."""
_SHARE_OF_ONE_ASPECT, _WAITS_FOR_AN_ASPECT = 0.75, {"fault": 8, "low_rating": 10}
"""If one aspect has this share of the complaints, an alert that names none needs this many."""
_ROUGHNESS, _ROUGH_SURPRISE_IF_ALIKE = 3.0, 5.0
"""The totals hold later reviews too, so a test against them is given this much slack."""
_SHARE_IF_ALIKE = 0.25
"""A new product is also tested on a word that this share of its reviews complain with."""
_review = stored_reviews.c
PLACE = tuple_(_review.sorted_at, _review.review_id)
"""A review's place in the order of time, for comparing with a cursor."""
_THRESHOLD = SENSITIVITY["complaint"].threshold


class Confirmed(NamedTuple):
    """An alarm that the stored reviews bear out."""

    kind: Kind
    alarm: Alarm
    complaints: list[StoredReview]
    """One review for each person who complained, oldest first."""


class Stretch(NamedTuple):
    """Some consecutive reviews, and which of them make a certain complaint."""

    reviews: int
    complaint_keys: list[int]
    """Oldest first."""
    start: Cursor


def confirm(
    db: Connection,
    corpus: Corpus,
    subject: Subject,
    state: DetectorState,
    alarm: Alarm,
    trials: Trials,
    *,
    live: bool,
) -> Confirmed | None:
    """Test a rise again, by person and by today's lexicon, and mend the detector's wrong counts."""
    threshold, least_ratio, _ = SENSITIVITY[subject.kind]
    found = _complaints_in_rise(db, corpus, subject, state, alarm)[-alarm.rise.events :]
    complaints = _one_per_person(found)
    repeats = len(found) - len(complaints)
    rise = alarm.rise._replace(trials=alarm.rise.trials - repeats, events=len(complaints))
    if not rise.passes(threshold, least_ratio):
        state.detector.correct(alarm, rise.usual_rate, rise.events)
        return None
    if is_whole_product(db, corpus, subject) and not _is_serious(rise, complaints):
        return None
    if subject.kind == "fault" and _may_wait_for_an_aspect(db, corpus, subject, complaints):
        return None

    first = min(map(place_of, complaints))
    reread = rise
    # A new or merged aspect has more complaints than it had, though no opinion has changed.
    has_other_lexicon = trials.first_lexicon_version != corpus.lexicon_version
    if has_other_lexicon and subject.kind == "new_term":
        earlier = _earlier_uses(db, corpus, subject, complaints)
        events_before = min(max(earlier, rise.events_before), rise.trials_before)
        reread = rise = rise._replace(events_before=events_before)
    # A fault's detector may be younger than its product, and then knows too few of its complaints.
    elif has_other_lexicon or subject.kind == "fault":
        reread = against_the_past(db, corpus, "complaint", subject, alarm, first)
        reread = reread._replace(trials=rise.trials, events=rise.events)
        rise = rise._replace(events_before=round(reread.usual_rate * rise.trials_before))
    if not reread.passes(threshold, least_ratio):
        state.detector.correct(alarm, reread.pooled_rate, rise.events)
        return None

    if subject.kind == "fault" and not _is_news_as_a_fault(db, corpus, subject, rise, complaints):
        return None

    span = max(each.sorted_at for each in complaints) - first[0]
    if subject.product is None:
        is_explained = _came_with_new_products(db, corpus, rise, complaints)
    else:
        is_tied = not (live or span)
        is_explained = is_tied and _is_only_the_order(db, corpus, subject, alarm, first[0])
    if is_explained or span > _LONGEST_RISE:
        state.detector.dismiss(alarm)
        return None
    kind: Kind = "complaint" if subject.aspect_id else "new_term"
    return Confirmed(kind, Alarm(alarm.detail, rise), complaints)


@dataclass
class NewProducts:
    """Compares the first reviews of the products in one batch with the rest of their category."""

    db: Connection
    corpus: Corpus
    products: Collection[str]
    _pasts: dict[tuple[Subject, str], Rise] = field(default_factory=dict)

    def may_be_bad(self, subject: Subject, state: DetectorState, now: int) -> bool:
        """Judge roughly by the running totals, which spares reading reviews for most products."""
        trials, events = state.detector.latest, state.detector.paths[WHOLE].events
        if not _FAR_WORSE_PEOPLE <= events <= trials <= _NEW_PRODUCT_REVIEWS:
            return False
        if subject.kind == "fault" or not subject.product:
            return False
        if state.detector.incident or now > state.first_at + LAPSES_AFTER:
            return False
        least = _ROUGH_SURPRISE_IF_ALIKE if _shared_detail(state) else _THRESHOLD - _ROUGHNESS
        return self._against_totals(subject, trials, events).passes(least)

    def confirm(self, subject: Subject, state: DetectorState) -> Confirmed | None:
        """Test whether a product is new and far worse than its category, unless that is known."""
        db, corpus = self.db, self.corpus
        earlier_alert = select(alerts.c.alert_id).filter_by(
            corpus_key=corpus.key, kind="new_product", product_id=subject.product
        )
        _, review_id = state.recent[-1]
        trigger = reviews.with_ids(db, [review_id]).get(review_id)
        if not trigger or db.scalar(earlier_alert.limit(1)):
            return None

        details = dict.fromkeys([WHOLE, _shared_detail(state)])
        found = (self._compared(subject, detail, trigger) for detail in details)
        return next(filter(None, found), None)

    def _compared(self, subject: Subject, detail: str, trigger: StoredReview) -> Confirmed | None:
        db, corpus = self.db, self.corpus
        so_far = [*of_product(corpus, subject), place_of(trigger) >= PLACE]
        own = read_stretch(db, subject, detail, so_far, _NEW_PRODUCT_REVIEWS + 1)
        if own.reviews > _NEW_PRODUCT_REVIEWS or trigger.sorted_at - own.start[0] > LAPSES_AFTER:
            return None
        complaints = _one_per_person(reviews.with_keys(db, own.complaint_keys))
        # An alert that names an aspect is worth waiting a little for.
        head_start = _HEAD_START if is_whole_product(db, corpus, subject) else 0
        # Any new kind of product has words of its own, so a word's surprise alone proves nothing.
        if len(complaints) < _FAR_WORSE_PEOPLE + head_start or (
            detail and not _are_unhappy(complaints)
        ):
            return None
        if subject.kind == "low_rating" and _may_wait_for_an_aspect(
            db, corpus, subject, complaints
        ):
            return None
        trials = own.reviews - len(own.complaint_keys) + len(complaints)
        rough = self._against_totals(subject, trials, len(complaints))
        if not (_are_unhappy(complaints) or rough.passes(_SURPRISE_IF_CONTENT - _ROUGHNESS)):
            return None
        if (subject, detail) not in self._pasts:
            about = subject, Alarm(detail, rough), own.start
            self._pasts[subject, detail] = against_the_past(db, corpus, "new_product", *about)
        rise = self._pasts[subject, detail]._replace(trials=trials, events=len(complaints))
        is_worse = rise.trials_before >= _ESTABLISHED_REVIEWS and _is_far_worse(rise)
        if is_worse and rise.passes(_THRESHOLD) and _is_serious(rise, complaints):
            return Confirmed("new_product", Alarm(detail, rise), complaints)
        return None

    def _against_totals(self, subject: Subject, trials: int, events: int) -> Rise:
        if subject.kind == "low_rating":
            # The totals do not count low ratings, so only the product's own share can rule it out.
            return Rise(_REREAD, 0, trials, events * (events >= _FAR_WORSE_GAP * trials))
        sizes, complaints = self._totals
        key = lexicons.aspects_of(self.db, self.corpus).keys[subject.aspect]
        others = max(sizes[""] - sizes[subject.member], 0)
        theirs = max(complaints["", key] - complaints[subject.member, key], 0)
        return Rise(others, min(theirs, others), trials, events)

    @cached_property
    def _totals(self) -> tuple[Counter[str], Counter[tuple[str, int]]]:
        """Load the corpus's totals under "", and those of products large enough to sway them."""
        db, total, verdict = self.db, review_totals.c, verdict_totals.c
        sizes = select(total.grain, total.member, total.reviews).where(
            total.corpus_key == self.corpus.key,
            total.grain.in_([CORPUS, PRODUCT]),
            among(db, total.member, {"", *self.products}),
        )
        found = {at: size for grain, at, size in db.execute(sizes) if at or grain == CORPUS}
        large = Counter({at: size for at, size in found.items() if 10 * size >= found[""]})
        negative = select(
            verdict.grain, verdict.member, verdict.aspect_key, verdict.negative
        ).where(
            verdict.corpus_key == self.corpus.key,
            verdict.grain.in_([CORPUS, PRODUCT]),
            among(db, verdict.member, large),
        )
        rows = db.execute(negative)
        return large, Counter({(at, key): n for grain, at, key, n in rows if at or grain == CORPUS})


def place_of(stored: StoredReview) -> Cursor:
    return stored.sorted_at, stored.review.review_id


def of_product(corpus: Corpus, subject: Subject) -> list[Condition]:
    """Give the conditions that keep the reviews of a subject's product."""
    return [_review.corpus_key + 0 == corpus.key, _review.product_id == (subject.product or None)]


def is_whole_product(db: Connection, corpus: Corpus, subject: Subject) -> bool:
    """Say whether a subject is the product as a whole, and so names no part or fault of it."""
    if subject.kind == "low_rating":
        return True
    aspects = lexicons.aspects_of(db, corpus)
    key = aspects.keys.get(subject.aspect)
    return key is not None and not subject.aspect[1] and aspects.by_key[key].whole_product


def read_stretch(
    db: Connection, subject: Subject, detail: str, conditions: Sequence[Condition], limit: int
) -> Stretch:
    """Look for a complaint in the latest `limit` dated reviews that meet the conditions."""
    latest = select(_review.key, _review.sorted_at, _review.review_id, _review.rating)
    latest = latest.where(*conditions, _review.created_at.is_not(None))
    latest = latest.order_by(_review.sorted_at.desc(), _review.review_id.desc()).limit(limit)
    rows = db.execute(latest).all()[::-1]
    tags = select(review_tags.c.review_key, review_tags.c.mentions)
    eligible = [row.key for row in rows if subject.takes_rating(row.rating)]
    tags = tags.where(among(db, review_tags.c.review_key, eligible))
    complaining = {
        key
        for key, mentions in db.execute(tags)
        if '"negative"' in mentions
        and subject.complaints(reviews.decode_mentions(mentions), detail)
    }
    keys = [row.key for row in rows if row.key in complaining]
    return Stretch(len(rows), keys, (rows[0].sorted_at, rows[0].review_id) if rows else (0, ""))


def against_the_past(
    db: Connection, corpus: Corpus, kind: Kind, subject: Subject, alarm: Alarm, start: Cursor
) -> Rise:
    """Set a rise against the stored reviews before it: the product's, or a new one's category's."""
    scope = _of_corpus(corpus) if kind == "new_product" else of_product(corpus, subject)
    if subject.kind == "low_rating":
        scope.append(_review.rating.is_not(None))
    past = read_stretch(db, subject, alarm.detail, [*scope, start > PLACE], _REREAD)
    return alarm.rise._replace(trials_before=past.reviews, events_before=len(past.complaint_keys))


def _of_corpus(corpus: Corpus) -> list[Condition]:
    return [_review.corpus_key == corpus.key, syndication.counted_once()]


def _complaints_in_rise(
    db: Connection, corpus: Corpus, subject: Subject, state: DetectorState, alarm: Alarm
) -> list[StoredReview]:
    """A detector remembers only its latest events, so a product's earlier ones are looked up."""
    start = state.detector.latest - alarm.rise.trials
    remembered = {review_id: trial for trial, review_id in state.recent if trial > start}
    stored = reviews.with_ids(db, remembered).values()
    recent = [each for each in stored if subject.has_trial(corpus.key, each)]
    found = [each for each in recent if subject.complaints(each.review.mentions, alarm.detail)]
    if recent and len(found) < alarm.rise.events and subject.product is not None:
        before = [*of_product(corpus, subject), min(map(place_of, recent)) > PLACE]
        forgotten = min(remembered.values()) - start - 1
        keys = read_stretch(db, subject, alarm.detail, before, forgotten).complaint_keys
        return reviews.with_keys(db, keys) + found
    return found


def _one_per_person(complaints: Iterable[StoredReview]) -> list[StoredReview]:
    """Keep each person's latest. With no user's id, only a long text shows who wrote it."""
    latest: dict[object, StoredReview] = {}
    for stored in complaints:
        review = stored.review
        person = review.user_id or syndication.distinctive_words(review.text) or stored.key
        latest.pop(person, None)
        latest[person] = stored
    return list(latest.values())


def _may_wait_for_an_aspect(
    db: Connection, corpus: Corpus, subject: Subject, complaints: list[StoredReview]
) -> bool:
    """Say whether the first few complaints of a fault, or with low ratings, share one aspect.

    That aspect's own detector is then about to raise an alert, which can name the part at fault.
    """
    filed = Counter(
        aspect_id
        for stored in complaints
        for aspect_id in {each.aspect_id for each in subject.complaints(stored.review.mentions)}
        if aspect_id and not is_whole_product(db, corpus, Subject("complaint", "", aspect_id))
    )
    is_one_aspect = max(filed.values(), default=0) >= _SHARE_OF_ONE_ASPECT * len(complaints)
    return is_one_aspect and len(complaints) < _WAITS_FOR_AN_ASPECT[subject.kind]


def _is_news_as_a_fault(
    db: Connection, corpus: Corpus, fault: Subject, rise: Rise, complaints: list[StoredReview]
) -> bool:
    """Say whether a fault's rise is beyond doubt, by its product's past or by its category's.

    A product with sixty reviews has too short a past to prove that five complaints are unusual.
    """
    if rise.passes(_THRESHOLD) or not _are_unhappy(complaints, _MOST_STARS_FOR_A_FAULT):
        return rise.passes(_THRESHOLD)
    start = min(map(place_of, complaints))
    in_category = against_the_past(db, corpus, "new_product", fault, Alarm(WHOLE, rise), start)
    return in_category.passes(_SURPRISE_IN_CATEGORY, _RATIO_IN_CATEGORY)


def _earlier_uses(
    db: Connection, corpus: Corpus, subject: Subject, complaints: list[StoredReview]
) -> int:
    """Count earlier complaints with a term, which its detector missed if a lexicon listed it."""
    mentions = (
        each for stored in complaints for each in subject.complaints(stored.review.mentions)
    )
    spellings = {subject.member, f"{subject.member}s"}
    spellings |= {each.term for each in mentions if not each.implicit and each.term.isascii()}
    holding = (
        _review.key.in_(word_index.holding(db, tokens))
        for tokens in map(word_tokens, sorted(spellings))
        if tokens
    )
    earlier = [
        *(_review.corpus_key + 0 == corpus.key, syndication.counted_once()),
        *(or_(false(), *holding), min(map(place_of, complaints)) > PLACE),
    ]
    keys = read_stretch(db, subject, WHOLE, earlier, _REREAD).complaint_keys
    return len(_one_per_person(reviews.with_keys(db, keys)))


def _came_with_new_products(
    db: Connection, corpus: Corpus, rise: Rise, complaints: list[StoredReview]
) -> bool:
    """Say whether a term's rise may come only from a change in which products are reviewed.

    A shop's first speaker brings its first complaints about bass, and that is no news.
    """
    products = Counter(each.review.product_id for each in complaints)
    if len(products) >= _WIDESPREAD and 2 * max(products.values()) <= len(complaints):
        return rise.rate < _RATIO_IF_WIDESPREAD * rise.usual_rate
    places = sorted(map(place_of, complaints))
    own = among(db, _review.product_id, filter(None, products))
    counting = select(func.count().filter(places[0] > PLACE), func.count()).where(
        _review.corpus_key + 0 == corpus.key,
        own | _review.product_id.is_(None) if None in products else own,
        _review.created_at.is_not(None),
        places[-1] >= PLACE,
    )
    before, so_far = db.execute(counting).one()
    within = Rise(before, min(rise.events_before, before), so_far - before, rise.events)
    return not within.passes(_SURPRISE_WITHIN_PRODUCTS)


def _is_only_the_order(
    db: Connection, corpus: Corpus, subject: Subject, alarm: Alarm, time: int
) -> bool:
    """Say whether a rise among reviews of one date vanishes when they are taken together.

    Many exports give only the day, and number each day's reviews from the best to the worst.
    """
    same_time = [*of_product(corpus, subject), _review.sorted_at == time]
    tied = read_stretch(db, subject, alarm.detail, same_time, _REREAD)
    whole = Alarm(alarm.detail, Rise(0, 0, tied.reviews, len(tied.complaint_keys)))
    rise = against_the_past(db, corpus, "complaint", subject, whole, (time, ""))
    return rise.trials_before > 0 and not rise.passes(_THRESHOLD)


def _is_far_worse(rise: Rise) -> bool:
    rate, usual = rise.rate, rise.usual_rate
    has_worse_odds = rate * (1 - usual) >= _FAR_WORSE_ODDS * usual * (1 - rate)
    return has_worse_odds and rate >= usual + _FAR_WORSE_GAP


def _shared_detail(state: DetectorState) -> str:
    """Find a word that many of a product's reviews complain with, or else return `WHOLE`."""
    paths = state.detector.paths
    counted = ((path.events, detail) for detail, path in paths.items() if detail != WHOLE)
    events, detail = max(counted, default=(0, WHOLE))
    is_shared = events >= max(_FAR_WORSE_PEOPLE, _SHARE_IF_ALIKE * state.detector.latest)
    return detail if is_shared else WHOLE


def _are_unhappy(
    complaints: list[StoredReview], most_stars: float = _MOST_STARS_IF_UNHAPPY
) -> bool:
    stars = [each.review.rating for each in complaints if each.review.rating is not None]
    return not stars or mean(stars) <= most_stars


def _is_serious(rise: Rise, complaints: list[StoredReview]) -> bool:
    """Say whether those who complain are unhappy, or else are too many to be doubted."""
    return _are_unhappy(complaints) or rise.surprise >= _SURPRISE_IF_CONTENT
