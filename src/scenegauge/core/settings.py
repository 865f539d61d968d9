"""Named sets of settings, and the user's changes to them."""

import math
import os
import tomllib
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import msgspec

from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.files import read_text
from scenegauge.core.fingerprints import Fingerprint, Fingerprints
from scenegauge.core.jsonio import explain, to_plain
from scenegauge.core.limits import MAX_SETTINGS_BYTES

Rules = Literal["corrected", "published"]
RULES: tuple[Rules, ...] = get_args(Rules)


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Base of every set of settings. Subclass with `frozen=True`; give each field a default and a JSON type.

    State ranges with `Annotated[int, msgspec.Meta(ge=1)]`. A setting that names a file or folder is a `str` whose
    name ends in `_file` or `_folder`: its content then counts among the inputs of a command, unless it is a cache.
    """


S = TypeVar("S", bound=Settings)


def check_rules(name: str) -> Rules:
    for rules in RULES:
        if name == rules:
            return rules
    raise unknown_name("set of rules", name, RULES)


def _merged(base: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    for key, value in changes.items():
        head, _, rest = key.partition(".")
        if rest and head in base and isinstance(base[head], dict):
            key, value = head, {rest: value}
        if isinstance(value, Mapping) and isinstance(base.get(key), dict):
            value = _merged(base[key], value)
        base[key] = value
    return base


def _require_finite(value: object, name: str = "") -> None:
    if isinstance(value, Mapping):
        for key, each in value.items():
            _require_finite(each, str(key))
    elif isinstance(value, list | tuple):
        for each in value:
            _require_finite(each, name)
    elif isinstance(value, Real) and not isinstance(value, Integral) and not math.isfinite(value):
        raise ScenegaugeError(f"bad setting: field {name}: expected a finite number, got {value}")


def with_changes(base: S, changes: Mapping[str, Any]) -> S:
    """`base` with the user's values. Tables and dotted keys reach nested settings."""
    plain = to_plain(base)
    _require_finite(changes)  # before JSON turns such a number into null
    try:
        changes = {str(key).replace("-", "_"): to_plain(value) for key, value in changes.items()}
    except (NotImplementedError, TypeError) as error:
        raise ScenegaugeError(f"bad setting: {error}") from None
    for key in changes:
        if key.partition(".")[0] not in plain:
            raise unknown_name("setting", key, plain)
    try:
        settings = msgspec.convert(_merged(plain, changes), type(base), strict=False)
    except msgspec.ValidationError as error:
        raise ScenegaugeError(f"bad setting: {explain(error)}") from None
    _require_finite(msgspec.to_builtins(settings))
    return settings


def changed_names(settings: Settings, usual: Settings) -> list[str]:
    """The settings whose values are not the usual ones."""
    return [name for name in settings.__struct_fields__ if getattr(settings, name) != getattr(usual, name)]


def with_paths(settings: Mapping[str, Any], change: Callable[[str, Path], str]) -> dict[str, Any]:
    """Plain settings in which each file or folder is replaced by `change(setting, path)`."""

    def changed(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {inner: changed(f"{key}.{inner}", each) for inner, each in value.items()}
        name = key.replace("-", "_")
        if not name.endswith(("_file", "_folder")):
            return value
        if isinstance(value, list):
            return [changed(f"{number}:{key}", each) for number, each in enumerate(value, 1)]
        return change(name, Path(value)) if value and isinstance(value, str | os.PathLike) else value

    return {key: changed(key, value) for key, value in settings.items()}


def named_paths(settings: Mapping[str, Any]) -> dict[str, Path]:
    """The files and folders that settings name as inputs, by setting."""
    found: dict[str, Path] = {}
    with_paths(settings, lambda key, path: str(found.setdefault(key, path)))
    return {key: path for key, path in found.items() if "cache" not in key}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MAX_SETTINGS_BYTES))
    except (tomllib.TOMLDecodeError, ValueError) as error:
        raise InputError(path, f"not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(path, "TOML is nested too deeply") from None


def read_config(config: Path) -> dict[str, Any]:
    """A file of settings. Its paths are relative to it, or to the working folder where only that has them."""

    def located(_: str, path: Path) -> str:
        beside = config.parent / path.expanduser()
        return str(path if path.exists() and not beside.exists() else beside)

    table = with_paths(read_toml(config), located)
    # These hold a hub's name or a folder.
    for key, value in table.items():
        is_model = key == "adapter" or key.endswith("_encoder")
        if is_model and isinstance(value, str) and value and (config.parent / value).is_dir():
            table[key] = str(config.parent / value)
    return table


def resolve(base: S, config: Path | None, changes: Mapping[str, Any] | None) -> S:
    """`base`, then a TOML file, then single changes."""
    if config is not None:
        table = read_config(config)
        try:
            base = with_changes(base, table)
        except ScenegaugeError as error:
            raise InputError(config, str(error)) from None
    settings = with_changes(base, changes or {})
    # Workers on other machines have another working directory.
    return with_changes(settings, with_paths(to_plain(settings), lambda _, path: str(path.expanduser().absolute())))


def recorded(settings: Settings | Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Fingerprint]]:
    """Settings as a manifest keeps them, with bare file names, and what those files hold."""
    plain = to_plain(settings)
    paths = named_paths(plain)
    for path in paths.values():
        if not path.exists():
            raise InputError(path, "no such file")
    with Fingerprints() as fingerprints:
        named = {key: fingerprints.bounded([path]) for key, path in paths.items()}
    return with_paths(plain, lambda _, path: path.name), named
