"""The flags that say how lexicons are learnt, and when."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from ..models.discovery.options import DEFAULT_ENCODER, BuildOptions, Method
from .flags import Option

_DEFAULTS = BuildOptions()
EncoderName = Annotated[
    str, Option(help="A folder with the ONNX encoder, or a sentence-transformers model.")
]


@dataclass(frozen=True, slots=True)
class LearningOptions:
    method: Annotated[Method, Option(help="How aspects are discovered.")] = _DEFAULTS.method
    seed: Annotated[int, Option(help="The same reviews and seed give the same lexicon.")] = 0
    max_aspects: Annotated[int, Option(help="Per category.")] = _DEFAULTS.max_aspects
    encoder: EncoderName = DEFAULT_ENCODER
    vectors: Annotated[
        str, Option(help="word2vec, fasttext, encoder, or the path of a GloVe file.")
    ] = _DEFAULTS.vectors
    variant: Annotated[
        Literal["unigram", "bigram", "ngram"], Option(help="The longest phrases, for adm-lda.")
    ] = _DEFAULTS.variant
    labels: Annotated[
        Literal["topic", "head", "both"] | None, Option(help="How the topic models name a topic.")
    ] = None
    wordnet: Annotated[
        str | None, Option(metavar="DIR", help="WordNet's folder, for frequent-features.")
    ] = None
    spacy_pipeline: Annotated[
        str | None, Option(metavar="DIR", help="A spaCy pipeline, in place of the one fetched.")
    ] = None

    def for_build(self) -> BuildOptions:
        return BuildOptions(**asdict(self))


@dataclass(frozen=True, slots=True)
class Schedule:
    retrain_hours: Annotated[
        float, Option(min=0, max=1e6, help="Retrain a category this often, if it has new reviews.")
    ] = 7 * 24
    retrain_after: Annotated[
        int, Option(min=1, metavar="REVIEWS", help="Retrain it sooner after this many new ones.")
    ] = 5000
