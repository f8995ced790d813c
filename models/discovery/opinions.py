"""Tie opinion words to aspects, so that "too expensive" counts under price with no term named."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from ..lexicon.matcher import parts
from .corpus import Corpus
from .grouping import Group
from .seed_aspects import seed_aspects_for
from .stop_words import is_content_word

_FEWEST = 5
_LOYALTY = 0.55
_DOUBT = 3


def tie_opinions(corpus: Corpus, homes: Mapping[str, int], groups: list[Group]) -> dict[str, int]:
    """Each telling opinion word's aspect, by number, given the terms' `homes`.

    A word tells of an aspect if, when it does describe a term, that term is mostly the aspect's.
    """
    described: defaultdict[str, Counter[int]] = defaultdict(Counter)
    usual: Counter[int] = Counter()
    pairs = Counter((m.opinion, homes[m.term]) for m in corpus.mentions if m.term in homes)
    for (opinion, aspect), count in pairs.items():
        usual[aspect] += count
        for word in opinion.split():
            described[word][aspect] += count

    alone = Counter(
        word for m in corpus.mentions if m.term not in homes for word in m.opinion.split()
    )
    is_generic = seed_aspects_for(corpus.language).is_generic
    ties = {}
    for word, aspects in described.items():
        [(aspect, count)] = aspects.most_common(1)
        chance = usual[aspect] / usual.total()
        loyal = count / (aspects.total() + _DOUBT) >= chance + _LOYALTY * (1 - chance)
        telling = is_content_word(word) and len(word) > 1 and not is_generic(word)
        if (
            loyal
            and telling
            and count >= _FEWEST
            and alone[word]
            and homes.get(word, aspect) == aspect
        ):
            ties[word] = aspect
    claims = defaultdict(list)
    for number, group in enumerate(groups):
        for word in (word for anchor in group.anchors for word in anchor.opinions):
            claims[word].append(number)
    for word, claimants in claims.items():
        ties[word] = max(claimants, key=lambda each: (described[word][each], usual[each]))
    return ties


def implied_counts(corpus: Corpus, products: set[str], known: set[str]) -> Counter[str]:
    """How often each of the `known` opinions is said of the product itself, or of nothing."""
    said = Counter(m.opinion for m in corpus.mentions if not m.term or m.term in products)
    counts: Counter[str] = Counter()
    for opinion, count in said.items():
        if found := next((part for part in parts(opinion) if part in known), None):
            counts[found] += count
    return counts
