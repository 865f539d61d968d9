"""Reports, arranged as rows and columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Literal

from msgspec.structs import replace

from scenegauge.benchmark.exhibits import Metric, TableColumn
from scenegauge.benchmark.pages import figure
from scenegauge.benchmark.report import Report
from scenegauge.benchmark.statistics import MIN_PLACES, Estimate, Estimates
from scenegauge.benchmark.suite_parts.reporting import main_columns
from scenegauge.benchmark.tables.record import (
    ResultCell,
    ResultColumn,
    ResultRow,
    ResultsTable,
    RowKind,
)
from scenegauge.core.errors import ScenegaugeError, unknown_name
from scenegauge.pipeline.tabling.naming import (
    Renaming,
    benchmark_key,
    benchmark_names,
    one_line,
    row_names,
)
from scenegauge.pipeline.tabling.peers import Peers
from scenegauge.pipeline.tabling.reports import Scored

_FLOOR = "Blind floor"


@dataclass(frozen=True)
class _Column:
    peers: Peers
    metric: Metric
    group: str | None
    title: str
    over: str = ""

    def figure_in(self, figures: Report | Estimates) -> Estimate | None:
        if self.group is None:
            return figures.metrics.get(self.metric.name)
        return figures.groups.get(self.group, {}).get(self.metric.name)

    def _merit(self, estimate: Estimate) -> float:
        """At the precision that is shown, so that figures which look alike tie."""
        shown = float(figure(estimate.value, self.metric.decimals))
        if self.metric.ideal is not None:
            return -round(abs(shown - self.metric.ideal), self.metric.decimals)
        if self.metric.higher_is_better:
            return shown
        return -shown

    def best(self) -> list[Scored]:
        found = {entry: self.figure_in(entry.report) for entry in self.peers.ranked()}
        merits = {entry: self._merit(each) for entry, each in found.items() if each is not None}
        top = max(merits.values(), default=0.0)
        return [entry for entry, merit in merits.items() if merit == top]


@dataclass(frozen=True)
class _Figures:
    """What one row has of one benchmark."""

    figures: Report | Estimates
    notes: Sequence[str]
    entry: Scored | None = None  # None for the floor

    @property
    def page(self) -> str | None:
        if self.entry is None or self.entry.page is None:
            return None
        return str(self.entry.page)


@dataclass(frozen=True)
class _Row:
    name: str
    kind: RowKind
    parts: dict[Peers, _Figures]


class _Footnotes:
    """Each text gets a letter, in the order of first use."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}

    def marks(self, notes: Iterable[str]) -> list[str]:
        texts = list(map(one_line, notes))
        for text in texts:
            rounds, letter = divmod(len(self._marks), len(ascii_lowercase))
            self._marks.setdefault(text, ascii_lowercase[letter] * (rounds + 1))
        return sorted({self._marks[text] for text in texts}, key=lambda mark: (len(mark), mark))

    def by_mark(self) -> dict[str, str]:
        return {mark: text for text, mark in self._marks.items()}


def _suite_columns(peers: Peers, breakdown: bool) -> list[_Column]:
    reports = [entry.report for entry in peers.entries]
    groups = sorted({group for report in reports for group in report.groups})
    wanted: Sequence[TableColumn] = main_columns(groups)
    if not breakdown:
        wanted = peers.suite.table_columns(groups, peers.rules)
    metrics = {metric.name: metric for metric in peers.suite.metrics_under(peers.rules)}
    columns = []
    for each in wanted:
        name = each.metric or peers.headline.name
        if name not in metrics:
            raise unknown_name(
                f"metric of the {peers.suite.name} suite for a column:", name, metrics
            )
        title = one_line(each.title) or name
        columns.append(_Column(peers, metrics[name], each.group, title, one_line(each.over)))
    filled = [column for column in columns if any(map(column.figure_in, reports))]
    if not any(each.group is None and each.metric == peers.headline for each in filled):
        filled.insert(0, _Column(peers, peers.headline, None, "Overall"))
    return filled


def _rows(benchmarks: Iterable[Peers], names: Mapping[Scored, str]) -> list[_Row]:
    """The floor, the models in the order given, and the oracles."""
    floor = _Row(_FLOOR, "floor", {})
    rows: dict[str, _Row] = {}
    for entry, name in names.items():
        rows.setdefault(name, _Row(name, "oracle" if entry.is_oracle else "model", {}))
    for peers in benchmarks:
        source = peers.floor_source()
        if source is not None and source.report.blind is not None:
            floor.parts[peers] = _Figures(source.report.blind, peers.floor_notes(source))
        for entry in peers.entries:
            rows[names[entry]].parts[peers] = _Figures(entry.report, peers.notes(entry), entry)
    ordered = sorted(rows.values(), key=lambda row: row.kind == "oracle")
    return [row for row in (floor, *ordered) if row.parts]


