"""Learn rules from corrections that move a mention to another aspect, or dismiss it as no opinion.

People correct only mistakes, so corrections never say how many like mentions were right. A rule
therefore needs several reviews behind it, and may reach further the more of them it has.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from hashlib import blake2b
from typing import Literal, NamedTuple, Self

from msgspec import Struct

from ..lexicon.forms import normal_form
from ..tagger.reading import Span
from .words import sentiment_words

REACH_SAMPLE = 2000
"""A rule's reach is the number of reviews that it would change in a sample of this many."""
_REACH = 5
"""A rule that `n` reviews agree on may reach this many times `n` squared others."""
_MENTIONS_IN_SAMPLE = 3 * REACH_SAMPLE
_COINCIDENCE = 0.01
_MAJORITY = 3
"""How many votes for a rule it takes to outweigh one against it."""
_NEARBY_CHARACTERS = 60
_MOST_TERM_WORDS = 4
_SHORTEST_SENTENCE = 25
"""In bytes. A shorter one may be many people's own words."""

Kind = Literal["sentence", "term and word", "opinion", "word", "term"]
"""The most specific comes first, and wins."""
_VOTES_NEEDED: dict[Kind, int] = {
    "sentence": 1,
    "term and word": 2,
    "opinion": 3,
    "word": 3,
    "term": 3,
}
_VOTES_TO_DISMISS_A_TERM = 5


class Cue(NamedTuple):
    """The condition of a rule: a sentence, a term or a word that similar mentions share."""

    kind: Kind
    term: str = ""
    word: str = ""


class Wording(Struct, frozen=True):
    """The words of a mention and around it, in normal form."""

    term: str
    """Empty for a mention that spans a whole clause."""
    opinion: list[str]
    nearby: list[str]
    sentence: str
    """A hash, or empty for a short one."""

    @classmethod
    def of(
        cls, text: str, span: Span, opinion: str | None, sentence: Span, clause: Span | None = None
    ) -> Self:
        (start, end), (first, last) = span, clause or sentence
        term = term_of(text[start:end])
        near = text[max(first, start - _NEARBY_CHARACTERS) : min(last, end + _NEARBY_CHARACTERS)]
        own = sentiment_words(term)
        nearby = [word for word in sentiment_words(near) if word not in own]
        whole = normal_form(text[slice(*sentence)]).encode()
        digest = blake2b(whole, digest_size=8).hexdigest() * (len(whole) >= _SHORTEST_SENTENCE)
        return cls(term, sentiment_words(opinion or ""), nearby, digest)

    def cues(self) -> Iterator[Cue]:
        """Yield each cue that a rule could match this mention by, the most specific first."""
        if self.sentence:
            yield Cue("sentence", self.term, self.sentence)
        if self.term:
            yield from (Cue("term and word", self.term, word) for word in self.nearby)
        yield from (Cue("opinion", word=word) for word in self.opinion)
        if self.term:
            yield Cue("term", self.term)
        else:
            yield from (Cue("word", word=word) for word in self.nearby)


class AspectRef(Struct, frozen=True):
    """An aspect as it was when a correction named it."""

    id: str
    term: str
    """Its name in normal form, which finds its successor once it has been merged away."""


class Move(Struct, frozen=True, tag="move"):
    """Moves a mention from one aspect to another. Either may be None, which means no aspect."""

    source: AspectRef | None
    target: AspectRef | None


class Dismissal(Struct, frozen=True, tag="dismissal"):
    """A mention is no opinion of the product or, if not `upheld`, it is one after all."""

    upheld: bool = True


Ruling = Move | Dismissal


class Vote(NamedTuple):
    """One correction, as evidence for the rules that its wording would match."""

    voter: str
    """Stands for its review's words, so that a review and its copies vote once."""
    wording: Wording
    ruling: Ruling


class Rule(Struct, frozen=True):
    cue: Cue
    ruling: Ruling
    votes: int
    """Those for it, less those against."""


def term_of(words: str) -> str:
    form = normal_form(words)
    return form if form.count(" ") < _MOST_TERM_WORDS else ""


def changes_something(ruling: Ruling) -> bool:
    """Say whether a ruling changes a tag. One that only confirms it is a vote against changes."""
    return ruling.source != ruling.target if isinstance(ruling, Move) else ruling.upheld


def candidate_rules(votes: Iterable[Vote], names: Collection[str] = ()) -> list[Rule]:
    """Return the rules that enough reviews agree on, however many others they would change.

    No rule moves an aspect's own name, given in `names`: a dirty room may count under
    cleanliness, but never every "room".

    >>> texts = ["I cancelled cable.", "We cancelled our cable at last.", "The cable frayed."]
    >>> spans = [(text.index("cable"), text.index("cable") + 5) for text in texts]
    >>> said = [Wording.of(text, at, None, (0, len(text))) for text, at in zip(texts, spans)]
    >>> rules = candidate_rules(Vote(text, each, Dismissal()) for text, each in zip(texts, said))
    >>> [rule.cue for rule in rules if rule.votes > 1]
    [Cue(kind='term and word', term='cable', word='cancelled')]
    """
    ballots: dict[tuple[Cue, object], dict[str, Vote]] = defaultdict(dict)
    for vote in votes:
        question = vote.ruling.source if isinstance(vote.ruling, Move) else Dismissal
        for cue in vote.wording.cues():
            ballots[cue, question][vote.voter] = vote
    rules = []
    for (cue, _), cast in ballots.items():
        if cue.kind == "term" and cue.term in names:
            continue
        [(ruling, votes_for)] = Counter(vote.ruling for vote in cast.values()).most_common(1)
        votes_against = len(cast) - votes_for
        rule = Rule(cue, ruling, votes_for - votes_against)
        supporting = [vote.wording for vote in cast.values() if vote.ruling == ruling]
        if (
            changes_something(ruling)
            and votes_for >= _MAJORITY * votes_against
            and _is_sound(rule, supporting)
        ):
            rules.append(rule)
    return rules


def is_safe(rule: Rule, reach: int, corrections: int) -> bool:
    """Whether a rule has enough votes for the `reach`, in reviews, that it has in the sample.

    Among many `corrections`, a few are bound to share a common cue, and that teaches nothing.

    >>> rule = Rule(Cue("term and word", "tablet", "great"), Dismissal(), votes=2)
    >>> is_safe(rule, 20, 2), is_safe(rule, 200, 2), is_safe(rule, 20, 30)
    (True, False, False)
    """
    from scipy.special import pdtrc

    if reach > rule.votes + _REACH * rule.votes**2:
        return False
    expected = (corrections - rule.votes) * max(reach - rule.votes, 0) / _MENTIONS_IN_SAMPLE
    # The first vote suggested the cue, so only the others are evidence.
    return rule.votes < 2 or bool(pdtrc(rule.votes - 2, expected) < _COINCIDENCE)


def _is_sound(rule: Rule, supporting: list[Wording]) -> bool:
    kind, ruling = rule.cue.kind, rule.ruling
    if rule.votes < _VOTES_NEEDED[kind]:
        return False
    if kind == "opinion":
        # "The old one was awful" is dismissed for "old", and not for "awful".
        return isinstance(ruling, Move) and len({each.term for each in supporting}) > 1
    if kind != "term":
        return True
    if set(supporting[0].nearby).intersection(*(each.nearby for each in supporting)):
        return False  # The word that they all share explains them.
    return isinstance(ruling, Move) or rule.votes >= _VOTES_TO_DISMISS_A_TERM
