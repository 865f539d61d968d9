"""The list of a benchmark's items, and the page of each."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse

from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.twins import VariantNotes
from scenegauge.web.site import PageNumber, link, page
from scenegauge.web.viewer.catalog import Catalog, Filter, Listing
from scenegauge.web.viewer.flagging import CorrectionsFile
from scenegauge.web.viewer.paging import PAGE_SIZE, Paged
from scenegauge.web.viewer.shown_item import ShownItem, shown_item

_SCENES_SUGGESTED = 100
Chosen = Annotated[Filter, Depends()]
ItemId = Annotated[str, Query(alias="id")]


def _image(data: bytes) -> Response:
    return Response(data, media_type="image/png" if data.startswith(b"\x89PNG") else "image/jpeg")


class _ItemPages:
    def __init__(self, catalog: Catalog, corrections: CorrectionsFile) -> None:
        self._catalog = catalog
        self._corrections = corrections
        self._benchmark = catalog.benchmark
        self._index = catalog.benchmark.index
        self._own = catalog.suite.input_replay(catalog.benchmark, None)
        if catalog.runs:
            self._own = catalog.runs[0].inputs

    def _page(self, request: Request, name: str, chosen: Filter, **values: Any) -> Response:
        return page(
            request,
            name,
            catalog=self._catalog,
            metric=self._catalog.metric_of(chosen),
            manifest=self._benchmark.manifest,
            can_flag=self._catalog.can_flag,
            query=asdict(chosen),
            **values,
        )

    def _row_of(self, name: str) -> int:
        if name not in self._index.row_of:
            raise HTTPException(404, f"No item has the id {name!r}.")
        return self._index.row_of[name]

    def _flags(self) -> dict[str, str]:
        """Id -> the reason given. They are read anew, since any page may have changed them."""
        made = self._corrections.read()
        return {name: made.reasons.get(name, "") for name in made.drop}

    def _pair(self, own: ShownItem) -> list[ShownItem]:
        """Both twins, in one order on the page of either. Empty for an item that has none."""
        row = int(self._benchmark.twins[own.row])
        if row == ABSENT:
            return []
        return sorted([own, shown_item(self._catalog, row, self._own)], key=lambda each: each.row)

    def _address(self, row: int | None, chosen: Filter) -> str | None:
        if row is None:
            return None
        return link("/item", id=self._index.ids[row], **asdict(chosen))

    def _place_to_return_to(self, listing: Listing, name: str) -> int | None:
        """That of the item, or of the one that took its place when it left the list."""
        if name not in self._index.row_of or not len(listing.rows):
            return None
        return min(listing.place_near(self._index.row_of[name]), len(listing.rows) - 1)

    def listing(
        self, request: Request, chosen: Chosen, number: PageNumber = 1, at: str = ""
    ) -> Response:
        flags = self._flags()
        listing = self._catalog.listing(chosen, flags)
        places = range(len(listing.rows))
        # The last page may have gone with its last flag.
        number = min(number, Paged.of(places, number).pages)
        current = None
        if (place := self._place_to_return_to(listing, at)) is not None:
            number = place // PAGE_SIZE + 1
            current = int(listing.rows[place])
        paged = Paged.of(places, number)
        shown = [int(listing.rows[place]) for place in paged.rows]
        return self._page(
            request,
            "items.html",
            chosen,
            entries=list(zip(shown, self._benchmark.items_at(shown), strict=True)),
            flags=flags,
            current=current,
            total=paged.total,
            left_out=int((~self._catalog.covered).sum()),
            number=number,
            pages=paged.pages,
            tasks=sorted(self._index.task.names),
            scenes=self._index.scene.names[:_SCENES_SUGGESTED],
        )

    def one(self, request: Request, name: ItemId, chosen: Chosen) -> Response:
        catalog = self._catalog
        row = self._row_of(name)
        listing = catalog.listing(chosen, self._flags() if chosen.flagged else ())
        shown = shown_item(catalog, row, self._own)
        earlier, later = listing.neighbours(row)
        evidence = shown.answer.evidence if shown.answer else {}
        return self._page(
            request,
            "item.html",
            chosen,
            item=shown.item,
            shown=shown,
            pair=self._pair(shown),
            are_copies=VariantNotes.of(self._benchmark.manifest.notes).are_copies,
            place=listing.place(row),
            total=len(listing.rows),
            earlier=self._address(earlier, chosen),
            later=self._address(later, chosen),
            back=link("/", **asdict(chosen), at=name),
            here=self._address(row, chosen),
            labels=catalog.suite.labels_of(self._benchmark, shown.item, evidence),
        )

    def frame(self, name: ItemId, position: int) -> Response:
        (item,) = self._benchmark.items_at([self._row_of(name)])
        data = self._own.own_image(item, position)
        if data is None:
            raise HTTPException(404, "The item has no such frame.")
        return _image(data)

    def given_frame(self, name: ItemId, run: int, place: int) -> Response:
        row = self._row_of(name)
        if 0 <= run < len(self._catalog.runs):
            scored = self._catalog.runs[run]
            (case,) = scored.work.predictions.cases([row])
            given = scored.inputs.given(case.item, case.prediction)
            if 0 <= place < len(given.frames):
                return _image(scored.inputs.given_image(case.item, case.prediction, place))
        raise HTTPException(404, "The model was given no such picture.")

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
    routes.get("/given")(pages.given_frame)
    routes.get("/runs/{number}/{name:path}")(pages.replay)
    return routes
