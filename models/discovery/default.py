"""The default method: the tagger's terms, grouped by meaning, with topics and a hierarchy."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import numpy as np

from ..lexicon.forms import normal_form
from ..lexicon.lexicon import OVERALL, Lexicon
from ..topics.cleaning import Topic
from .anchors import borne_out, with_own
from .choosing import Scales
from .compounds import owners_of_aspects, product_compounds, subjects_of
from .corpus import Corpus
from .cues import cleaned, sentence_topics, topic_words
from .encoder import load_encoder
from .familiar import Anchor, Familiar, familiar_in
from .grouping import Core, gather, split_off_news
from .growth import Growth
from .naming import hypernym, sub_themes
from .opinions import implied_counts, tie_opinions
from .options import BuildOptions
from .placing import place_terms
from .products import is_product_type, product_names
from .space import TermSpace, sure_to_be_embedded
from .terms import Usage, spellings, usages
from .theme import Theme
from .vectors import word_vectors

Stage = Literal["familiar aspects", "opinion words", "ADM-LDA", "cleaning", "hierarchy"]


def default_themes(
    corpus: Corpus,
    category: str,
    options: BuildOptions,
    previous: Lexicon | None,
    growth: Growth,
    without: Collection[Stage] = (),
) -> list[Theme]:
    """Learn a category's themes. `without` leaves stages out, to measure what each is worth."""
    space, topics = _space_and_topics(corpus, options)
    familiar = familiar_in(corpus.language)
    anchors = with_own([] if "familiar aspects" in without else familiar.anchors, previous)

    # 1. Set the product's own names aside.
    usage = usages(corpus)
    products = _products(usage, category, anchors, familiar, space)
    weights = {term: use.weight for term, use in usage.items() if term not in products}
    implied = implied_counts(corpus, products, {word for a in anchors for word in a.opinions})
    scales = Scales(weights, implied)

    # 2. Group the heaviest terms, and place the others beside them.
    families = borne_out(anchors, weights, implied, scales.familiar_floor)
    active = [anchor for family in families for anchor in family]
    # A stray "shipping" is better left with no aspect than filed under price.
    strays = {t for a in anchors if a not in active for t in a.terms if not growth.grew(t, 2)}
    strays -= {term for anchor in active for term in anchor.all_terms}
    weights = {term: weight for term, weight in weights.items() if term not in strays}
    subjects = subjects_of(weights, familiar)
    plain = {term: weight for term, weight in weights.items() if term not in subjects}
    core = Core(plain, active, space)
    groups = gather(core, families)
    types = [g for g in groups if not g.anchors and is_product_type(g.terms, usage)]
    products.update(term for group in types for term in group.terms)
    groups = [group for group in groups if group not in types]
    split_off_news(core, groups, growth, len(corpus.texts))
    groups = scales.choose(groups, options.max_aspects)
    homes = place_terms(
        [t for t in weights if t not in products], subjects, products | strays, groups, core
    )

    # 3. Find the words that point to an aspect without naming it.
    opinions = {} if "opinion words" in without else tie_opinions(corpus, homes, groups)
    cues: dict[str, int] = {}
    if groups and "ADM-LDA" not in without:
        topics = topics if "cleaning" in without else cleaned(topics, corpus, space)
        centres = np.array([core.centre(group.terms) for group in groups])
        found = topic_words(topics, homes | opinions, centres, space).items()
        cues = {w: aspect for w, aspect in found if not (familiar.is_generic(w) or w in products)}

    # 4. Name the aspects and divide them.
    counts, spelt = corpus.term_counts, spellings(corpus)
    themes = []
    for number, group in enumerate(groups):
        terms = sorted(_of(homes, number), key=lambda term: -counts.get(term, 0))
        subs = [] if "hierarchy" in without else sub_themes(terms, core, counts)
        if scales.is_familiar(group):
            name = group.anchors[0].name(counts)
            terms += [t for t in group.anchors[0].terms if t not in homes and t not in counts]
        else:
            name = spelt[terms[0] if "hierarchy" in without else hypernym(group.terms, core)]
        subs = [Theme(spelt.get(sub.name, sub.name), sub.terms) for sub in subs]
        themes.append(Theme(name, terms, subs, _of(opinions, number), _of(cues, number)))
    names = sorted(products - homes.keys(), key=lambda term: (-counts.get(term, 0), term))
    return [*themes, Theme(OVERALL, names)]


def _space_and_topics(corpus: Corpus, options: BuildOptions) -> tuple[TermSpace, list[Topic]]:
    """The three slow steps. All leave the interpreter's lock, so they can share two cores."""
    encoder = load_encoder(options.encoder)
    with ThreadPoolExecutor(1) as other_core:
        local = other_core.submit(word_vectors, corpus, options)
        topics = sentence_topics(corpus, options.seed)
        encoder.embed(sure_to_be_embedded(corpus))
    return TermSpace(corpus, encoder, local.result()), topics


def _products(
    usage: dict[str, Usage],
    category: str,
    anchors: list[Anchor],
    familiar: Familiar,
    space: TermSpace,
) -> set[str]:
    seeds = {term for anchor in anchors for term in anchor.all_terms}
    products = product_names(usage, seeds, space) | {normal_form(category), *familiar.whole_product}
    products |= (
        owners_of_aspects(usage, familiar) | (usage.keys() & familiar.generic_opinions) - seeds
    )
    products |= product_compounds(usage, products, familiar)
    return products - {term for anchor in anchors if anchor.own for term in anchor.terms}


def _of(owners: dict[str, int], number: int) -> list[str]:
    return [word for word, owner in owners.items() if owner == number]
