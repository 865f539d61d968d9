"""Self-contained HTML pages: the report and the audit."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from scenegauge.benchmark.charts import COLOURS, Axis, Plot
from scenegauge.benchmark.exhibits import Exhibit, Metric, Picture, Summary
from scenegauge.benchmark.jobs import Findings
from scenegauge.benchmark.records import Outcome
from scenegauge.benchmark.report import Report
from scenegauge.benchmark.statistics import Estimate
from scenegauge.core.image_sizes import size_within


@dataclass(frozen=True)
class ReportExample:
    title: str
    scene: str
    outcome: Outcome
    exhibit: Exhibit


def figure(value: float | str | None, decimals: int = 3) -> str:
    """A table cell: whole numbers and text as they are, other numbers rounded."""
    if value is None:
        return "-"
    if isinstance(value, str | int):
        if not isinstance(value, int):
            return value
        return f"{value:,}"
    if abs(value) < 1e6:
        return f"{value:.{decimals}f}"
    return f"{value:.2e}"


def interval(estimate: Estimate, decimals: int) -> str:
    if estimate.low is None:
        return ""
    return f"{figure(estimate.low, decimals)} to {figure(estimate.high, decimals)}"


def _data_url(picture: Picture) -> str:
    from scenegauge.formats.media.frame_images import resize_color
    from scenegauge.formats.media.images import encode_image

    height, width = picture.pixels.shape[:2]
    size = size_within((width, height), 1200 if picture.wide else 560)
    data = encode_image(resize_color(picture.pixels, size), ".jpg", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(data).decode()


@cache
def environment(*packages: str) -> Environment:
    """Templates of `packages` and our own, with every value escaped."""
    loader = ChoiceLoader(
        [PackageLoader(package) for package in (*packages, "scenegauge.benchmark")]
    )
    pages = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "figure": figure,
        "interval": interval,
        "data_url": _data_url,
        "plot": Plot.of,
    }
    pages.globals["colours"] = COLOURS
    return pages


def shown_metrics(report: Report, metrics: Sequence[Metric]) -> list[Metric]:
    """The suite's metrics that a report has, the headline first."""
    return [metric for metric in metrics if metric.name in report.metrics]


def _axis(report: Report, headline: Metric) -> Axis:
    tables = list(report.groups.values())
    if report.blind:
        tables += report.blind.groups.values()
    estimates = [table[headline.name] for table in tables if headline.name in table]
    values = [
        bound
        for each in estimates
        for bound in (each.value, each.low, each.high)
        if bound is not None
    ]
    return Axis.covering([*(headline.bounds or [0.0]), *values])


def _beside_headline(
    report: Report, shown: Sequence[Metric], groups: Sequence[str]
) -> list[Metric]:
    """The other metrics that some row of this table has."""
    rows = [report.groups[group] for group in groups if shown[0].name in report.groups[group]]
    others = [metric for metric in shown[1:] if not metric.counts]
    return [metric for metric in others if any(metric.name in row for row in rows)]


def report_page(
    report: Report,
    metrics: Sequence[Metric],
    summary: Summary,
    examples: Sequence[ReportExample],
    run_folder: Path | None,
    page_folder: Path,
) -> str:
    shown = shown_metrics(report, metrics)
    families: dict[str, list[str]] = {}
    for group in report.groups:
        family = group.partition("/")[0] if "/" in group else ""
        families.setdefault(family, []).append(group)
    columns = {
        family: _beside_headline(report, shown, groups) for family, groups in families.items()
    }
    to_run = "."
    if run_folder:
        to_run = os.path.relpath(run_folder, page_folder)
    return (
        environment()
        .get_template("report.html")
        .render(
            report=report,
            metrics=shown,
            families=families,
            columns=columns,
            axis=_axis(report, shown[0]),
            summary=summary,
            examples=examples,
            video_base="" if to_run == "." else quote(Path(to_run).as_posix()) + "/",
        )
    )


def audit_page(name: str, suite: str, n: int, findings: Sequence[Findings]) -> str:
    return (
        environment()
        .get_template("audit.html")
        .render(name=name, suite=suite, n=n, findings=findings)
    )
