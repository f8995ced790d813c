"""What every discovery method returns."""

from msgspec import Struct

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
    orientations: dict[str, Polarity] = {}
    """The adjectives found beside it, as WordNet judges them. Only `frequent-features` has any."""
