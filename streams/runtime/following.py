"""Add an aspect that is defined by meaning, and count it in the stored reviews at once."""

from ...models.lexicon.edits import AddAspect
from ...models.lexicon.lexicon import Lexicon
from ...processors.defining import add_aspect
from ...processors.encoding import Encoding
from ..settings import Settings
from .pipeline import open_pipeline


def add_and_count(
    settings: Settings, encoder: str, category: str, language: str | None, edit: AddAspect
) -> Lexicon:
    with open_pipeline(settings) as pipeline:
        lexicon = add_aspect(Encoding(pipeline.database, encoder), category, language, edit)
        pipeline.catch_up()
    return lexicon
