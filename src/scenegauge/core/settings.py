"""Named sets of settings, and the user's changes to them."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import msgspec

from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.jsonio import explain, to_plain
from scenegauge.core.limits import MAX_SETTINGS_BYTES
from scenegauge.core.reading import digest_path, read_text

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


def with_changes(base: S, changes: Mapping[str, Any]) -> S:
    """`base` with the user's values. Tables and dotted keys reach nested settings."""
    plain = to_plain(base)
    changes = {key.replace("-", "_"): to_plain(value) for key, value in changes.items()}
    for key in changes:
        if key.partition(".")[0] not in plain:
            raise unknown_name("setting", key, plain)
    try:
        return msgspec.convert(_merged(plain, changes), type(base), strict=False)
    except msgspec.ValidationError as error:
        raise ScenegaugeError(f"bad setting: {explain(error)}") from None


def named_paths(settings: Mapping[str, Any]) -> dict[str, Path]:
    """The files and folders that settings name, by setting."""
    found: dict[str, Path] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            found |= {f"{key}.{inner}": path for inner, path in named_paths(value).items()}
        elif isinstance(value, str) and value and key.endswith(("_file", "_folder")) and "cache" not in key:
            found[key] = Path(value)
    return found


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MAX_SETTINGS_BYTES))
    except (tomllib.TOMLDecodeError, ValueError) as error:
        raise InputError(path, f"not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(path, "TOML is nested too deeply") from None


def resolve(base: S, config: Path | None, changes: Mapping[str, Any] | None) -> S:
    """`base`, then a TOML file, then single changes. Paths in the file are relative to the file."""
    if config is not None:
        table = read_toml(config)
        table |= {key: str(config.parent / path) for key, path in named_paths(table).items()}
        try:
            base = with_changes(base, table)
        except ScenegaugeError as error:
            raise InputError(config, str(error)) from None
    settings = with_changes(base, changes or {})
    # Workers on other machines have another working directory.
    return with_changes(settings, {key: path.absolute() for key, path in named_paths(to_plain(settings)).items()})


def recorded(settings: Settings) -> tuple[dict[str, Any], dict[str, str]]:
    """Settings as a manifest keeps them, with bare file names, and the digests of those files."""
    paths = named_paths(to_plain(settings))
    plain = _merged(to_plain(settings), {key: path.name for key, path in paths.items()})
    return plain, {key: digest_path(path)[:16] for key, path in paths.items()}
