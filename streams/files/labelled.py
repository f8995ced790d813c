"""Files of corrections and of labelled sentences, and the scorecard as a person reads it."""

import gzip
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import msgspec

from ...models.errors import UserError
from ...models.quoting import printable
from ...models.tagger.gold import Gold
from ...processors.sentiment.evaluation import Scorecard

_CONFUSIONS_SHOWN = 4
_CONTEXT = 45


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else opener(path, "rb") as file:
            for number, line in enumerate(file, 1):
                if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                    yield number, line
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UserError(f"{path} cannot be unpacked: {error}. Copy it again.") from None


def read_labelled(path: Path) -> list[Gold]:
    labelled = []
    for number, line in numbered_lines(path):
        try:
            labelled.append(msgspec.json.decode(line, type=Gold))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise UserError(
                f"{path}, line {number}: {error}. Write each line as "
                '{"text": "Great zip", "terms": [{"start": 6, "end": 9, "polarity": "positive"}]}.'
            ) from None
    if not any(term.polarity != "conflict" for each in labelled for term in each.terms):
        raise UserError(f"{path} has no labelled terms. Give each text a list of `terms`.")
    return labelled


def scorecard_text(card: Scorecard, labelled: Sequence[Gold]) -> str:
    polarity, found = card.polarity, card.end_to_end
    lines = [
        f"{polarity.count:,} labelled terms in {card.texts:,} texts",
        "",
        f"Accuracy           {polarity.accuracy:.3f}",
        f"Macro F1           {polarity.macro_f1:.3f}",
        f"End-to-end F1      {found.f1:.3f}  (precision {found.precision:.3f}, "
        f"recall {found.recall:.3f})",
        f"Calibration error  {polarity.calibration_error:.3f}",
        "",
        "Confidence  Right  Terms",
        *(f"{b.confidence:10.2f}  {b.accuracy:5.2f}  {b.count:5,}" for b in polarity.bins),
    ]
    if polarity.confusions:
        lines += "", "Worst confusions, with the most confident mistakes"
    for confusion in polarity.confusions[:_CONFUSIONS_SHOWN]:
        lines.append(f"{confusion.gold} read as {confusion.predicted}: {confusion.count:,}")
        for mistake in confusion.examples:
            quote = _in_context(labelled[mistake.text].text, mistake.start, mistake.end)
            lines.append(f"  {mistake.confidence:.2f}  {printable(quote)}")
    return "\n".join(lines)


def _in_context(text: str, start: int, end: int) -> str:
    before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    return f"{before}[{text[start:end]}]{after}"
