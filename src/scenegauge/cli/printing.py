"""What commands print. Results go to standard output; warnings and failures to standard error."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from scenegauge.benchmark.statistics import Estimate
    from scenegauge.pipeline.common import Result

_FAILURES_SHOWN = 20
ROWS_SHOWN = 40
_results: ContextVar[TextIO | None] = ContextVar("results", default=None)


def _plain(text: str) -> str:
    """Text from files and servers must not steer the terminal."""
    return "".join(each if each == "\n" or each.isprintable() else " " for each in text)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(_plain(f"warning: {record.getMessage()}"), file=sys.stderr)


def show_warnings() -> None:
    logger = logging.getLogger("scenegauge")
    logger.handlers = [_Warnings()]
    logger.propagate = False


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
    align = {k: str.ljust if is_text[k] else str.rjust for k in columns}
    rule = ["-" * widths.get(k, 0) for k in range(len(header))]
    for row in (header, rule, *body):
        cells = [align[k](row[k], widths[k]) for k in columns]
        say("  ".join(cells).rstrip())


def exit_for(failures: Mapping[str, str]) -> None:
    """List failures and end with status 1, if there are any."""
    if failures:
        lines = [f"{len(failures):,} failed:"]
        lines += [f"  {name}: {cause}" for name, cause in list(failures.items())[:_FAILURES_SHOWN]]
        if len(failures) > _FAILURES_SHOWN:
            lines.append(f"  and {len(failures) - _FAILURES_SHOWN:,} more; --json lists them all")
        print(_plain("\n".join(lines)), file=sys.stderr)
        raise SystemExit(1)


def _number(value: Any) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.4g}"
    return str(value)


def show_result(result: "Result", as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        for name, counts in result.counts.items():
            if isinstance(counts, dict) and (len(counts) > 1 or name not in ("splits", "tasks")):
                table(
                    (name, "count" if name == "pairs" else "items"),
                    ((key, _number(value)) for key, value in list(counts.items())[:ROWS_SHOWN]),
                )
                say()
        totals = [
            (name, value) for name, value in result.counts.items() if not isinstance(value, dict)
        ]
        say(", ".join(f"{name.replace('_', ' ')}: {_number(value)}" for name, value in totals))
        for note in result.notes:
            say(note)
        if result.output:
            say(f"Wrote {result.output}")
        if result.next:
            say(f"Next: {result.next}")
    exit_for(result.failures)


def estimate_cell(
    estimates: Mapping[str, "Estimate"] | None,
    name: str,
    decimals: int,
    with_interval: bool = False,
) -> str:
    from scenegauge.benchmark.pages import figure, interval

    if not estimates or name not in estimates:
        return ""
    bounds = ""
    if with_interval:
        bounds = interval(estimates[name], decimals)
    return figure(estimates[name].value, decimals) + (f" ({bounds})" if bounds else "")


def by_group(estimates: Any) -> dict[str, dict[str, "Estimate"]]:
    if estimates is None:
        return {}
    return {**estimates.groups, "overall": estimates.metrics}
