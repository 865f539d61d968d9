"""A click command from a function whose annotations describe its parameters.

typer does the same, but checks values with pydantic, which takes as long to load as a baseline takes to run.
"""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

import click


class Argument(NamedTuple):
    metavar: str | None = None
    help: str | None = None


class Option:
    """With no `flags` it is named after its parameter. `details` go to `click.Option`."""

    def __init__(self, *flags: str, **details: Any) -> None:
        self.flags = flags
        self.details = details


class _WholeNumber(click.types.IntParamType):
    """Scripts that work out a number often write it as "5.0"."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str):
            value = re.sub(r"(?<=\d)\.0+$", "", value)
        return super().convert(value, param, ctx)


_TYPES = {
    Path: click.Path(path_type=Path),
    int: _WholeNumber(),
    float: click.FLOAT,
    str: click.STRING,
}


def _as_list(
    _context: click.Context, _parameter: click.Parameter, values: tuple[Any, ...]
) -> list[Any] | None:
    return list(values) or None


def _parameter(declared: inspect.Parameter) -> click.Parameter:
    kind, marker = get_args(declared.annotation)
    if isinstance(kind, UnionType):
        kind = get_args(kind)[0]
    details: dict[str, Any] = {"required": declared.default is declared.empty}
    is_list = get_origin(kind) is list
    if is_list:
        (kind,) = get_args(kind)
        details["callback"] = _as_list
    elif not details["required"]:
        details["default"] = declared.default
    if kind is not bool:
        details["type"] = _TYPES[kind]
    if isinstance(marker, Argument):
        count = -1 if is_list else 1
        return click.Argument([declared.name], nargs=count, **marker._asdict(), **details)
    flags = marker.flags or [f"--{declared.name.replace('_', '-')}"]
    details |= {
        "multiple": is_list,
        "is_flag": kind is bool,
        "show_default": bool(details.get("default")),
    }
    return click.Option([*flags, declared.name], **details | marker.details)


def command_of(function: Callable[..., None], name: str) -> click.Command:
    def call(**values: Any) -> None:
        try:
            function(**values)
        except KeyboardInterrupt:
            raise SystemExit(130) from None  # as shells expect; click would end with 1

    parameters = list(map(_parameter, inspect.signature(function).parameters.values()))
    return click.Command(name, callback=call, params=parameters, help=function.__doc__)
