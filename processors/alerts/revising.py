"""Keep alerts and detectors true when reviews are deleted, edited or corrected, or filed anew."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain

from sqlalchemy import Connection, delete

from ...models.insights.change_point import LEAST_RATIO, Rise
from ...models.insights.detector import WHOLE, Alarm
from .. import corpora, lexicons, reviews, times
from ..corpora import Corpus
from ..database.bulk import among
from ..database.schema import alerts, untested_reviews
from ..events import Mention, TaggedReview
from ..reviews import StoredReview
from . import detectors, records
from .confirming import PLACE, against_the_past, confirm, of_product, read_stretch
from .detectors import (
    SENSITIVITY,
    DetectorState,
    Subject,
    details_of,
    faults_of,
    term_form,
    terms_of,
)
from .raising import MOST_EVIDENCE, quote, raise_alert
from .records import Alert

_FEWEST_PEOPLE = 3
"""An alert is withdrawn when fewer than this many of the people behind it still complain."""


def revise(db: Connection, review_ids: Collection[str]) -> None:
    """Bring up to date the alerts that rest on these reviews, which have changed or are gone."""
    for corpus_key, alert in records.resting_on(db, review_ids) if review_ids else ():
        _revise(db, corpus_key, alert, set(review_ids))


def forget(db: Connection, deleted: Sequence[StoredReview]) -> None:
    """Take deleted reviews out of the alerts, the detectors and the queue of untested reviews."""
    by_corpus: dict[int, list[TaggedReview]] = defaultdict(list)
    for stored in deleted:
        by_corpus[stored.corpus.key].append(stored.review)
    if deleted:
        gone = {stored.review.review_id for stored in deleted}
        revise(db, gone)
        records.unlist(db, gone)
    for corpus_key, own in by_corpus.items():
        column = untested_reviews.c
        dates = among(db, column.created_at, {stored.sorted_at for stored in deleted})
        ids = among(db, column.review_id, [review.review_id for review in own])
        db.execute(delete(untested_reviews).where(column.corpus_key == corpus_key, dates, ids))
        _forget_events(db, corpus_key, own)


def follow_tags(db: Connection, corpus: Corpus) -> None:
    """Bring a corpus's alerts up to its stored tags, which must follow its live versions.

    An alert takes the aspect that its complaints are now filed under, by its present name. It loses
    the quotes that are no longer read as complaints, as when corrections have taught otherwise.
    """
    names = lexicons.aspects_of(db, corpus).names
    for _, alert in records.load(db, alerts.c.corpus_key == corpus.key):
        # In formats 1 to 4, a new term did not have to be a complaint.
        if not (alert.aspect_id or alert.since):
            continue
        quoted = _quoted_complaints(db, alert)
        if alert.aspect_id and (successor := _successor(db, corpus, alert, quoted.values())):
            alert = _move(db, corpus, alert, successor)
        elif (name := names.get(alert.aspect_id or "", alert.aspect)) != alert.aspect:
            records.save(db, corpus.key, alert := alert.changed(aspect=name))
        if retracted := {review_id for review_id, mentions in quoted.items() if not mentions}:
            _revise(db, corpus.key, alert, retracted)


def _detail_of(alert: Alert) -> str:
    return (alert.aspect_id and alert.term) or WHOLE


def _revise(db: Connection, corpus_key: int, alert: Alert, changed: set[str]) -> None:
    subject, detail = Subject.of(alert), _detail_of(alert)
    changed = changed & records.complaint_ids(db, alert.id)
    found = {
        review_id: stored.review
        for review_id, stored in reviews.with_ids(db, {*changed, *alert.review_ids}).items()
        if subject.has_trial(corpus_key, stored)
    }
    quotes = {each.review_id: each for each in quote(subject, detail, found.values())}
    quotes |= {each.review_id: each for each in alert.evidence if each.review_id not in changed}
    lost = changed - quotes.keys()
    records.unlist(db, lost, alert.id)

    kept = [each for each in alert.review_ids if each not in lost]
    evidence = [quotes[each] for each in kept if each in quotes][-MOST_EVIDENCE:]
    if changed.isdisjoint(alert.review_ids) or (kept, evidence) == (
        alert.review_ids,
        alert.evidence,
    ):
        return
    count = alert.count - len(alert.review_ids) + len(kept)
    out_of = alert.out_of - len(lost.intersection(alert.review_ids) - found.keys())
    if len(kept) < _FEWEST_PEOPLE or count <= LEAST_RATIO * alert.usual_rate * out_of:
        _withdraw(db, corpus_key, alert)
    else:
        revised = alert.changed(review_ids=kept, evidence=evidence, count=count, out_of=out_of)
        records.save(db, corpus_key, revised)


def _withdraw(db: Connection, corpus_key: int, alert: Alert) -> None:
    """Remove an alert, and end the incidents that it stood for.

    If it still wanted attention, and later complaints show the rise by themselves, they raise a
    new alert in its place.
    """
    records.remove(db, alert.id)
    corpus, subject, detail = corpora.get(db, corpus_key), Subject.of(alert), _detail_of(alert)
    states = detectors.load_products(db, corpus_key, [alert.product_id or ""])
    states |= detectors.load(db, corpus_key, [subject])
    trials = detectors.load_trials(db, corpus_key, [subject.product or ""]).get(subject.product)
    own = states.get(subject)
    was_ongoing = own and trials and alert.id in own.ongoing_alerts(trials.reviews)
    for state in states.values():
        _release(state, alert.id)
    if own and trials and was_ongoing and not (alert.acknowledged_at or corpus.updating):
        alarm = own.detector.retest(detail, SENSITIVITY[subject.kind])
        if alarm and (confirmed := confirm(db, corpus, subject, own, alarm, trials, live=False)):
            raise_alert(db, corpus, subject, own, confirmed)
    detectors.save(db, corpus_key, states)


def _release(state: DetectorState, alert_id: str) -> None:
    """Part a detector from an alert. An incident that is left with no alert ends."""
    state.merged_alert_ids = [each for each in state.merged_alert_ids if each != alert_id]
    if state.alert_id == alert_id:
        state.alert_id = None
    if not (state.alert_id or state.merged_alert_ids):
        state.detector.incident = None


def _quoted_complaints(db: Connection, alert: Alert) -> dict[str, list[Mention]]:
    """Find the complaints that are now read in each quoted sentence, by its review's id."""
    sentences = {each.review_id: each.sentence for each in alert.evidence}
    return {
        review_id: [
            each
            for each in review.mentions
            if each.polarity == "negative"
            and review.sentence_of(each).startswith(sentences[review_id])
        ]
        for review_id, (*_, review) in reviews.with_ids(db, sentences).items()
    }


