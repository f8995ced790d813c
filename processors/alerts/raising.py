"""Create an alert from a detector's alarm, unless an earlier alert already covers it."""

from collections import Counter
from hashlib import blake2b

from sqlalchemy import Connection

from ...models.insights.rises import LEAST_RATIO, Rise
from ...models.insights.watch import Alarm
from .. import lexicons, reviews
from ..corpora import Corpus
from ..database.schema import stored_reviews
from ..events import TaggedReview
from ..reviews import Stored
from ..syndication import counted_once
from . import records, syndicated
from .detectors import SENSITIVITY, Detector, Subject, Trials, term_form
from .records import Alert, Evidence

_MOST_EVIDENCE = 10
_LONGEST_QUOTE = 400
_REREAD = 2000


def raise_alert(
    db: Connection,
    corpus: Corpus,
    subject: Subject,
    detector: Detector,
    alarm: Alarm,
    trials: Trials,
) -> Alert | None:
    """The detector's latest event is what set off the alarm."""
    ids = [review_id for trial, review_id in detector.recent if trial > alarm.rise.trials_before]
    recent = list(reviews.with_ids(db, ids).values())
    trigger = recent[-1]
    witnesses = [s for s in recent if subject.mentions(s.review.mentions, alarm.detail)]
    witnesses = witnesses or [trigger]
    if trials.first_lexicon_version != corpus.lexicon_version:
        if (confirmed := _confirm(db, corpus, subject, detector, alarm, witnesses)) is None:
            return None
        alarm = confirmed
    detector.watch.begin(alarm, SENSITIVITY[subject.kind].widest_step)
    if subject.kind == "new_term" and subject.member in _excluded_terms(db, corpus):
        detector.alert_id = None
        return None
    aspect = lexicons.aspects_of(db, corpus).names.get(subject.aspect_id)
    cited = [stored.review for stored in witnesses[-_MOST_EVIDENCE:]]
    alert = _describe(subject, aspect, alarm, trigger.review, cited)
    same_incident = (
        a for _, a in records.resting_on(db, alert.review_ids) if Subject.of(a) == subject
    )
    earlier = next(same_incident, None) or syndicated.raised_elsewhere(db, alert, ids)
    detector.alert_id = (earlier or alert).id
    if earlier:
        return None
    records.save(db, corpus.key, alert)
    return alert


@lexicons.cached_by_corpus
def _excluded_terms(db: Connection, corpus: Corpus) -> set[str]:
    return set(map(term_form, lexicons.version(db, corpus, corpus.lexicon_version).excluded))


def _confirm(
    db: Connection,
    corpus: Corpus,
    subject: Subject,
    detector: Detector,
    alarm: Alarm,
    witnesses: list[Stored],
) -> Alarm | None:
    """Test again, with the earlier reviews as the live lexicon reads them.

    A new or merged aspect has more complaints than it had, though nobody's opinion has changed.
    """
    rise, column = alarm.rise, stored_reviews.c
    conditions = [column.corpus_key == corpus.key, counted_once()]
    if subject.product is not None:
        own = column.product_id == (subject.product or None)
        conditions = [column.corpus_key + 0 == corpus.key, own]
    first = min((stored.sorted_at, stored.review.review_id) for stored in witnesses)
    earlier = list(reviews.by_time(db, conditions, _REREAD, after=first))
    events = sum(bool(subject.mentions(s.review.mentions, alarm.detail)) for s in earlier)
    reread = Rise(len(earlier), events, rise.trials, rise.events)
    has_risen = rise.events > LEAST_RATIO * reread.usual_rate * rise.trials
    if has_risen and reread.surprise >= SENSITIVITY[subject.kind].threshold:
        events_before = round(reread.usual_rate * rise.trials_before)
        return Alarm(alarm.detail, rise._replace(events_before=events_before))
    pooled_rate = (events + rise.events) / (len(earlier) + rise.trials)
    detector.watch.paths[alarm.detail].restart(rise, pooled_rate)
    return None


def _describe(
    subject: Subject,
    aspect: str | None,
    alarm: Alarm,
    review: TaggedReview,
    witnesses: list[TaggedReview],
) -> Alert:
    assert review.created_at
    rise = alarm.rise
    if subject.kind == "complaint":
        product, term = review.product_id, alarm.detail or None
    else:
        [(product, citing)] = Counter(each.product_id for each in witnesses).most_common(1)
        product, term = product if 2 * citing > len(witnesses) else None, subject.member
    names = (each.product_name for each in witnesses if product and each.product_id == product)
    product_name = next(filter(None, names), None)
    # The same reviews give the same id, on any machine and by any way in.
    identity = (
        *(subject.kind, review.category, review.language, subject.product or ""),
        *(subject.aspect_id or subject.member, review.review_id),
    )
    return Alert(
        id=blake2b("\x1f".join(identity).encode(), digest_size=8).hexdigest(),
        kind=subject.kind,
        category=review.category,
        language=review.language,
        product_id=product,
        product_name=product_name,
        aspect_id=subject.aspect_id or None,
        aspect=aspect,
        term=term,
        at=review.created_at,
        count=rise.events,
        out_of=rise.trials,
        usual_rate=round(rise.usual_rate, 4),
        since=witnesses[0].created_at,
        review_ids=[each.review_id for each in witnesses],
        evidence=[
            Evidence(each.review_id, each.sentence_of(mentions[0])[:_LONGEST_QUOTE])
            for each in witnesses
            if (mentions := subject.mentions(each.mentions, alarm.detail))
        ],
    )
