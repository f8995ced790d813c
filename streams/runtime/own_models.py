"""Remember a shop's own taggers, so that a forgotten --model cannot swap ours in."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection

from ...models.errors import UserError
from ...models.tagger.card import Card
from ...processors.database import properties

PROPERTY = "models"
"""By language: a tagger's label, and its folder if that is known."""


def remember(db: Connection, folders: Sequence[Path]) -> None:
    known = properties.get(db, PROPERTY, {})
    for folder in folders:
        card = Card.load(folder)
        known.pop(card.language, None)
        if card.checksum:
            known[card.language] = card.label, str(folder.resolve())
    properties.put(db, PROPERTY, known)


def folders_of(db: Connection, given: Sequence[Path]) -> tuple[Path, ...]:
    """The folders that were `given`, and the remembered ones for other languages."""
    replaced = {_card(folder).language for folder in given}
    known = properties.get(db, PROPERTY, {}).items()
    return *given, *(_checked(*model) for language, model in known if language not in replaced)


def labels(db: Connection) -> tuple[str, ...]:
    """Those of the remembered taggers. A folder's changes when a tagger is retrained into it."""
    return tuple(label for label, _ in properties.get(db, PROPERTY, {}).values())


def _checked(label: str, folder: str | None) -> Path:
    try:
        if folder and _card(Path(folder), label).label == label:
            return Path(folder)
    except UserError:
        pass
    where = f", which is no longer in {folder}" if folder else ""
    raise UserError(f"These reviews are tagged by your model {label}{where}. Give --model DIR.")


@lru_cache(32)
def _card(folder: Path, expected_label: str = "") -> Card:
    """Loading checksums the weights, so a folder is read once for each label that it may have."""
    return Card.load(folder)
