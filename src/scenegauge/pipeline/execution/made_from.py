"""The record of what an output folder was made from, and how a new request differs from it."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from scenegauge.core.jsonio import JsonObject, encode, read_typed, write_json
from scenegauge.core.ledger import RECORD, STATE
from scenegauge.core.settings import Settings, former_values
from scenegauge.pipeline.common import Result

RECORD_VERSION = 2


class MadeFrom(msgspec.Struct):
    request: JsonObject  # the command and every setting that shapes its output
    inputs: dict[str, str]  # scene or setting -> `Fingerprint.content`
    stamps: dict[str, str] = {}  # the same -> `Fingerprint.stamp`, where it has one
    outputs: dict[str, str] = {}  # file -> digest, once the command has ended
    result: Result | None = None
    version: int = 1
    former: JsonObject = {}  # see `former_settings`
    # Version 1 knew its output only by the entries at the top of the folder, and by how many lay below them.
    written: list[str] | None = None
    files: int = 0

    @property
    def command(self) -> str:
        return str(self.request.get("command"))

    @property
    def failures(self) -> Mapping[str, str]:
        if not self.result:
            return {}
        return self.result.failures


def record_path(folder: Path) -> Path:
    return folder / STATE / RECORD


def read_record(folder: Path) -> MadeFrom | None:
    path = record_path(folder)
    if not path.is_file():
        return None
    return read_typed(path, MadeFrom)


def former_settings(folder: Path, usual: Settings, overwrite: bool) -> JsonObject:
    """A folder that was begun before a setting existed keeps the value that then stood for it."""
    record = None if overwrite else read_record(folder)
    if record is None:
        return {}
    return record.former | former_values(usual, record.request.get("settings", {}))


def write_record(folder: Path, record: MadeFrom) -> None:
    write_json(record_path(folder), record, indent=0)


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    """The values that differ between two sets of settings, in words."""
    found = []
    for key in dict.fromkeys([*old, *new]):
        before = old.get(key)
        after = new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            found += differing(before, after)
        elif before != after:
            found.append(
                f"{key} {encode(before).decode()[:60]} against {encode(after).decode()[:60]}"
            )
    return found


def _filled_in(settings: Mapping[str, object], usual: Mapping[str, object]) -> dict[str, object]:
    filled = {**usual, **settings}
    for name, value in settings.items():
        if isinstance(value, Mapping) and isinstance(nested := usual.get(name), Mapping):
            filled[name] = _filled_in(value, nested)
    return filled


def other_request(
    old: MadeFrom, request: Mapping[str, object], usual: Mapping[str, object]
) -> str | None:
    """A setting that `old` lacks is from a later release, and had its `usual` value."""
    if old.command != request["command"]:
        return f"holds the output of `{old.command}`"
    before = {key: old.request.get(key) for key in request}
    if usual:
        before["settings"] = _filled_in(old.request.get("settings", {}), usual)
    changed = differing(before, request)
    if not changed:
        return None
    return f"was made with other settings ({'; '.join(changed[:3])})"


def other_inputs(old: MadeFrom, inputs: Mapping[str, str]) -> str | None:
    for name in dict.fromkeys([*old.inputs, *inputs]):
        is_in_both = name in old.inputs and name in inputs
        # Mending a failed scene changes its files, which other scenes may share. All that changed is made again.
        is_mended = name in old.failures or (old.failures and is_in_both)
        if old.inputs.get(name) == inputs.get(name) or is_mended:
            continue
        if is_in_both:
            return f"was made from other inputs ({name} has changed)"
        return f"was made from other inputs ({name} is {'new' if name in inputs else 'gone'})"
    return None
