"""The sentences that the page and the workbook share, written for someone who is new to both."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from babel import Locale

from ...models.quoting import tidy
from ...processors.queries.comparison import ComparisonRow
from ...processors.queries.report import Figures, Period, Report, Section

HOW_TO_READ = (
    "Software read each review and noted what it praises and what it complains about, sorted into "
    "topics such as price or quality. It misreads some sentences, so trust large numbers more than "
    "small ones. Quotes are the customers' own words.",
    "A review counts once for each topic, and once even if the shop shows it on several products. "
    "A share is of all the reviews, including those that do not mention the topic.",
    "A change is called real only if it is too large to be chance, and shows within the same "
    "products. If a product that always drew complaints just gets more of the reviews, that is "
    "called a change in the mix of products.",
    "The stars that a topic costs come from comparing the ratings of reviews that complain about "
    "it with the rest. That shows where to look, and does not prove what a fix would earn.",
)
_CAUSES = {
    "real": "",
    "unclear": ", perhaps only because other products were reviewed",
    "mix": ", mostly because the mix of products changed",
}
_FINDINGS = {
    "mix": "Change of product mix",
    "unclear": "Changed, cause unclear",
    "none": "No clear change",
}


def title(report: Report) -> str:
    """Return the report's title, which names its product or category if it has only one."""
    if report.product_name:
        return f"What customers say about {tidy(report.product_name)}"
    if len({each.corpus.category for each in report.sections}) == 1:
        return f"What customers say: {tidy(report.sections[0].corpus.category)}"
    return "What customers say"


def heading(section: Section) -> str:
    """Return a section's heading: its category, and its language unless that is English."""
    category, language = tidy(section.corpus.category), section.corpus.language
    return category if language == "en" else f"{category} ({_language(language)})"


def scope(report: Report) -> str:
    """Say which reviews the report covers."""
    wanted, reviews = report.wanted, sum(each.figures.reviews for each in report.sections)
    text = count(reviews, "review") if reviews else "No reviews were found"
    if report.span:
        text += f" written {_during(report.span)}"
    since, until = wanted.period
    conditions = [
        wanted.category and f"the category {wanted.category}",
        wanted.language and f"reviews in {_language(wanted.language)}",
        wanted.product and f"the product{'s' * bool(wanted.product[1:])} {listed(wanted.product)}",
        since and f"dates from {_day(since)}",
        until and f"dates before {_day(until)}",
        wanted.stars and f"ratings of {wanted.stars} stars",
        *(each.replace("=", " ", 1) for each in wanted.where or ()),
        wanted.matching and f"reviews with the words “{wanted.matching}”",
    ]
    limits = "; ".join(str(each) for each in conditions if each)
    return tidy(f"{text}." + f" Limited to {limits}." * bool(limits))


def in_brief(report: Report, section: Section) -> Iterator[tuple[str, str]]:
    """Yield the few things to remember about a section, each with a label."""
    if not section.corpus.lexicon_version:
        yield (
            "Topics",
            "There are too few reviews, or none in a supported language, to find topics.",
        )
        return
    if section.fixes:
        first = section.fixes[0]
        text = f"{capitalised(first.aspect)}: {count(first.complaints, 'review')} "
        text += f"({share(first.complaints / section.figures.reviews)}) complain about it"
        cost = (
            first.driver
            and f", which costs the average rating about {first.driver.worth:.2f} stars"
        )
        yield "Fix first", f"{text}{cost or ''}."
    if section.problems:
        worst = section.problems[0].row
        is_sample = section.problems_of < section.figures.reviews
        among = f" of the latest {section.problems_of:,}" * is_sample
        yield "Worst problem", f"“{capitalised(worst.name)}”, in {worst.reviews:,}{among} reviews."
    yield "What changed", change_in_brief(report, section)
    liked = [
        name for name, each in section.aspects.items() if each.positive > 2 * each.negative + 2
    ]
    if liked := sorted(liked, key=lambda name: -section.aspects[name].positive)[:3]:
        yield "Most praised", f"{capitalised(listed(liked))}."
    if section.customers_say:
        yield "In short", section.customers_say


def risen(section: Section) -> str:
    """Name the complaints that really rose. It is "None" if none did, or "" with no comparison."""
    names = [row.subject for row in section.changes if row.change == "real" and row.is_rise]
    return capitalised(listed(names, most=2)) if names else "None" * bool(section.changes)


