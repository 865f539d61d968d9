"""The boards: as pages, JSON and CSV."""

import csv
import io
from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse

from scenegauge.core.jsonio import JsonObject
from scenegauge.formats.tables.spreadsheet import as_cell
from scenegauge.web.board.allowance import allowance, when_next
from scenegauge.web.board.hosted import ALL, Board, Leaderboard
from scenegauge.web.board.ranking import (
    BoardSections,
    BoardView,
    count_earlier,
    sections,
    tier_entries,
)
from scenegauge.web.board.run_zips import MAX_ZIP_MEMBERS
from scenegauge.web.board.tables import FULL, standing_name
from scenegauge.web.board.uploads import MAX_FILES
from scenegauge.web.board.visitors import ChosenBoard, Here, Visitor
from scenegauge.web.site import PageNumber, page

routes = APIRouter()
PAGE_SIZE = 50


def _view(
    board: ChosenBoard,
    family: str = ALL,
    sort: str = "",
    order: Literal["best", "worst"] = "best",
    task: str = "",
) -> BoardView:
    names = [metric.name for metric in board.metrics]
    if family not in board.families or (sort and sort not in names):
        raise HTTPException(404, "This board has no such split family or metric.")
    return BoardView(family, sort or names[0], order, task)


ChosenView = Annotated[BoardView, Depends(_view)]


def _sections(
    site: Leaderboard, board: Board, view: BoardView, start: int = 0, size: int | None = None
) -> BoardSections:
    with site.storage.session() as session:
        found = sections(session, board, view, start, size)
    if view.task and view.task not in found.tasks():
        raise HTTPException(404, "This board has no figures for such a task.")
    return found


def about(site: Leaderboard, board: Board) -> JsonObject:
    return {
        "name": board.name,
        "title": board.title,
        "former_names": board.former_names,
        "suite": board.suite.name,
        "rules": board.benchmark.manifest.rules,
        "items": board.download.items,
        "scored_items": len(board.scored_rows),
        "metrics": [metric.name for metric in board.metrics],
        "families": board.families,
        "truth_public": board.download.truth_public,
        "self_reported": board.suite.self_reported,
        "download_id": board.download.copy_id,
        "download_ids": list(dict.fromkeys(each.copy_id for each in board.contest.served)),
        "deadline": site.settings.deadline,
        "publish_after_deadline": site.settings.publish_after_deadline,
        "daily_quota": site.settings.daily_quota,
        "max_upload_bytes": site.settings.max_upload_bytes,
    }


@routes.get("/")
def home(request: Request, site: Here) -> Response:
    with site.storage.session() as session:
        leaders = {
            name: tier_entries(session, board, _view(board), FULL, 0, 3)
            for name, board in site.boards.items()
        }
        earlier = {name: count_earlier(session, board, ALL) for name, board in site.boards.items()}
    return page(request, "home.html", leaders=leaders, earlier=earlier)


@routes.get("/boards/{board}")
def board_page(
    request: Request,
    site: Here,
    board: ChosenBoard,
    view: ChosenView,
    user: Visitor,
    number: PageNumber = 1,
) -> Response:
    shown = _sections(site, board, view, (number - 1) * PAGE_SIZE, PAGE_SIZE)
    with site.storage.session() as session:
        earlier = count_earlier(session, board, view.family)
        allowed = None
        if user:
            allowed = allowance(session, user, board, site.settings)
    return page(
        request,
        "board.html",
        board=board,
        view=view,
        sections=shown,
        earlier=earlier,
        allowed=allowed,
        when_next=when_next,
        most_files=MAX_FILES,
        most_zip_members=MAX_ZIP_MEMBERS,
        number=number,
        pages=number + shown.has_more,
    )


@routes.get("/boards/{board}/download")
def download(board: ChosenBoard) -> Response:
    return FileResponse(board.download.path, filename=f"{board.name}.zip")


@routes.get("/boards/{board}/scored-items.txt")
def scored_items(board: ChosenBoard) -> Response:
    return PlainTextResponse("".join(f"{name}\n" for name in board.scored_ids))


@routes.get("/boards/{board}/entries.csv")
def as_csv(site: Here, board: ChosenBoard, view: ChosenView) -> Response:
    found = _sections(site, board, view)
    names = [metric.name for metric in board.metrics]
    plain = ("rank", "name", "owner", "kind", "partial", "self_reported")
    figures = [(name, part) for name in names for part in ("value", "low", "high")]
    by_task = [(task, name) for name in names for task in found.tasks()]
    header = [
        *plain,
        *(name if part == "value" else f"{name}_{part}" for name, part in figures),
        "earlier_scorer",
        "failed",
        *(standing_name(name, task) for task, name in by_task),
    ]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_cell, header))
    for entry in found.entries():
        cells = [
            *(getattr(entry, key) for key in plain),
            *(entry.metrics.get(name, {}).get(part) for name, part in figures),
            entry.earlier_scorer,
            entry.failed,
            *(entry.groups.get(task, {}).get(name, {}).get("value") for task, name in by_task),
        ]
        writer.writerow(map(as_cell, cells))
    return Response(
        text.getvalue(),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{board.name}.csv"'},
    )


@routes.get("/api/boards")
def boards(site: Here) -> JsonObject:
    return {"boards": [about(site, board) for board in site.boards.values()]}


@routes.get("/api/boards/{board}")
def as_json(site: Here, board: ChosenBoard, view: ChosenView) -> JsonObject:
    entries = [asdict(entry) for entry in _sections(site, board, view).entries()]
    return {**about(site, board), "family": view.family, "entries": entries}
