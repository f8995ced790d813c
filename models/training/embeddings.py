"""Choose the words that get a vector of their own, and the vectors that they start from."""

import re
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..errors import UserError
from ..tagger.network import OPINION, TARGET, TERM
from .examples import Examples
from .recipe import Recipe

INITIAL_WIDTH = 256
_PLAIN_WORD = re.compile("[a-z]{3,}").fullmatch
_FUNCTION_WORD = 0.2
"""A function word is part of a term or an opinion less often than this."""


class InitialEmbeddings(NamedTuple):
    forms: list[str]
    """The function words come first."""
    function_words: int
    vectors: Floats


def initial_embeddings(examples: Examples, recipe: Recipe, pretrained: bool) -> InitialEmbeddings:
    """Choose the vocabulary and its vectors: the English encoder's if `pretrained`, or random."""
    if not pretrained:
        forms, function_words = choose_forms(examples, recipe, frozenset())
        noise = np.random.default_rng(0).normal(0, 1 / 3, (len(forms), INITIAL_WIDTH))
        return InitialEmbeddings(forms, function_words, noise.astype(np.float32))

    from sklearn.decomposition import PCA
    from tokenizers import Tokenizer

    from ..discovery.encoder import fetch_file, load_encoder
    from ..discovery.options import DEFAULT_ENCODER

    encoder = load_encoder()
    tokenizer = Tokenizer.from_file(fetch_file(DEFAULT_ENCODER, "tokenizer.json"))
    dictionary = frozenset(tokenizer.get_vocab())
    forms, function_words = choose_forms(examples, recipe, dictionary)
    forms = list(dict.fromkeys([*forms, *sorted(filter(_PLAIN_WORD, dictionary))]))
    vectors = PCA(min(INITIAL_WIDTH, len(forms)), random_state=0).fit_transform(
        encoder.embed(forms)
    )
    vectors = np.pad(vectors, [(0, 0), (0, INITIAL_WIDTH - vectors.shape[1])])
    return InitialEmbeddings(forms, function_words, vectors / vectors.std())


def choose_forms(
    examples: Examples, recipe: Recipe, dictionary: frozenset[str]
) -> tuple[list[str], int]:
    """Return the vocabulary, and how many function words open it.

    A rare word is kept only if the dictionary has it, since the rest are mostly typos.
    """
    counts = np.bincount(examples.form, minlength=len(examples.forms))
    meaning = examples.chances[:, [TERM, TARGET, OPINION]].max(axis=1)
    known = ~np.isnan(meaning)
    meant = np.bincount(examples.form[known], meaning[known], len(counts))
    is_function_word = meant < _FUNCTION_WORD * np.bincount(
        examples.form[known], minlength=len(counts)
    )
    kept = [
        number
        for number in np.argsort(-counts, kind="stable").tolist()
        if counts[number] >= (1 if examples.forms[number] in dictionary else recipe.least_count)
    ]
    if not kept:
        raise UserError("The labels hold too few words to learn from. Label more reviews.")
    function_words = [number for number in kept if is_function_word[number]][
        : recipe.function_words
    ]
    return [examples.forms[number] for number in dict.fromkeys(function_words + kept)], len(
        function_words
    )
