"""Importing the user's code for `py:FILE_OR_MODULE[:NAME]`."""

import importlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.core.errors import InputError, describe
from scenegauge.core.garbage_collection import note_outside_code
from scenegauge.core.seeding import digest_of
from scenegauge.models.loaded_once import loaded_once
from scenegauge.models.own_code import importing


def _search_first(folder: Path) -> None:
    """As when Python runs a script, the code may import its neighbours."""
    if sys.path[:1] != [str(folder)]:
        sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]


def _import_file(path: Path) -> ModuleType:
    name = f"scenegauge_model_{digest_of(str(path))}"
    found = importlib.util.spec_from_file_location(name, path)
    if found is None:
        raise InputError(path, "is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    # Compiled afresh: cached bytecode can outlive a quick edit, and would score the old code.
    exec(compile(path.read_bytes(), str(path), "exec"), module.__dict__)
    return module


def python_target(spec: ModelSpec) -> tuple[str, str]:
    """The file or module, and the attribute `NAME` or ""."""
    target, colon, attribute = spec.name.rpartition(":")
    if colon and attribute.isidentifier():
        return (target, attribute)
    return (spec.name, "")


def _line_of(error: BaseException) -> int | None:
    if isinstance(error, SyntaxError):
        return error.lineno
    frames = traceback.extract_tb(error.__traceback__)
    return next((frame.lineno for frame in frames if frame.name == "<module>"), None)


def load_python(spec: ModelSpec) -> Any:
    """The module, or its attribute `NAME` if one is given."""
    target, attribute = python_target(spec)
    is_file = Path(target).is_file()
    if not is_file and (target.lower().endswith(".py") or "/" in target):
        raise InputError(target, "no such file")
    if is_file:
        folder = Path(target).resolve().parent
    else:
        folder = Path.cwd()
    _search_first(folder)
    note_outside_code(target)
    try:
        with importing(target, folder):
            if is_file:
                module = _import_file(Path(target).resolve())
            else:
                module = importlib.import_module(target)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(
            target, f"cannot be imported: {describe(error)}", _line_of(error)
        ) from error
    if attribute and not hasattr(module, attribute):
        raise InputError(target, f"defines no {attribute!r}")
    if not attribute:
        return module
    return getattr(module, attribute)


@dataclass(frozen=True, slots=True)
class UserModel:
    owner: object  # the module or object, for its further methods
    function: Callable[..., Any]


@dataclass(frozen=True, slots=True)
class ModelProtocol:
    """What a suite calls on a user's model. Every suite finds it in the same way.

    The model is a module with such a function, a class or object with such a method, or itself a function. A module
    may also hold one such class.
    """

    names: Sequence[str]  # of the function; the first is the documented one
    wanted: str  # for the error, such as "no predict(observed)"
    any_sole_function: bool = False  # a module's one public function will do under any name

    def load(self, spec: ModelSpec) -> UserModel:
        return self.find(load_python(spec), spec)

    def shared(self, spec: ModelSpec) -> UserModel:
        """One model for all the benchmarks of a command, so not for a model that is fitted to each."""
        return loaded_once((spec, tuple(self.names)), lambda: self.load(spec))

    def find(self, loaded: object, spec: ModelSpec) -> UserModel:
        owner = _instance(loaded, spec)
        function = self._function_of(owner)
        if function is None and isinstance(owner, ModuleType):
            classes = [
                each
                for each in _own_members(owner, inspect.isclass)
                if hasattr(each, self.names[0])
            ]
            if len(classes) == 1:
                return self.find(classes[0], spec)
        if function is None:
            raise InputError(spec.name, f"defines {self.wanted}")
        return UserModel(owner, function)

    def _function_of(self, owner: object) -> Callable[..., Any] | None:
        named = [getattr(owner, name, None) for name in self.names]
        found: list[object] = [each for each in named if inspect.isroutine(each)]
        if self.any_sole_function and isinstance(owner, ModuleType):
            functions = _own_members(owner, inspect.isfunction)
            public = [each for each in functions if not each.__name__.startswith("_")]
            if len(public) == 1:
                found += public
        return next((each for each in (*found, named[0], owner) if callable(each)), None)


def _own_members(module: ModuleType, is_wanted: Callable[[object], bool]) -> list[Any]:
    """Those that it defines, and does not merely import."""
    return [
        each
        for _, each in inspect.getmembers(module, is_wanted)
        if each.__module__ == module.__name__
    ]


def _instance(loaded: object, spec: ModelSpec) -> object:
    if not isinstance(loaded, type):
        return loaded
    try:
        return loaded()
    except (Exception, SystemExit) as error:
        raise InputError(
            spec.name, f"cannot be made without arguments: {describe(error)}"
        ) from error
