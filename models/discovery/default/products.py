"""Tell the product's own names and types ("hotel", "skirt") from its parts and qualities."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container
from dataclasses import dataclass

from ...languages.east_asian import is_east_asian, pieces
from ...lexicon.forms import normal_form
from ..corpus import Corpus
from .seed_aspects import SeedAspect, SeedList, seed_list_for
from .term_vectors import TermSpace

_NEUTRAL_WEIGHT = 0.25
"""A neutral mention ("wore it to dinner") counts for this much beside praise or a complaint."""
_SURE, _POSSIBLE, _TYPE = 0.3, 0.07, 0.15
"""The product scores at which a term is surely a name, may be one, and a cluster is a type."""
_ALIKE = 0.45
_PROMINENT = 0.15
_AFTER_DEMONSTRATIVE = 0.15
_OFTEN = 10
_PROPER = 0.5
_COMPARED = 700
_MANY_ASPECTS = 3


@dataclass(slots=True)
class Usage:
    """Statistics of one term's mentions."""

    weight: float = 0
    """The number of mentions, in which neutral ones count for less."""
    product_like: float = 0
    """The mean of the tagger's estimate that a mention names the product itself."""
    after_demonstrative: float = 0
    """The share of its mentions that follow "this" or "these", as a product's name often does."""
    capitalised: float = 0
    """The share of its mentions within a sentence that are written as a proper name is."""

    @property
    def product_score(self) -> float:
        """How much the term is used as the product's own name is, from 0 to 1."""
        return max(self.product_like, self.after_demonstrative * self.weight / (self.weight + 2))


def term_usages(corpus: Corpus) -> dict[str, Usage]:
    """Measure how each of a corpus's terms is used. The heaviest terms come first."""
    counts = corpus.term_counts
    usages = {term: Usage() for term in counts}
    mid_sentence: Counter[str] = Counter()
    text_of_sentence = corpus.text_of_sentence.tolist()
    demonstratives = tuple(word + " " for word in corpus.rules.demonstratives)
    reach = max(map(len, demonstratives), default=2)
    for mention in corpus.mentions:
        if mention.term:
            usage, finding, share = usages[mention.term], mention.finding, 1 / counts[mention.term]
            text = corpus.texts[text_of_sentence[mention.sentence]]
            before = text[max(0, finding.start - reach) : finding.start].lower()
            usage.weight += _NEUTRAL_WEIGHT if finding.polarity == "neutral" else 1
            usage.product_like += share * finding.product_like
            usage.after_demonstrative += share * before.endswith(demonstratives)
            if before[-2:-1].isalpha() and not text.istitle():
                mid_sentence[mention.term] += 1
                usage.capitalised += finding.term[0].isupper() and not finding.term.isupper()
    for term, count in mid_sentence.items():
        usages[term].capitalised /= count + 1
    return dict(sorted(usages.items(), key=lambda item: -item[1].weight))


def product_terms(
    corpus: Corpus,
    category: str,
    usages: dict[str, Usage],
    seeds: list[SeedAspect],
    space: TermSpace,
) -> set[str]:
    """Find the terms that name the product, its brand or its category, and so are no aspect."""
    seed_list = seed_list_for(corpus.language)
    aspect_terms = {term for seed in seeds for term in seed.all_terms}
    products = _used_as_names(usages, aspect_terms, {t for s in seeds for t in s.terms}, space)
    products |= {normal_form(category), *seed_list.whole_product}
    products |= (usages.keys() & seed_list.generic_opinions) - aspect_terms
    products |= _prefixes_of_aspects(usages, seed_list) | _proper_names(usages, aspect_terms)
    products |= _product_compounds(usages, products, seed_list)
    return products - {term for seed in seeds if seed.user_defined for term in seed.terms}


def is_product_type(terms: list[str], usages: dict[str, Usage]) -> bool:
    """Say whether some terms, taken together, are used as the product is: "top" and "tank"."""
    uses = [usages[term] for term in terms]
    return sum(use.weight * (use.product_score - _TYPE) for use in uses) > 0


def _used_as_names(
    usages: dict[str, Usage],
    aspect_terms: Container[str],
    unambiguous: Container[str],
    space: TermSpace,
) -> set[str]:
    """Find the terms with a high product score, and those with a lower one that resemble them."""
    sure = [term for term in usages if usages[term].product_score >= _SURE]
    names = set()
    for term in sure:
        # "Camera" is an aspect of a phone, but not where "this camera" is what people review.
        usage = usages[term]
        is_reviewed = (
            usage.weight >= _PROMINENT * usages[sure[0]].weight
            and usage.after_demonstrative >= _AFTER_DEMONSTRATIVE
            and usage.product_like >= _POSSIBLE
        )
        if is_reviewed or not (term in unambiguous or term.split()[-1] in aspect_terms):
            names.add(term)
    # People who say "this box" of a television box are not speaking of its packaging.
    names.update(
        term
        for term, usage in usages.items()
        if term in aspect_terms and term not in unambiguous
        if usage.weight >= _OFTEN and usage.after_demonstrative >= _AFTER_DEMONSTRATIVE
    )
    common = list(usages)[:_COMPARED]
    known = [term for term in common if term in names]
    doubtful = [
        t for t in common if _POSSIBLE <= usages[t].product_score < _SURE and t not in aspect_terms
    ]
    if known and doubtful:
        closest = (space.embed(doubtful) @ space.embed(known).T).max(axis=1)
        names.update(term for term, near in zip(doubtful, closest >= _ALIKE, strict=True) if near)
    return names


def _proper_names(usages: dict[str, Usage], aspect_terms: Container[str]) -> set[str]:
    """Find brands and titles, such as "Windex", and the phrases that start with one."""
    names = {t for t, use in usages.items() if use.capitalised > _PROPER and t not in aspect_terms}
    alone = {term for term in names if " " not in term}
    return {
        term
        for term in usages
        if (term in names or term.split()[0] in alone) and term.split()[-1] not in aspect_terms
    }


def _prefixes_of_aspects(terms: Collection[str], seed_list: SeedList) -> set[str]:
    """Find Chinese and Korean terms that stand before several aspects, as a product's name does.

    >>> _prefixes_of_aspects(["裤子", "裤子质量", "裤子的颜色", "裤子面料"], seed_list_for("zh"))
    {'裤子'}
    """
    aspect_of = {term: seed.key for seed in seed_list.aspects for term in seed.all_terms}
    followers = defaultdict(set)
    for term in filter(is_east_asian, terms):
        for cut in range(2, len(term)):
            if aspect := aspect_of.get(term[cut:]):
                followers[term[:cut].rstrip(" 的")].add(aspect)
    prefixes = {prefix for prefix, aspects in followers.items() if len(aspects) >= _MANY_ASPECTS}
    return {prefix for prefix in prefixes if prefix in terms and prefix not in aspect_of}


def _product_compounds(terms: Collection[str], products: set[str], seed_list: SeedList) -> set[str]:
    """Find Chinese and Korean terms that hold a product's name and no aspect's, as brands do.

    >>> _product_compounds(["清扬洗发水", "洗发水质量", "质量"], {"洗发水"}, seed_list_for("zh"))
    {'清扬洗发水'}
    """
    aspects = set(seed_list.all_terms)
    inside = {term: set(pieces(term)) for term in filter(is_east_asian, terms)}
    return {term for term, words in inside.items() if words & products and not words & aspects}
