"""A table of results as plain data. Its texts are raw, and each writer escapes them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

import msgspec

from scenegauge.benchmark.pages import figure
from scenegauge.benchmark.statistics import Estimate

RowKind = Literal["model", "oracle", "floor"]
NO_FIGURE = "\N{EN DASH}"


class ResultColumn(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    over: str = ""  # a heading that it shares with its neighbours
    metric: str
    group: str | None = None
    decimals: int
    arrow: Literal["up", "down"] | None = None  # the better way, in a table that has errors

    @property
    def full_title(self) -> str:
        return f"{self.over} {self.title}".strip()

    @property
    def arrow_text(self) -> str:
        return {"up": " ↑", "down": " ↓", None: ""}[self.arrow]


class ResultCell(msgspec.Struct, frozen=True, kw_only=True):
    estimate: Estimate | None = None
    decimals: int
    is_best: bool = False
    marks: list[str] = []  # in a table of several benchmarks, where a cell is a run
    page: str | None = None  # the report of that run

    @property
    def text(self) -> str:
        if self.estimate is None:
            return NO_FIGURE
        return figure(self.estimate.value, self.decimals)

    @property
    def bounds(self) -> str:
        """Empty where there is no interval."""
        if self.estimate is None or self.estimate.low is None:
            return ""
        low = figure(self.estimate.low, self.decimals)
        high = figure(self.estimate.high, self.decimals)
        return f"[{low}, {high}]"


class ResultRow(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    kind: RowKind
    cells: list[ResultCell]
    marks: list[str] = []
    page: str | None = None  # its report


class ResultsTable(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    columns: list[ResultColumn]
    rows: list[ResultRow]
    shows_intervals: bool
    footnotes: dict[str, str]  # mark -> what differs
    legend: list[str]  # how to read the figures
    cautions: list[str]  # what holds for every row


def headings(columns: Sequence[ResultColumn]) -> Iterator[tuple[str, int]]:
    """Each shared heading, empty ones too, with the number of columns under it."""
    for over, under in groupby(columns, lambda column: column.over):
        yield over, len(list(under))
