"""Find what some reviews call the product, and the subjects that they discuss, from their terms."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple, Self

from ..languages.by_script import WORDINGS
from ..lexicon.forms import normal_form, normal_words
from ..tagger.reading import Finding
from .opposites import scale_ends
from .wording import is_specific

_PRODUCT_LIKE = 0.12
_FEWEST = 3
"""A name of the product has at least this many mentions."""
_RAREST = 1 / 1500
"""It also has at least this share of all the mentions."""
_FEWEST_OF_A_SUBJECT = 6
_FAULTS = frozenset(word for w in WORDINGS for word in normal_words(w.faults))


class Terms(NamedTuple):
    """The product's names and the subjects that its reviews discuss, all in normal form."""

    product_names: frozenset[str]
    subjects: frozenset[str]
    """Terms that are no fault in themselves, as "pool" is not and "mould" is."""

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> Self:
        """Pick out the product's names and the frequent subjects from the tagger's findings."""
        counts: Counter[str] = Counter()
        product_like: dict[str, float] = {}
        for found in findings:
            if not found.implicit and (form := normal_form(found.term)):
                counts[form] += 1
                product_like[form] = product_like.get(form, 0) + found.product_like
        frequent = [form for form, count in counts.items() if count >= _FEWEST]
        nouns = [
            form
            for form, ends in zip(frequent, scale_ends(frequent), strict=True)
            if is_specific(form) and not ends.any() and (len(form) > 2 or not form.isascii())
        ]
        fewest = _RAREST * counts.total()
        names = (f for f in nouns if fewest <= counts[f] < product_like[f] / _PRODUCT_LIKE)
        subjects = {f for f in nouns if counts[f] >= _FEWEST_OF_A_SUBJECT} - _FAULTS
        return cls(frozenset(names), frozenset(subjects))

    def subjects_in(self, gist: str) -> set[str]:
        """Return the subjects that a gist names.

        >>> Terms(frozenset(), frozenset(["pool", "front desk"])).subjects_in("rude front desk")
        {'front desk'}
        """
        if not gist.isascii():
            runs = (gist[at : at + size] for size in range(1, 5) for at in range(len(gist)))
            return {run for run in runs if run in self.subjects and not run.isascii()}
        words = normal_words(gist)
        return {*words, *map(" ".join, pairwise(words))} & self.subjects

    def is_detailed(self, gist: str) -> bool:
        """Return whether a gist says more than that some subject is good or bad.

        >>> terms = Terms(frozenset(), frozenset(["pool"]))
        >>> terms.is_detailed("the pool is bad"), terms.is_detailed("the pool is cold")
        (False, True)
        """
        rest = " ".join(normal_words(gist))
        for subject in sorted(self.subjects_in(gist), key=lambda each: (-len(each), each)):
            rest = rest.replace(subject, " ")
        return is_specific(rest)
