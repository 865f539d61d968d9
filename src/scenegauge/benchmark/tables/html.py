"""A table as a self-contained page, with links to the reports behind it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

from scenegauge.benchmark.exhibits import Metric
from scenegauge.benchmark.pages import ReportExample, environment
from scenegauge.benchmark.tables.record import ResultsTable, headings

SIGNATURE = r"<!doctype html>.*<title>Results on [^\n]* · scenegauge</title>.*"


@dataclass(frozen=True)
class Tour:
    """What the demo's page shows below its table."""

    audit: Path | None
    model: str  # whose replies the examples show
    run_folder: Path
    headline: Metric
    examples: Sequence[ReportExample]


def _link(target: str | Path, start: Path) -> str:
    return quote(Path(os.path.relpath(target, start)).as_posix())


def write(table: ResultsTable, folder: Path = Path(), tour: Tour | None = None) -> str:
    """Links are relative to `folder`, where the page will lie."""
    return (
        environment()
        .get_template("results.html")
        .render(
            table=table,
            headings=list(headings(table.columns)),
            tour=tour,
            link=partial(_link, start=folder.resolve()),
        )
    )
