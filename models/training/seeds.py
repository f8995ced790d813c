"""Choose the words that get a vector of their own, and start each from a sentence encoder's."""

from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from tokenizers import Tokenizer

from ..discovery.encoder import load_encoder
from ..discovery.options import DEFAULT_ENCODER
from ..tagger.vocabulary import Vocabulary
from .examples import Examples

_WIDTH = 96
_COMMON = 12


def write_seeds(examples: Examples, path: Path) -> None:
    """Rare words are kept if the encoder knows them whole; the rest are likely typos."""
    dictionary = Tokenizer.from_pretrained(DEFAULT_ENCODER).get_vocab()
    counts = np.bincount(examples.form, minlength=len(examples.forms))
    forms = [
        form
        for form, count in zip(examples.forms, counts, strict=True)
        if count >= _COMMON or (count and form in dictionary)
    ]
    vectors = PCA(_WIDTH, random_state=0).fit_transform(load_encoder().embed(forms))
    Vocabulary(forms, vectors / vectors.std()).save(path)
