"""`compare`: paired differences between runs, or a table of their reports."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from scenegauge.benchmark.tables.record import ResultsTable
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.settings import check_rules
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import PathLike, Paths, existing_paths
from scenegauge.pipeline.pairing import ComparedRun, Comparison, paired
from scenegauge.pipeline.tabling.arranging import arrange
from scenegauge.pipeline.tabling.finding import result_folders
from scenegauge.pipeline.tabling.reports import scored
from scenegauge.pipeline.tabling.writing import check_target, format_named, format_of

__all__ = ["ComparedRun", "Comparison", "WrittenTable", "compare"]


class WrittenTable(msgspec.Struct, frozen=True):
    format: str
    output: str | None
    text: str
    table: ResultsTable


@checked
def compare(
    runs_to_compare: Paths,
    *,
    benchmark: PathLike | None = None,
    rules: str | None = None,
    to: str | None = None,
    output: PathLike | None = None,
    intervals: bool = False,
    breakdown: bool = False,
    name: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> Comparison | WrittenTable:
    """Each run against the first, all scored under one set of rules (the first run's by default).

    With `to` or `output` it is a table of their reports instead, and folders that `score` wrote count
    as runs. `name` maps a folder, a model or a benchmark to what the table calls it.
    """
    folders = result_folders(existing_paths(runs_to_compare))
    chosen_rules = None
    if rules:
        chosen_rules = check_rules(rules)
    if overwrite and output is None:
        raise ScenegaugeError("--overwrite is for -o; give that too, or leave it out")
    if to is not None:
        table_format = format_named(to)
    elif output is not None:
        table_format = format_of(Path(output))
    elif intervals or breakdown or name:
        raise ScenegaugeError(
            "--intervals, --breakdown and --name are for a table; add --to or -o, or leave them out"
        )
    else:
        return paired(folders, benchmark, chosen_rules)
    if not folders:
        raise ScenegaugeError("name a run or a report for the table")
    if output is not None:
        check_target(Path(output), overwrite)
    entries = [scored(folder, benchmark, chosen_rules) for folder in folders]
    table = arrange(entries, name or {}, intervals, breakdown)
    if output is None:
        return WrittenTable(table_format.name, None, table_format.write(table, Path()), table)
    text = table_format.write(table, Path(output).parent)
    write_text(Path(output), text)
    return WrittenTable(table_format.name, str(output), text, table)
