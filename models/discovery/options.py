"""The settings of a lexicon build. Importing this loads nothing heavy."""

from typing import Literal, Self, get_args

from msgspec import Struct
from msgspec.structs import replace

from ..errors import UserError

Method = Literal["default", "lda", "adm-lda", "clean-topics", "aabsa", "frequent-features"]
METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class TooFewReviews(UserError):  # noqa: N818
    """The reviews say too little to learn aspects from."""


class BuildOptions(Struct, frozen=True, kw_only=True):
    """How to build a lexicon. The same reviews and options give the same lexicon."""

    method: Method = "default"
    seed: int = 0
    max_aspects: int = 25
    encoder: str = DEFAULT_ENCODER
    """The default, a folder with an ONNX copy of it, or any sentence-transformers model."""
    vectors: str = "word2vec"
    """Word vectors: "word2vec", "fasttext", "encoder", or the path of a GloVe text file."""
    variant: Literal["unigram", "bigram", "ngram"] = "ngram"
    """How long the phrases of `adm-lda` may be: one word, two or three."""
    labels: Literal["topic", "head", "both"] | None = None
    """Name topics by their own words, by their sentences' head words, or by both. If unset,
    `clean-topics` takes head words, and `lda` and `adm-lda` take a topic's commonest term."""
    wordnet: str | None = None
    """WordNet's `dict` folder, for `frequent-features`."""
    spacy_pipeline: str | None = None
    """A spaCy pipeline's folder, in place of the one that is fetched."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UserError(f"There is no method {self.method!r}. Choose {', '.join(METHODS)}.")
        if not 0 <= self.seed < 2**32:
            raise UserError(f"The seed is {self.seed}. Choose one from 0 to {2**32 - 1}.")
        if self.max_aspects < 2:
            raise UserError(f"max_aspects is {self.max_aspects}. Choose 2 or more.")

    def for_language(self, language: str) -> Self:
        """The default encoder reads only English, so other languages get the multilingual one."""
        from ..languages import language_for

        if self.encoder == DEFAULT_ENCODER and language_for(language).multilingual_encoder:
            return replace(self, encoder=MULTILINGUAL_ENCODER)
        return self
