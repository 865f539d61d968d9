"""A scene's corrections one by one, so that each can be listed and undone alone."""

from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass
from typing import Literal

from scenegauge.questions.corrections import FAULTS, Fault, SceneCorrections

EntryKind = Literal["rename", "merge", "exclude", "count", "confirm", Fault]
_WORDS: dict[EntryKind, str] = {
    "rename": "{key} → {value}",
    "merge": "{key} is part of {value}",
    "exclude": "{key} is not there",
    "count": "{key}: {value} in all",
    "confirm": "{key} is confirmed",
    "more": "{key} has others of its kind",
    "unrecognisable": "{key} is not recognisable",
    "wrong_box": "{key} has a wrong box",
}


@dataclass(frozen=True, slots=True)
class CorrectionEntry:
    kind: EntryKind
    key: str  # an instance id, or a category
    value: str = ""  # the new name, the count, or the id of the whole

    def concerns(self, instance_id: int, names: Collection[str]) -> bool:
        """Whether it is about this object, or about a kind by one of its names."""
        if self.kind == "merge":
            return str(instance_id) in (self.key, self.value)
        return self.key == str(instance_id) or self.key in names

    def __str__(self) -> str:
        return _WORDS[self.kind].format(key=self.key, value=self.value)


def entries_of(changes: SceneCorrections) -> list[CorrectionEntry]:
    entries = [CorrectionEntry("rename", key, name) for key, name in changes.rename.items()]
    for whole, *parts in changes.merge:
        entries += [CorrectionEntry("merge", str(part), str(whole)) for part in parts]
    entries += [CorrectionEntry("exclude", str(key)) for key in changes.exclude]
    entries += [CorrectionEntry("count", key, str(count)) for key, count in changes.counts.items()]
    entries += [CorrectionEntry("confirm", str(key)) for key in changes.confirmed]
    for fault in FAULTS:
        entries += [CorrectionEntry(fault, str(key)) for key in changes.with_fault(fault)]
    return entries


def add_entry(changes: SceneCorrections, entry: CorrectionEntry) -> None:
    """Adding one a second time changes nothing."""
    if entry.kind == "rename":
        changes.add_rename(entry.key, entry.value)
    elif entry.kind == "merge":
        changes.add_merge([int(entry.value), int(entry.key)])
    elif entry.kind == "exclude":
        remove_entry(changes, entry)
        changes.exclude.append(int(entry.key) if entry.key.isdecimal() else entry.key)
    elif entry.kind == "count":
        changes.counts[entry.key] = int(entry.value)
    elif entry.kind == "confirm":
        changes.add_confirmation(int(entry.key))
    else:
        changes.add_fault(entry.kind, int(entry.key))


def _others(ids: list[int], key: str) -> list[int]:
    return [each for each in ids if str(each) != key]


def remove_entry(changes: SceneCorrections, entry: CorrectionEntry) -> None:
    """It goes by the kind and the key. Removing one that is not there changes nothing."""
    if entry.kind == "rename":
        changes.rename.pop(entry.key, None)
    elif entry.kind == "merge":
        groups = ([whole, *_others(parts, entry.key)] for whole, *parts in changes.merge)
        changes.merge = [group for group in groups if len(group) > 1]
    elif entry.kind == "exclude":
        changes.exclude = [each for each in changes.exclude if str(each) != entry.key]
    elif entry.kind == "count":
        changes.counts.pop(entry.key, None)
    elif entry.kind == "confirm":
        changes.confirmed = _others(changes.confirmed, entry.key)
    else:
        setattr(changes, entry.kind, _others(changes.with_fault(entry.kind), entry.key))


def without(changes: SceneCorrections, others: SceneCorrections) -> SceneCorrections:
    """A copy of `changes`, less the entries that `others` holds too."""
    rest = deepcopy(changes)
    for entry in set(entries_of(changes)) & set(entries_of(others)):
        remove_entry(rest, entry)
    return rest
