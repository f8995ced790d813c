"""Turn a name and a few examples into word weights, which file clauses with no encoder.

The encoder labels the likeliest stored clauses and words, and a logistic regression learns from it.
"""

from collections import Counter
from collections.abc import Container, Sequence
from itertools import compress

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression

from ..arrays import Bools, Doubles, Embed, Floats, unit
from ..discovery.word_pieces import WordPieces
from ..languages.by_script import is_content_word
from ..languages.east_asian import is_east_asian
from ..lexicon.forms import normal_words
from ..lexicon.lexicon import Definition, words_in
from .opposites import scale_ends
from .search import Bags
from .spelling import Spelling, spelling_weight
from .wording import Gist

_ROUNDS = 8
"""The most rounds in which the encoder labels clauses."""
_READ_A_ROUND = 300
"""How many more clauses it labels in each."""
_NAME_WEIGHT = 1.5
_BEST_HITS = 6
"""How many of the best matching clauses widen the meaning."""
_FEEDBACK = 0.7
"""Their weight, beside 1 for the name and the examples."""
_CENTRING = 0.7
_ABOVE = 0.25
"""The least cosine of a matching clause."""
_SHARE_OF_BEST = 0.62
"""A match also needs this share of the best matches' mean score."""
_OTHER_SIDE = 0.1
"""What a clause loses for having the opposite polarity to the best matches."""
_REJECTED_BY = 0.1
"""A text is ruled out if it is this much nearer to a rejected example than to any accepted."""
_SEED_WORDS = 25
"""How many of the matches' commonest words have related words looked up."""
_WORDS_LIKE = 25
"""How many related words each of those adds."""
_WORD_ABOVE = 0.2
"""The cosine that an unrelated word may reach by chance."""
_STOP_WORD = 0.3
"""The scale of a stop word's feature, beside a content word's 1."""
_SHARED = 10.0
"""The scale of the feature that sums the words' nearness to the meaning."""
_INVERSE_PENALTY = 10.0
"""The inverse strength of the regression's regularisation."""
_GIVEN_WEIGHT = 30.0
"""The sample weight of the name and of each example, accepted or rejected."""
_FOUND_WEIGHT = 10.0
"""The sample weight of a clause that the encoder labelled a match, beside the others' 1."""
_SMALLEST_WEIGHT = 0.15


def fit_definition(
    name: str,
    examples: Sequence[str],
    rejected: Sequence[str],
    clauses: Sequence[str],
    sides: Floats,
    pieces: WordPieces,
    embed: Embed,
) -> Definition:
    """Fit the word weights that recognise clauses which mean what a name and its examples do.

    `clauses` are stored ones, including the likeliest to match. `sides` has the polarity of each,
    from -1 to 1.
    """
    labeller = _Labeller(name, examples, rejected, clauses, embed)
    labels = _labelled([name, *examples], clauses, sides, labeller, pieces)
    said = [name, *examples, *compress(clauses, labels)]
    known = _pairs_of_characters(said)
    words = sorted(
        {*_words_like(said, known, pieces), *(w for t in said for w in words_in(t, known))}
    )
    telling = list(filter(is_content_word, words))
    nearness = dict(zip(telling, labeller.nearness(telling).tolist(), strict=True))
    nearness = (
        dict.fromkeys([*words, *(w for t in rejected for w in words_in(t, known))], 0.0) | nearness
    )
    texts = [name, *examples, *rejected, "", *clauses]
    given = [True] * (1 + len(examples)) + [False] * (len(rejected) + 1)
    weights = np.append([_GIVEN_WEIGHT] * len(given), np.where(labels, _FOUND_WEIGHT, 1))
    found = [words_in(text, known) for text in texts]
    bias, learnt = _fitted(found, np.append(given, labels), weights, nearness)
    kept = {w: x for w, x in learnt.items() if abs(x) >= _SMALLEST_WEIGHT or w in known}
    return Definition(examples=list(examples), rejected=list(rejected), bias=bias, weights=kept)


