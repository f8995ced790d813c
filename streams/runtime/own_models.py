"""Remember a shop's own taggers, so that forgetting --model does not switch to the bundled ones."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection

from ...models.errors import UserError
from ...models.tagger.card import Card
from ...processors.database import properties

PROPERTY = "models"
"""This database property maps each language to a tagger's label and, if known, its folder."""


def remember(db: Connection, folders: Sequence[Path]) -> None:
    """Record the taggers in these folders as the ones to use for their languages."""
    known = properties.get(db, PROPERTY, {})
    for folder in folders:
        card = Card.load(folder)
        known.pop(card.language, None)
        if card.checksum:
            known[card.language] = card.label, str(folder.resolve())
    properties.put(db, PROPERTY, known)


def folders_of(db: Connection, given: Sequence[Path]) -> tuple[Path, ...]:
    """Return the `given` folders, followed by the remembered ones for other languages."""
    replaced = {_card(folder).language for folder in given}
    known = properties.get(db, PROPERTY, {}).items()
    return *given, *(
        _verified_folder(*model) for language, model in known if language not in replaced
    )


def labels(db: Connection) -> tuple[str, ...]:
    """Return the remembered taggers' labels, which change when a tagger is retrained in place."""
    return tuple(label for label, _ in properties.get(db, PROPERTY, {}).values())


def _verified_folder(label: str, folder: str | None) -> Path:
    try:
        if folder and _card(Path(folder), label).label == label:
            return Path(folder)
    except UserError:
        pass
    where = f", which is no longer in {folder}" if folder else ""
    raise UserError(f"These reviews are tagged by your model {label}{where}. Give --model DIR.")


@lru_cache(32)
def _card(folder: Path, expected_label: str = "") -> Card:
    """Load a tagger's card, once for each label that the folder is expected to have.

    It is cached because loading checksums the weights.
    """
    return Card.load(folder)
