"""Run the sentence encoder for queries, and cache its results. Ingestion never uses it."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, select

from ..models.arrays import Embed, Floats, unit
from ..models.discovery.adapter import ADAPTER_NAME
from ..models.discovery.options import DEFAULT_ENCODER, BuildOptions
from ..models.errors import UserError
from ..models.iterables import in_lists
from . import times
from .database.bulk import among, select_among, upsert
from .database.engine import Database
from .database.schema import clause_groups, clause_vectors, stored_reviews

if TYPE_CHECKING:
    from ..models.discovery.encoder import Encoder

log = logging.getLogger(__name__)
_ENCODED_AT_ONCE, _SAVED_AT_ONCE = 256, 8192
_GROUP_BYTES_KEPT, _GROUPINGS_KEPT = 20_000_000, 5000
"""The oldest cached groupings are dropped beyond either of these limits."""
_vector, _review = clause_vectors.c, stored_reviews.c
_VECTORS = select(clause_vectors)
_REVISIONS = select(_review.key, _review.review_id, _review.received_at, _review.position)
_turn = Lock()
"""An encoder serves one thread at a time. A long job lets others in between its batches."""


class NoEncoderError(UserError):
    """The sentence encoder could not be downloaded or loaded."""


class ReviewText(NamedTuple):
    """A text to encode, with the review that its vector is kept and deleted with."""

    review_key: int
    text: str


@dataclass(frozen=True, slots=True)
class Encoding:
    """Embeds text with the named sentence encoder, and caches vectors in the database."""

    database: Database
    encoder: str = DEFAULT_ENCODER

    def name_for(self, language: str) -> str:
        """Return the name of the encoder that is used for this language."""
        return BuildOptions(encoder=self.encoder).for_language(language).encoder

    def load(self, language: str) -> "Encoder":
        """Load the encoder for this language, or raise `NoEncoderError`."""
        from ..models.discovery.encoder import load_encoder

        try:
            with _turn:
                return load_encoder(self.name_for(language), adapted=True)
        except UserError as error:
            raise NoEncoderError(f"Reading by meaning needs a sentence encoder. {error}") from error

    def embedder(self, language: str) -> Embed:
        """Return a function that embeds texts in this language, with no caching."""
        encoder = self.load(language)

        def embed(texts: Sequence[str]) -> Floats:
            parts = []
            for some in list(in_lists(texts, _ENCODED_AT_ONCE)) or [[]]:
                with _turn:
                    parts.append(encoder.embed(some))
            return np.concatenate(parts)

        return embed

    def vectors(self, db: Connection, language: str, wanted: Sequence[ReviewText]) -> Floats:
        """Return a vector for each of one or more texts, encoding only those not yet cached."""
        name = self.name_for(language)
        digests = [digest_of(name, ADAPTER_NAME, each.text) for each in wanted]
        keys = {each.review_key for each in wanted}
        rows = select_among(db, _VECTORS, _vector.review_key, keys)
        known = {digest: bytes(vector) for _, digest, vector in rows}
        missing = [at for at, digest in enumerate(digests) if digest not in known]
        if len(missing) > _SAVED_AT_ONCE:
            log.info("Encoding %s clauses, which is done only once…", f"{len(missing):,}")
        # The encoder is quickest on texts of one length.
        missing.sort(key=lambda at: (len(wanted[at].text), wanted[at].text))
        for some in in_lists(missing, _SAVED_AT_ONCE):
            made = _packed(self.embedder(language)([wanted[at].text for at in some]))
            known.update(zip((digests[at] for at in some), made, strict=True))
            self._save(
                db, {(wanted[at].review_key, digests[at]): known[digests[at]] for at in some}
            )
        packed = np.frombuffer(b"".join(map(known.__getitem__, digests)), np.int8)
        return unit(packed.reshape(len(wanted), -1).astype(np.float32))

    def groups(self, db: Connection, digest: int, find: Callable[[], bytes]) -> bytes:
        """Return the cached grouping with this digest, or call `find` and cache its result."""
        kept = clause_groups.c
        if (found := db.scalar(select(kept.groups).where(kept.digest == digest))) is not None:
            return bytes(found)
        found = find()
        # A role that may only read still gets its answer.
        with suppress(UserError), self.database.write() as writing:
            upsert(writing, clause_groups, [(digest, times.now(), len(found), found)])
            rows = writing.execute(
                select(kept.digest, kept.size).order_by(kept.made_at.desc())
            ).all()
            fitting = int((np.cumsum([size for _, size in rows]) < _GROUP_BYTES_KEPT).sum())
            if old := [each for each, _ in rows[min(fitting, _GROUPINGS_KEPT) :]]:
                writing.execute(delete(clause_groups).where(among(writing, kept.digest, old)))
        return found

    def _save(self, snapshot: Connection, vectors: dict[tuple[int, int], bytes]) -> None:
        """Cache vectors, except for reviews that have been edited or erased since the snapshot."""
        keys = {key for key, _ in vectors}
        read = set(map(tuple, select_among(snapshot, _REVISIONS, _review.key, keys)))
        with suppress(UserError), self.database.write() as db:
            now = select_among(db, _REVISIONS, _review.key, keys)
            same = {row.key for row in now if tuple(row) in read}
            upsert(
                db, clause_vectors, [(*at, v) for at, v in sorted(vectors.items()) if at[0] in same]
            )


def digest_of(*texts: str) -> int:
    """Hash some texts to a signed 64-bit number, for use as a cache key."""
    joined = "\x00".join(texts).encode(errors="replace")
    return int.from_bytes(blake2b(joined, digest_size=8).digest(), signed=True)


def _packed(vectors: Floats) -> list[bytes]:
    """Quantise vectors to a byte a number.

    Fresh ones are too, so that caching changes no answer.
    """
    scale = 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    return [row.tobytes() for row in np.round(vectors * scale).astype(np.int8)]
