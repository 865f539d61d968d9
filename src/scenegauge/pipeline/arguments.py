"""The arguments of a command's Python function, checked against its annotations."""

import collections.abc
import functools
import inspect
import os
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

import numpy as np

from scenegauge.core.errors import ScenegaugeError

P = ParamSpec("P")
R = TypeVar("R")
# As the flag and the manual have them.
_OTHER_NAMES = {"bench": "benchmark", "runs": "runs_to_compare"}
_NUMBERS: dict[type, type] = {int: Integral, float: Real}
_WORDS = {
    NoneType: "None",
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "text",
    os.PathLike: "a path",
    collections.abc.Iterable: "a list",
    collections.abc.Mapping: "a dictionary",
    collections.abc.Callable: "a function",
}


class _Misfit(Exception):
    pass


def _choices(kind: Any) -> tuple[Any, ...]:
    if get_origin(kind) in (Union, UnionType):
        return get_args(kind)
    return (kind,)


def _as_number(value: object, kind: type) -> object:
    is_flag = isinstance(value, bool | np.bool_)
    if kind is bool and (is_flag or (isinstance(value, int) and value in (0, 1))):
        return bool(value)
    if not is_flag and isinstance(value, _NUMBERS.get(kind, ())):
        return kind(value)
    raise _Misfit


def _as_one(value: object, kind: Any) -> object:
    origin = get_origin(kind) or kind
    if kind is Any:
        return value
    if kind in (bool, int, float):
        return _as_number(value, kind)
    if not isinstance(value, origin):
        raise _Misfit
    if origin is collections.abc.Mapping:
        keys, values = get_args(kind)
        return {_as(key, keys): _as(each, values) for key, each in value.items()}
    if origin is not collections.abc.Iterable:
        return value
    if isinstance(value, str | bytes | Mapping):
        raise _Misfit
    return [_as(each, get_args(kind)[0]) for each in value]


def _as(value: object, kind: Any) -> object:
    """`value` as plain Python of that type: NumPy's numbers are converted, and a generator becomes a list."""
    for choice in _choices(kind):
        try:
            return _as_one(value, choice)
        except _Misfit:
            continue
    raise _Misfit


def _in_words(kind: Any) -> str:
    origin = get_origin(kind) or kind
    inner = get_args(kind)
    is_container = (
        origin in (collections.abc.Iterable, collections.abc.Mapping) and inner[-1] is not Any
    )
    if is_container:
        return f"{_WORDS[origin]} in which each is {_in_words(_choices(inner[-1])[0])}"
    return _WORDS[origin]


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Make a wrong type a `ScenegaugeError` that names the argument, before any work is done."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*positional: P.args, **named: P.kwargs) -> R:
        for other, name in _OTHER_NAMES.items():
            if other in named and name in signature.parameters and name not in named:
                named[name] = named.pop(other)
        bound = signature.bind(*positional, **named)
        for name, value in list(bound.arguments.items()):
            parameter = signature.parameters[name]
            if value is None and not parameter.default:
                # None has always done for False and for no paths.
                bound.arguments[name] = parameter.default
                continue
            try:
                bound.arguments[name] = _as(value, parameter.annotation)
            except _Misfit:
                wanted = " or ".join(
                    _in_words(each)
                    for each in _choices(parameter.annotation)
                    if each is not NoneType
                )
                raise ScenegaugeError(
                    f"{function.__name__}: {name} must be {wanted}, not {value!r:.80}"
                ) from None
        return function(*bound.args, **bound.kwargs)

    return call
