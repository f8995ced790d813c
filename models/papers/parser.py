"""spaCy's pipelines: fetched once from conda-forge, or read from a folder."""

import random
import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

import platformdirs
from filelock import FileLock

from ..discovery.corpus import Corpus
from ..errors import UserError
from ..languages import CODES, language_for
from ..languages.east_asian import without_particle
from ..lexicon.forms import normal_words, plain_text

if TYPE_CHECKING:
    from spacy.language import Language

_VERSION = "3.8.0"
_LONGEST_SENTENCE = 600  # characters; the parser's memory grows with its input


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


def fetch_pipeline(language: str = "en", cache: Path | None = None) -> Path:
    """Return the folder of a language's pipeline, fetching it into `cache` if it is absent."""
    if not (name := language_for(language).spacy_pipeline):
        raise UserError(
            f"This method parses sentences, and has no parser for the language {language!r}. "
            "Choose another method, or pass --spacy-pipeline the folder of a pipeline for it."
        )
    cache = cache or platformdirs.user_cache_path("aspectstream")
    folder = cache / f"{name}-{_VERSION}"
    if folder.exists():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        # The folder appears by one rename, so an interrupted download leaves nothing to be loaded.
        with FileLock(cache / f"{name}.lock"), TemporaryDirectory(dir=cache) as scratch:
            if not folder.exists():
                _download(f"spacy-model-{name} =={_VERSION}", Path(scratch))
                Path(scratch, "site-packages", name, folder.name).rename(folder)
    except (OSError, subprocess.CalledProcessError) as error:
        raise UserError(
            f"Could not fetch spaCy's pipeline {name} from conda-forge into {cache}. "
            "Go online once, with that folder writable, or pass --spacy-pipeline a copy of it."
        ) from error
    return folder


def fetch_pipelines() -> None:
    """Fetch every language's pipeline into the cache, for a machine that will have no network."""
    for language in CODES:
        if language_for(language).spacy_pipeline:
            fetch_pipeline(language)


def _download(spec: str, folder: Path) -> None:
    command = [sys.executable, "-P", "-m", f"{__package__}.parser_download", spec, str(folder)]
    subprocess.run(command, check=True, capture_output=True)


def sample_sentences(corpus: Corpus, count: int, seed: int) -> list[str]:
    """Sentences in a seeded random order, as many as there is time to parse."""
    return random.Random(seed).sample(corpus.sentences, min(count, len(corpus.sentences)))


def parse(
    sentences: Iterable[str], pipeline: str | None, *, language: str = "en", heads: bool = True
) -> Iterator[list[Word]]:
    """Yield each sentence's words. Without `heads` they are only tagged, in about half the time."""
    texts = (" ".join(plain_text(sentence[:_LONGEST_SENTENCE]).split()) for sentence in sentences)
    nlp = _load(pipeline or str(fetch_pipeline(language)))
    for doc in nlp.pipe(texts, batch_size=128, disable=[] if heads else ["parser"]):
        yield [Word(_form(word.text, word.tag_), word.pos_, word.head.i) for word in doc]


def _form(text: str, tag: str) -> str:
    has_korean_particle = "+j" in tag
    return " ".join(normal_words(without_particle(text) if has_korean_particle else text))


@lru_cache(maxsize=1)
def _load(folder: str) -> "Language":
    import spacy

    try:
        return spacy.load(Path(folder), exclude=["ner", "lemmatizer", "senter"])
    except ImportError as error:
        raise UserError(
            f"The spaCy pipeline in {folder} needs a package that is not installed. "
            "For Chinese, in a clone of aspectstream, run: pip install '.[zh]'."
        ) from error
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not load a spaCy pipeline from {folder} ({type(error).__name__}). "
            "Name the folder that holds its config.cfg."
        ) from error