def _result_rows(
    rows: Sequence[_Row], columns: Sequence[_Column], footnotes: _Footnotes, has_one_benchmark: bool
) -> Iterator[ResultRow]:
    """The marks and the link of a run go with its row, or with its cell where a row has several runs."""
    winners = [column.best() for column in columns]
    for row in rows:
        cells = []
        for column, best in zip(columns, winners, strict=True):
            part = row.parts.get(column.peers)
            cell = ResultCell(decimals=column.metric.decimals)
            if part is not None:
                estimate = column.figure_in(part.figures)
                cell = replace(cell, estimate=estimate, is_best=part.entry in best)
                if not has_one_benchmark:
                    cell = replace(cell, marks=footnotes.marks(part.notes), page=part.page)
            cells.append(cell)
        made = ResultRow(name=row.name, kind=row.kind, cells=cells)
        if has_one_benchmark:
            (part,) = row.parts.values()
            made = replace(made, marks=footnotes.marks(part.notes), page=part.page)
        yield made


def _arrow(metric: Metric, has_errors: bool) -> Literal["up", "down"] | None:
    if not has_errors or metric.ideal is not None:
        return None
    if metric.higher_is_better:
        return "up"
    return "down"


def _result_columns(columns: Sequence[_Column]) -> list[ResultColumn]:
    has_errors = not all(column.metric.higher_is_better for column in columns)
    return [
        ResultColumn(
            title=column.title,
            over=column.over,
            metric=column.metric.name,
            group=column.group,
            decimals=column.metric.decimals,
            arrow=_arrow(column.metric, has_errors),
        )
        for column in columns
    ]


def _legend(
    benchmarks: Mapping[Peers, str],
    columns: Sequence[_Column],
    rows: Sequence[ResultRow],
    intervals: bool,
) -> Iterator[str]:
    for peers, name in benchmarks.items():
        shown = [column.metric.name for column in columns if column.peers is peers]
        what = f"{peers.standard.report.n:,} items, {peers.scorer_in_words()}"
        if len(set(shown)) == 1:
            what = f"{shown[0]}, {what}"
        yield f"On {name}: {what}."
    cells = [cell for row in rows for cell in row.cells]
    if any(cell.is_best for cell in cells):
        yield "The best of each column is bold."
        ideals = {each.metric.name: each.metric.ideal for each in columns}
        yield from (f"The best {name} is nearest to {at:g}." for name, at in ideals.items() if at)
    if rows[0].kind == "floor":
        senses = dict.fromkeys(each.suite.sense for each in benchmarks if each.floor_source())
        yield f"The blind floor is each column's best baseline without {', or '.join(senses)}."
    if intervals and any(cell.bounds for cell in cells):
        yield "Brackets hold 95% intervals, from resampling places."
    if intervals and not all(cell.bounds for cell in cells if cell.estimate):
        yield f"A figure from fewer than {MIN_PLACES} places has no interval."


def arrange(
    entries: Sequence[Scored], renames: Mapping[str, str], intervals: bool, breakdown: bool
) -> ResultsTable:
    renaming = Renaming(renames)
    names = row_names(entries, renaming)
    benchmarks = {
        Peers([entry for entry in entries if benchmark_key(entry) == key], names): title
        for key, title in benchmark_names(entries, renaming).items()
    }
    renaming.check_all_used()
    if len(benchmarks) == 1:
        columns = _suite_columns(next(iter(benchmarks)), breakdown)
    elif breakdown:
        several = ", ".join(benchmarks.values())
        raise ScenegaugeError(f"--breakdown is for runs of one benchmark; these are of {several}")
    else:
        columns = [_Column(each, each.headline, None, title) for each, title in benchmarks.items()]
    footnotes = _Footnotes()
    rows = list(_result_rows(_rows(benchmarks, names), columns, footnotes, len(benchmarks) == 1))
    cautions = {title: peers.caution() for peers, title in benchmarks.items()}
    return ResultsTable(
        title=", ".join(benchmarks.values()),
        columns=_result_columns(columns),
        rows=rows,
        shows_intervals=intervals,
        footnotes=footnotes.by_mark(),
        legend=list(_legend(benchmarks, columns, rows, intervals)),
        cautions=[one_line(f"On {title}, {text}") for title, text in cautions.items() if text],
    )
