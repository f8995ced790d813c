"""Labelled sentences as flat arrays, split into words exactly as the tagger will split them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import UserError
from ..languages import language_for
from ..tagger.gold import Gold
from ..tagger.network import STANCE, TERM
from ..text.segments import segment
from .labels import GOLD_SOURCE, Labelled, read_labels
from .phrasebook import expand_phrasebook
from .teacher_examples import teacher_examples

_PHRASEBOOK_TERMS = 3000


@dataclass(frozen=True, slots=True)
class Examples:
    """The student's training data. Sentence `i` is words `bounds[i]` up to `bounds[i + 1]`."""

    forms: list[str]
    form: Ints
    """For each word, its place in `forms`."""
    case: Ints
    touches: Bools
    chances: Floats
    """NaN for the outputs that a sentence's labels do not speak of."""
    bounds: Ints
    is_gold: Bools
    """For each sentence, whether people labelled it for the teacher."""

    @property
    def has_stances(self) -> Bools:
        """For each sentence, whether its labels say which clauses complain and which praise."""
        known: Bools = ~np.isnan(self.chances[self.bounds[:-1], STANCE.start])
        return known

    def common_terms(self, count: int) -> list[str]:
        inside = np.append(self.chances[:, TERM] > 0.8, False)
        firsts = np.flatnonzero(inside & ~np.roll(inside, 1)).tolist()
        stops = np.flatnonzero(~inside & np.roll(inside, 1)).tolist()
        terms = Counter(map(self._spell, firsts, stops))
        short = (term for term, _ in terms.most_common() if len(term) > 1 and term.count(" ") < 2)
        return list(short)[:count]

    def _spell(self, first: int, stop: int) -> str:
        words = (
            " " * (not self.touches[at]) + self.forms[self.form[at]] for at in range(first, stop)
        )
        return "".join(words).strip()


def read_examples(
    paths: Sequence[Path], language: str, without: Sequence[str] = (), clauses: Sequence[Gold] = ()
) -> Examples:
    """Join the sentences of the label files, the labelled clauses and the language's phrasebook."""
    batches = (batch for path in paths for batch in read_labels(path, language, without))
    parts = [align(batch, language) for batch in batches]
    if not parts:
        raise UserError(f"The labels hold no sentence in {language!r}. Label some reviews first.")
    if labelled := teacher_examples(clauses, language, ()):
        texts, starts, chances = map(list, zip(*labelled, strict=True))
        sources = [GOLD_SOURCE] * len(texts)
        parts.append(align(Labelled(texts, sources, starts, np.concatenate(chances)), language))
    return with_phrasebook(join(parts), language)


def with_phrasebook(examples: Examples, language: str) -> Examples:
    phrasebook = expand_phrasebook(language, examples.common_terms(_PHRASEBOOK_TERMS))
    return join([examples, align(phrasebook, language)]) if phrasebook else examples


def align(batch: Labelled, language: str) -> Examples:
    """Give each of our words the label of the labelled word in which it starts."""
    words = segment(batch.texts, language_for(language).splitting)
    width = max(map(len, batch.texts)) + 1
    labelled_at = [text * width + at for text, row in enumerate(batch.starts) for at in row]
    source = np.searchsorted(labelled_at, words.text * width + words.start, "right") - 1
    firsts = np.flatnonzero(np.diff(words.text, prepend=-1))
    return Examples(
        forms=[word.form for word in words.distinct],
        form=words.word,
        case=np.array([word.case for word in words.distinct])[words.word],
        touches=words.touches,
        chances=batch.chances[source],
        bounds=np.append(firsts, len(source)),
        is_gold=np.char.endswith(batch.sources, GOLD_SOURCE)[words.text[firsts]],
    )


def join(parts: Sequence[Examples]) -> Examples:
    forms = list(dict.fromkeys(form for part in parts for form in part.forms))
    number = {form: index for index, form in enumerate(forms)}
    lengths = np.concatenate([np.diff(part.bounds) for part in parts])
    return Examples(
        forms=forms,
        form=np.concatenate([np.array([number[f] for f in p.forms])[p.form] for p in parts]),
        case=np.concatenate([part.case for part in parts]),
        touches=np.concatenate([part.touches for part in parts]),
        chances=np.concatenate([part.chances for part in parts]),
        bounds=np.append(0, lengths.cumsum()),
        is_gold=np.concatenate([part.is_gold for part in parts]),
    )
