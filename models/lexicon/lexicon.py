"""A category's aspects, and the JSON in which they are stored."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Literal, Self

import msgspec
from msgspec import Struct, field

from ..errors import UserError
from ..tagger.reading import Polarity
from .edits import Edit

FORMAT = 1
OVERALL = "overall"
"""The aspect of the product as a whole."""
BY_HAND = "manual"
"""The `method` of a lexicon that a person wrote."""


class SubAspect(Struct):
    """A narrower theme within an aspect."""

    name: str
    terms: list[str] = []


class Aspect(Struct, kw_only=True):
    """Something that customers judge, and the words by which it is recognised."""

    id: str = ""
    """Stays with the aspect from version to version, and is never given to another."""
    name: str
    terms: list[str] = []
    """Commonest first."""
    sub_aspects: list[SubAspect] = []
    opinions: list[str] = []
    """Opinion words that imply this aspect with no term: "overpriced", "run small"."""
    cues: list[str] = []
    """Words that show what a sentence which names only the product is about: "walk", "near"."""
    orientations: dict[str, Polarity] = {}
    """The adjectives found beside it, as WordNet judges them. Only `frequent-features` has any."""
    mentions: int = 0
    """How often the reviews that it was learnt from mention it."""
    whole_product: bool = False
    """Its terms name the product itself, so their opinion words may choose another aspect."""

    def __post_init__(self) -> None:
        self.whole_product |= self.name.casefold() == OVERALL

    @property
    def number(self) -> int:
        """The 7 of "a7"; 0 for an id of another shape, which a person may have chosen."""
        return int(self.id[1:]) if re.fullmatch("a[0-9]{1,9}", self.id) else 0


class Change(Struct):
    """What became of aspects between the previous version and this one, by id."""

    kind: Literal["new", "retired", "split", "merge"]
    before: list[str] = []
    after: list[str] = []


class Baseline(Struct, frozen=True):
    """How common terms were when they were given their aspects. Retraining looks for change."""

    mentions: int = 0
    terms: dict[str, int] = {}
    """Counts out of `mentions`. Rare terms are left out."""


class Lexicon(Struct, kw_only=True):
    """One version of one category's aspects. Treat it as frozen.

    >>> mine = Lexicon.from_json(b'{"category": "tents", "aspects": [{"name": "poles"}]}')
    >>> mine.label, mine.aspects[0].id
    ('tents/en@1', 'a1')
    """

    format: int = FORMAT
    category: str
    language: str = "en"
    version: int = 1
    method: str = BY_HAND
    aspects: list[Aspect]
    next_id: int = 1
    """The number in the next new aspect's id."""
    changes: list[Change] = []
    edits: list[Edit] = []
    """All curation so far, oldest first."""
    excluded: list[str] = []
    """Terms that match no aspect, even by their head word."""
    notes: list[str] = []
    baseline: Baseline = field(default_factory=Baseline)

    def __post_init__(self) -> None:
        self.next_id = max([self.next_id, *(aspect.number + 1 for aspect in self.aspects)])
        for aspect in self.aspects:
            aspect.id = aspect.id or self.new_id()

    def new_id(self) -> str:
        """Use up an id, while the next version is being made."""
        self.next_id += 1
        return f"a{self.next_id - 1}"

    @property
    def label(self) -> str:
        return f"{self.category}/{self.language}@{self.version}"

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        """Read a lexicon. Only `category`, `aspects` and each aspect's `name` are required."""
        data = data.removeprefix(b"\xef\xbb\xbf")
        try:
            stored_format = msgspec.json.decode(data, type=_Header).format
            if stored_format > FORMAT:
                raise UserError(
                    f"The lexicon has format {stored_format}, but this release reads up to "
                    f"{FORMAT}. Upgrade aspectstream."
                )
            lexicon = msgspec.json.decode(data, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise UserError(
                f"This is not a lexicon: {error}. Write it as "
                '{"category": "tents", "aspects": [{"name": "poles", "terms": ["pole"]}]}.'
            ) from None
        lexicon._check()
        return lexicon

    def _check(self) -> None:
        if not self.category.strip() or not all(aspect.name.strip() for aspect in self.aspects):
            raise UserError("The lexicon has a blank category or aspect name. Fill it in.")
        ids = Counter(aspect.id for aspect in self.aspects)
        names = Counter(aspect.name.casefold() for aspect in self.aspects)
        for key, counts in (("id", ids), ("name", names)):
            for value, count in counts.items():
                if count > 1:
                    raise UserError(
                        f"The lexicon has {count} aspects with the {key} {value!r}. "
                        "Give each its own."
                    )


def id_meant(names: Mapping[str, str], wanted: str) -> str | None:
    """Among names by id, the id that is `wanted` or, in any letter case, has that name."""
    by_name = {name.casefold(): aspect_id for aspect_id, name in names.items()}
    return wanted if wanted in names else by_name.get(wanted.strip().casefold())


class _Header(Struct):
    format: int = FORMAT
