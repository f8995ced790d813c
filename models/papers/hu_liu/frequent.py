"""Features are the nouns and noun phrases that many sentences share (Hu and Liu, 2004)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import combinations, pairwise, product

from ...languages.by_script import is_content_word
from ..parser import Word

Sentence = Sequence[Word]
Itemset = tuple[str, ...]
Features = dict[Itemset, set[int]]
"""The words of each feature, and the sentences that hold it."""

_MOST_WORDS = 3
_FARTHEST = 3
_FEWEST_COMPACT = 2
_FEWEST_SENTENCES = 3
_MOST_NOUNS = 20  # a sentence; the number of itemsets grows with the cube of this


def noun_places(sentence: Sentence) -> dict[str, list[int]]:
    """Where each noun of a sentence stands."""
    places = defaultdict(list)
    for place, word in enumerate(sentence):
        if word.is_noun and word.form and is_content_word(word.form):
            places[word.form].append(place)
    return places


def mend_spelling(sentences: Sequence[Sentence]) -> list[list[Word]]:
    """Replace a long noun that occurs once by a common one that is spelt nearly the same."""
    counts = Counter(noun for sentence in sentences for noun in noun_places(sentence))
    common = defaultdict(list)
    for noun, count in counts.items():
        if count >= _FEWEST_SENTENCES:
            common[noun[0]].append(noun)
    mended = {
        noun: match
        for noun, count in counts.items()
        if count == 1 and len(noun) >= 6
        for match in get_close_matches(noun, common[noun[0]], n=1, cutoff=0.88)
    }
    return [
        [word._replace(form=mended[word.form]) if word.form in mended else word for word in words]
        for words in sentences
    ]


def frequent_itemsets(sentences: Sequence[Sentence], support: float = 0.01) -> Features:
    """Apriori: the sets of up to three nouns that a `support` share of the sentences hold."""
    fewest = max(support * len(sentences), _FEWEST_SENTENCES)
    baskets = [sorted(list(noun_places(sentence))[:_MOST_NOUNS]) for sentence in sentences]
    frequent: Features = {}
    for size in range(1, _MOST_WORDS + 1):
        holders = defaultdict(set)
        for number, basket in enumerate(baskets):
            for items in combinations(basket, size):
                if size == 1 or all(part in frequent for part in combinations(items, size - 1)):
                    holders[items].add(number)
        frequent |= {items: held for items, held in holders.items() if len(held) >= fewest}
        baskets = [[noun for noun in basket if (noun,) in frequent] for basket in baskets]
    return frequent


def prune_loose(itemsets: Features, sentences: Sequence[Sentence]) -> Features:
    """Compactness pruning: keep a phrase if its words stand close together in two sentences.

    Its words come back in their commonest order, with only the sentences in which they are close.
    """
    kept: Features = {}
    for items, held in itemsets.items():
        orders = {
            number: order
            for number in sorted(held)
            for order in _compact_orders(items, noun_places(sentences[number]))
        }
        if len(orders) >= _FEWEST_COMPACT:
            [(usual, _)] = Counter(orders.values()).most_common(1)
            kept[usual] = set(orders)
    return kept


def prune_redundant(features: Features) -> Features:
    """Redundancy pruning: drop a feature that is seldom seen outside longer ones.

    >>> prune_redundant({("life",): {1, 2, 3, 4}, ("battery", "life"): {1, 2, 3}})
    {('battery', 'life'): {1, 2, 3}}
    """
    kept: Features = {}
    for items, held in features.items():
        longer = [others for whole, others in features.items() if set(items) < set(whole)]
        if not longer or len(held.difference(*longer)) >= _FEWEST_SENTENCES:
            kept[items] = held
    return kept


def _compact_orders(items: Itemset, places: Mapping[str, list[int]]) -> Iterator[Itemset]:
    for chosen in product(*(places[item] for item in items)):
        if all(after - before <= _FARTHEST for before, after in pairwise(sorted(chosen))):
            yield tuple(item for _, item in sorted(zip(chosen, items, strict=True)))
