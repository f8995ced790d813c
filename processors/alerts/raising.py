"""Turn a test's alarm into an alert, unless it is no news."""

from collections import Counter
from hashlib import blake2b

from ...models.insights.rises import LEAST_RATIO, Rise
from ...models.insights.watch import Alarm
from ...models.lexicon.lexicon import Lexicon
from ...models.lexicon.matcher import Matcher
from ...models.tagger.reading import Finding
from .. import reviews
from ..contribution import term_form
from ..entries import entry_of
from ..events import TaggedReview
from ..store.interface import Collection, key
from ..store.transaction import Transaction
from . import records
from .records import Alert, Evidence
from .subjects import SENSITIVITY, State, Subject

_MOST_EVIDENCE = 10
_LONGEST_QUOTE = 400
_REREAD = 2000
_ALERTS_COMPARED = 500


def raise_alert(
    transaction: Transaction,
    subject: Subject,
    state: State,
    alarm: Alarm,
    review: TaggedReview,
    lexicon: Lexicon,
    *,
    lexicon_changed: bool,
) -> Alert | None:
    """`review`, as `lexicon` tagged it, raised the alarm. The test may span other versions too."""
    witnesses = _witnesses(transaction, subject, state, alarm) or [review]
    if lexicon_changed:
        if (confirmed := _confirm(transaction, subject, state, alarm, witnesses, lexicon)) is None:
            return None
        alarm = confirmed
    state.watch.begin(alarm, SENSITIVITY[subject.kind].widest_step)
    if subject.kind == "new_term" and subject.name in map(term_form, lexicon.excluded):
        state.alert_id = None
        return None
    alert = _describe(subject, alarm, review, witnesses[-_MOST_EVIDENCE:], lexicon)
    earlier = _same_incident(transaction, alert)
    state.alert_id = (earlier or alert).id
    if earlier:
        return None
    records.save(transaction, alert)
    return alert


def _witnesses(
    transaction: Transaction, subject: Subject, state: State, alarm: Alarm
) -> list[TaggedReview]:
    """The latest reviews that make up the rise, oldest first."""
    ids = [review_id for trial, review_id in state.recent if trial > alarm.rise.trials_before]
    stored = map(reviews.decode, transaction.read(Collection.REVIEWS, ids).values())
    return [review for review in stored if subject.mentions(review, alarm.detail)]


def _confirm(
    transaction: Transaction,
    subject: Subject,
    state: State,
    alarm: Alarm,
    witnesses: list[TaggedReview],
    lexicon: Lexicon,
) -> Alarm | None:
    """Test again, with the earlier reviews as this lexicon reads them.

    A new or merged aspect has more complaints than it had, though nobody's opinion has changed.
    """
    store, rise = transaction.store, alarm.rise
    index = (
        key("shelf", *subject.shelf) if subject.product is None else key("product", subject.product)
    )
    first = min(map(entry_of, witnesses))
    entries = store.entries(index, after=first, limit=_REREAD, descending=True)
    earlier = [r for r in reviews.at(store, entries) if r.shelf == subject.shelf]
    matcher = Matcher(lexicon)
    for review in earlier:
        if review.lexicon != lexicon.label:
            _place_again(review, matcher)
    events = sum(bool(subject.mentions(review, alarm.detail)) for review in earlier)
    reread = Rise(len(earlier), events, rise.trials, rise.events)
    has_risen = rise.events > LEAST_RATIO * reread.usual_rate * rise.trials
    if has_risen and reread.surprise >= SENSITIVITY[subject.kind].threshold:
        events_before = round(reread.usual_rate * rise.trials_before)
        return Alarm(alarm.detail, rise._replace(events_before=events_before))
    pooled_rate = (events + rise.events) / (len(earlier) + rise.trials)
    state.watch.paths[alarm.detail].restart(rise, pooled_rate)
    return None


def _place_again(review: TaggedReview, matcher: Matcher) -> None:
    for at in review.mentions:
        finding = Finding(
            at.start, at.end, at.term, at.opinion, at.implicit, at.polarity, 0, 0, 0, at.sentence
        )
        place = matcher.place(finding, getattr(review, at.field))
        at.aspect_id = place.aspect_id if place else None


def _describe(
    subject: Subject,
    alarm: Alarm,
    review: TaggedReview,
    witnesses: list[TaggedReview],
    lexicon: Lexicon,
) -> Alert:
    assert review.created_at
    rise = alarm.rise
    if subject.kind == "complaint":
        aspect = next((each.name for each in lexicon.aspects if each.id == subject.name), None)
        product, term = review.product_id, alarm.detail or None
        about = f" (“{term}”)" if term and term != term_form(aspect or "") else ""
        did = f"complain about {aspect}{about}"
    else:
        [(product, citing)] = Counter(each.product_id for each in witnesses).most_common(1)
        aspect, product, term = None, product if 2 * citing > len(witnesses) else None, subject.name
        did = f"mention “{term}”, which is not in the lexicon"
    names = (each.product_name for each in witnesses if product and each.product_id == product)
    product_name = next(filter(None, names), None)
    scope = product_name or product if subject.product else review.category
    return Alert(
        id=blake2b(key(subject.key, review.review_id).encode(), digest_size=8).hexdigest(),
        kind=subject.kind,
        category=review.category,
        language=review.language,
        product_id=product,
        product_name=product_name,
        aspect_id=subject.name if subject.kind == "complaint" else None,
        aspect=aspect,
        term=term,
        at=review.created_at,
        count=rise.events,
        out_of=rise.trials,
        usual_rate=round(rise.usual_rate, 4),
        message=f"{scope}: {rise.events} of the latest {rise.trials} reviews {did}; "
        f"before, {rise.usual_rate:.1%} did.",
        review_ids=[each.review_id for each in witnesses],
        evidence=[
            Evidence(each.review_id, each.sentence_of(mentions[0])[:_LONGEST_QUOTE])
            for each in witnesses
            if (mentions := subject.mentions(each, alarm.detail))
        ],
    )


def _same_incident(transaction: Transaction, alert: Alert) -> Alert | None:
    """An alert on the same subject that cites the same review: after a rebuild, or in a race."""
    # Every alert in a category rewrites this, so two workers cannot each miss the other's.
    turn = key("raising", alert.category)
    transaction.get(Collection.WATCHES, turn)
    transaction.put(Collection.WATCHES, turn, alert.id.encode())
    store, cited = transaction.store, set(alert.review_ids)
    entries = store.entries(records.subject_index(alert), limit=_ALERTS_COMPARED, descending=True)
    others = records.load(store, entries)
    return next((o for o in others if o.id == alert.id or cited & set(o.review_ids)), None)
