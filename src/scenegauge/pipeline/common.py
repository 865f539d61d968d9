"""The argument types and the result that the commands share."""

import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.settings import SettingChanges

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
Names = str | Iterable[str] | None
Changes = Mapping[str, Any] | None  # `--set` values


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """What a command did. With any `failures` (scene or item -> cause) the command line exits with status 1."""

    command: str
    output: str
    counts: JsonObject = {}
    failures: dict[str, str] = {}
    notes: list[str] = []
    next: str | None = None  # the natural next command


def existing_paths(paths: Paths) -> list[Path]:
    """One path or several, made absolute, each once."""
    if isinstance(paths, str | os.PathLike):
        given = [Path(paths)]
    else:
        given = [Path(path) for path in paths]
    for path in given:
        if not path.exists():
            raise InputError(path, "no such file or folder")
    return list(dict.fromkeys(Path(os.path.normpath(path.absolute())) for path in given))


def optional_path(path: PathLike | None) -> Path | None:
    if path is None:
        return None
    return existing_paths(path)[0]


def setting_changes(config: PathLike | None, settings: Changes, **flags: object) -> SettingChanges:
    changes = SettingChanges(optional_path(config), settings)
    changes.add_flags(**flags)
    return changes


def name_list(names: Names) -> list[str]:
    """Names given as a list, with commas, or both."""
    parts = [names] if isinstance(names, str) else names or []
    return list(
        dict.fromkeys(name.strip() for part in parts for name in part.split(",") if name.strip())
    )


def command_line(*words: PathLike) -> str:
    return shlex.join(["scenegauge", *(os.fspath(word) for word in words)])
