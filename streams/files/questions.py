"""Questions about a file that only its user can answer.

A command words the answers as flags, and the dashboard shows them as a form.
"""

import shlex

from msgspec import Struct

from ...models.errors import UserError
from ...processors.decoding.values import replace_unstorable


class Answer(Struct):
    """One way to settle a question, by setting one of the options for reading a file."""

    label: str
    """This says what the answer does, as in "read the day first"."""
    option: str
    values: list[str]
    """There is one value for each time that the option is given."""
    needs_name: bool = False
    """The user must complete the value with a name: a column's, or one of their own."""

    def __post_init__(self) -> None:
        self.label, self.values = (
            replace_unstorable(self.label),
            list(map(replace_unstorable, self.values)),
        )

    def __str__(self) -> str:
        values = [value + "NAME" * self.needs_name for value in self.values]
        return f"{as_flags({self.option: values})} to {self.label}"


class Question(Struct):
    """Something that a file does not show, with the ways to settle it.

    >>> str(Question("The dates are ambiguous.", [Answer("put days first", "date_order", ["dmy"])]))
    'The dates are ambiguous. Give --date-order dmy to put days first.'
    """

    text: str
    answers: list[Answer]
    detail: str = ""
    """This adds facts for someone who has no preview of the file in front of them."""

    def __post_init__(self) -> None:
        # They may quote bytes of the file that are not text.
        self.text, self.detail = replace_unstorable(self.text), replace_unstorable(self.detail)

    def __str__(self) -> str:
        advice = f"Give {', or '.join(map(str, self.answers))}."
        return " ".join(filter(None, [self.text, self.detail, advice]))


Note = str | Question
"""A note is a decision about a file. It is a `Question` if the user may overrule it."""


class AmbiguousFileError(UserError):
    """A file cannot be read until a question is answered."""

    def __init__(self, text: str, *answers: Answer, detail: str = "") -> None:
        super().__init__(text, *answers)  # With these it can be sent from process to process.
        self.question = Question(text, list(answers), detail)

    def __str__(self) -> str:
        return str(self.question)


def with_file_name(name: str, error: UserError) -> UserError:
    """Return the same error with the file's name in front, if it is not there already."""
    prefix = "" if str(error).startswith(name) else f"{name}: "
    if isinstance(error, AmbiguousFileError):
        asked = error.question
        return AmbiguousFileError(prefix + asked.text, *asked.answers, detail=asked.detail)
    return UserError(f"{prefix}{error}")


def take_column(label: str, field: str, *columns: str) -> Answer:
    """Make the answer that takes a field from these columns or, with none, from one to be named."""
    values = [f"{field}={column}" for column in columns or [""]]
    return Answer(label, "column", values, needs_name=not columns)


def do_without(label: str, field: str) -> Answer:
    """Make the answer that takes a field from no column."""
    return Answer(label, "column", [f"{field}="])


def give_name(label: str, option: str) -> Answer:
    """Make the answer that sets an option to whatever the user types."""
    return Answer(label, option, [""], needs_name=True)


OTHER_ENCODING = give_name("read it in another encoding", "encoding")
OTHER_CATEGORIES = (
    take_column("take the categories from a broader column", "category"),
    give_name("put every review in one category", "category"),
)


def as_flags(options: dict[str, list[str]]) -> str:
    """Format options as they would be typed in a shell.

    >>> as_flags({"column": ["text=My view"], "lowest_rating": ["-1"]})
    "--column 'text=My view' --lowest-rating=-1"
    """
    return " ".join(
        f"--{name.replace('_', '-')}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"
        for name, values in options.items()
        for value in values
    )
