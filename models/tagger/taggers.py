"""The tagger for each language, loaded when its first review arrives."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from .card import BUNDLED, Card
from .tagger import Tagger


class Taggers:
    """The bundled taggers, and any of the user's own, which take their language's place.

    >>> taggers = Taggers()
    >>> taggers.get("en").card.label, taggers.get("fi")
    ('en@2', None)
    """

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        own: dict[str, Path] = {}
        for folder in folders:
            language = Card.load(folder).language
            if own.setdefault(language, folder) != folder:
                raise UserError(
                    f"{own[language]} and {folder} are both models for {language!r}. Keep one."
                )
        self._folders = {folder.name: folder for folder in BUNDLED.iterdir()} | own
        self._loaded: dict[str, Tagger] = {}
        self._labels: dict[str, str] = {}

    def get(self, language: str) -> Tagger | None:
        if language not in self._loaded and language in self._folders:
            self._loaded[language] = Tagger.load(self._folders[language])
        return self._loaded.get(language)

    def label(self, language: str) -> str | None:
        """Return the label of a language's tagger, such as "en@2", without loading its weights."""
        if language not in self._labels and language in self._folders:
            self._labels[language] = Card.load(self._folders[language]).label
        return self._labels.get(language)