class _Labeller:
    """Judges by the encoder whether a text says what the name and the examples do."""

    def __init__(
        self,
        name: str,
        examples: Sequence[str],
        rejected: Sequence[str],
        stored: Sequence[str],
        embed: Embed,
    ) -> None:
        self._gist, self._embed = Gist(), embed
        ordinary = stored[:: len(stored) // 100 + 1]
        self._spelling_weight = spelling_weight([name, *examples, *ordinary])
        self._spelling = Spelling(stored if self._spelling_weight else [])
        self._common = _CENTRING * embed(ordinary).sum(axis=0) / (len(ordinary) + 20)
        self._given, self._rejected = self._vectors([name, *examples]), self._vectors(rejected)
        self._asked = self._centre = unit(
            self._given.sum(axis=0) + (_NAME_WEIGHT - 1) * self._given[0]
        )
        ends = scale_ends(list(map(self._gist, [name, *examples]))).mean(axis=0)
        self._ends, self._above = np.sign(ends) * (np.abs(ends) >= 0.5), _ABOVE

    def fit(self, clauses: Sequence[str], sides: Floats) -> Bools:
        """Label which clauses match, after letting the best of them widen the meaning."""
        vectors = self._vectors(clauses)
        allowed = ~self._is_ruled_out(clauses, vectors)
        nearness = vectors @ self._asked * allowed
        best = np.argsort(-nearness, kind="stable")[:_BEST_HITS]
        best = best[nearness[best] > _ABOVE]
        self._centre = unit(self._asked + _FEEDBACK * vectors[best].sum(axis=0) / _BEST_HITS)
        side = sides[best].sum() / _BEST_HITS
        scores = vectors @ self._centre + _OTHER_SIDE * (side * sides - abs(side)) / 2
        typical = np.append(scores[best], self._given @ self._centre).mean()
        self._above = max(_ABOVE, _SHARE_OF_BEST * float(typical))
        return np.asarray(allowed & (scores > self._above))

    def nearness(self, words: Sequence[str]) -> Floats:
        """Return how much nearer each word is to the meaning than an unrelated one, or zero."""
        vectors = self._vectors(words)
        opposite = (scale_ends(words) * self._ends < 0).any(axis=1)
        return np.asarray(np.maximum(vectors @ self._centre - _WORD_ABOVE, 0) * ~opposite)

    def _is_ruled_out(self, texts: Sequence[str], vectors: Floats) -> Bools:
        """Mark the texts that say the opposite, or are most like a rejected example."""
        opposite = (scale_ends(list(map(self._gist, texts))) * self._ends < 0).any(axis=1)
        accepted = (vectors @ np.vstack([self._given, self._asked]).T).max(axis=1)
        return np.asarray(
            opposite
            | ((vectors @ self._rejected.T).max(axis=1, initial=-1) > accepted + _REJECTED_BY)
        )

    def _vectors(self, texts: Sequence[str]) -> Floats:
        gists = list(map(self._gist, texts))
        vectors = unit(self._embed(gists) - self._common)
        if not self._spelling_weight:
            return vectors
        return unit(np.hstack([vectors, self._spelling_weight * self._spelling.vectors(gists)]))


def _labelled(
    given: list[str], clauses: Sequence[str], sides: Floats, labeller: _Labeller, pieces: WordPieces
) -> Bools:
    """Label the likeliest clauses, and then those like the matches for as long as more turn up."""
    labels, read = np.zeros(len(clauses), np.bool_), np.zeros(0, np.int64)
    if not clauses:
        return labels
    bags = Bags(clauses, pieces)
    asked = np.max([bags.likeness_to(each) for each in given], axis=0) / 2
    asked += bags.likeness_to(" ".join(given)) / 2 - _OTHER_SIDE * np.minimum(sides, 0)
    for number in range(_ROUNDS):
        likely = asked + 2 * bags.likeness_to_rows(np.flatnonzero(labels))
        unread = np.setdiff1d(range(len(clauses)), read)
        fresh = unread[np.argsort(-likely[unread], kind="stable")[:_READ_A_ROUND]]
        read = np.append(read, fresh)
        labels[read] = labeller.fit([clauses[row] for row in read.tolist()], sides[read])
        if number and labels[fresh].sum() < _READ_A_ROUND / 20:
            break
    return labels


def _words_like(said: Sequence[str], known: Container[str], pieces: WordPieces) -> set[str]:
    """Find related words that later reviews may use, although no stored one has."""
    counts = Counter(w for text in said for w in words_in(text, known) if is_content_word(w))
    own = [*words_in(said[0], known), *(word for word, _ in counts.most_common(_SEED_WORDS))]
    like = (each for word in own for each in pieces.words_like(word, _WORDS_LIKE))
    return {word for each in like for word in words_in(each, known)}


def _fitted(
    texts: list[list[str]], labels: Bools, weights: Doubles, nearness: dict[str, float]
) -> tuple[float, dict[str, float]]:
    """Fit a bias and a weight for each word: a part of its own, plus a multiple of its nearness."""
    column = {word: at for at, word in enumerate(nearness)}
    cells = [(row, column[w]) for row, words in enumerate(texts) for w in words if w in column]
    counts = csr_array(
        (np.ones(len(cells)), np.array(cells, np.int32).reshape(-1, 2).T),
        shape=(len(texts), len(column)),
    )
    own = np.array([1 if is_content_word(word) else _STOP_WORD for word in nearness])
    shared = _SHARED * np.array(list(nearness.values()))
    features = hstack([counts * own, (counts @ shared)[:, None]], "csr")
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500).fit(features, labels, weights)
    learnt = model.coef_[0, :-1] * own + max(model.coef_[0, -1], 0) * shared
    return round(float(model.intercept_[0]), 1), dict(
        zip(nearness, learnt.round(1).tolist(), strict=True)
    )


def _pairs_of_characters(texts: Sequence[str]) -> set[str]:
    """Find the pairs of Chinese or Korean characters that several texts have, to use as words."""
    runs = (
        {
            run[at : at + 2]
            for run in normal_words(text)
            if is_east_asian(run)
            for at in range(len(run) - 1)
        }
        for text in texts
    )
    return {
        pair for pair, count in Counter(pair for own in runs for pair in own).items() if count > 1
    }
