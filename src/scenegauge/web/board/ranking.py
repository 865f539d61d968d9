"""Which entries a board shows, and in what order."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Select, func, or_, select
from sqlalchemy.orm import Session

from scenegauge.core.jsonio import JsonObject
from scenegauge.web.board.hosted import ALL, Board
from scenegauge.web.board.tables import (
    FULL,
    IS_ENTRY,
    PARTIAL,
    Standing,
    StoredSubmission,
    standing_name,
)


@dataclass(frozen=True)
class BoardView:
    family: str
    sort: str
    order: str
    task: str = ""  # the column that it is ranked by; empty for all tasks


@dataclass(frozen=True, slots=True)
class BoardEntry:
    """One row of a board. The fields are those of its JSON."""

    rank: int | None
    id: str
    name: str
    owner: str | None
    picture_url: str | None
    kind: Literal["entry", "baseline", "blind floor"]
    blind: bool  # one of the entrants whose best is the floor
    partial: bool
    failed: int  # items on which its model failed
    self_reported: bool
    earlier_scorer: bool
    created_s: float
    metrics: JsonObject
    groups: JsonObject  # the same for each task


@dataclass(frozen=True)
class BoardSections:
    full: list[BoardEntry]
    partial: list[BoardEntry]
    baselines: list[BoardEntry]
    earlier: list[BoardEntry]  # entries and baselines whose figures are from another version
    has_more: bool  # on a later page

    def entries(self) -> list[BoardEntry]:
        return [*self.full, *self.partial, *self.baselines, *self.earlier]

    def tasks(self) -> list[str]:
        """Those that get a column. A single one would repeat the whole."""
        names = sorted({task for entry in self.entries() for task in entry.groups})
        if len(names) < 2:
            return []
        return names


def _figures(submission: StoredSubmission, family: str) -> JsonObject:
    """Empty if it has none for that family."""
    if submission.result is None:
        return {}
    figures = dict(submission.result["families"].get(family, {}))
    if figures and "groups" not in figures:
        # Release 0.1.0 kept those of the whole board alone.
        figures["groups"] = submission.result["groups"] if family == ALL else {}
    return figures


def _entry(
    submission: StoredSubmission,
    board: Board,
    family: str,
    rank: int | None = None,
    is_floor: bool = False,
) -> BoardEntry:
    figures = _figures(submission, family)
    owner = submission.owner
    kind: Literal["entry", "baseline", "blind floor"] = "baseline"
    if owner:
        kind = "entry"
    elif is_floor:
        kind = "blind floor"
    return BoardEntry(
        rank=rank,
        id=submission.id,
        name=submission.name,
        owner=owner.name if owner else None,
        picture_url=owner.picture_url if owner else None,
        kind=kind,
        blind=owner is None and submission.name in board.blind_models,
        partial=figures["partial"],
        failed=figures["statuses"].get("failed", 0),
        self_reported=board.suite.self_reported and owner is not None,
        earlier_scorer=submission.version != board.version,
        created_s=submission.created_s,
        metrics=figures["metrics"],
        groups=figures["groups"],
    )


def _count(session: Session, *conditions: Any) -> int:
    return session.scalar(select(func.count()).select_from(Standing).where(*conditions)) or 0


def _ranks(session: Session, conditions: tuple[Any, ...], costs: list[float]) -> dict[float, int]:
    """Rows on a page give each other's ranks; only its best score can be tied on an earlier one."""
    best = min(costs)
    better = _count(session, *conditions, Standing.cost < best)
    up_to_best = _count(session, *conditions, Standing.cost <= best)
    ranks = {best: better + 1}
    for position, cost in enumerate(sorted(each for each in costs if each != best)):
        ranks.setdefault(cost, up_to_best + position + 1)
    return ranks


