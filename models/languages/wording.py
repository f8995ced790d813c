"""How a language words complaints and summaries. A language may leave out any part of this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Sentiment = Literal["positive", "negative", "divided"]


@dataclass(frozen=True)
class ComplaintWording:
    """The words by which clauses are reduced to gists and grouped into problems.

    Reviews mix languages, so every language's words are applied to every clause. Each field is a
    regular expression unless it says otherwise.
    """

    lead_ins: str = ""
    """What opens a clause and adds nothing, such as "but" and "my only complaint is that"."""
    trailing: str = ""
    """What closes a clause and adds nothing, such as "though"."""
    degrees: str = ""
    """Words of degree, such as "very", with any space that follows them."""
    rewordings: tuple[tuple[str, str], ...] = ()
    """Patterns with their replacements, which put common ways to say one thing in one form."""
    any_product: str = ""
    """A list of the nouns that name any product, such as "item"."""
    vague_words: str = ""
    """A list of words that say nothing of what is wrong, such as "disappointed"."""
    vague_parts: str = ""
    """The same, for a language whose words are not found between spaces."""
    faults: str = ""
    """A list of nouns that are a fault in themselves, such as "mould"."""

    # Names of problems.
    bare_subjects: str = ""
    """An opening that a name does without, such as "it is"."""
    hedges: str = ""
    """A word of degree that a name does not begin with, with any space that follows it."""
    story_openings: str = ""
    """An opening that tells what the customer did and not what the fault is, such as "I"."""

    # Opposites and hazards.
    scales: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For each scale, a list of the words for its low end and a list for its high end."""
    not_measures: str = ""
    """Phrases in which a scale's word measures nothing, such as "big fan"."""
    reversing: str = ""
    """What turns the scale's word after it into its opposite, such as "not"."""
    sizing_up: str = ""
    """Advice to buy a larger size, which says that the product is too small."""
    sizing_down: str = ""
    hazards: Mapping[str, str] = field(default_factory=dict)
    """For each kind in `problems.hazards`, the words of which a report has at least one."""

    script: str = ""
    """Matches a character of the language, if its spelling must help the sentence encoder."""
    spelling_weight: float = 0
    """How much spelling then counts, beside the encoder's 1."""


@dataclass(frozen=True)
class SummaryWording:
    """The sentences of a "customers say" paragraph. In each, {} stands for one or more claims."""

    overall: Mapping[Sentiment, str]
    openings: Mapping[Sentiment, tuple[str, ...]]
    """A sentiment's sentences take these in turn."""
    many_complain: str
    counted: str
    """A subject with its number of reviews."""
    split: str
    """The numbers of reviews on each side, which follow a subject that divides opinion."""
    comma: str
    and_: str
    or_: str
    stop: str
    details: Mapping[Sentiment, str] = field(default_factory=dict)
    """What follows a claim to bring in the reviewers' own words. Without it, none are quoted."""
    detail: str = ""
    subject: str = "{}"
    """An aspect's name as the subject of a claim."""
    special_subjects: Mapping[str, tuple[str, str, str]] = field(default_factory=dict)
    """Aspects that `subject` words badly, as they are praised, disputed and complained of."""
