"""Choose the words that get a vector of their own, and the vectors that they start from."""

import re
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..errors import UserError
from ..tagger.network import OPINION, TARGET, TERM
from .examples import Examples
from .recipe import Recipe

SEED_WIDTH = 256
_PLAIN_WORD = re.compile("[a-z]{3,}").fullmatch
_LIGHT = 0.2
"""A light word is part of a term or an opinion less often than this."""


class Seeds(NamedTuple):
    forms: list[str]
    """The light words come first."""
    light: int
    vectors: Floats


def choose_seeds(examples: Examples, recipe: Recipe, pretrained: bool) -> Seeds:
    """Pretrained vectors come from the English sentence encoder; otherwise they are random."""
    if not pretrained:
        forms, light = choose_forms(examples, recipe, frozenset())
        noise = np.random.default_rng(0).normal(0, 1 / 3, (len(forms), SEED_WIDTH))
        return Seeds(forms, light, noise.astype(np.float32))

    from sklearn.decomposition import PCA
    from tokenizers import Tokenizer

    from ..discovery.encoder import fetch_file, load_encoder
    from ..discovery.options import DEFAULT_ENCODER

    encoder = load_encoder()
    tokenizer = Tokenizer.from_file(fetch_file(DEFAULT_ENCODER, "tokenizer.json"))
    dictionary = frozenset(tokenizer.get_vocab())
    forms, light = choose_forms(examples, recipe, dictionary)
    forms = list(dict.fromkeys([*forms, *sorted(filter(_PLAIN_WORD, dictionary))]))
    vectors = PCA(min(SEED_WIDTH, len(forms)), random_state=0).fit_transform(encoder.embed(forms))
    vectors = np.pad(vectors, [(0, 0), (0, SEED_WIDTH - vectors.shape[1])])
    return Seeds(forms, light, vectors / vectors.std())


def choose_forms(
    examples: Examples, recipe: Recipe, dictionary: frozenset[str]
) -> tuple[list[str], int]:
    """Rare words are kept if the dictionary has them; the rest are likely typos."""
    counts = np.bincount(examples.form, minlength=len(examples.forms))
    meaning = examples.chances[:, [TERM, TARGET, OPINION]].max(axis=1)
    known = ~np.isnan(meaning)
    meant = np.bincount(examples.form[known], meaning[known], len(counts))
    is_light = meant < _LIGHT * np.bincount(examples.form[known], minlength=len(counts))
    kept = [
        number
        for number in np.argsort(-counts, kind="stable").tolist()
        if counts[number] >= (1 if examples.forms[number] in dictionary else recipe.least_count)
    ]
    if not kept:
        raise UserError("The labels hold too few words to learn from. Label more reviews.")
    light = [number for number in kept if is_light[number]][: recipe.light_words]
    return [examples.forms[number] for number in dict.fromkeys(light + kept)], len(light)
