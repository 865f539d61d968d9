"""The file that `build --corrections` reads, and the flagging of questions in it."""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from threading import Lock
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from filelock import FileLock

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import convert, to_plain, write_json
from scenegauge.core.seeding import digest_of
from scenegauge.questions.correction_entries import CorrectionEntry, entries_of
from scenegauge.questions.corrections import Corrections, SceneCorrections, read_corrections
from scenegauge.web.site import refuse_other_sites, see_other

Text = Annotated[str, Form(max_length=500)]
_PAGES_WITH_FORMS = ("/item?", "/scene?", "/review?", "/corrections")


class CorrectionsFile:
    """It starts from the corrections that the benchmark was built with, so that a rebuild keeps those too."""

    def __init__(self, path: Path, recorded: Corrections) -> None:
        if path.suffix.lower() != ".json":
            raise InputError(
                path, "the viewer writes corrections as JSON; give a name that ends in .json"
            )
        self.path = path
        self.recorded = recorded
        self._lock = Lock()
        # It ties a form to this file, through a restart too. Other sites are kept out by their origin.
        self.form_token = digest_of(str(path.resolve()))
        self.read()

    def read(self) -> Corrections:
        if self.path.exists():
            return read_corrections(self.path)
        return deepcopy(self.recorded)

    def of_scene(self, scene: str) -> SceneCorrections:
        return self.read().scenes.get(scene, SceneCorrections())

    def entries(self, scene: str) -> list[CorrectionEntry]:
        return entries_of(self.of_scene(scene))

    @contextmanager
    def changing(self) -> Iterator[Corrections]:
        """Nothing is written if the block fails. A viewer of the scenes may be at the same file."""
        try:
            with self._lock, FileLock(self.path.with_name(f".{self.path.name}.lock")):
                corrections = self.read()
                yield corrections
                for scene in [n for n, each in corrections.scenes.items() if not to_plain(each)]:
                    del corrections.scenes[scene]
                write_json(self.path, convert(to_plain(corrections), Corrections, self.path))
        except OSError as error:
            cause = f"cannot be written ({error.strerror}); give another file with --corrections"
            raise InputError(self.path, cause) from None


def form_check(file: CorrectionsFile) -> Callable[..., str]:
    """A dependency that refuses a foreign form, and gives the address to go back to."""

    def from_our_page(
        request: Request, csrf: Text = "", back: Annotated[str, Form(max_length=4000)] = "/"
    ) -> str:
        refuse_other_sites(request)
        if csrf != file.form_token:
            raise HTTPException(403, "This form is for another corrections file. Reload the page.")
        if not back.startswith(_PAGES_WITH_FORMS):
            return "/"
        return back

    return from_our_page


def flagging_routes(file: CorrectionsFile, item_ids: Container[str]) -> APIRouter:
    routes = APIRouter()

    @routes.post("/flag")
    def flag(
        back: Annotated[str, Depends(form_check(file))],
        item: Text,
        reason: Text = "",
        undo: Text = "",
    ) -> Response:
        with file.changing() as corrections:
            if not (undo or item in item_ids or item in file.recorded.drop):
                raise HTTPException(400, f"No item has the id {item!r}, so nothing was flagged.")
            corrections.drop = [name for name in corrections.drop if name != item]
            if not undo:
                corrections.drop.append(item)
            corrections.reasons.pop(item, None)
            if reason.strip() and not undo:
                corrections.reasons[item] = reason.strip()
        return see_other(back)

    return routes
