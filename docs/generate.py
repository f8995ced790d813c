"""Write the reference pages that come from the code: commands, routes and Python functions.

Run `python docs/generate.py` after changing a flag, a route, a public function or its description.
"""

import dataclasses
import inspect
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from fastapi import FastAPI

import aspectstream
from aspectstream.processors.filters import Filter
from aspectstream.streams.cli import app
from aspectstream.streams.files.options import ReadOptions
from aspectstream.streams.library import keywords
from aspectstream.streams.settings import Settings
from aspectstream.streams.web.access import any_token, full_token
from aspectstream.streams.web.app import ROUTES

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by docs/generate.py. Change the code, and then run that script. -->"


def field_names(options: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(options)]


# Many commands take these groups of options, so each group is listed once, under this heading.
SHARED_OPTIONS = {
    "Filter options": field_names(Filter),
    "Storage options": field_names(Settings),
    "Reading options": field_names(ReadOptions),
    "Learning options": list(keywords.LearningKeywords.__annotations__),
}
SHARED_KEYWORDS = {
    "Query keywords": keywords.QueryKeywords,
    "Reading keywords": keywords.ReadingKeywords,
    "Learning keywords": keywords.LearningKeywords,
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def code(values: Iterable[object]) -> str:
    return ", ".join(f"`{value}`" for value in values)


def link(heading: str) -> str:
    return f"[{heading.lower()}](#{heading.lower().replace(' ', '-')})"


def page(title: str, *parts: str) -> str:
    return "\n\n".join([NOTICE, f"# {title}", *filter(None, parts)]) + "\n"


def all_commands(group: click.Group = app, prefix: str = "") -> Iterator[tuple[str, click.Command]]:
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from all_commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def option_table(options: Iterable[click.Option]) -> str:
    def row(option: click.Option) -> list[str]:
        value = "" if option.is_flag else option.metavar or option.type.name.split()[0].upper()
        notes = [option.help or ""]
        if isinstance(option.type, click.Choice):
            value, notes = "CHOICE", [*notes, f"The choices are {code(option.type.choices)}."]
        notes += ["It may be repeated."] * (option.multiple and "repeat" not in notes[0].lower())
        default = f"`{option.default}`" if option.show_default and not option.is_flag else ""
        return [
            f"`{', '.join(option.opts + option.secondary_opts)} {value}".strip() + "`",
            "required" if option.required else default,
            " ".join(notes),
            f"`{option.envvar}`" if option.envvar else "",
        ]

    return table(["Option", "Default", "Meaning", "Variable"], map(row, options))


def commands_page() -> str:
    sections, shared = [], {}
    for name, command in all_commands():
        options = {each.name: each for each in command.params if isinstance(each, click.Option)}
        groups = [title for title, names in SHARED_OPTIONS.items() if set(names) <= set(options)]
        for title in groups:
            members = [options.pop(each) for each in SHARED_OPTIONS[title] if each in options]
            shared.setdefault(title, members)
        usage = command.collect_usage_pieces(click.Context(command))
        sections += [
            f"### {name}",
            f"`aspectstream {name} {' '.join(usage)}`",
            command.help or "",
            option_table(options.values()) if options else "",
            f"It takes the {' and the '.join(map(link, groups))}." if groups else "",
        ]
    return page(
        "Commands",
        "A command writes data to standard output, and progress and logs to standard error. After "
        "a mistake it prints one line that names the cause, and exits with status 2. If an option "
        "and its environment variable are both set, the option wins. `--help` describes a command.",
        table(
            ["Command", "Purpose"],
            (
                [f"[`{name}`](#{name.replace(' ', '-')})", command.short_help or ""]
                for name, command in all_commands()
            ),
        ),
        *(f"## {title}\n\n{option_table(shared[title])}" for title in SHARED_OPTIONS),
        "## Each command",
        *sections,
    )


def parameter_table(parameters: Iterable[dict[str, Any]]) -> str:
    def row(parameter: dict[str, Any]) -> list[str]:
        schema = parameter["schema"] | parameter["schema"].get("anyOf", [{}])[0]
        values = code(schema.get("enum", ())) or schema.get("type", "")
        if "maximum" in schema:
            values += f", {schema.get('minimum', 0):,.0f} to {schema['maximum']:,.0f}"
        default = schema.get("default", "")
        return [
            f"`{parameter['name']}`",
            "may be repeated" if values == "array" else values,
            "required" if parameter["required"] else f"`{default}`".lower() * (default != ""),
            parameter.get("description", ""),
        ]

    return table(["Parameter", "Values", "Default", "Meaning"], map(row, parameters))


def routes_page() -> str:
    web = FastAPI()
    for route in ROUTES:
        route.add_to(web)
    paths, filter_names = web.openapi()["paths"], set(field_names(Filter))
    tokens = {full_token: "It needs the full token.", any_token: "", None: "It needs no token."}
    sections, tag = [], None
    for route in ROUTES:
        described = paths[route.path][route.method.lower()]
        query = {p["name"]: p for p in described.get("parameters", ()) if p["in"] == "query"}
        is_filtered = {"since", "matching"} <= set(query)
        own = [each for name, each in query.items() if not (is_filtered and name in filter_names)]
        notes = tokens[route.guard], "It takes [the filter](queries.md#the-filter)." * is_filtered
        sections += [
            f"## {route.tag.capitalize()}" * (route.tag != tag),
            f"### `{route.method} {route.path}`",
            " ".join(filter(None, [described.get("description"), *notes])),
            parameter_table(own) if own else "",
        ]
        tag = route.tag
    return page(
        "HTTP routes",
        "[The HTTP API](http.md) explains request bodies, tokens, errors and limits. A running "
        "server describes every reply at `/openapi.json`. The read-only token is enough for a "
        "route unless its entry says otherwise.",
        *sections,
    )


def python_page() -> str:
    descriptions = {title: inspect.getdoc(kind) or "" for title, kind in SHARED_KEYWORDS.items()}
    sections = []
    for name in sorted(set(aspectstream.__all__) - {"UserError"}):
        function = getattr(aspectstream, name)
        own = inspect.signature(inspect.unwrap(function)).parameters.values()
        signature = inspect.Signature([each.replace(annotation=each.empty) for each in own])
        text = inspect.getdoc(function) or ""
        for title, description in descriptions.items():
            text = text.replace(description, f"It takes the {link(title)}.")
        sections += [f"### {name}", f"`aspectstream.{name}{signature}`", text]
    return page(
        "Python functions",
        "These functions are the whole public interface, and any other name may change. A mistake "
        "raises `aspectstream.UserError`. Rows are objects with their fields as attributes, and "
        "`msgspec.to_builtins` turns them into dicts. [Notebooks](../notebooks.md) has examples.",
        "## Functions",
        *sections,
        *(
            f"## {title}\n\nThese are {code(kind.__annotations__)}.\n\n{descriptions[title]}"
            for title, kind in SHARED_KEYWORDS.items()
        ),
    )


def pages() -> dict[Path, str]:
    return {
        FOLDER / "commands.md": commands_page(),
        FOLDER / "routes.md": routes_page(),
        FOLDER / "python.md": python_page(),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
