"""Named sets of settings, and the user's changes to them."""

import copy
import math
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import ClassVar, Literal, TypeVar, get_args

import msgspec

from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.files import read_text
from scenegauge.core.fingerprints import Fingerprint, Fingerprints
from scenegauge.core.jsonio import JsonObject, explain, to_plain
from scenegauge.core.limits import MAX_SETTINGS_BYTES

Rules = Literal["corrected", "published"]
RULES: tuple[Rules, ...] = get_args(Rules)
DEFAULT_RULES: Rules = "corrected"


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Base of every set of settings. Subclass with `frozen=True`; give each field a default and a JSON type.

    State ranges with `Annotated[int, msgspec.Meta(ge=1)]`. A setting that names a file or folder is a `str` whose
    name ends in `_file` or `_folder`: its content then counts among the inputs of a command, unless it is a cache.
    """

    # What stood for a setting before it existed, where that is not its usual value.
    formerly: ClassVar[Mapping[str, object]] = {}


S = TypeVar("S", bound=Settings)


def check_rules(name: str) -> Rules:
    for rules in RULES:
        if name == rules:
            return rules
    raise unknown_name("set of rules", name, RULES)


def _merged(base: JsonObject, changes: Mapping[str, object]) -> JsonObject:
    for key, value in changes.items():
        head, _, rest = key.partition(".")
        if rest and head in base and isinstance(base[head], dict):
            key = head
            value = {rest: value}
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


def with_changes(base: S, changes: Mapping[str, object]) -> S:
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
    return [
        name
        for name in settings.__struct_fields__
        if getattr(settings, name) != getattr(usual, name)
    ]


def with_paths(settings: Mapping[str, object], change: Callable[[str, Path], str]) -> JsonObject:
    """Plain settings in which each file or folder is replaced by `change(setting, path)`."""

    def changed(key: str, value: object) -> object:
        if isinstance(value, Mapping):
            return {inner: changed(f"{key}.{inner}", each) for inner, each in value.items()}
        name = key.replace("-", "_")
        if not name.endswith(("_file", "_folder")):
            return value
        if isinstance(value, list):
            return [changed(f"{number}:{key}", each) for number, each in enumerate(value, 1)]
        if value and isinstance(value, str | os.PathLike):
            return change(name, Path(value))
        return value

    return {key: changed(key, value) for key, value in settings.items()}


def named_paths(settings: Mapping[str, object]) -> dict[str, Path]:
    """The files and folders that settings name as inputs, by setting."""
    found: dict[str, Path] = {}
    with_paths(settings, lambda key, path: str(found.setdefault(key, path)))
    return {key: path for key, path in found.items() if "cache" not in key}


def read_toml(path: Path) -> JsonObject:
    try:
        return tomllib.loads(read_text(path, MAX_SETTINGS_BYTES))
    except (tomllib.TOMLDecodeError, ValueError) as error:
        raise InputError(path, f"not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(path, "TOML is nested too deeply") from None


def read_config(config: Path) -> JsonObject:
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


class SettingChanges(JsonObject):
    """What a user asks of a command's settings: a TOML file's values, then single changes and flags."""

    def __init__(
        self, config: Path | None = None, single: Mapping[str, object] | None = None
    ) -> None:
        self.config = config
        self.from_file = {}
        if config:
            self.from_file = _with_underscores(read_config(config))
        self.single = _with_underscores(single or {})
        super().__init__(self.from_file | self.single)

    def add_flags(self, **flags: object) -> None:
        """Flags that stand for a setting; None was not given. A flag and `--set` may not undo each other."""
        for name, value in flags.items():
            if value is None:
                continue
            if str(self.single.get(name, value)).lower() != str(value).lower():
                raise ScenegaugeError(
                    f"{name} is given twice, as {value} and as {self.single[name]}; give one of them"
                )
            self[name] = self.single[name] = value

    def drop(self, name: str) -> None:
        for table in (self, self.from_file, self.single):
            table.pop(name, None)

    def without(self, names: Iterable[str]) -> "SettingChanges":
        rest = copy.deepcopy(self)
        for name in names:
            rest.drop(name)
        return rest

    def known_to(self, base: Settings) -> "SettingChanges":
        """Only those that name one of its settings."""
        fields = base.__struct_fields__
        return self.without(name for name in self if name.partition(".")[0] not in fields)


def _with_underscores(table: Mapping[str, object]) -> JsonObject:
    return {str(key).replace("-", "_"): value for key, value in table.items()}


def resolve(base: S, changes: Mapping[str, object]) -> S:
    """The settings that a command works with. An error in a value from a file names that file."""
    if isinstance(changes, SettingChanges) and changes.config is not None:
        try:
            base = with_changes(base, changes.from_file)
        except ScenegaugeError as error:
            raise InputError(changes.config, str(error)) from None
        changes = changes.single
    settings = with_changes(base, changes)
    # Workers on other machines have another working directory.
    return with_changes(
        settings, with_paths(to_plain(settings), lambda _, path: str(path.expanduser().absolute()))
    )


def as_recorded(usual: S, stored: Mapping[str, object]) -> S:
    """A manifest's settings with their type. One that it lacks is from a later release, and has its usual value."""
    return with_changes(
        usual, {name: value for name, value in stored.items() if name in usual.__struct_fields__}
    )


def former_values(usual: Settings, stored: Mapping[str, object]) -> JsonObject:
    """By dotted name, the value that each setting had which is newer than `stored`."""
    found = {name: value for name, value in usual.formerly.items() if name not in stored}
    for name, table in stored.items():
        nested = getattr(usual, name, None)
        if isinstance(nested, Settings) and isinstance(table, Mapping):
            found |= {f"{name}.{key}": each for key, each in former_values(nested, table).items()}
    return found


def recorded(
    settings: Settings | Mapping[str, object],
) -> tuple[JsonObject, dict[str, Fingerprint]]:
    """Settings as a manifest keeps them, with bare file names, and what those files hold."""
    plain = to_plain(settings)
    paths = named_paths(plain)
    for path in paths.values():
        if not path.exists():
            raise InputError(path, "no such file")
    with Fingerprints() as fingerprints:
        named = {key: fingerprints.bounded([path]) for key, path in paths.items()}
    return with_paths(plain, lambda _, path: path.name), named
