"""The default method: the tagger's terms, grouped by meaning, with topics and a hierarchy."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from ..lexicon.forms import normal_form
from ..lexicon.lexicon import OVERALL, Lexicon
from .anchors import borne_out, with_own
from .choosing import Scales
from .clauses import Clauses
from .coherence import hosts, misfits
from .compounds import owners_of_aspects, product_compounds, subjects_of
from .corpus import Corpus
from .encoder import load_encoder
from .facets import nearby_word_facets
from .grouping import Core, Group, gather, split_off_news
from .growth import Growth
from .naming import hypernym, is_whole_phrase, sub_themes
from .opinions import implied_counts, tie_opinions
from .options import BuildOptions
from .placing import place_terms
from .products import is_product_type, product_names, proper_names
from .seed_aspects import Anchor, SeedAspects, seed_aspects_for
from .space import TermSpace, sure_to_be_embedded
from .terms import Usage, spellings, usages
from .theme import Theme
from .vectors import word_vectors

_MUTED_NAMES = 40
Stage = Literal["seed aspects", "opinion words", "hierarchy", "coherence"]


def default_themes(
    corpus: Corpus,
    options: BuildOptions,
    *,
    category: str,
    previous: Lexicon | None,
    growth: Growth,
    report: Callable[[float], None],
    without: Collection[Stage] = (),
) -> list[Theme]:
    """Learn a category's themes. `without` leaves stages out, to measure what each is worth."""
    space = _term_space(corpus, options, report)
    familiar = seed_aspects_for(corpus.language)
    anchors = with_own([] if "seed aspects" in without else familiar.anchors, previous)

    # 1. Set the product's own names aside.
    usage = usages(corpus)
    products = _products(usage, category, anchors, familiar, space)
    weights = {term: use.weight for term, use in usage.items() if term not in products}
    implied = implied_counts(corpus, products, {word for a in anchors for word in a.opinions})
    clauses = Clauses(corpus)
    unnamed = clauses.unnamed(products)
    scales = Scales(weights, implied, unnamed)

    # 2. Group the heaviest terms, and place the others beside them.
    families = borne_out(anchors, weights, implied, unnamed, scales.familiar_floor)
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

    # 3. Check the terms against their clauses.
    counts = corpus.term_counts
    groups = [g if scales.is_familiar(g) else Group(g.terms, [], g.is_news) for g in groups]
    moved = {} if "coherence" in without else misfits(homes, groups, clauses, counts)
    homes = {t: to for t, home in homes.items() if (to := moved.get(t, home)) is not None}

    # 4. Find the words that point to an aspect without naming it.
    opinions = {} if "opinion words" in without else tie_opinions(corpus, homes, groups)

    report(0.8)

    # 5. Name the aspects, divide them, and give them facets.
    spelt, themes = spellings(corpus), []
    names = sorted(products - homes.keys(), key=lambda term: (-counts.get(term, 0), term))
    muted = {name for name in names[:_MUTED_NAMES] if name not in familiar.whole_product}
    for number, group in enumerate(groups):
        terms = sorted(_of(homes, number), key=lambda term: -counts.get(term, 0))
        subs = [] if "hierarchy" in without else sub_themes(terms, core, counts)
        if group.anchors:
            name = group.anchors[0].name(counts)
            terms += [t for t in group.anchors[0].terms if t not in homes and t not in counts]
        else:
            name = spelt[terms[0] if "hierarchy" in without else hypernym(group.terms, core)]
        subs = [Theme(spelt.get(sub.name, sub.name), sub.terms) for sub in subs]
        facets = clauses.facets(group.anchors, muted)
        themes.append(Theme(name, terms, subs, _of(opinions, number), facets=facets))
    if groups:
        nearby = nearby_word_facets([each.name for each in themes], groups, core, corpus, products)
        for theme, group, facet in zip(themes, groups, nearby, strict=True):
            if group.is_own or not theme.facets:
                theme.facets.append(facet)

    # 6. Nest the themes that belong within another.
    nested = {} if "coherence" in without else hosts(groups, core, clauses)
    for guest, host in nested.items():
        themes[host].take_in(themes[guest])
    kept = [
        t
        for at, t in enumerate(themes)
        if at not in nested and (groups[at].anchors or is_whole_phrase(t.name))
    ]
    return [*kept, Theme(OVERALL, names, facets=clauses.facets([Anchor(OVERALL, [], [])]))]


def _term_space(
    corpus: Corpus, options: BuildOptions, report: Callable[[float], None]
) -> TermSpace:
    """The two slow steps both leave the interpreter's lock, so they can share two cores."""
    phrases = sure_to_be_embedded(corpus)
    report(0.1)
    encoder = load_encoder(options.encoder)
    with ThreadPoolExecutor(1) as other_core:
        embedded = other_core.submit(encoder.embed, phrases)
        local = word_vectors(corpus, options)
        report(0.5)
    embedded.result()
    report(0.7)
    return TermSpace(corpus, encoder, local)


def _products(
    usage: dict[str, Usage],
    category: str,
    anchors: list[Anchor],
    familiar: SeedAspects,
    space: TermSpace,
) -> set[str]:
    seeds = {term for anchor in anchors for term in anchor.all_terms}
    products = product_names(usage, seeds, {t for a in anchors for t in a.terms}, space) | {
        normal_form(category),
        *familiar.whole_product,
    }
    products |= (
        owners_of_aspects(usage, familiar) | (usage.keys() & familiar.generic_opinions) - seeds
    )
    products |= proper_names(usage, seeds)
    products |= product_compounds(usage, products, familiar)
    return products - {term for anchor in anchors if anchor.own for term in anchor.terms}


def _of(owners: dict[str, int], number: int) -> list[str]:
    return [word for word, owner in owners.items() if owner == number]
