"""The corrections file: what people found wrong in labels and questions. TOML or JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec

from scenegauge.core.jsonio import convert, read_json
from scenegauge.core.limits import MAX_SETTINGS_BYTES
from scenegauge.core.settings import read_toml

Name = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=200)]
Fault = Literal["more", "unrecognisable", "wrong_box"]
FAULTS: tuple[Fault, ...] = get_args(Fault)


class SceneCorrections(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """An object is named by its instance id, a whole category by its name."""

    rename: dict[str, Name] = {}
    # Parts of one object; the first id stays.
    merge: list[Annotated[list[int], msgspec.Meta(min_length=2)]] = []
    exclude: list[int | str] = []  # annotations of things that are not there
    counts: dict[str, Annotated[int, msgspec.Meta(ge=0)]] = {}
    # A reviewer's verdicts, by instance id
    confirmed: list[int] = []
    more: list[int] = []  # the room has others of its kind, without labels
    unrecognisable: list[int] = []
    wrong_box: list[int] = []

    def with_fault(self, fault: Fault) -> list[int]:
        ids: list[int] = getattr(self, fault)
        return ids

    @property
    def vouched_for(self) -> set[int]:
        """Whoever gives one object a name has looked at it, as has one who confirms it."""
        return {*self.confirmed, *(int(key) for key in self.rename if key.isdecimal())}

    @property
    def reviewed(self) -> set[int]:
        """The objects about which anything was said, by id."""
        excluded = [int(key) for key in self.exclude if str(key).isdecimal()]
        merged = [part for group in self.merge for part in group]
        faulty = [key for fault in FAULTS for key in self.with_fault(fault)]
        return self.vouched_for | {*excluded, *merged, *faulty}

    def name_of(self, key: int, category: str) -> str:
        """The name of the object that is annotated so."""
        return self.rename.get(str(key), self.rename.get(category, category))

    def add_confirmation(self, key: int) -> None:
        """It takes back the object's faults."""
        for fault in FAULTS:
            setattr(self, fault, [each for each in self.with_fault(fault) if each != key])
        if key not in self.vouched_for:
            self.confirmed.append(key)

    def add_fault(self, fault: Fault, key: int) -> None:
        self.take_back_confirmation(key)
        if key not in self.with_fault(fault):
            self.with_fault(fault).append(key)

    def take_back_confirmation(self, key: int) -> None:
        self.confirmed = [each for each in self.confirmed if each != key]

    def add_rename(self, key: str, name: str) -> None:
        """A count that went by an object's earlier new name goes along, if nothing else was given that name."""
        earlier = self.rename.get(key)
        self.rename[key] = name
        if earlier in self.counts and earlier not in self.rename.values():
            self.counts[name] = self.counts.pop(earlier)

    def add_merge(self, parts: list[int]) -> None:
        touching = [group for group in self.merge if set(group) & set(parts)]
        joined = dict.fromkeys([*(part for group in touching for part in group), *parts])
        self.merge = [*(group for group in self.merge if group not in touching), list(joined)]

    def add(self, later: "SceneCorrections") -> None:
        for key, name in later.rename.items():
            self.add_rename(key, name)
        for parts in later.merge:
            self.add_merge(parts)
        self.exclude = list(dict.fromkeys([*self.exclude, *later.exclude]))
        self.counts |= later.counts
        for instance in later.confirmed:
            self.add_confirmation(instance)
        for fault in FAULTS:
            for instance in later.with_fault(fault):
                self.add_fault(fault, instance)


class Corrections(msgspec.Struct, forbid_unknown_fields=True):
    drop: list[str] = []  # item ids
    reasons: dict[str, str] = {}  # item id -> why it is dropped
    scenes: dict[str, SceneCorrections] = {}


def read_corrections(path: Path) -> Corrections:
    if path.suffix.lower() == ".json":
        raw = read_json(path, MAX_SETTINGS_BYTES)
    else:
        raw = read_toml(path)
    return convert(raw, Corrections, path)


def files_of(setting: str | list[str] | None) -> list[Path]:
    if isinstance(setting, str):
        setting = [setting]
    return [Path(name) for name in setting or [] if name]


def combined_corrections(paths: Sequence[Path]) -> Corrections:
    """All of them. Where two files name or count one thing differently, the later has the last word."""
    whole = Corrections()
    for later in map(read_corrections, paths):
        whole.drop = list(dict.fromkeys([*whole.drop, *later.drop]))
        whole.reasons |= later.reasons
        for scene, changes in later.scenes.items():
            if whole.scenes.setdefault(scene, changes) is not changes:
                whole.scenes[scene].add(changes)
    return whole
