"""The list of a benchmark's items, and the page of each."""

from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse

from scenegauge.benchmark.exhibits import Exhibit
from scenegauge.benchmark.records import Item
from scenegauge.questions.item_frames import ItemFrames
from scenegauge.questions.records import Question
from scenegauge.web.site import PageNumber, link, page
from scenegauge.web.viewer.catalog import Catalog, Filter, ScoredRun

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


def item_routes(catalog: Catalog) -> APIRouter:
    routes, benchmark, index = APIRouter(), catalog.benchmark, catalog.benchmark.index
    settings = catalog.runs[0].work.job.run.settings if catalog.runs and catalog.runs[0].work.job.run else {}
    frames = lru_cache(maxsize=1)(lambda: ItemFrames(benchmark, settings.get("frames"), settings.get("image_size")))
    editable = catalog.suite.build_settings(catalog.job.rules).__struct_fields__
    shared: dict[str, Any] = {"catalog": catalog, "metric": catalog.metric, "manifest": benchmark.manifest}

    def row_of(name: str) -> int:
        if name not in index.row_of:
            raise HTTPException(404, f"No item has the id {name!r}.")
        return index.row_of[name]

    def shown_frames(item: Item) -> list[int]:
        if not isinstance(item, Question) or settings.get("blind") or not frames().are_at_hand(item):
            return []
        return (
            frames().positions(item)
            if not (item.frame_count and settings.get("frames"))
            else list(range(item.frame_count))
        )

    def drawn(row: int, item: Item, run: ScoredRun | None) -> Exhibit:
        answer = benchmark.answers_at([row])[0] if benchmark.has_answers else None
        prediction = run.work.predictions.cases([row])[0].prediction if run else None
        return catalog.suite.draw(benchmark, item, answer, prediction, run.work.job if run else catalog.job)

    @routes.get("/")
    def listing(request: Request, chosen: Chosen, number: PageNumber = 1) -> Response:
        rows = catalog.rows(chosen)
        shown = rows[(number - 1) * PAGE_SIZE :][:PAGE_SIZE].tolist()
        return page(
            request,
            "items.html",
            **shared,
            entries=list(zip(shown, benchmark.items_at(shown), strict=True)),
            query=asdict(chosen),
            total=len(rows),
            number=number,
            pages=max(1, -(-len(rows) // PAGE_SIZE)),
            tasks=sorted(index.task.names),
            scenes=index.scene.names[:_SCENES_SUGGESTED],
        )

    @routes.get("/item")
    def one(request: Request, name: Annotated[str, Query(alias="id")], chosen: Chosen) -> Response:
        row, rows, query = row_of(name), catalog.rows(chosen), asdict(chosen)
        (item,), place = benchmark.items_at([row]), catalog.place(row, chosen)
        exhibits = [drawn(row, item, run) for run in catalog.runs] or [drawn(row, item, None)]
        exhibits[1:] = [_without_repeats(each, exhibits[0]) for each in exhibits[1:]]

        def neighbour(step: int) -> str | None:
            is_there = place is not None and 0 <= place + step < len(rows)
            return link("/item", id=index.ids[rows[(place or 0) + step]], **query) if is_there else None

        evidence: dict[str, Any] = benchmark.answers_at([row])[0].evidence if benchmark.has_answers else {}
        return page(
            request,
            "item.html",
            **shared,
            item=item,
            row=row,
            exhibits=exhibits,
            frames=shown_frames(item),
            control=settings.get("control"),
            place=place,
            total=len(rows),
            earlier=neighbour(-1),
            later=neighbour(1),
            back=link("/", **query, page=None if place is None or place < PAGE_SIZE else place // PAGE_SIZE + 1),
            here=link("/item", id=name, **query),
            can_flag="corrections_file" in editable,
            labels=catalog.suite.labels_of(benchmark, item, evidence),
        )

    @routes.get("/frame")
    def frame(name: Annotated[str, Query(alias="id")], position: int) -> Response:
        (item,) = benchmark.items_at([row_of(name)])
        positions = shown_frames(item)
        if position not in positions:
            raise HTTPException(404, "The item has no such frame.")
        data = frames().at(item, positions)[positions.index(position)]
        return Response(data, media_type="image/png" if data.startswith(b"\x89PNG") else "image/jpeg")

    @routes.get("/runs/{number}/{name:path}")
    def replay(number: int, name: str) -> Response:
        folder = catalog.runs[number].work.predictions.source.resolve() if 0 <= number < len(catalog.runs) else None
        path = Path(folder or "", name).resolve()
        if folder is None or path.suffix != ".mp4" or not path.is_relative_to(folder) or not path.is_file():
            raise HTTPException(404, "No such replay.")
        return FileResponse(path)

    return routes
