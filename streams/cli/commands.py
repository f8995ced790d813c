"""Make Click's commands from annotated functions.

A parameter typed as a dataclass becomes a flag for each field, which is how commands share options.
Typer reads such annotations too, but takes as long to import as NumPy and ONNX Runtime together.
"""

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cache
from inspect import Parameter
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click

from ..flags import Argument, Option


class Group(click.Group):
    """A group that lists its commands in the order given, and prints help if none is named."""

    def __init__(self, name: str, summary: str, *commands: click.Command) -> None:
        settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
        super().__init__(name, commands, True, help=summary, context_settings=settings)
        self.subcommand_metavar, self.callback = "COMMAND [ARGS]...", _print_help_if_no_command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.commands:
            guesses = get_close_matches(cmd_name, self.commands, n=1)
            advice = f"Did you mean {guesses[0]!r}?" if guesses else "Try --help."
            ctx.fail(f"There is no command {cmd_name!r}. {advice}")
        return self.commands[cmd_name]


class ListingGroup(Group):
    """A group that runs its `list` command if no other is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = ["list", *args]
        return super().parse_args(ctx, args)


def _print_help_if_no_command() -> None:
    if (context := click.get_current_context()).invoked_subcommand is None:
        print(context.get_help())


def commands(*functions: Callable[..., None], variables: bool = True) -> Iterator[click.Command]:
    """Make a Click command of each function. With `variables`, flags read the environment too."""
    return (_command(function, variables) for function in functions)


def _command(function: Callable[..., None], variables: bool) -> click.Command:
    own = dict(inspect.signature(function).parameters)
    kinds = {name: parameter.annotation for name, parameter in own.items()}
    groups = {name: kind for name, kind in kinds.items() if dataclasses.is_dataclass(kind)}
    declared = [(name, kinds[name], own[name].default) for name in own if name not in groups]
    fields = (field for group in groups.values() for field in dataclasses.fields(group))
    declared += [(field.name, _annotation_of(field), field.default) for field in fields]

    def call(**given: Any) -> None:
        values = {name: _as_annotated(value) for name, value in given.items()}
        for name, group in groups.items():
            fields = dataclasses.fields(group)
            values[name] = group(**{field.name: values.pop(field.name) for field in fields})  # type: ignore[operator]
        function(**values)

    summary = inspect.getdoc(function) or ""
    described = [
        f"{name.upper()}: {mark.help}"
        for name, annotation, _ in declared
        if isinstance(mark := _mark_in(annotation), Argument) and mark.help
    ]
    return click.Command(
        function.__name__.strip("_").replace("_", "-"),
        callback=call,
        params=[_parameter(*each, variables) for each in declared],
        help="\n\n".join([summary, *described]),
        short_help=summary.partition("\n")[0],
    )


def _annotation_of(field: dataclasses.Field[Any]) -> Any:
    """Return the annotation of a dataclass field, with the `Option` that describes it.

    The filter's fields keep their descriptions in their metadata, and have no variables.
    """
    if not field.metadata:
        return field.type
    return Annotated[field.type, Option(**field.metadata, variable="")]


def _mark_in(annotation: Any) -> Option | Argument:
    return get_args(annotation)[1] if get_origin(annotation) is Annotated else Argument()


@cache
def _parameter(name: str, annotation: Any, default: Any, variables: bool) -> click.Parameter:
    mark, (kind, many) = _mark_in(annotation), _innermost(annotation)
    about: dict[str, Any] = {"type": _click_type(kind, mark)}
    about |= {"required": True} if default is Parameter.empty else {"default": default}
    if isinstance(mark, Argument):
        return click.Argument([name], nargs=-1 if many else 1, **about)
    word = name.rstrip("_")
    # `--all` must be typed each time, so it has no variable.
    if variables and word != "all" and mark.variable != "":
        about |= {"envvar": mark.variable or f"ASPECTSTREAM_{word.upper()}", "show_envvar": True}
    return click.Option(
        [*(mark.flags or ["--" + word.replace("_", "-")]), name],
        help=mark.help,
        metavar=mark.metavar,
        multiple=many,
        is_flag=kind is bool or None,
        show_default=bool(default) or default == 0,
        callback=_refuse_nan,
        **about,
    )


def _innermost(annotation: Any) -> tuple[Any, bool]:
    """Return the type of one value, and whether several values may be given.

    >>> _innermost(Annotated[list[int] | None, Option()])
    (<class 'int'>, True)
    """
    many = False
    while (origin := get_origin(annotation)) in (Annotated, Union, UnionType, list):
        many |= origin is list
        annotation = next(each for each in get_args(annotation) if each is not NoneType)
    return annotation, many


def _click_type(kind: Any, mark: Option | Argument) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    if isinstance(mark, Option) and mark.min is not None:
        return (click.IntRange if kind is int else click.FloatRange)(mark.min, mark.max)
    return click.Path(readable=False, path_type=Path) if kind is Path else kind


def _refuse_nan(context: click.Context, parameter: click.Parameter, value: object) -> object:
    if value != value:
        raise click.BadParameter("nan is not a number.")
    return value


def _as_annotated(value: object) -> object:
    """Convert Click's tuple of values to the list, or None, that the function expects."""
    return (list(value) or None) if isinstance(value, tuple) else value
