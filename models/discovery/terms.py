"""What the tagger's mentions say of each term."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from ..lexicon.east_asian import is_east_asian
from ..lexicon.forms import plain_text
from .corpus import Corpus

_NEUTRAL_WEIGHT = 0.25
"""A passing word ("wore it to dinner") counts for this much beside praise or a complaint."""


@dataclass(slots=True)
class Usage:
    """How one term is used."""

    weight: float = 0
    product_like: float = 0
    """The tagger's mean."""
    pointed_at: float = 0
    """The share of its mentions that follow "this" or "these", as a product's name often does."""
    capitalised: float = 0
    """The share of its mentions within a sentence that are written as a proper name is."""

    @property
    def likeness(self) -> float:
        """How much it is used as the product itself is, from 0 to 1."""
        return max(self.product_like, self.pointed_at * self.weight / (self.weight + 2))


def usages(corpus: Corpus) -> dict[str, Usage]:
    """Every term's usage, heaviest first."""
    counts = corpus.term_counts
    found = {term: Usage() for term in counts}
    inner: Counter[str] = Counter()
    text_of_sentence = corpus.text_of_sentence.tolist()
    for mention in corpus.mentions:
        if mention.term:
            usage, finding, share = found[mention.term], mention.finding, 1 / counts[mention.term]
            text = corpus.texts[text_of_sentence[mention.sentence]]
            before = text[max(0, finding.start - 6) : finding.start].lower()
            usage.weight += _NEUTRAL_WEIGHT if finding.polarity == "neutral" else 1
            usage.product_like += share * finding.product_like
            usage.pointed_at += share * before.endswith(("this ", "these "))
            if before[-2:-1].isalpha() and not text.istitle():
                inner[mention.term] += 1
                usage.capitalised += finding.term[0].isupper() and not finding.term.isupper()
    for term, count in inner.items():
        found[term].capitalised /= count + 1
    return dict(sorted(found.items(), key=lambda item: -item[1].weight))


def spellings(corpus: Corpus) -> dict[str, str]:
    """How each term is most often written, in lower case: "sleeves" for "sleeve"."""
    written = Counter((m.term, m.finding.term) for m in corpus.mentions if m.term)
    ways: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (term, raw), count in written.items():
        ways[term][term if is_east_asian(term) else " ".join(plain_text(raw).split())] += count
    return {term: way.most_common(1)[0][0] for term, way in ways.items()}
