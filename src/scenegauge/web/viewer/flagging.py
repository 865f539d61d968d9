"""Flags and corrected labels, written to the file that `build --corrections` reads."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import JsonObject, convert, to_plain, write_json
from scenegauge.questions.corrections import Corrections, SceneCorrections, read_corrections
from scenegauge.web.site import refuse_other_sites, see_other

Text = Annotated[str, Form(max_length=500)]


class CorrectionsFile:
    """It starts from the corrections that the benchmark was built with, so that a rebuild keeps those too."""

    def __init__(self, path: Path, recorded: JsonObject) -> None:
        if path.suffix.lower() != ".json":
            raise InputError(
                path, "the viewer writes corrections as JSON; give a name that ends in .json"
            )
        self.path = path
        self._recorded = recorded
        self._lock = Lock()
        self.form_token = secrets.token_urlsafe(24)
        self.read()

    def read(self) -> Corrections:
        if self.path.exists():
            return read_corrections(self.path)
        return convert(self._recorded, Corrections, self.path)

    @contextmanager
    def changing(self) -> Iterator[Corrections]:
        with self._lock:
            corrections = self.read()
            yield corrections
            write_json(self.path, convert(to_plain(corrections), Corrections, self.path))


def _correct(changes: SceneCorrections, action: str, target: str, value: str) -> None:
    key, _, category = target.partition(" ")
    if not key.isdecimal():
        raise HTTPException(400, "Choose an object.")
    if action in ("count", "merge") and not (value.isdecimal() and len(value) < 10):
        raise HTTPException(
            400,
            f"Give {'the count' if action == 'count' else 'the id of the other part'} as a whole number.",
        )
    if action == "rename":
        changes.add_rename(key, value)
    elif action == "count":
        changes.counts[changes.rename.get(key, category)] = int(value)
    elif action == "exclude" and int(key) not in changes.exclude:
        changes.exclude.append(int(key))
    elif action == "merge" and int(value) != int(key):
        changes.add_merge([int(key), int(value)])


def flagging_routes(file: CorrectionsFile) -> APIRouter:
    def from_our_page(request: Request, csrf: Text = "", back: Text = "/") -> str:
        refuse_other_sites(request)
        if not secrets.compare_digest(csrf.encode(), file.form_token.encode()):
            raise HTTPException(403, "This form is out of date. Reload the page.")
        if not back.startswith(("/item?", "/scene?")):
            return "/"
        return back

    routes = APIRouter()

    @routes.post("/flag")
    def flag(
        back: Annotated[str, Depends(from_our_page)], item: Text, reason: Text = "", undo: Text = ""
    ) -> Response:
        with file.changing() as corrections:
            corrections.drop = [name for name in corrections.drop if name != item]
            if not undo:
                corrections.drop.append(item)
            corrections.reasons.pop(item, None)
            if reason.strip() and not undo:
                corrections.reasons[item] = reason.strip()
        return see_other(back)

    @routes.post("/label")
    def label(
        back: Annotated[str, Depends(from_our_page)],
        scene: Text,
        action: Annotated[Literal["rename", "count", "exclude", "merge", "clear"], Form()],
        target: Text = "",
        value: Text = "",
    ) -> Response:
        with file.changing() as corrections:
            if action == "clear":
                corrections.scenes.pop(scene, None)
            else:
                _correct(
                    corrections.scenes.setdefault(scene, SceneCorrections()),
                    action,
                    target,
                    value.strip(),
                )
        return see_other(back)

    return routes
