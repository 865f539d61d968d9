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
        return f"{value:,}" if isinstance(value, int) else value
    return f"{value:.{decimals}f}" if abs(value) < 1e6 else f"{value:.2e}"


def interval(estimate: Estimate, decimals: int) -> str:
    return "" if estimate.low is None else f"{figure(estimate.low, decimals)} to {figure(estimate.high, decimals)}"


def _data_url(picture: Picture) -> str:
    from scenegauge.formats.media.images import encode_image, fit_within

    data = encode_image(fit_within(picture.pixels, 1200 if picture.wide else 560), ".jpg", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(data).decode()


@cache
def environment(*packages: str) -> Environment:
    """Templates of `packages` and our own, with every value escaped."""
    loader = ChoiceLoader([PackageLoader(package) for package in (*packages, "scenegauge.benchmark")])
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters |= {"figure": figure, "interval": interval, "data_url": _data_url, "plot": Plot.of}
    pages.globals["colours"] = COLOURS
    return pages


def shown_metrics(report: Report, metrics: Sequence[Metric]) -> list[Metric]:
    """The suite's metrics that a report has, the headline first."""
    return [metric for metric in metrics if metric.name in report.metrics]


def _axis(report: Report, headline: Metric) -> Axis:
    tables = [*report.groups.values(), *(report.blind.groups.values() if report.blind else ())]
    estimates = [table[headline.name] for table in tables if headline.name in table]
    values = [bound for each in estimates for bound in (each.value, each.low, each.high) if bound is not None]
    return Axis.covering([*(headline.bounds or [0.0]), *values])


def _beside_headline(report: Report, shown: Sequence[Metric], groups: Sequence[str]) -> list[Metric]:
    """The other metrics that some row of this table has."""
    rows = [report.groups[group] for group in groups if shown[0].name in report.groups[group]]
    return [metric for metric in shown[1:] if any(metric.name in row for row in rows)]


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
        families.setdefault(group.partition("/")[0] if "/" in group else "", []).append(group)
    columns = {family: _beside_headline(report, shown, groups) for family, groups in families.items()}
    to_run = os.path.relpath(run_folder, page_folder) if run_folder else "."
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
    return environment().get_template("audit.html").render(name=name, suite=suite, n=n, findings=findings)
