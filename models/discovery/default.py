"""The default method: the tagger's terms, grouped by meaning, with topics and a hierarchy."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Literal

import numpy as np

from ..lexicon.lexicon import OVERALL, Lexicon
from .anchors import borne_out, with_own
from .corpus import Corpus
from .cues import cleaned, sentence_topics, topic_words
from .encoder import load_encoder
from .familiar import FAMILIAR
from .grouping import Core, Group, gather, split_off_news
from .growth import Growth
from .naming import hypernym, sub_themes
from .opinions import implied_counts, tie_opinions
from .options import BuildOptions
from .placing import place_terms, subject_of
from .products import product_names
from .space import TermSpace
from .terms import least_weight, spellings, usages
from .theme import Theme
from .vectors import word_vectors

Stage = Literal["familiar aspects", "opinion words", "ADM-LDA", "cleaning", "hierarchy"]
_FAMILIAR_FLOOR = 0.5
"""Less evidence is needed for an aspect that shops are known to care about."""
_BACKBONE = 0.25
"""A group of rare terms with no common one among them is a heap, not a theme."""


def default_themes(
    corpus: Corpus,
    category: str,
    options: BuildOptions,
    previous: Lexicon | None,
    growth: Growth,
    without: Collection[Stage] = (),
) -> list[Theme]:
    """Learn a category's themes. `without` leaves stages out, to measure what each is worth."""
    space = TermSpace(corpus, load_encoder(options.encoder), word_vectors(corpus, options))
    anchors = with_own([] if "familiar aspects" in without else FAMILIAR, previous)
    seeds = {term for anchor in anchors for term in anchor.all_terms}

    # 1. Set the product's own names aside.
    usage = usages(corpus)
    products = product_names(usage, category, seeds, space)
    weights = {term: use.weight for term, use in usage.items() if term not in products}
    implied = implied_counts(corpus, products, {word for a in anchors for word in a.opinions})

    # 2. Group the heaviest terms, and place the others beside them.
    floor = least_weight(sum(weights.values()))
    families = borne_out(anchors, weights, implied, max(2, _FAMILIAR_FLOOR * floor))
    plain = {t: weight for t, weight in weights.items() if t in seeds or not subject_of(t, weights)}
    core = Core(plain, [anchor for family in families for anchor in family], space)
    groups = gather(core, families)
    split_off_news(core, groups, growth, len(corpus.texts))
    groups = _heaviest(groups, weights, implied, floor)[: _room(options.max_aspects)]
    homes = place_terms(list(weights), groups, core, space, products)

    # 3. Find the words that point to an aspect without naming it.
    opinions = {} if "opinion words" in without else tie_opinions(corpus, homes, _claims(groups))
    cues: dict[str, int] = {}
    if "ADM-LDA" not in without and groups:
        topics = sentence_topics(corpus, options.seed)
        topics = topics if "cleaning" in without else cleaned(topics, corpus, space)
        centres = np.array([core.centre(group.terms) for group in groups])
        cues = topic_words(topics, homes | opinions, centres, space)

    # 4. Name the aspects and divide them.
    counts, spelt = corpus.term_counts, spellings(corpus)
    themes = []
    for number, group in enumerate(groups):
        terms = sorted(_of(homes, number), key=lambda term: -counts.get(term, 0))
        subs = [] if "hierarchy" in without else sub_themes(terms, core, counts)
        if _is_named_by_anchor(group, weights):
            name = group.anchors[0].name(counts)
            terms += [t for t in group.anchors[0].terms if t not in homes and t not in counts]
        else:
            name = spelt[terms[0] if "hierarchy" in without else hypernym(group.terms, core)]
        subs = [Theme(spelt.get(sub.name, sub.name), sub.terms) for sub in subs]
        themes.append(Theme(name, terms, subs, _of(opinions, number), _of(cues, number)))
    return [*themes, Theme(OVERALL, sorted(products, key=lambda t: (-counts.get(t, 0), t)))]


def _heaviest(
    groups: list[Group], weights: dict[str, float], implied: Counter[str], floor: float
) -> list[Group]:
    """The groups worth an aspect, with the shop's own and any new theme first."""

    def weight(group: Group) -> float:
        unspoken = sum(implied[word] for anchor in group.anchors for word in anchor.opinions)
        return unspoken + sum(weights.get(term, 0) for term in group.terms)

    def is_certain(group: Group) -> bool:
        return (group.is_news and bool(group.terms)) or any(a.own for a in group.anchors)

    def is_heavy(group: Group) -> bool:
        if _is_named_by_anchor(group, weights):
            return weight(group) >= max(2, _FAMILIAR_FLOOR * floor)
        backbone = max((weights.get(term, 0) for term in group.terms), default=0)
        return weight(group) >= floor and backbone >= _BACKBONE * floor

    worthy = [group for group in groups if is_certain(group) or is_heavy(group)]
    return sorted(worthy, key=lambda group: (not is_certain(group), -weight(group)))


def _room(max_aspects: int) -> int:
    """One place is for the product itself. A few stay free, so that a new theme displaces none."""
    return max_aspects - 1 - max_aspects // 12


def _is_named_by_anchor(group: Group, weights: dict[str, float]) -> bool:
    """Not if other terms have taken it over: "gel" and "lather" are not about the bathroom."""
    if not group.anchors:
        return False
    head = group.anchors[0]
    leader = max(group.terms, key=lambda term: weights.get(term, 0), default="")
    defining = sum(weights.get(term, 0) for term in head.terms)
    in_charge = leader in head.all_terms or 2 * defining >= weights.get(leader, 0)
    return in_charge or head.own or head.broad or head.unspoken


def _claims(groups: list[Group]) -> dict[str, list[int]]:
    claims = defaultdict(list)
    for number, group in enumerate(groups):
        for anchor in group.anchors:
            for word in anchor.opinions:
                claims[word].append(number)
    return claims


def _of(owners: dict[str, int], number: int) -> list[str]:
    return [word for word, owner in owners.items() if owner == number]
