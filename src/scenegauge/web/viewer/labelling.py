"""Correcting labels and undoing it. Each change is checked as a build would check it, before it is saved."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Response

from scenegauge.core.errors import InputError
from scenegauge.questions.correction_entries import (
    CorrectionEntry,
    EntryKind,
    add_entry,
    entries_of,
    remove_entry,
)
from scenegauge.questions.corrections import SceneCorrections
from scenegauge.scans.vocabulary import canonical_name
from scenegauge.web.site import see_other
from scenegauge.web.viewer.correctable import Correctable
from scenegauge.web.viewer.flagging import CorrectionsFile, Text, form_check

_LONGEST_NAME = 60
_MOST_OF_A_KIND = 10_000
_WHOLE_NUMBER = re.compile(r"[0-9]{1,9}")
_SIGNS_IN_NAMES = " -'\u2019&./()"


def _refusal(cause: str) -> HTTPException:
    return HTTPException(400, f"{cause} Nothing was saved.")


def _object(text: str, scene: str, labels: Mapping[int, str]) -> int:
    if not _WHOLE_NUMBER.fullmatch(text):
        raise _refusal("Give an object by its id, a whole number.")
    if int(text) not in labels:
        raise _refusal(f"Scene {scene} has no object with the id {int(text)}.")
    return int(text)


def _new_name(typed: str, key: int, names: Mapping[int, str]) -> str:
    """A kind that the room has keeps its spelling, so that "Chairs" is counted with "chair"."""
    name = " ".join(unicodedata.normalize("NFC", typed).lower().split())
    if not any(map(str.isalpha, name)):
        raise _refusal("Give the new name in words.")
    if len(name) > _LONGEST_NAME:
        raise _refusal(f"A name has at most {_LONGEST_NAME} characters.")
    for sign in name:
        if unicodedata.category(sign)[0] not in "LMN" and sign not in _SIGNS_IN_NAMES:
            raise _refusal(f"A name goes into questions, so it cannot hold {sign!r}.")
    others = (each for other, each in names.items() if other != key)
    return next((each for each in others if canonical_name(each) == canonical_name(name)), name)


def _entry(
    kind: EntryKind, key: int, value: str, scene: str, names: Mapping[int, str]
) -> CorrectionEntry:
    """`names` holds each object's name as it is corrected so far."""
    if kind == "rename":
        return CorrectionEntry(kind, str(key), _new_name(value, key, names))
    if kind == "count":
        if not (_WHOLE_NUMBER.fullmatch(value) and int(value) <= _MOST_OF_A_KIND):
            raise _refusal(f"Give the count as a whole number, up to {_MOST_OF_A_KIND:,}.")
        return CorrectionEntry(kind, names[key], value)
    if kind == "merge":
        part = _object(value, scene, names)
        if part == key:
            raise _refusal("Give the id of the other part.")
        return CorrectionEntry(kind, str(part), str(key))
    if value:
        raise _refusal(f"This correction takes no name or number, but {value!r} was given.")
    return CorrectionEntry(kind, str(key))


def _add(changes: SceneCorrections, entry: CorrectionEntry) -> None:
    """A new verdict takes the place of one that it contradicts."""
    if entry.kind in ("rename", "exclude") and entry.key.isdecimal():
        changes.take_back_confirmation(int(entry.key))
    if entry.kind in ("rename", "confirm"):
        remove_entry(changes, CorrectionEntry("exclude", entry.key))
    add_entry(changes, entry)


def _remove(changes: SceneCorrections, entry: CorrectionEntry, labels: Mapping[int, str]) -> None:
    """A count goes back with the one object of its kind, as it went along with it."""
    if entry.kind == "rename" and entry.key.isdecimal():
        annotated = labels.get(int(entry.key), "")
        given = changes.rename.get(entry.key)
        if list(labels.values()).count(annotated) == 1 and given not in labels.values():
            changes.add_rename(entry.key, annotated)
    remove_entry(changes, entry)


class _Labelling:
    def __init__(self, file: CorrectionsFile, correctable: Correctable) -> None:
        self._file = file
        self._correctable = correctable

    def _labels(self, scene: str) -> Mapping[int, str]:
        if review := self._correctable.review(scene):
            return review.labels
        return self._correctable.labels_of(scene)

    def _fault(self, scene: str, changes: SceneCorrections) -> str | None:
        """Why a build would fail this scene."""
        review = self._correctable.review(scene)
        try:
            if review:
                review.check(changes, self._file.path)
        except InputError as error:
            return error.cause
        return None

    def _require_sound(self, scene: str, changes: SceneCorrections) -> None:
        if fault := self._fault(scene, changes):
            raise _refusal(f"A build would then fail scene {scene}: {fault}.")

    def correct(self, scene: str, kind: EntryKind, target: str, value: str) -> None:
        labels = self._labels(scene)
        if not labels:
            raise _refusal(f"No scene with labels to correct is named {scene!r}.")
        key = _object(target, scene, labels)
        with self._file.changing() as corrections:
            changes = corrections.scenes.setdefault(scene, SceneCorrections())
            names = {each: changes.name_of(each, name) for each, name in labels.items()}
            entry = _entry(kind, key, value, scene, names)
            if kind == "rename" and entry.value == labels[key] == names[key]:
                raise _refusal(f"Object {key} is already called {entry.value}.")
            _add(changes, entry)
            self._require_sound(scene, changes)

    def undo(self, scene: str, entry: CorrectionEntry) -> None:
        labels = self._labels(scene)
        with self._file.changing() as corrections:
            changes = corrections.scenes.setdefault(scene, SceneCorrections())
            was_sound = self._fault(scene, changes) is None
            _remove(changes, entry, labels)
            if was_sound and (fault := self._fault(scene, changes)):
                raise _refusal(
                    f"Another correction rests on this one, so undo that first ({fault})."
                )

    def restore(self, scene: str, kind: EntryKind, key: str) -> None:
        """Put back a correction that the benchmark was built with."""
        recorded = entries_of(self._file.recorded.scenes.get(scene, SceneCorrections()))
        entry = next((each for each in recorded if (each.kind, each.key) == (kind, key)), None)
        if entry is None:
            raise _refusal("The benchmark was not built with that correction.")
        with self._file.changing() as corrections:
            changes = corrections.scenes.setdefault(scene, SceneCorrections())
            _add(changes, entry)
            self._require_sound(scene, changes)


def labelling_routes(file: CorrectionsFile, correctable: Correctable) -> APIRouter:
    labelling = _Labelling(file, correctable)
    checked = Depends(form_check(file))
    routes = APIRouter()

    @routes.post("/label")
    def label(
        back: Annotated[str, checked],
        scene: Text,
        action: Annotated[Literal[EntryKind, "clear"], Form()],
        target: Text = "",
        value: Text = "",
    ) -> Response:
        if action == "clear":  # no page offers it, but programs may call it
            with file.changing() as corrections:
                corrections.scenes.pop(scene, None)
        else:
            labelling.correct(scene, action, target.partition(" ")[0], value.strip())
        return see_other(back)

    @routes.post("/undo")
    def undo(
        back: Annotated[str, checked], scene: Text, kind: Annotated[EntryKind, Form()], key: Text
    ) -> Response:
        labelling.undo(scene, CorrectionEntry(kind, key))
        return see_other(back)

    @routes.post("/restore")
    def restore(
        back: Annotated[str, checked], scene: Text, kind: Annotated[EntryKind, Form()], key: Text
    ) -> Response:
        labelling.restore(scene, kind, key)
        return see_other(back)

    return routes
