"""Erase a user from the store, and from the files of rejected rows beside it."""

from ...models.errors import UserError
from ...processors.decoding import BadRecord
from ...processors.decoding.values import identifier
from ...processors.people.erasure import Erased, erase
from ...processors.people.pseudonyms import pseudonym
from ..files.rejects_erasure import erase_user
from ..settings import Settings
from .backend import Backend


def erase_everywhere(backend: Backend, settings: Settings, user_id: str) -> Erased:
    """A name or an e-mail address also erases the pseudonym that reading a file gave it."""
    try:
        given = identifier(user_id)
    except BadRecord as error:
        raise UserError(f"That is no user's id: it {error}.") from None
    if given is None:
        raise UserError("The user's id is blank. Give it as it appears in `export profiles`.")
    total = Erased()
    for known_as in dict.fromkeys([given, pseudonym(given)]):
        erased = erase(backend.store, backend.record, known_as)
        total.reviews += erased.reviews
        total.dead_letters += erased.dead_letters + erase_user(
            settings.state / "rejected", known_as
        )
    return total
