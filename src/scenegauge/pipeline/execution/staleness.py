"""Reports and audits know what they describe, and are marked when that changes.

A page's folder records the state of each benchmark or run behind it. Each of those only points to the page's folder,
so a copy of a benchmark never marks the pages of the original.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Literal, get_args

import msgspec

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import ANSWERS, ITEMS
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import InputError
from scenegauge.core.fingerprints import Fingerprints
from scenegauge.core.jsonio import read_json, read_typed, write_json
from scenegauge.core.ledger import STATE
from scenegauge.core.notices import warn
from scenegauge.core.seeding import digest_of

Kind = Literal["report", "audit"]
_PARTS = (ITEMS, ANSWERS, "media", "private", runs.PREDICTIONS)


class _Sources(msgspec.Struct):
    states: dict[str, str]  # benchmark or run, from the page's folder -> its state
    pages: dict[str, str]  # file -> digest, so that only what we wrote is ever marked


def _sources_path(folder: Path, kind: Kind) -> Path:
    return folder / STATE / f"{kind}.sources"


def _pointers(source: Path) -> Path:
    return source / STATE / "described-by"


def way_to(target: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(target, start)).as_posix()
    except ValueError:  # another drive
        return target.as_posix()


def _is_ours(page: Path) -> bool:
    if not page.is_file():
        return False
    with page.open("rb") as stream:
        head = stream.read(4096)
    return b"scenegauge</title>" in head or (b'"suite":' in head and b'"rules":' in head)


def state_of(source: Path) -> str:
    """A digest of what a benchmark or a run holds."""
    with Fingerprints() as fingerprints:
        return digest_of([fingerprints.bounded([source / name]).content for name in _PARTS])


def has_sources(folder: Path, kind: Kind) -> bool:
    return _sources_path(folder, kind).is_file()


def record_sources(folder: Path, kind: Kind, sources: Iterable[Path]) -> None:
    """Say that the pages just written into `folder` describe these benchmarks and runs as they are now."""
    folder = folder.resolve()
    homes = [source.resolve() for source in sources]
    pages = [page for page in (folder / f"{kind}.json", folder / f"{kind}.html") if _is_ours(page)]
    with Fingerprints() as fingerprints:
        digests = {page.name: fingerprints.exact(page) for page in pages}
    write_json(
        _sources_path(folder, kind),
        _Sources({way_to(home, folder): state_of(home) for home in homes}, digests),
    )
    for home in homes:
        way = way_to(folder, home)
        with suppress(OSError):  # a benchmark that cannot be written to will not be rebuilt either
            write_text(_pointers(home) / digest_of(way), way)


def mark_stale(*sources: Path) -> None:
    """Mark the pages about these benchmarks or runs that no longer describe them."""
    for source in (each.resolve() for each in sources):
        ways = {
            ".",
            *(path.read_text(encoding="utf-8") for path in _pointers(source).glob("[0-9a-f]*")),
        }
        states: dict[Path, str] = {}
        for way in sorted(ways):
            for kind in get_args(Kind):
                with suppress(OSError, InputError):  # another's pages must not stop this command
                    _check((source / way).resolve(), kind, states)


def recorded_sources(folder: Path, kind: Kind) -> list[Path]:
    """Where the benchmark behind a page lay, and then its runs. Empty if that was not recorded."""
    if not has_sources(folder, kind):
        return []
    record = read_typed(_sources_path(folder, kind), _Sources)
    return [(folder / way).resolve() for way in record.states]


def why_stale(folder: Path) -> str | None:
    """What has changed since the folder's `report.json` was written, whether it is marked yet or not."""
    if reason := read_json(folder / "report.json").get("stale"):
        return str(reason).partition("; run ")[0]
    if not has_sources(folder, "report"):
        return None
    record = read_typed(_sources_path(folder, "report"), _Sources)
    if source := _changed_source(folder, record, {}):
        return f"{source.name} has changed since this report was written"
    return None


def _changed_source(folder: Path, record: _Sources, states: dict[Path, str]) -> Path | None:
    for way, state in record.states.items():
        source = (folder / way).resolve()
        if not any((source / name).is_file() for name in (ITEMS, runs.PREDICTIONS)):
            continue  # it has moved, which is no change
        if source not in states:
            states[source] = state_of(source)
        if states[source] != state:
            return source
    return None


def _check(folder: Path, kind: Kind, states: dict[Path, str]) -> None:
    if not has_sources(folder, kind):
        return
    record = read_typed(_sources_path(folder, kind), _Sources)
    source = _changed_source(folder, record, states)
    if source is None:
        return
    command = "audit"
    if kind == "report":
        command = "score"
    reason = f"{source.name} has changed since this {kind} was written; run `{command}` again"
    _mark(folder, record, reason)
    _sources_path(folder, kind).unlink()


def _mark(folder: Path, record: _Sources, reason: str) -> None:
    with Fingerprints() as fingerprints:
        pages = [folder / Path(name).name for name in record.pages]
        pages = [page for page in pages if fingerprints.exact(page) == record.pages.get(page.name)]
    for page in pages:
        if page.suffix == ".json":
            write_json(page, {"stale": reason, **read_json(page)})
        else:
            banner = f'<div class="card"><span class="tag bad">out of date</span> {escape(reason)}.</div>'
            write_text(
                page, page.read_text(encoding="utf-8").replace("<main>", f"<main>{banner}", 1)
            )
    if pages:
        warn(f"{pages[-1]} is marked as out of date: {reason}")


def remove_reports(folder: Path) -> None:
    """Delete the report and the audit in a folder whose content is being replaced, if they are ours."""
    for kind in get_args(Kind):
        for page in filter(_is_ours, (folder / f"{kind}.json", folder / f"{kind}.html")):
            page.unlink()
        _sources_path(folder, kind).unlink(missing_ok=True)
