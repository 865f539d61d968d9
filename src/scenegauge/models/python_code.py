"""Importing the user's code for `py:FILE_OR_MODULE[:NAME]`."""

import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.core.errors import InputError, describe
from scenegauge.core.seeding import digest_of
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
    return (target, attribute) if colon and attribute.isidentifier() else (spec.name, "")


def load_python(spec: ModelSpec) -> Any:
    """The module, or its attribute `NAME` if one is given."""
    target, attribute = python_target(spec)
    is_file = Path(target).is_file()
    if not is_file and (target.lower().endswith(".py") or "/" in target):
        raise InputError(target, "no such file")
    folder = Path(target).resolve().parent if is_file else Path.cwd()
    _search_first(folder)
    try:
        with importing(target, folder):
            module = _import_file(Path(target).resolve()) if is_file else importlib.import_module(target)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
        line = error.lineno if isinstance(error, SyntaxError) else lines[0] if lines else None
        raise InputError(target, f"cannot be imported: {describe(error)}", line) from error
    if attribute and not hasattr(module, attribute):
        raise InputError(target, f"defines no {attribute!r}")
    return getattr(module, attribute) if attribute else module