def tier_entries(
    session: Session, board: Board, view: BoardView, tier: int, start: int, most: int | None
) -> list[BoardEntry]:
    """Those that the board's own scorer scored. Scores that look equal share a rank; partial entries have none."""
    conditions = (
        Standing.board == board.key,
        Standing.version == board.version,
        Standing.family == view.family,
        Standing.metric == standing_name(view.sort, view.task),
        Standing.tier == tier,
    )
    order: list[Any] = [Standing.cost, Standing.created_s]
    if view.order == "worst":
        order = [column.desc() for column in order]
    chosen = (
        select(StoredSubmission, Standing.cost)
        .join(Standing)
        .where(*conditions)
        .order_by(*order)
        .offset(start)
        .limit(most)
        .execution_options(populate_existing=True)
    )
    rows = session.execute(chosen).all()
    ranks = {}
    if rows and tier == FULL:
        ranks = _ranks(session, conditions, [cost for _, cost in rows])
    return [_entry(submission, board, view.family, ranks.get(cost)) for submission, cost in rows]


def _of_other_versions(board: Board, family: str) -> Select[Any]:
    """Ids of published entries, whichever metrics they have."""
    is_here = Standing.board == board.key
    # Two ranges, since the index cannot serve `!=`.
    is_other = or_(
        is_here & (Standing.version < board.version), is_here & (Standing.version > board.version)
    )
    return select(Standing.submission_id).where(is_other, Standing.family == family).distinct()


def count_earlier(session: Session, board: Board, family: str) -> int:
    listed = _of_other_versions(board, family).subquery()
    return session.scalar(select(func.count()).select_from(listed)) or 0


def _earlier_entries(
    session: Session, board: Board, family: str, start: int, most: int | None
) -> list[BoardEntry]:
    """By date: an order by score would be a ranking, perhaps of several scorers."""
    chosen = (
        select(StoredSubmission)
        .where(StoredSubmission.id.in_(_of_other_versions(board, family)))
        .order_by(StoredSubmission.created_s, StoredSubmission.id)
        .offset(start)
        .limit(most)
    )
    return [_entry(each, board, family) for each in session.scalars(chosen)]


def _floor_model(ours: list[StoredSubmission], board: Board, view: BoardView) -> str | None:
    """The best blind entrant; of equals, the first. None until all are scored, as any might be best."""
    current = {each.name: each for each in ours if each.version == board.version}
    costs = {}
    for model in board.blind_models:
        if model not in current:
            return None
        figures = _figures(current[model], view.family)
        metrics = figures["groups"].get(view.task, {}) if view.task else figures["metrics"]
        if estimate := metrics.get(view.sort):
            costs[model] = board.signs[view.sort] * estimate["value"]
    return min(costs, key=costs.__getitem__, default=None)


def _baselines(session: Session, board: Board, view: BoardView) -> list[BoardEntry]:
    stored = select(StoredSubmission).where(~IS_ENTRY, StoredSubmission.board == board.key)
    ours = [each for each in session.scalars(stored) if _figures(each, view.family)]
    floor = _floor_model(ours, board, view)
    return [
        _entry(each, board, view.family, is_floor=each.name == floor)
        for each in sorted(ours, key=lambda each: each.name)
    ]


def sections(
    session: Session, board: Board, view: BoardView, start: int = 0, size: int | None = None
) -> BoardSections:
    """One page of each section, or with no `size` all of it. The baselines are on every page."""
    most = None if size is None else size + 1
    # Read first, so that an entry whose new score comes in just now is found twice, not lost.
    earlier = _earlier_entries(session, board, view.family, start, most)
    full = tier_entries(session, board, view, FULL, start, most)
    partial = tier_entries(session, board, view, PARTIAL, start, most)
    has_more = most in (len(full), len(partial), len(earlier))
    current = {each.id for each in (*full[:size], *partial[:size])}
    earlier = [each for each in earlier[:size] if each.id not in current]
    baselines = _baselines(session, board, view)
    return BoardSections(
        full[:size],
        partial[:size],
        [each for each in baselines if not each.earlier_scorer],
        earlier + [each for each in baselines if each.earlier_scorer],
        has_more,
    )
