"""A category's aspects, and the JSON in which they are stored."""

import re
from collections import Counter
from collections.abc import Container, Mapping
from typing import Literal, Self, get_args

import msgspec
from msgspec import Struct, field

from ..errors import UserError
from ..languages.east_asian import known_words_in
from ..tagger.reading import Polarity
from .edits import Edit
from .forms import normal_form

FORMAT = 2
"""A lexicon of format 1 has no facets."""
OVERALL = "overall"
"""The aspect of the product as a whole."""
BY_HAND = "manual"
"""The `method` of a lexicon that a person wrote."""
Kind = Literal["terms", "opinions", "cues"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""An aspect's lists of phrases, in the order in which a term is looked up."""
_MOST_CHARACTERS = 400
"""A definition reads no more than this much of a clause."""


class SubAspect(Struct):
    """A narrower theme within an aspect."""

    name: str
    terms: list[str] = []


class Facet(Struct):
    """One way of speaking about an aspect, as a logistic model over the words of a clause."""

    name: str
    bias: float = 0.0
    weights: dict[str, float] = {}
    """The weight of each word, in normal form."""
    seed_aspect: str | None = field(default=None, name="familiar")
    """The seed aspect whose bundled English bias and weights are added to these."""
    sub_aspect: str | None = None
    overrules: bool = False
    """It takes a clause's terms from their own aspects, as dirt takes "room" in "a dirty room"."""


class Definition(Struct, kw_only=True):
    """A logistic model over the words of a clause, with the examples that it was fitted to."""

    sub_aspect: str | None = None
    examples: list[str] = []
    rejected: list[str] = []
    bias: float = 0.0
    weights: dict[str, float] = {}
    """The weight of each word, in normal form."""

    def covers(self, clause: str) -> bool:
        """Return whether a clause speaks of the defined aspect.

        >>> Definition(bias=-2, weights={"leak": 3}).covers("It leaks!")
        True
        """
        weights = self.weights
        return self.bias + sum(weights.get(word, 0) for word in words_in(clause, weights)) > 0


def words_in(clause: str, known: Container[str]) -> list[str]:
    """List a clause's distinct normal words. Chinese and Korean are split at `known` words."""
    return list(dict.fromkeys(known_words_in(clause[:_MOST_CHARACTERS], known)))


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
    facets: list[Facet] = []
    """They recognise a clause about it whatever terms the tagger has marked, if any."""
    orientations: dict[str, Polarity] = {}
    """The adjectives found beside it, as WordNet judges them. Only `frequent-features` has any."""
    definitions: list[Definition] = []
    """The shop's own, by meaning. A clause that one covers counts here, whatever its terms."""
    mentions: int = 0
    """How often the reviews that it was learnt from mention it."""
    whole_product: bool = False
    """Its terms name the product itself, so their opinion words may choose another aspect."""
    whole_product_overrides: dict[str, bool] = {}
    """Phrases in normal form that a merge brought in, each with the `whole_product` that it had."""
    matched_name: str | None = None
    """What matches as a term in place of `name`. A rename keeps the former name here."""

    def __post_init__(self) -> None:
        self.whole_product |= self.name_as_term.casefold() == OVERALL

    @property
    def name_as_term(self) -> str:
        """The name that is matched as a term, which a rename does not change."""
        return self.name if self.matched_name is None else self.matched_name

    @property
    def sub_aspect_names(self) -> list[str]:
        """The names of its sub-aspects, whether they are given by terms or by examples."""
        defined = filter(None, (each.sub_aspect for each in self.definitions))
        return list(dict.fromkeys([*(each.name for each in self.sub_aspects), *defined]))

    def phrases(self, kind: Kind) -> list[str]:
        """Return its list of phrases of this kind. It is not a copy, so it can be changed."""
        return {"terms": self.terms, "opinions": self.opinions, "cues": self.cues}[kind]

    def set_whole_product(self, form: str, whole_product: bool) -> None:
        """Record whether one of its phrases names the product itself."""
        self.whole_product_overrides.pop(form, None)
        if whole_product != self.whole_product:
            self.whole_product_overrides[form] = whole_product

    @property
    def number(self) -> int:
        """The 7 of the id "a7". It is 0 for an id of another shape, which a person may choose."""
        return int(self.id[1:]) if re.fullmatch("a[0-9]{1,9}", self.id) else 0


class Listing(Struct, frozen=True, gc=False):
    """Where a phrase stands in a lexicon."""

    aspect: str
    sub_aspect: str | None = None
    whole_product: bool = False
    rank: int | None = None
    """Its index in the aspect's list. None for an aspect's name, which is in no list."""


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
    former_listings: dict[str, dict[str, dict[Kind, Listing]]] = {}
    """How each edited term was listed when it left an aspect, by term and then by that aspect's id.

    The id is "" for a term that had no aspect. An edit that puts the term back restores these.
    """
    notes: list[str] = []
    baseline: Baseline = field(default_factory=Baseline)

    def __post_init__(self) -> None:
        self.next_id = max([self.next_id, *(aspect.number + 1 for aspect in self.aspects)])
        for aspect in self.aspects:
            aspect.id = aspect.id or self.new_id()

    def new_id(self) -> str:
        """Return an aspect id that has never been used, while the next version is being made."""
        self.next_id += 1
        return f"a{self.next_id - 1}"

    @property
    def label(self) -> str:
        """Its category, language and version, as in "tents/en@1"."""
        return f"{self.category}/{self.language}@{self.version}"

    def listings(self) -> dict[Kind, dict[str, Listing]]:
        """Map each phrase, in normal form, to where it is first listed. Names rank after terms."""
        found: dict[Kind, dict[str, Listing]] = {kind: {} for kind in KINDS}

        def enter(kind: Kind, form: str, aspect: Aspect, sub: str | None, rank: int | None) -> None:
            if form and form not in found[kind]:
                whole = aspect.whole_product_overrides.get(form, aspect.whole_product)
                found[kind][form] = Listing(aspect.id, sub, whole, rank)

        for aspect in self.aspects:
            subs = {normal_form(t): sub.name for sub in aspect.sub_aspects[::-1] for t in sub.terms}
            for kind in KINDS:
                in_subs = subs if kind == "terms" else {}
                for rank, form in enumerate([*map(normal_form, aspect.phrases(kind)), *in_subs]):
                    enter(kind, form, aspect, in_subs.get(form), rank)
        for aspect in self.aspects:
            enter("terms", normal_form(aspect.name_as_term), aspect, None, None)
        return found

    def to_json(self) -> bytes:
        """Encode it as indented JSON, which is how it is stored and exported."""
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


def resolve_aspect_id(names: Mapping[str, str], wanted: str) -> str | None:
    """Resolve an id, or a name in any letter case, to one of the ids in `names`, or to None."""
    by_name = {name.casefold(): aspect_id for aspect_id, name in names.items()}
    return wanted if wanted in names else by_name.get(wanted.strip().casefold())


class _Header(Struct):
    format: int = FORMAT
