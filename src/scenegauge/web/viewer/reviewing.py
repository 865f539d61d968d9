"""The review of each room's objects, and the list of all corrections."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from scenegauge.formats.media.images import encode_image
from scenegauge.questions.correction_entries import CorrectionEntry, entries_of, without
from scenegauge.questions.corrections import Corrections, SceneCorrections
from scenegauge.scans.vocabulary import is_shell
from scenegauge.suites.indoor.review.room_review import ObjectCard
from scenegauge.web.site import PageNumber, link, page, see_other
from scenegauge.web.viewer.correctable import Correctable
from scenegauge.web.viewer.flagging import CorrectionsFile
from scenegauge.web.viewer.paging import Paged

_CORRECTIONS_ON_A_PAGE = 200
Position = Annotated[int, Query(ge=0)]


@dataclass(frozen=True, slots=True)
class _JudgedCard:
    card: ObjectCard
    name: str  # as it is corrected
    entries: list[CorrectionEntry]
    is_reviewed: bool


@dataclass(frozen=True, slots=True)
class _ListedCorrection:
    """A label's has its scene and entry, and a flag its item and reason."""

    is_in_file: bool  # or else only in the benchmark
    scene: str = ""
    entry: CorrectionEntry | None = None
    item: str = ""
    reason: str = ""


def _judged(cards: list[ObjectCard], changes: SceneCorrections) -> list[_JudgedCard]:
    entries = entries_of(changes)
    reviewed = changes.reviewed
    judged = []
    for card in cards:
        key = card.thing.instance_id
        name = changes.name_of(key, card.thing.category)
        own = [each for each in entries if each.concerns(key, (name, card.thing.category))]
        judged.append(_JudgedCard(card, name, own, key in reviewed))
    return judged


def _listed(made: Corrections, others: Corrections, is_in_file: bool) -> list[_ListedCorrection]:
    """Those of `made` that `others` lacks."""
    rows = []
    for scene, changes in made.scenes.items():
        rest = without(changes, others.scenes.get(scene, SceneCorrections()))
        rows += [_ListedCorrection(is_in_file, scene, entry) for entry in entries_of(rest)]
    known = set(others.drop)
    for item in (each for each in made.drop if each not in known):
        rows.append(_ListedCorrection(is_in_file, item=item, reason=made.reasons.get(item, "")))
    return rows


def _jpeg(data: bytes) -> Response:
    return Response(data, media_type="image/jpeg")


class _ReviewPages:
    def __init__(self, file: CorrectionsFile, correctable: Correctable) -> None:
        self._file = file
        self._correctable = correctable

    def _rooms(self, request: Request, number: int) -> Response:
        rooms = self._correctable.rooms
        if not rooms:
            raise HTTPException(404, "There are no rooms here whose objects could be reviewed.")
        if len(rooms) == 1:
            return see_other(link("/review", scene=next(iter(rooms))))
        reviewed = {name: len(each.reviewed) for name, each in self._file.read().scenes.items()}
        paged = Paged.of(list(rooms.items()), number)
        return page(request, "review_rooms.html", paged=paged, reviewed=reviewed)

    def review(self, request: Request, scene: str = "", number: PageNumber = 1) -> Response:
        if not scene:
            return self._rooms(request, number)
        review = self._correctable.required_review(scene)
        changes = self._file.of_scene(scene)
        labels = {
            key: changes.name_of(key, name)
            for key, name in review.labels.items()
            if not is_shell(name)
        }
        return page(
            request,
            "review.html",
            scene=scene,
            cards=_judged(review.cards, changes),
            labels=labels,
            frames=[(position, review.looks.frames[position]) for position in review.looks.at_hand],
            is_benchmark=self._correctable.rooms[scene] is not None,
            here=link("/review", scene=scene),
        )

    def crop(
        self, scene: str, key: Annotated[int, Query(alias="object")], position: Position
    ) -> Response:
        review = self._correctable.required_review(scene)
        thing = review.things.get(key)
        if thing is None or position not in review.looks.best_views(thing):
            raise HTTPException(404, "The scene has no such picture.")
        return _jpeg(encode_image(review.looks.crop(thing, position)))

    def frame(self, scene: str, position: Position) -> Response:
        looks = self._correctable.required_review(scene).looks
        if position not in looks.at_hand:
            raise HTTPException(404, "The scene has no such picture.")
        return _jpeg(encode_image(looks.pixels(position)))

    def corrections(self, request: Request, number: PageNumber = 1) -> Response:
        made = self._file.read()
        lacking = _listed(self._file.recorded, made, is_in_file=False)
        saved = _listed(made, Corrections(), is_in_file=True)
        return page(
            request,
            "corrections.html",
            paged=Paged.of([*lacking, *saved], number, _CORRECTIONS_ON_A_PAGE),
            saved=len(saved),
            lacking=len(lacking),
            rooms=self._correctable.rooms,
            here=link("/corrections", page=number),
        )


def review_routes(file: CorrectionsFile, correctable: Correctable) -> APIRouter:
    pages = _ReviewPages(file, correctable)
    routes = APIRouter()
    routes.get("/review")(pages.review)
    routes.get("/review/crop")(pages.crop)
    routes.get("/review/frame")(pages.frame)
    routes.get("/corrections")(pages.corrections)
    return routes
