"""spaCy's English pipeline: fetched once from conda-forge, or read from a folder."""

import asyncio
import random
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

import platformdirs
from filelock import FileLock

from ..discovery.corpus import Corpus
from ..errors import UserError
from ..lexicon.forms import normal_words, plain_text

if TYPE_CHECKING:
    from spacy.language import Language

_NAME, _VERSION = "en_core_web_sm", "3.8.0"
_LONGEST_SENTENCE = 600  # characters; the parser's memory grows with its input
_TIMEOUT = 120


class Word(NamedTuple):
    """A word of a parsed sentence."""

    form: str
    """In normal form; empty for punctuation."""
    part: str
    """Its universal part of speech: NOUN, ADJ and so on."""
    head: int
    """The place of the word that governs it; the root's own."""

    @property
    def is_noun(self) -> bool:
        return self.part in ("NOUN", "PROPN")


def fetch_pipeline(cache: Path | None = None) -> Path:
    """The pipeline's folder under `cache`, by default the user's. Fetches it if absent."""
    cache = cache or platformdirs.user_cache_path("aspectstream")
    folder = cache / f"{_NAME}-{_VERSION}"
    if folder.exists():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        # The folder appears by one rename, so an interrupted download leaves nothing to be loaded.
        with FileLock(cache / f"{_NAME}.lock"), TemporaryDirectory(dir=cache) as scratch:
            if not folder.exists():
                package = asyncio.run(_download(Path(scratch)))
                (package / "site-packages" / _NAME / folder.name).rename(folder)
    except Exception as error:  # rattler's errors have no common base.
        raise UserError(
            f"Could not fetch spaCy's pipeline {_NAME} from conda-forge into {cache} "
            f"({type(error).__name__}). Go online once, or pass --spacy-pipeline its folder."
        ) from error
    return folder


async def _download(scratch: Path) -> Path:
    from rattler import Client, Gateway, package_streaming

    client = Client(timeout=_TIMEOUT)
    gateway = Gateway(cache_dir=scratch / "index", client=client)
    wanted = f"spacy-model-{_NAME} =={_VERSION}"
    [records] = await gateway.query(["conda-forge"], ["noarch"], [wanted], recursive=False)
    record = max(records, key=lambda record: record.build_number)
    await package_streaming.download_and_extract(
        client, record.url, scratch / "package", record.sha256
    )
    return scratch / "package"


def sample_sentences(corpus: Corpus, count: int, seed: int) -> list[str]:
    """Sentences in a seeded random order, as many as there is time to parse."""
    return random.Random(seed).sample(corpus.sentences, min(count, len(corpus.sentences)))


def parse(
    sentences: Iterable[str], pipeline: str | None, *, language: str = "en", heads: bool = True
) -> Iterator[list[Word]]:
    """The words of each sentence. Without `heads` it only tags them, in about half the time."""
    if language != "en" and pipeline is None:
        raise UserError(
            f"This method parses sentences, and has no parser for the language {language!r}. "
            "Choose another method, or pass --spacy-pipeline the folder of a pipeline for it."
        )
    texts = (" ".join(plain_text(sentence[:_LONGEST_SENTENCE]).split()) for sentence in sentences)
    nlp = _load(pipeline or str(fetch_pipeline()))
    for doc in nlp.pipe(texts, batch_size=128, disable=[] if heads else ["parser"]):
        yield [Word(" ".join(normal_words(word.text)), word.pos_, word.head.i) for word in doc]


@lru_cache(maxsize=1)
def _load(folder: str) -> "Language":
    import spacy

    try:
        return spacy.load(Path(folder), exclude=["ner", "lemmatizer", "senter"])
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not load a spaCy pipeline from {folder} ({type(error).__name__}). "
            "Name the folder that holds its config.cfg."
        ) from error
