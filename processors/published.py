"""Keeps the tagging stage supplied with each shelf's live versions."""

from dataclasses import replace

from ..models.lexicon.lexicon import Lexicon
from ..models.lexicon.matcher import Matcher
from ..models.sentiment.weights import Adjuster
from . import lexicons
from .events import Shelf, version_in
from .sentiment import versions as sentiment
from .store.interface import Store
from .tagging import Published


def published_as(lexicon: Lexicon | None) -> Published:
    return Published(lexicon.label, Matcher(lexicon)) if lexicon else Published()


class LiveVersions:
    """Checks the version numbers on every call, and loads a version only once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._loaded: dict[Shelf, Published] = {}

    def __call__(self, shelf: Shelf) -> Published:
        loaded = self._loaded.get(shelf, Published())
        if lexicons.live_version(self._store, shelf) != version_in(loaded.lexicon):
            fresh = published_as(lexicons.live(self._store, shelf))
            loaded = replace(loaded, lexicon=fresh.lexicon, matcher=fresh.matcher)
        if sentiment.live_version(self._store, shelf) != version_in(loaded.sentiment):
            live = sentiment.live(self._store, shelf)
            label = shelf.label(live.version)
            loaded = replace(
                loaded, sentiment=label, adjuster=Adjuster(live.weights, live.emotions)
            )
        self._loaded[shelf] = loaded
        return loaded
