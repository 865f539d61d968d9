"""The list of a benchmark's items, and the page of each."""

import math
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse

from scenegauge.benchmark.exhibits import Exhibit
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.records import Answer, Item
from scenegauge.benchmark.twins import VariantNotes
from scenegauge.core.settings import as_recorded
from scenegauge.questions.chat_predictor import AskSettings
from scenegauge.questions.item_frames import ItemFrames
from scenegauge.questions.records import Question
from scenegauge.web.site import PageNumber, link, page
from scenegauge.web.viewer.catalog import Catalog, Filter
from scenegauge.web.viewer.flagging import CorrectionsFile

PAGE_SIZE = 50
_SCENES_SUGGESTED = 100
Chosen = Annotated[Filter, Depends()]


def _without_repeats(exhibit: Exhibit, first: Exhibit) -> Exhibit:
    """The second run's exhibit, less the pictures that the first has too."""
    same = [each.pixels for each in first.pictures]
    own = [
        each
        for each in exhibit.pictures
        if not any(p.shape == each.pixels.shape and (p == each.pixels).all() for p in same)
    ]
    return replace(exhibit, pictures=own)


@dataclass(frozen=True, slots=True)
class _ShownItem:
    row: int
    item: Item
    answer: Answer | None
    exhibits: list[Exhibit]
    frames: list[int]  # positions


class _ItemPages:
    def __init__(self, catalog: Catalog, corrections: CorrectionsFile) -> None:
        self._catalog = catalog
        self._corrections = corrections
        self._benchmark = catalog.benchmark
        self._index = catalog.benchmark.index
        self._asked = AskSettings()
        run = None
        if catalog.runs:
            run = catalog.runs[0].work.job.run
        if run and issubclass(catalog.suite.item_type, Question):
            self._asked = as_recorded(self._asked, run.settings)
        self._frames = ItemFrames(self._benchmark, self._asked.frames, self._asked.image_size)

    def _page(self, request: Request, name: str, **values: Any) -> Response:
        catalog = self._catalog
        return page(
            request,
            name,
            catalog=catalog,
            metric=catalog.metric,
            manifest=self._benchmark.manifest,
            **values,
        )

    def _row_of(self, name: str) -> int:
        if name not in self._index.row_of:
            raise HTTPException(404, f"No item has the id {name!r}.")
        return self._index.row_of[name]

    def _shown_frames(self, item: Item) -> list[int]:
        if (
            not isinstance(item, Question)
            or self._asked.blind
            or not self._frames.are_at_hand(item)
        ):
            return []
        if item.frame_count and self._asked.frames:
            return list(range(item.frame_count))
        return self._frames.positions(item)

    def _exhibits(self, row: int, item: Item, answer: Answer | None) -> list[Exhibit]:
        """One for each run, or one of the item alone."""
        draw = partial(self._catalog.suite.draw, self._benchmark, item, answer)
        works = [run.work for run in self._catalog.runs]
        if not works:
            return [draw(None, self._catalog.job)]
        first, *others = (
            draw(work.predictions.cases([row])[0].prediction, work.job) for work in works
        )
        return [first, *(_without_repeats(each, first) for each in others)]

    def _shown(self, row: int) -> _ShownItem:
        (item,) = self._benchmark.items_at([row])
        answer = None
        if self._benchmark.has_answers:
            answer = self._benchmark.answers_at([row])[0]
        exhibits = self._exhibits(row, item, answer)
        return _ShownItem(row, item, answer, exhibits, self._shown_frames(item))

    def _pair(self, own: _ShownItem) -> list[_ShownItem]:
        """Both twins, in one order on the page of either. Empty for an item that has none."""
        row = int(self._benchmark.twins[own.row])
        if row == ABSENT:
            return []
        return sorted([own, self._shown(row)], key=lambda shown: shown.row)

    def _neighbour(self, chosen: Filter, place: int | None, step: int) -> str | None:
        rows = self._catalog.rows(chosen)
        if place is None or not 0 <= place + step < len(rows):
            return None
        return link("/item", id=self._index.ids[rows[place + step]], **asdict(chosen))

    def listing(self, request: Request, chosen: Chosen, number: PageNumber = 1) -> Response:
        rows = self._catalog.rows(chosen)
        shown = rows[(number - 1) * PAGE_SIZE :][:PAGE_SIZE].tolist()
        return self._page(
            request,
            "items.html",
            entries=list(zip(shown, self._benchmark.items_at(shown), strict=True)),
            query=asdict(chosen),
            total=len(rows),
            number=number,
            pages=max(1, math.ceil(len(rows) / PAGE_SIZE)),
            tasks=sorted(self._index.task.names),
            scenes=self._index.scene.names[:_SCENES_SUGGESTED],
        )

    def one(
        self, request: Request, name: Annotated[str, Query(alias="id")], chosen: Chosen
    ) -> Response:
        catalog = self._catalog
        row = self._row_of(name)
        shown = self._shown(row)
        place = catalog.place(row, chosen)
        page_number = None
        if place is not None and place >= PAGE_SIZE:
            page_number = place // PAGE_SIZE + 1
        return self._page(
            request,
            "item.html",
            item=shown.item,
            row=row,
            exhibits=shown.exhibits,
            frames=shown.frames,
            pair=self._pair(shown),
            are_copies=VariantNotes.of(self._benchmark.manifest.notes).are_copies,
            control=self._asked.control,
            place=place,
            total=len(catalog.rows(chosen)),
            earlier=self._neighbour(chosen, place, -1),
            later=self._neighbour(chosen, place, 1),
            back=link("/", **asdict(chosen), page=page_number),
            here=link("/item", id=name, **asdict(chosen)),
            can_flag="corrections_file"
            in catalog.suite.build_settings(catalog.job.rules).__struct_fields__,
            labels=catalog.suite.labels_of(
                self._benchmark, shown.item, shown.answer.evidence if shown.answer else {}
            ),
        )

    def frame(self, name: Annotated[str, Query(alias="id")], position: int) -> Response:
        (item,) = self._benchmark.items_at([self._row_of(name)])
        positions = self._shown_frames(item)
        if not isinstance(item, Question) or position not in positions:
            raise HTTPException(404, "The item has no such frame.")
        data = self._frames.at(item, positions)[positions.index(position)]
        return Response(
            data, media_type="image/png" if data.startswith(b"\x89PNG") else "image/jpeg"
        )

    def replay(self, number: int, name: str) -> Response:
        if 0 <= number < len(self._catalog.runs):
            folder = self._catalog.runs[number].work.predictions.source.resolve()
            path = (folder / name).resolve()
            if path.suffix == ".mp4" and path.is_relative_to(folder) and path.is_file():
                return FileResponse(path)
        raise HTTPException(404, "No such replay.")


def item_routes(catalog: Catalog, corrections: CorrectionsFile) -> APIRouter:
    pages = _ItemPages(catalog, corrections)
    routes = APIRouter()
    routes.get("/")(pages.listing)
    routes.get("/item")(pages.one)
    routes.get("/frame")(pages.frame)
    routes.get("/runs/{number}/{name:path}")(pages.replay)
    return routes
