"""What every discovery method returns."""

from msgspec import Struct
from msgspec.structs import replace

from ..lexicon.lexicon import Facet
from ..tagger.reading import Polarity


class Theme(Struct):
    """A named group of terms, best first. A term that several themes list goes to one of them."""

    name: str
    terms: list[str]
    sub_themes: list["Theme"] = []
    opinions: list[str] = []
    """Opinion words that imply the theme even where no term is named."""
    cues: list[str] = []
    """Other words that show a sentence to be about the theme."""
    facets: list[Facet] = []
    orientations: dict[str, Polarity] = {}
    """The adjectives found beside it, as WordNet judges them. Only `frequent-features` has any."""

    def take_in(self, other: "Theme") -> None:
        """Make another theme a sub-theme of this one."""
        self.terms += other.terms
        self.sub_themes.append(Theme(other.name, other.terms))
        self.opinions += other.opinions
        self.cues += other.cues
        self.facets += [replace(facet, sub_aspect=other.name) for facet in other.facets]
