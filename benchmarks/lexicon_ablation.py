"""Measure what each stage of the default method adds, by the grouping scores without it.

It runs in one process, since the command has no switch for this.
"""

from functools import cache, partial
from typing import get_args
from unittest.mock import patch

from common import Row, arguments
from grouping import Tag, print_header, print_row
from grouping_gold import PAIRS, source_reviews

from aspectstream.models.discovery import build
from aspectstream.models.discovery.corpus import Corpus
from aspectstream.models.discovery.default import method, term_vectors
from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.lexicon.filing import Filer
from aspectstream.models.lexicon.lexicon import Lexicon
from aspectstream.models.tagger.tagger import Tagger


def read_corpus(tagger: Tagger, reviews: list[Row]) -> Corpus:
    texts = [text for review in reviews for key in ("title", "text") if (text := review.get(key))]
    return Corpus(texts, tagger.read(texts))


def in_process(tagger: Tagger, lexicon: Lexicon) -> Tag:
    filer = Filer(lexicon)

    def tag(reviews: list[Row]) -> list[list[str | None]]:
        texts = [review["text"] for review in reviews]
        spans = [[(s["start"], s["end"]) for s in r.get("spans", ())] or None for r in reviews]
        filed = filer.file(texts, [reading.findings for reading in tagger.read(texts, spans)])
        return [[place and place.aspect_id for _, place in own] for own in filed]

    return tag


def main() -> None:
    data = arguments(__doc__).parse_args().data
    tagger = Tagger.load()
    corpora = {s: read_corpus(tagger, source_reviews(data, s)) for s in PAIRS.values()}
    term_vectors.word_vectors = cache(term_vectors.word_vectors)
    print_header("Left out", PAIRS)
    for stage in ("nothing", *get_args(method.Stage)):
        with patch.object(build, "default_themes", partial(method.default_themes, without=[stage])):
            lexicons = {s: build.build_lexicon(c, s, BuildOptions()) for s, c in corpora.items()}
        print_row(stage, {s: in_process(tagger, each) for s, each in lexicons.items()}, data, PAIRS)
        aspects = [aspect for lexicon in lexicons.values() for aspect in lexicon.aspects]
        print(f"  {sum(len(aspect.sub_aspects) for aspect in aspects)} sub-aspects")


if __name__ == "__main__":
    main()
