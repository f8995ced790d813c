"""The one filter, as flags and as Python keywords."""

import json
from datetime import UTC, date, datetime

import click
import pytest
from click.testing import CliRunner
from ingesting import lexicon_of, publish, put, text_saying

import aspectstream
from aspectstream.processors.events import Review
from aspectstream.processors.filters import Filter
from aspectstream.streams.cli import app
from aspectstream.streams.runtime.state import connect
from aspectstream.streams.settings import Settings

EXPORTS = ("reviews", "aspects", "weekly", "alerts", "opinions", "profiles")
QUERIES = [*(f"export {kind}" for kind in EXPORTS), "drivers", "highlights --all"]
CONDITIONS = {
    "--since 2026-02-01": {"since": date(2026, 2, 1)},
    "--since 2026-01-31T19:00-05:00 --until 2027-01-01": {"since": datetime(2026, 2, 1)},
    "--stars 1-3.5": {"stars": (1, 3.5)},
    "--where region=NY --where region=TX": {"where": {"region": ["NY", "TX"]}},
    "--where extra.order.size=8": {"where": {"order.size": 8}},
    "--matching LATER": {"matching": "later"},
}
"""Each keeps the second half of the reviews."""


def review(number, later):
    said = ["-zip", "+strap", "-zip +strap", "=zip"][number % 4] if later else "+zip"
    return Review(
        review_id=f"{later}{number:03}",
        product_id="tote",
        user_id=f"u{number % 7}",
        category="bags",
        rating=3.5 - 2 * ("-" in said) - number % 3 / 10 if later else 5,
        text=f"{text_saying(said)} Order {number}, {'later' if later else 'earlier'}.",
        created_at=datetime(2026, 2 if later else 1, 1 + number // 8, tzinfo=UTC),
        region="NY" if later else "CA",
        extra={"order": {"size": 8 if later else 10}},
    )


@pytest.fixture(scope="module")
def states(tmp_path_factory):
    """One with all the reviews, and one with only the later half."""
    folders = [tmp_path_factory.mktemp(name) for name in ("whole", "half")]
    for folder, halves in zip(folders, ([False, True], [True]), strict=True):
        with connect(Settings(folder), create=True) as database:
            publish(database, lexicon_of("bags", {"a1": ["zip"], "a2": ["strap"]}))
            put(database, [review(number, later) for later in halves for number in range(200)])
    return folders


def rows_of(words, state, **variables):
    done = CliRunner().invoke(
        app, [*words.split(), "--state", str(state)], env=variables, catch_exceptions=False
    )
    assert done.exit_code == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("query", [each for each in QUERIES if each != "export alerts"])
def test_a_filtered_command_answers_as_if_there_were_no_other_reviews(states, query):
    whole, half = states
    expected = rows_of(query, half)
    assert expected and expected != rows_of(query, whole)
    for flags in CONDITIONS:
        assert rows_of(f"{query} {flags} --category BAGS --language en", whole) == expected, flags


def test_alerts_are_kept_if_they_cite_a_review_that_is(states):
    [alert] = rows_of("export alerts", states[0])
    for flags in CONDITIONS:
        assert rows_of(f"export alerts {flags} --product tote", states[0]) == [alert]
    assert rows_of("export alerts --until 2026-02-01", states[0]) == []


def test_python_takes_the_same_filter(states):
    whole, half = states
    for wanted in CONDITIONS.values():
        wanted = wanted | {"product": "tote", "category": "Bags", "language": "en"}
        assert aspectstream.aspects(whole, **wanted) == aspectstream.aspects(half) != []
        assert list(aspectstream.reviews(whole, **wanted)) == list(aspectstream.reviews(half)) != []


@pytest.mark.parametrize("function", ["aspects", "reviews"])
@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"region": "NY"}, "no keyword 'region'. It takes .* where"),
        ({"where": {"colour": "red"}}, "No review has a field 'colour'"),
        ({"where": "region"}, "FIELD=VALUE"),
        ({"where": {"region": []}}, "FIELD=VALUE"),
        ({"stars": (4, 2)}, "range within 1-5"),
        ({"stars": 9}, "range within 1-5"),
        ({"since": "March"}, "Write a date"),
        ({"since": "2026-02-01", "until": "2026-01-01"}, "later than until"),
        ({"matching": "?!"}, "no letters"),
        ({"product": "a\0"}, "a character that no review"),
        ({"product": ["tote", "trunk"]}, "'trunk'"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_refused(states, function, wanted, cause):
    with pytest.raises(aspectstream.UserError, match=cause):
        list(getattr(aspectstream, function)(states[0], **wanted))


@pytest.mark.parametrize("query", [*QUERIES, "recommend"])
def test_every_query_has_every_flag_and_no_variable_for_any(query):
    command = app
    for name in query.removesuffix(" --all").split():
        command = command.commands[name]
    options = {each.name: each for each in command.params if isinstance(each, click.Option)}
    assert [options[name].envvar for name in Filter.__slots__] == [None] * 8


def test_the_variables_of_other_commands_filter_nothing(states):
    variables = {"ASPECTSTREAM_CATEGORY": "coats", "ASPECTSTREAM_LANGUAGE": "zh"}
    assert len(rows_of("export reviews", states[0], **variables)) == 400


def test_an_unknown_field_ends_a_command_in_one_line(command, states):
    refused = command("export", "aspects", "--where", "colour=red", "--state", states[0], status=2)
    [line] = refused.stderr.splitlines()
    assert "'colour'" in line and not refused.stdout
