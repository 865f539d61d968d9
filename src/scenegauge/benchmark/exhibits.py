"""What a suite hands to reports and the viewer. It is plain data: pages escape every string."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scenegauge.core.arrays import Image
from scenegauge.core.jsonio import JsonObject

Cells = Sequence[str | float | None]  # one row of a table


@dataclass(frozen=True, slots=True)
class Picture:
    pixels: Image
    caption: str = ""
    wide: bool = False  # shown across the page rather than in a row of thumbnails
    # Which of the item's frames it is drawn on, from 0, so that a page can say whether a model got that.
    frame: int | None = None


@dataclass(frozen=True, slots=True)
class Exhibit:
    """One item, drawn."""

    text: str  # the question or sentence
    facts: Sequence[tuple[str, str]] = ()  # label and value: options, truth, reply, how it was read
    pictures: Sequence[Picture] = ()
    videos: Sequence[str] = ()  # paths relative to the run folder
    tables: Sequence["Table"] = ()  # for the viewer alone, such as the steps of an episode


@dataclass(frozen=True, slots=True)
class TableCells:
    """One item in a table of results."""

    question: str | None
    answer: str | float | None
    response: str | None


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    dashed: bool = False


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    lines: Sequence[Line]
    caption: str = ""


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Cells]
    caption: str = ""
    decimals: int = 3
    link_column: int | None = None  # its cells are paths relative to the run folder


@dataclass(frozen=True, slots=True)
class Summary:
    """A suite's additions to a report. `details` goes into `report.json`, the rest onto the page too."""

    details: JsonObject = field(default_factory=dict)
    notes: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    description: str
    higher_is_better: bool = True
    decimals: int = 3
    bounds: tuple[float, float] | None = None  # fixes the axis of its chart
    ideal: float | None = None  # a table's best figure is the one nearest to this
    is_aside: bool = False  # another average of the headline, by which no board ranks
    # What it is the plain share of, if not items. Strata are not weighted, and it gets a table of its own.
    counts: str | None = None


@dataclass(frozen=True, slots=True)
class TableColumn:
    """A column of the table that `compare --to` writes."""

    title: str
    group: str | None = None  # of the report, such as a task; None for all items
    metric: str | None = None  # None for the headline
    over: str = ""  # a heading that it shares with its neighbours
