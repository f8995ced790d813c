"""Create an alert from a confirmed alarm, unless an earlier alert already covers it."""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

from sqlalchemy import Connection, select

from .. import lexicons, times
from ..corpora import Corpus
from ..database.bulk import among
from ..database.schema import stored_reviews
from ..events import TaggedReview
from ..syndication import OTHER
from . import records
from .confirming import Confirmed, is_whole_product
from .detectors import LAPSES_AFTER, SENSITIVITY, DetectorState, Subject
from .records import Alert, Evidence

MOST_EVIDENCE = 10
_LONGEST_QUOTE = 400
_OVERLAP, _OVERLAP_IF_VAGUE = 0.5, 0.25
"""Two alerts are one if they share more than this part of the smaller one's reviews."""
_review = stored_reviews.c


def raise_alert(
    db: Connection, corpus: Corpus, subject: Subject, state: DetectorState, confirmed: Confirmed
) -> Alert | None:
    """Begin the detector's incident, and store and return its alert if that is a new one."""
    alert = _describe(db, corpus, subject, confirmed)
    state.merged_alert_ids = state.ongoing_alerts(state.detector.latest)
    state.detector.accept(confirmed.alarm, SENSITIVITY[subject.kind])
    state.alarmed_at = times.to_micros(alert.at)
    if earlier := _covering(db, corpus, alert):
        state.alert_id = earlier.id if Subject.of(earlier) == subject else None
        return None
    state.alert_id = alert.id
    records.save(db, corpus.key, alert)
    return alert


def quote(subject: Subject, detail: str, reviews: Iterable[TaggedReview]) -> list[Evidence]:
    """Quote the sentence in which each review makes the complaint, if it does."""
    return [
        Evidence(review.review_id, review.sentence_of(mentions[0])[:_LONGEST_QUOTE])
        for review in reviews
        if subject.takes_rating(review.rating)
        and (mentions := subject.complaints(review.mentions, detail))
    ]


def _describe(db: Connection, corpus: Corpus, subject: Subject, confirmed: Confirmed) -> Alert:
    kind, (detail, rise), stored = confirmed
    complaints = [each.review for each in stored]
    dates = [each.created_at for each in complaints if each.created_at]
    [(product, citing)] = Counter(each.product_id for each in complaints).most_common(1)
    product = product if 2 * citing > len(complaints) else None
    names = (each.product_name for each in complaints if product and each.product_id == product)
    aspect_id, sub_aspect = subject.aspect
    term = {"fault": subject.aspect_id, "new_term": subject.member}.get(subject.kind, detail)
    # The same reviews give the same id, on any machine and by any way in.
    identity = (
        *(kind, corpus.category, corpus.language, subject.product or ""),
        *(subject.aspect_id or subject.member, complaints[-1].review_id),
    )
    return Alert(
        id=blake2b("\x1f".join(identity).encode(), digest_size=8).hexdigest(),
        kind=kind,
        category=corpus.category,
        language=corpus.language,
        product_id=product,
        product_name=next(filter(None, names), None),
        aspect_id=aspect_id or None,
        aspect=lexicons.aspects_of(db, corpus).names.get(aspect_id),
        sub_aspect=sub_aspect,
        term=term or None,
        since=min(dates),
        at=max(dates),
        count=rise.events,
        out_of=rise.trials,
        usual_rate=round(rise.usual_rate, 4),
        review_ids=[each.review_id for each in complaints],
        evidence=quote(subject, detail, complaints[-MOST_EVIDENCE:]),
    )


def _covering(db: Connection, corpus: Corpus, alert: Alert) -> Alert | None:
    """Find a recent alert that rests on mostly the same reviews, or on their syndicated copies.

    A changed recipe draws complaints about taste, smell and price from the same people, on every
    size that is sold. That is one piece of news.
    """
    copies = select(OTHER.c.review_id, _review.review_id).where(
        among(db, _review.review_id, alert.review_ids), OTHER.c.signature == _review.signature
    )
    originals = dict(db.execute(copies).all()) | {each: each for each in alert.review_ids}
    for _, earlier in records.resting_on(db, originals):
        if abs(times.to_micros(alert.at) - times.to_micros(earlier.at)) > LAPSES_AFTER:
            continue
        # History that is tested again, in another order, finds the same rise at another review.
        if Subject.of(earlier) == Subject.of(alert):
            return earlier
        theirs = records.complaint_ids(db, earlier.id)
        shared = {originals[each] for each in theirs if each in originals}
        enough = _OVERLAP if _is_exact(db, corpus, alert) else _OVERLAP_IF_VAGUE
        is_alike = len(shared) > enough * min(len(alert.review_ids), len(theirs))
        if is_alike and not _adds_something(db, corpus, alert, earlier):
            return earlier
    return None


def _adds_something(db: Connection, corpus: Corpus, alert: Alert, earlier: Alert) -> bool:
    """Say whether an alert is on what the shop chose to follow, or names what another did not."""
    aspect = Subject.of(alert).aspect
    if aspect == Subject.of(earlier).aspect:
        return False
    is_more_exact = _is_exact(db, corpus, alert) > _is_exact(db, corpus, earlier)
    return is_more_exact or aspect in lexicons.defined_aspects(db, corpus)


def _is_exact(db: Connection, corpus: Corpus, alert: Alert) -> bool:
    """Say whether an alert names a part or a common fault, not a bare word or the whole product."""
    return alert.kind != "new_term" and not is_whole_product(db, corpus, Subject.of(alert))
