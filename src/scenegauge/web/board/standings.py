"""The boards: as pages, JSON and CSV."""

import csv
import io
from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import FileResponse

from scenegauge.core.jsonio import JsonObject
from scenegauge.formats.tables.spreadsheet import as_cell
from scenegauge.web.board.hosted import ALL, Board, Leaderboard
from scenegauge.web.board.ranking import (
    BoardEntry,
    BoardView,
    count_earlier,
    sections,
    tier_entries,
)
from scenegauge.web.board.submissions import left_today
from scenegauge.web.board.tables import FULL
from scenegauge.web.board.visitors import ChosenBoard, Here, Visitor
from scenegauge.web.site import PageNumber, page

routes = APIRouter()
PAGE_SIZE = 50


def _view(
    board: ChosenBoard, family: str = ALL, sort: str = "", order: Literal["best", "worst"] = "best"
) -> BoardView:
    names = [metric.name for metric in board.metrics]
    if family not in board.families or (sort and sort not in names):
        raise HTTPException(404, "This board has no such split family or metric.")
    return BoardView(family, sort or names[0], order)


ChosenView = Annotated[BoardView, Depends(_view)]


def _everything(site: Leaderboard, board: Board, view: BoardView) -> list[BoardEntry]:
    with site.storage.session() as session:
        return sections(session, board, view).entries()


def about(site: Leaderboard, board: Board) -> JsonObject:
    return {
        "name": board.name,
        "suite": board.suite.name,
        "rules": board.benchmark.manifest.rules,
        "items": board.items,
        "metrics": [metric.name for metric in board.metrics],
        "families": board.families,
        "truth_public": board.truth_public,
        "self_reported": board.suite.self_reported,
        "download_id": board.download_id,
        "deadline": site.settings.deadline,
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
    with site.storage.session() as session:
        shown = sections(session, board, view, (number - 1) * PAGE_SIZE, PAGE_SIZE)
        earlier = count_earlier(session, board, view.family)
        left = 0
        if user:
            left = left_today(session, user, board, site.settings)
    return page(
        request,
        "board.html",
        board=board,
        view=view,
        sections=shown,
        earlier=earlier,
        left=left,
        number=number,
        pages=number + shown.has_more,
    )


@routes.get("/boards/{board}/download")
def download(board: ChosenBoard) -> Response:
    return FileResponse(board.download, filename=f"{board.name}.zip")


@routes.get("/boards/{board}/entries.csv")
def as_csv(site: Here, board: ChosenBoard, view: ChosenView) -> Response:
    plain = ("rank", "name", "owner", "kind", "partial", "self_reported")
    text = io.StringIO()
    figures = [(metric.name, part) for metric in board.metrics for part in ("value", "low", "high")]
    writer = csv.writer(text)
    columns = [name if part == "value" else f"{name}_{part}" for name, part in figures]
    writer.writerow([*plain, *columns, "earlier_scorer"])
    for entry in _everything(site, board, view):
        cells = [
            *(getattr(entry, key) for key in plain),
            *(entry.metrics.get(name, {}).get(part) for name, part in figures),
            entry.earlier_scorer,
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
    entries = [asdict(entry) for entry in _everything(site, board, view)]
    return {**about(site, board), "family": view.family, "entries": entries}