def _successor(
    db: Connection, corpus: Corpus, alert: Alert, quoted: Collection[list[Mention]]
) -> Subject | None:
    """Find where most of an alert's quoted complaints are filed, if they have left its aspect."""
    events = detectors.vocabulary_of(db, corpus).events
    filed = Counter(at for own in quoted for at in events(alert.product_id, own) if at.aspect[0])
    if 2 * filed[Subject.of(alert)] >= len(quoted):
        return None
    # A sub-aspect ties with its aspect, and is the more exact.
    best = max(filed, key=lambda at: (filed[at], bool(at.aspect[1]), at), default=None)
    return best if best and 2 * filed[best] > len(quoted) else None


def _move(db: Connection, corpus: Corpus, alert: Alert, successor: Subject) -> Alert:
    """Count an alert's figures again for another aspect, and hand its incident to that detector."""
    detail, at = _detail_of(alert), times.to_micros(alert.at)
    so_far = (at, alert.review_ids[-1]) >= PLACE
    own = read_stretch(
        db, successor, detail, [*of_product(corpus, successor), so_far], alert.out_of
    )
    counted = (stored.review.review_id for stored in reviews.with_keys(db, own.complaint_keys))
    ids = [each for each in counted if each not in alert.review_ids] + alert.review_ids
    count = min(max(len(ids), alert.count), alert.out_of)
    alarm = Alarm(detail, Rise(0, 0, alert.out_of, count))
    rise = against_the_past(db, corpus, alert.kind, successor, alarm, own.start)
    aspect_id, sub_aspect = successor.aspect
    moved = alert.changed(
        aspect_id=aspect_id,
        aspect=lexicons.aspects_of(db, corpus).names[aspect_id],
        sub_aspect=sub_aspect,
        count=count,
        usual_rate=round(rise.usual_rate, 4),
        review_ids=ids,
    )
    records.save(db, corpus.key, moved)

    former = Subject.of(alert)
    states = detectors.load(db, corpus.key, [former, successor])
    tested = detectors.load_trials(db, corpus.key, [former.member]).get(former.member)
    old, new = states.get(former), states.setdefault(successor, DetectorState())
    if old and tested and alert.id in old.ongoing_alerts(tested.reviews):
        assert old.detector.incident
        if not (ongoing := new.ongoing_alerts(tested.reviews)):
            new.detector.incident = old.detector.incident.over_another_rate(rise)
            new.alarmed_at = at
        new.alert_id, new.merged_alert_ids = alert.id, ongoing
        _release(old, alert.id)
        detectors.save(db, corpus.key, states)
    return moved


def _forget_events(db: Connection, corpus_key: int, deleted: list[TaggedReview]) -> None:
    """Remove each review's id from the detectors, and any word of it that few others have used."""
    said = {review.review_id: _possible_events(review) for review in deleted}
    states = detectors.load(db, corpus_key, set(chain.from_iterable(said.values())))
    for review_id, details in said.items():
        for subject in details.keys() & states.keys():
            state = states[subject]
            state.recent = [event for event in state.recent if event[1] != review_id]
            state.detector.withdraw(details[subject])
            if not (state.detector.paths or state.alert_id or state.merged_alert_ids):
                detectors.drop(db, corpus_key, subject)
                del states[subject]
    detectors.save(db, corpus_key, states)


def _possible_events(review: TaggedReview) -> dict[Subject, list[str]]:
    """List the subjects that may have counted a review, under this lexicon or an earlier one."""
    found: dict[Subject, list[str]] = defaultdict(list)
    if detectors.is_low(review.rating):
        found[Subject("low_rating", review.product_id or "")] = []
    for each in review.mentions:
        is_complaint = each.polarity == "negative"
        # Formats 1 to 4 counted a term whatever was said of it.
        for term in term_form(each.term), *(terms_of(each) if is_complaint else ()):
            found[Subject("new_term", term)] = []
        for fault in faults_of(each) if is_complaint else ():
            found[Subject("fault", review.product_id or "", fault)] = []
        for sub_aspect in {None, each.sub_aspect} if is_complaint else ():
            subject = Subject.of_aspect(review.product_id, each.aspect_id or "", sub_aspect)
            found[subject] += term_form(each.term), *details_of(each)
    return found
