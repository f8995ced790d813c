"""The method `frequent-features`, as Hu and Liu describe it."""

from collections import Counter
from pathlib import Path

from ...discovery.corpus import Corpus
from ...discovery.options import BuildOptions
from ...discovery.themes import Theme
from ...tagger.reading import Polarity
from ..parser import parse, sample_sentences
from .frequent import (
    Features,
    Itemset,
    frequent_itemsets,
    mend_spelling,
    prune_loose,
    prune_redundant,
)
from .opinions import infrequent_features, nearest_opinions
from .wordnet import WordNet

_SENTENCES = 20_000
_OPINIONS_A_FEATURE = 20
_POLARITIES: dict[int, Polarity] = {1: "positive", 0: "neutral", -1: "negative"}


def frequent_features(corpus: Corpus, options: BuildOptions) -> list[Theme]:
    """Make a theme of each feature. A phrase goes under its first word that is a feature."""
    wordnet = WordNet.read(Path(options.wordnet)) if options.wordnet else None
    sample = sample_sentences(corpus, _SENTENCES, options.seed)
    parsed = parse(sample, options.spacy_pipeline, language=corpus.language, heads=False)
    sentences = mend_spelling(list(parsed))

    features = prune_redundant(prune_loose(frequent_itemsets(sentences), sentences))
    opinions = nearest_opinions(features, sentences)
    rare = infrequent_features(features, sentences, set().union(*opinions.values()))
    rare = {items: held for items, held in rare.items() if len(held) > 1}
    opinions |= nearest_opinions(rare, sentences)

    everywhere: Counter[str] = Counter()
    for adjectives in opinions.values():
        everywhere.update(adjectives)
    signs = wordnet.orientations(everywhere) if wordnet else {}
    themes = []
    for main, *phrases in _families(features | rare):
        adjectives = sum((opinions[items] for items in (main, *phrases)), Counter[str]())
        terms = [" ".join(items) for items in (main, *phrases)]
        usual = [word for word, _ in adjectives.most_common(_OPINIONS_A_FEATURE)]
        themes.append(
            Theme(
                terms[0],
                terms,
                [Theme(term, [term]) for term in terms[1:]],
                opinions=[w for w in usual if adjectives[w] > max(everywhere[w] / 2, 2)],
                orientations={word: _POLARITIES[signs[word]] for word in usual if word in signs},
            )
        )
    return themes


def _families(features: Features) -> list[list[Itemset]]:
    """Features, commonest first, with each phrase after the feature that it belongs to."""
    ranked = sorted(features, key=lambda items: -len(features[items]))
    families = {items: [items] for items in ranked}
    for items in ranked:
        parent = next(((word,) for word in items if (word,) in features), items)
        if parent != items:
            families[parent] += families.pop(items)
    return list(families.values())
