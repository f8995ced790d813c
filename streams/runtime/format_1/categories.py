"""Create corpora, lexicons and learners from format 1, merging the spellings of each category."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec.structs import astuple, replace
from sqlalchemy import Connection

from ....models.lexicon.adoption import adopt_ids
from ....models.lexicon.lexicon import Lexicon
from ....processors import corpora, lexicons, times
from ....processors.alerts.records import Alert
from ....processors.corpora import Corpus, folded
from ....processors.database import schema
from ....processors.database.bulk import insert
from ....processors.lexicons import Attempt
from .documents import SEPARATOR, Documents, Name, OldCorrection, decode, mended


@dataclass(slots=True)
class Destination:
    """The corpus that one spelling of a format 1 category goes into, and how its ids change."""

    corpus_key: int
    live_version: int | None
    """This is the live lexicon's old number, or None if it came from another spelling."""
    correction_offset: int
    """This is added to corrections' numbers, to put them after those the live weights learnt."""
    aspect_ids: dict[str, str] = field(default_factory=dict)
    """This maps the ids that had to change because the live lexicon uses them otherwise."""


def import_corpora(db: Connection, old: Documents, sizes: Counter[Name]) -> dict[Name, Destination]:
    """Create a corpus for each category and language, and return where each spelling went."""
    newest = Counter[Name]()
    for key, _ in old.all("lexicons"):
        category, language, number = key.split(SEPARATOR)
        newest[Name(category, language)] = max(newest[Name(category, language)], int(number))
    names = {*sizes, *newest, *(Name(*key.split(SEPARATOR)) for key, _ in old.all("attempts"))}
    names.update(Name(alert.category, alert.language) for alert in old.decoded("alerts", Alert))
    names.update(c.name for made in old.decoded("corrections", list[OldCorrection]) for c in made)

    spellings: dict[Name, list[Name]] = defaultdict(list)
    for name in sorted(names, key=lambda name: (-sizes[name], name)):
        spellings[Name(folded(name.category), name.language)].append(name)
    directory, destinations = corpora.CorpusIndex(db), {}
    changes = int(old.get("learners", "changes") or 0)
    for own in spellings.values():
        corpus = directory.find_or_add(*own[0])
        own.sort(key=lambda name: not newest[name])
        for at, name in enumerate(own):
            destinations[name] = Destination(corpus.key, None if at else newest[name], at * changes)
        version = _import_lexicons(db, old, corpus, own, newest, destinations, sizes)
        weights = _import_learner(db, old, corpus, own[0], len(own) * changes)
        corpora.publish(db, replace(corpus, lexicon_version=version, sentiment_version=weights))
    return destinations


def _import_lexicons(
    db: Connection,
    old: Documents,
    corpus: Corpus,
    spellings: list[Name],
    newest: Counter[Name],
    destinations: Mapping[Name, Destination],
    sizes: Counter[Name],
) -> int:
    """Store every version with its history, and return the number of the live one.

    The first spelling keeps its numbers. The others' versions follow, and then a copy of its last.
    """
    live, last, history = None, 0, []
    for name in spellings:
        for number in range(1, newest[name] + 1):
            lexicon = Lexicon.from_json(mended(old.get("lexicons", *name, str(number)) or b""))
            if live is None or name == spellings[0]:
                live = lexicon
            else:
                adopted = adopt_ids(lexicon, live)
                pairs = zip(lexicon.aspects, adopted.aspects, strict=True)
                destinations[name].aspect_ids.update((was.id, now.id) for was, now in pairs)
                live, lexicon = replace(live, next_id=adopted.next_id), adopted
            renamed = replace(lexicon, category=corpus.category, version=last + number)
            lexicons.save(db, corpus, renamed)
        for line in decode(old.get("attempts", *name) or b"[]", list[Attempt]):
            origin = "" if name == spellings[0] else f"From the category {name.category!r}. "
            version = line.version and last + line.version
            history.append(replace(line, version=version, reason=origin + line.reason))
        last += newest[name]
    if live and last > live.version:
        reason = f"A copy of version {live.version}, now that the category's spellings are one."
        now = times.from_micros(times.now()).replace(microsecond=0)
        last, reviews = last + 1, sum(sizes[name] for name in spellings)
        history.append(Attempt(now, last, lexicons.ROLLED_BACK, reason, reviews))
        lexicons.save(db, corpus, replace(live, category=corpus.category, version=last, changes=[]))
    if live:
        lexicons.register_aspects(db, corpus, live)
    rows = [
        (corpus.key, number, times.to_micros(line.at), *astuple(line)[1:])
        for number, line in enumerate(history, 1)
    ]
    insert(db, schema.lexicon_history, rows)
    return last


def _import_learner(
    db: Connection, old: Documents, corpus: Corpus, name: Name, changes: int
) -> int:
    """Store a corpus's sentiment learner, and return the version of its published weights.

    It is left due, so that its next pass takes in the corrections that it has yet to learn.
    """
    counted = int(old.get("learners", "counted", *name) or 0)
    parts = ("learners", "progress"), ("learners", "words"), ("sentiment", "weights")
    learnt = [(value := old.get(*part, *name)) and mended(value) for part in parts]
    insert(db, schema.learners, [(corpus.key, changes, 0, counted, *learnt)])
    return int(old.get("sentiment", "version", *name) or 0)
