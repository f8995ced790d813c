"""Every method of learning returns themes, which are candidates that may become aspects."""

from msgspec import Struct
from msgspec.structs import replace

from ..lexicon.forms import normal_form
from ..lexicon.lexicon import Aspect, Facet, SubAspect
from ..tagger.reading import Polarity


class Theme(Struct):
    """A named group of terms, best first. A term that several themes list goes to one of them."""

    name: str
    terms: list[str]
    sub_themes: list["Theme"] = []
    opinions: list[str] = []
    """Opinion words that imply the theme even where no term is named."""
    facets: list[Facet] = []
    orientations: dict[str, Polarity] = {}
    """The adjectives found beside it, with WordNet's polarity. Only `frequent-features` has any."""

    def add_sub_theme(self, other: "Theme") -> None:
        """Make another theme a sub-theme of this one."""
        self.terms += other.terms
        self.sub_themes.append(Theme(other.name, other.terms))
        self.opinions += other.opinions
        self.facets += [replace(facet, sub_aspect=other.name) for facet in other.facets]


def to_aspects(themes: list[Theme]) -> list[Aspect]:
    """Make aspects with distinct names. Each term goes to the theme that ranks it highest."""
    terms = _share_out([[*t.terms, *(w for s in t.sub_themes for w in s.terms)] for t in themes])
    opinions = _share_out([theme.opinions for theme in themes])
    aspects: dict[str, Aspect] = {}
    for theme, own_terms, own_opinions in zip(themes, terms, opinions, strict=True):
        names = (name for name in (theme.name, *own_terms) if name)
        name = next((name for name in names if name.casefold() not in aspects), None)
        if name and (own_terms or own_opinions or theme.facets):
            own = set(own_terms)
            shares = _share_out([sub.terms for sub in theme.sub_themes])
            subs = (
                SubAspect(sub.name, [term for term in share if term in own])
                for sub, share in zip(theme.sub_themes, shares, strict=True)
            )
            aspects[name.casefold()] = Aspect(
                name=name,
                terms=own_terms,
                sub_aspects=[sub for sub in subs if sub.terms],
                opinions=own_opinions,
                facets=theme.facets,
                orientations=theme.orientations,
            )
    return list(aspects.values())


def _share_out(lists: list[list[str]]) -> list[list[str]]:
    """Put each word in normal form, and keep it only in the list that ranks it highest."""
    ranked = sorted(
        (rank, i, word) for i, words in enumerate(lists) for rank, word in enumerate(words)
    )
    shares: list[list[str]] = [[] for _ in lists]
    seen = {""}
    for _, owner, word in ranked:
        if (form := normal_form(word)) not in seen:
            seen.add(form)
            shares[owner].append(form)
    return shares
