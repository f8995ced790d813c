"""The adjectives nearest to features, and the rare features that those adjectives lead to."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import groupby

from ...languages.by_script import is_content_word
from .frequent import Features, Itemset, Sentence, noun_places


def nearest_opinions(
    features: Features, sentences: Sequence[Sentence]
) -> dict[Itemset, Counter[str]]:
    """For each feature, how often each adjective is the nearest one to it in a sentence."""
    opinions: dict[Itemset, Counter[str]] = {items: Counter() for items in features}
    for items, held in features.items():
        for number in sorted(held):
            words = sentences[number]
            places = [place for item in items for place in noun_places(words)[item]]
            gaps = [(abs(at - place), at) for at in _adjectives(words) for place in places]
            if gaps:
                opinions[items][words[min(gaps)[1]].form] += 1
    return opinions


def infrequent_features(
    frequent: Features, sentences: Sequence[Sentence], opinion_words: Container[str]
) -> Features:
    """In sentences with no frequent feature, the noun phrase that is nearest to an opinion word."""
    covered = set().union(*frequent.values())
    found = defaultdict(set)
    for number, words in enumerate(sentences):
        opinions = [place for place in _adjectives(words) if words[place].form in opinion_words]
        if number in covered or not opinions:
            continue
        nouns = {place for places in noun_places(words).values() for place in places}
        phrases = [
            list(run) for is_noun, run in groupby(range(len(words)), nouns.__contains__) if is_noun
        ]
        gaps = [(abs(at - place), run) for run in phrases for place in run for at in opinions]
        if gaps:
            found[tuple(words[place].form for place in min(gaps)[1])].add(number)
    return {items: held for items, held in found.items() if items not in frequent}


def _adjectives(words: Sentence) -> list[int]:
    return [
        place
        for place, word in enumerate(words)
        if word.part == "ADJ" and word.form and is_content_word(word.form)
    ]
