"""What differs between two versions of a lexicon."""

from msgspec import Struct

from .curation import all_terms
from .lexicon import Change, Lexicon


class AspectDiff(Struct, omit_defaults=True):
    """One aspect's differences. A term that moved is lost by one aspect and gained by another."""

    id: str
    name: str
    old_name: str | None = None
    terms_added: list[str] = []
    terms_removed: list[str] = []
    opinions_added: list[str] = []
    opinions_removed: list[str] = []
    redefined: bool = False
    """Whether its definitions by meaning differ."""


class Diff(Struct):
    """False if there is no difference."""

    old: str
    new: str
    added: list[AspectDiff]
    removed: list[AspectDiff]
    changed: list[AspectDiff]
    changes: list[Change]
    """The splits and merges that `new` records, if it directly follows `old`."""

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


def diff(old: Lexicon, new: Lexicon) -> Diff:
    """Compare aspects by id.

    >>> from .lexicon import Aspect
    >>> old = Lexicon(category="tents", aspects=[Aspect(name="poles", terms=["pole"])])
    >>> new = Lexicon(category="tents", aspects=[Aspect(name="frame", terms=["pole", "hub"])])
    >>> [(each.old_name, each.name, each.terms_added) for each in diff(old, new).changed]
    [('poles', 'frame', ['hub'])]
    """
    before = {aspect.id: aspect for aspect in old.aspects}
    changes = new.changes if new.version == old.version + 1 else []
    result = Diff(old.label, new.label, [], [], [], changes)
    for aspect in new.aspects:
        was = before.pop(aspect.id, None)
        terms, old_terms = all_terms(aspect), all_terms(was) if was else []
        old_opinions = was.opinions if was else []
        entry = AspectDiff(
            aspect.id,
            aspect.name,
            old_name=was.name if was and was.name != aspect.name else None,
            terms_added=_only_in(terms, old_terms),
            terms_removed=_only_in(old_terms, terms),
            opinions_added=_only_in(aspect.opinions, old_opinions),
            opinions_removed=_only_in(old_opinions, aspect.opinions),
            redefined=aspect.definitions != (was.definitions if was else []),
        )
        if was is None:
            result.added.append(entry)
        elif entry != AspectDiff(aspect.id, aspect.name):
            result.changed.append(entry)
    result.removed = [
        AspectDiff(was.id, was.name, terms_removed=all_terms(was), opinions_removed=was.opinions)
        for was in before.values()
    ]
    return result


def _only_in(these: list[str], others: list[str]) -> list[str]:
    known = set(others)
    return [item for item in these if item not in known]
