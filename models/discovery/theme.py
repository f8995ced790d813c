"""What every discovery method returns."""

from msgspec import Struct


class Theme(Struct):
    """A named group of terms, best first. A term that several themes list goes to one of them."""

    name: str
    terms: list[str]
    sub_themes: list["Theme"] = []
    opinions: list[str] = []
    """Opinion words that imply the theme even where no term is named."""
