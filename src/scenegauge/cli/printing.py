"""What commands print. Results go to standard output; warnings and failures to standard error."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TextIO

import typer

if TYPE_CHECKING:
    from scenegauge.benchmark.report import Report
    from scenegauge.benchmark.statistics import Estimate
    from scenegauge.pipeline.audit import Audit
    from scenegauge.pipeline.common import Result
    from scenegauge.pipeline.compare import Comparison
    from scenegauge.pipeline.demo import DemoResult

_FAILURES_SHOWN = 20
_ROWS_SHOWN = 40
_results: ContextVar[TextIO | None] = ContextVar("results", default=None)


def _plain(text: str) -> str:
    """Text from files and servers must not steer the terminal."""
    return "".join(each if each == "\n" or each.isprintable() else " " for each in text)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(_plain(f"warning: {record.getMessage()}"), file=sys.stderr)


def show_warnings() -> None:
    logger = logging.getLogger("scenegauge")
    logger.handlers, logger.propagate = [_Warnings()], False


@contextmanager
def results_alone_on_stdout() -> Iterator[None]:
    """Whatever a user's model or a library prints goes to standard error, so that `--json` stays one object."""
    token = _results.set(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _results.reset(token)


def reserve_stdout() -> None:
    """For the rest of the process: compiled code and child processes write to descriptor 1, past `sys.stdout`."""
    sys.stdout.flush()
    # An ASCII terminal must not turn a name into a crash.
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
    os.dup2(2, 1)


def release_stdout() -> None:
    """What is printed on the way out, as by a model's exit handler, is no result either."""
    with suppress(OSError):
        sys.stdout.flush()
    sys.stdout = sys.stderr


def say(text: str = "") -> None:
    print(_plain(text), file=_results.get(), flush=True)


def print_json(value: object) -> None:
    from scenegauge.core.jsonio import encode

    print(encode(value).decode(), file=_results.get(), flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns that are never cut to the terminal's width; columns with no content are left out."""
    body = [[cell.replace("\n", " ") for cell in row] for row in rows]
    columns = [k for k in range(len(header)) if k == 0 or any(row[k] for row in body)]
    widths = {k: max(len(row[k]) for row in (header, *body)) for k in columns}
    is_text = {k: any(row[k][:1].isalpha() for row in body) for k in columns}
    for row in (header, ["-" * widths.get(k, 0) for k in range(len(header))], *body):
        say("  ".join(row[k].ljust(widths[k]) if is_text[k] else row[k].rjust(widths[k]) for k in columns).rstrip())


def exit_for(failures: Mapping[str, str]) -> None:
    """List failures and end with status 1, if there are any."""
    if failures:
        lines = [f"{len(failures):,} failed:"]
        lines += [f"  {name}: {cause}" for name, cause in list(failures.items())[:_FAILURES_SHOWN]]
        if len(failures) > _FAILURES_SHOWN:
            lines.append(f"  and {len(failures) - _FAILURES_SHOWN:,} more; --json lists them all")
        print(_plain("\n".join(lines)), file=sys.stderr)
        raise typer.Exit(1)


def _number(value: Any) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}" if isinstance(value, float) else str(value)


def show_result(result: "Result", as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        for name, counts in result.counts.items():
            if isinstance(counts, dict) and (len(counts) > 1 or name not in ("splits", "tasks")):
                table((name, "items"), ((key, _number(value)) for key, value in list(counts.items())[:_ROWS_SHOWN]))
                say()
        totals = [(name, value) for name, value in result.counts.items() if not isinstance(value, dict)]
        say(", ".join(f"{name.replace('_', ' ')}: {_number(value)}" for name, value in totals))
        for note in result.notes:
            say(note)
        if result.output:
            say(f"Wrote {result.output}")
        if result.next:
            say(f"Next: {result.next}")
    exit_for(result.failures)


def _cell(estimates: Mapping[str, "Estimate"] | None, name: str, decimals: int, with_interval: bool = False) -> str:
    from scenegauge.benchmark.pages import figure, interval

    if not estimates or name not in estimates:
        return ""
    bounds = interval(estimates[name], decimals) if with_interval else ""
    return figure(estimates[name].value, decimals) + (f" ({bounds})" if bounds else "")


def _by_group(estimates: Any) -> dict[str, dict[str, "Estimate"]]:
    return {} if estimates is None else {**estimates.groups, "overall": estimates.metrics}


def show_report(report: "Report") -> None:
    from scenegauge.benchmark.pages import shown_metrics
    from scenegauge.benchmark.suite import suites

    headline, *others = shown_metrics(report, suites.get(report.suite).metrics)
    name, decimals = headline.name, headline.decimals
    beside = {"blind": report.blind, "gain": report.blind and report.blind.gain, "published scorer": report.published}
    rows = [
        [group, f"{own[name].n:,}", _cell(own, name, decimals, True)]
        + [_cell(_by_group(each).get(group), name, decimals) for each in beside.values()]
        + [_cell(own, metric.name, metric.decimals) for metric in others]
        for group, own in _by_group(report).items()
        if name in own
    ]
    say(f"{report.model} on {report.suite}, {report.rules} rules")
    table(["", "items", f"{name} (95%)", *beside, *(metric.name for metric in others)], rows)
    say("\n" + ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in report.statuses.items() if count))
    for note in report.notes:
        say(note)
    say("Compares with the paper's figures." if report.paper.compares else "Does not compare with the paper's figures:")
    for aspect, text in report.paper.differences.items():
        say(f"  {aspect}: {text}")


def show_demo(result: "DemoResult") -> None:
    from scenegauge.benchmark.suite import suites

    headline = suites.get(result.suite).metrics[0]
    columns = [_by_group(report) for report in result.reports.values()]
    groups = [group for group in dict.fromkeys(name for each in columns for name in each) if "/" not in group]
    groups = [group for group in groups if headline.name in columns[0].get(group, {})]
    groups.sort(key=lambda group: group == "overall")
    rows = (
        [group, *(_cell(each.get(group), headline.name, headline.decimals) for each in columns)] for group in groups
    )
    table([headline.name, *(name.removeprefix("baseline:") for name in result.reports)], rows)


def show_comparison(comparison: "Comparison") -> None:
    from scenegauge.benchmark.suite import suites

    headline = suites.get(comparison.suite).metrics[0]
    name, decimals, (first, *others) = headline.name, headline.decimals, comparison.runs
    header = [name, first.run] + [title for run in others for title in (run.run, "difference (95%)")]
    rows = []
    for group, base in _by_group(first.scores).items():
        rows.append([group, _cell(base, name, decimals)])
        for run in others:
            gap = _by_group(run.difference).get(group, {}).get(name)
            clear = gap is not None and gap.low is not None and gap.high is not None and not gap.low <= 0 <= gap.high
            rows[-1].append(_cell(_by_group(run.scores).get(group), name, decimals))
            rows[-1].append(
                _cell(_by_group(run.difference).get(group), name, decimals, True) + (" *" if clear else "  ")
            )
    table(header, rows)
    say(f"\nPaired on {comparison.n:,} items under the {comparison.rules} rules; * marks an interval that excludes 0.")


def show_audit(audit: "Audit") -> None:
    from scenegauge.benchmark.pages import figure

    for part in audit.findings:
        say(f"{part.name.replace('_', ' ').capitalize()}: {part.verdict}")
        for data in part.tables[:1]:
            table(data.header, ([figure(cell, data.decimals) for cell in row] for row in data.rows[:_ROWS_SHOWN]))
        say()