def change_in_brief(report: Report, section: Section) -> str:
    """Say in a sentence or two which complaints rose or fell, or why that is not known."""
    if not report.periods:
        has = "all have one date" if report.span else "have no dates"
        return f"These reviews {has}, so there is no earlier period to compare with."
    if not section.changes:
        if section.after and section.after.reviews:
            return "The period before this one has no reviews to compare with."
        return f"There are no reviews {_during(report.periods[1])} to compare with earlier ones."
    sentences = []
    for change, cause in _CAUSES.items():
        moved: dict[str, list[str]] = {"rise": [], "fall": []}
        for row in section.changes:
            if row.change == change:
                moved[direction(row)].append(f"“{row.problem}”" if row.problem else row.subject)
        verbs = zip(moved.values(), ("rose", "fell"), strict=True)
        if parts := [f"about {listed(names, most=3)} {verb}" for names, verb in verbs if names]:
            sentences.append(f"Complaints {', and those '.join(parts)}{cause}.")
    when = f"{period(report.periods[1])}, against {period(report.periods[0])}"
    return f"{when}: " + _lowered(
        " ".join(sentences) or "No complaint changed by more than chance could explain."
    )


def periods_compared(before: Figures, after: Figures) -> str:
    """Say how many reviews the two periods have, and how the average rating moved."""
    text = (
        f"The later period has {count(after.reviews, 'review')} and the earlier {before.reviews:,}."
    )
    if before.stars and after.stars:
        text += f" The average rating went from {before.stars:.2f} to {after.stars:.2f} stars."
    return text


def direction(row: ComparisonRow) -> str:
    """Return "rise" or "fall" for a row of a comparison."""
    return "rise" if row.is_rise else "fall"


def finding(row: ComparisonRow) -> str:
    """Return a short label that says whether a change is real."""
    if row.change != "real":
        return _FINDINGS[row.change]
    is_hidden = row.is_rise != (row.difference > 0)
    return f"Real {direction(row)}" + ", hidden by the mix" * is_hidden


def small_print(report: Report) -> list[str]:
    """Return the notes that end a report, on what is left out and when it was made."""
    notes = list(report.notes)
    if report.left_out:
        notes.append(
            f"{count(report.left_out, 'more review')} in other languages or small categories "
            f"{'is' if report.left_out == 1 else 'are'} left out."
        )
    if report.updating:
        notes.append("The reviews were being sorted into new topics, so the figures are not final.")
    return [*notes, f"Made by aspectstream on {_day(report.made_at)}."]


def period(span: Period) -> str:
    """Name a period by its first and last days, or by its months if it is made of whole ones.

    >>> period(Period(datetime(2024, 4, 1), datetime(2024, 7, 1)))
    'Apr 2024 to Jun 2024'
    """
    is_months = span.since.day == span.until.day == 1
    last = span.until - timedelta(microseconds=1)
    ends = (f"{each:%b %Y}" if is_months else _day(each) for each in (span.since, last))
    return " to ".join(dict.fromkeys(ends))


def count(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1,200 reviews"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def share(part: float) -> str:
    """Write a share as a percentage, with a decimal place if it is under 10%."""
    return f"{part:.0%}" if part >= 0.0995 or not part else f"{max(part, 0.001):.1%}"


def capitalised(text: str) -> str:
    """Put a text's first letter in upper case, and leave the rest alone."""
    return text[:1].upper() + text[1:]


def listed(names: Sequence[str], most: int = 10) -> str:
    """Join names with commas and "and", and count those that there is no room for.

    >>> listed(["fit", "price", "colour"]), listed(["fit", "price", "colour"], most=1)
    ('fit, price and colour', 'fit and 2 more')
    """
    *others, last = [*names[:most], f"{len(names) - most} more"] if names[most:] else names
    return f"{', '.join(others)} and {last}" if others else last


def _during(span: Period) -> str:
    name = period(span)
    return f"from {name}" if " to " in name else f"{'on' if name[0].isdigit() else 'in'} {name}"


def _lowered(text: str) -> str:
    return text[:1].lower() + text[1:]


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def _language(code: str) -> str:
    return str(Locale("en").languages.get(code.lower(), code))
