"""A scorecard as a person reads it."""

from collections.abc import Sequence

from ...models.quoting import printable
from ...models.tagger.gold import Gold
from ...processors.feedback.evaluation import Scorecard

_CONFUSIONS_SHOWN = 4
_CONTEXT = 45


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
