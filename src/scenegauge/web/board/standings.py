"""The boards: as pages, JSON and CSV."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import FileResponse
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from scenegauge.core.jsonio import JsonObject
from scenegauge.formats.tables.spreadsheet import as_cell
from scenegauge.web.board.hosted import ALL, Board, Leaderboard
from scenegauge.web.board.submissions import left_today
from scenegauge.web.board.tables import FULL, PARTIAL, Standing, StoredSubmission
from scenegauge.web.board.visitors import ChosenBoard, Here, Visitor
from scenegauge.web.site import PageNumber, page

routes = APIRouter()
PAGE_SIZE = 50


@dataclass(frozen=True)
class BoardView:
    family: str
    sort: str
    order: str


def _view(
    board: ChosenBoard, family: str = ALL, sort: str = "", order: Literal["best", "worst"] = "best"
) -> BoardView:
    names = [metric.name for metric in board.suite.metrics]
    if family not in board.families or (sort and sort not in names):
        raise HTTPException(404, "This board has no such split family or metric.")
    return BoardView(family, sort or names[0], order)


ChosenView = Annotated[BoardView, Depends(_view)]


def _entry(submission: StoredSubmission, board: Board, family: str, rank: int | None) -> JsonObject:
    result = (submission.result or {})["families"][family]
    owner = submission.owner
    if owner:
        kind = "entry"
    elif submission.name == f"baseline:{board.suite.floor_baseline}":
        kind = "blind floor"
    else:
        kind = "baseline"
    return {
        "rank": rank,
        "id": submission.id,
        "name": submission.name,
        "owner": owner.name if owner else None,
        "picture_url": owner.picture_url if owner else None,
        "kind": kind,
        "partial": result["partial"],
        "self_reported": board.suite.self_reported and owner is not None,
        "created_s": submission.created_s,
        "metrics": result["metrics"],
    }


def _conditions(board: Board, view: BoardView, tier: int) -> tuple[Any, ...]:
    return (
        Standing.board == board.name,
        Standing.family == view.family,
        Standing.metric == view.sort,
        Standing.tier == tier,
    )


def _count(session: Session, *conditions: Any) -> int:
    return session.scalar(select(func.count()).select_from(Standing).where(*conditions)) or 0


def _tier(
    session: Session, board: Board, view: BoardView, tier: int, start: int, most: int | None
) -> list[JsonObject]:
    """Equal scores share a rank; partial entries have none."""
    conditions = _conditions(board, view, tier)
    is_reversed = view.order == "worst"
    order = [
        column.desc() if is_reversed else column for column in (Standing.cost, Standing.created_s)
    ]
    chosen = (
        select(Standing.submission_id, Standing.cost)
        .where(*conditions)
        .order_by(*order)
        .offset(start)
        .limit(most)
    )
    costs = {name: cost for name, cost in session.execute(chosen)}  # noqa: C416 - rows are not pairs to a type checker
    if not costs:
        return []
    # Rows on this page give each other's ranks; only its best score can be tied on an earlier one.
    ordered = sorted(costs.values())
    better, up_to_best = (
        _count(session, *conditions, test)
        for test in (Standing.cost < ordered[0], Standing.cost <= ordered[0])
    )
    ranks: dict[float, int] = {ordered[0]: better + 1}
    for position, cost in enumerate(each for each in ordered if each != ordered[0]):
        ranks.setdefault(cost, up_to_best + position + 1)
    listed = select(StoredSubmission).where(
        StoredSubmission.id.in_(chosen.with_only_columns(Standing.submission_id))
    )
    found = {each.id: each for each in session.scalars(listed) if each.result and each.public}
    return [
        _entry(found[name], board, view.family, ranks[cost] if tier == FULL else None)
        for name, cost in costs.items()
        if name in found
    ]


def _baselines(session: Session, board: Board, view: BoardView) -> list[JsonObject]:
    ours = session.scalars(
        select(StoredSubmission).where(
            StoredSubmission.owner_id.is_(None), StoredSubmission.board == board.name
        )
    )
    scored = [each for each in ours if each.result and view.family in each.result["families"]]
    return [
        _entry(each, board, view.family, None)
        for each in sorted(scored, key=lambda each: each.name)
    ]


def _everything(site: Leaderboard, board: Board, view: BoardView) -> list[JsonObject]:
    with site.storage.session() as session:
        tiers = (_tier(session, board, view, tier, 0, None) for tier in (FULL, PARTIAL))
        return [*(entry for tier in tiers for entry in tier), *_baselines(session, board, view)]


def about(site: Leaderboard, board: Board) -> JsonObject:
    return {
        "name": board.name,
        "suite": board.suite.name,
        "rules": board.benchmark.manifest.rules,
        "items": board.items,
        "metrics": [metric.name for metric in board.suite.metrics],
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
            name: _tier(session, board, _view(board), FULL, 0, 3)
            for name, board in site.boards.items()
        }
    return page(request, "home.html", leaders=leaders)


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
        start = (number - 1) * PAGE_SIZE
        full, partial = (
            _tier(session, board, view, tier, start, PAGE_SIZE + 1) for tier in (FULL, PARTIAL)
        )
        sections: Sequence[list[JsonObject]] = (
            full[:PAGE_SIZE],
            partial[:PAGE_SIZE],
            _baselines(session, board, view),
        )
        left = 0
        if user:
            left = left_today(session, user, board, site.settings)
    pages = number + (max(len(full), len(partial)) > PAGE_SIZE)
    return page(
        request,
        "board.html",
        board=board,
        view=view,
        sections=sections,
        left=left,
        number=number,
        pages=pages,
    )


@routes.get("/boards/{board}/download")
def download(board: ChosenBoard) -> Response:
    return FileResponse(board.download, filename=f"{board.name}.zip")


@routes.get("/boards/{board}/entries.csv")
def as_csv(site: Here, board: ChosenBoard, view: ChosenView) -> Response:
    plain = ("rank", "name", "owner", "kind", "partial", "self_reported")
    text = io.StringIO()
    figures = [
        (metric.name, part) for metric in board.suite.metrics for part in ("value", "low", "high")
    ]
    writer = csv.writer(text)
    writer.writerow(
        [*plain, *(name if part == "value" else f"{name}_{part}" for name, part in figures)]
    )
    for entry in _everything(site, board, view):
        cells = [
            *(entry[key] for key in plain),
            *(entry["metrics"].get(name, {}).get(part) for name, part in figures),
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
    return {**about(site, board), "family": view.family, "entries": _everything(site, board, view)}
