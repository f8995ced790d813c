"""Word vectors behind one protocol: word2vec, fastText, a GloVe file, or the sentence encoder."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ..arrays import Floats, unit
from ..errors import UserError
from .corpus import Corpus
from .encoder import load_encoder
from .options import BuildOptions

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

_WORDS_TO_TRAIN_ON = 2_000_000


class WordVectors(Protocol):
    def embed(self, phrases: Sequence[str]) -> Floats:
        """A unit row for each word or phrase in normal form; zeros where nothing is known."""


class WordTable:
    """Looks words up in gensim's table. A phrase is the mean of its words, the last one twice."""

    def __init__(self, vectors: "KeyedVectors") -> None:
        self._vectors = vectors

    def embed(self, phrases: Sequence[str]) -> Floats:
        rows = np.zeros((len(phrases), self._vectors.vector_size), np.float32)
        for row, phrase in zip(rows, phrases, strict=True):
            words = phrase.split()
            for word in words + words[-1:]:
                if word in self._vectors:
                    row += self._vectors.get_vector(word, norm=True)
        return unit(rows)


class Centred:
    """Vectors less their mean over some common words, so that unrelated words have cosine zero.

    Vectors trained on a few reviews all point much the same way, which hides what sets them apart.
    """

    def __init__(self, vectors: WordVectors, common_words: Sequence[str]) -> None:
        rows = vectors.embed(common_words)
        self._vectors = vectors
        self._mean = rows.sum(axis=0) / np.float32(max(rows.any(axis=1).sum(), 1))

    def embed(self, phrases: Sequence[str]) -> Floats:
        rows = self._vectors.embed(phrases)
        return unit((rows - self._mean) * rows.any(axis=1, keepdims=True))


def word_vectors(corpus: Corpus, options: BuildOptions, most_epochs: int = 30) -> WordVectors:
    """Train or load the vectors that `options.vectors` names. Training takes seconds.

    A small corpus is read many times over, up to `most_epochs`.
    """
    match options.vectors:
        case "word2vec":
            return train_vectors(corpus, options.seed, most_epochs)
        case "fasttext":
            return train_vectors(corpus, options.seed, most_epochs, subwords=True)
        case "encoder":
            return load_encoder(options.encoder)
        case path:
            return read_glove(Path(path), corpus.word_ids)


def train_vectors(
    corpus: Corpus, seed: int, most_epochs: int, *, subwords: bool = False
) -> WordTable:
    """Train skip-gram vectors of the content words, on one thread so that the result repeats."""
    from gensim.models import FastText, Word2Vec  # gensim takes most of a second to import.

    settings = {"vector_size": 64, "sg": 1, "window": 5, "min_count": 2, "workers": 1, "seed": seed}
    model = FastText(bucket=100_000, **settings) if subwords else Word2Vec(**settings)
    model.build_vocab(corpus.content)
    if len(model.wv) > 1:
        epochs = int(np.clip(round(_WORDS_TO_TRAIN_ON / len(corpus.words)), 2, most_epochs))
        model.train(corpus.content, total_examples=model.corpus_count, epochs=epochs)
    return WordTable(model.wv)


def read_glove(path: Path, wanted: Container[str]) -> WordTable:
    """Read the `wanted` words from a text file with a word and its numbers on each line."""
    from gensim.models import KeyedVectors

    try:
        with path.open(encoding="utf-8") as lines:
            entries = (line.partition(" ") for line in lines)
            rows = {word: numbers.split() for word, _, numbers in entries if word in wanted}
        matrix = np.array(list(rows.values()), np.float32)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not read word vectors from {path} ({type(error).__name__}). "
            "Choose word2vec, fasttext, encoder, or a GloVe text file."
        ) from None
    if not matrix.size:
        raise UserError(f"{path} has none of the reviews' words. Name a GloVe text file.")
    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors(list(rows), matrix)
    return WordTable(vectors)
