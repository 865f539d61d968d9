"""Choosing what to show for the paths given."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, FastAPI
from starlette.middleware.trustedhost import TrustedHostMiddleware

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import MANIFEST
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject, to_plain
from scenegauge.core.settings import check_rules
from scenegauge.pipeline.execution.staleness import mark_stale
from scenegauge.pipeline.outcomes import scoring
from scenegauge.questions.selection import SelectionNotes
from scenegauge.web.site import new_site
from scenegauge.web.viewer.catalog import Catalog, ScoredRun
from scenegauge.web.viewer.flagging import CorrectionsFile, flagging_routes
from scenegauge.web.viewer.items import item_routes
from scenegauge.web.viewer.scenes import scene_routes


def _check_paths(paths: Sequence[Path], benchmark: Path | None) -> tuple[list[Path], list[Path]]:
    """The runs and the benchmarks among them; neither, for scenes."""
    folders = [path for path in paths if runs.is_run(path)]
    benchmarks = [path for path in paths if (path / MANIFEST).is_file()]
    is_mixed = len(folders) + len(benchmarks) not in (0, len(paths))
    if not paths or is_mixed or len(folders) > 2 or len(benchmarks) > 1:
        raise ScenegaugeError("view takes scenes, a benchmark, or one or two runs")
    if benchmark and (benchmarks or not folders):
        raise ScenegaugeError(
            "--bench names the benchmark of a run that is viewed without it; leave it out"
        )
    return folders, benchmarks


def _catalog(
    home: Path, folders: Sequence[Path], media: Path | None, rules: str | None, stack: ExitStack
) -> Catalog:
    run = None
    if folders:
        run = runs.read_run_manifest(folders[0])
    opened = open_benchmark(home, media or (run.media if run else None))
    chosen = check_rules(rules or (run or opened.manifest).rules)
    mark_stale(opened.folder, *folders)
    works = [
        stack.enter_context(scoring(opened, [each], chosen, needs_answers=False))
        for each in folders
    ]
    return Catalog(opened, [ScoredRun(work) for work in works], chosen)


def _file(given: Path | None, home: Path, recorded: JsonObject) -> CorrectionsFile:
    return CorrectionsFile(given or home.with_name(f"{home.name}-corrections.json"), recorded)


def _app(title: str, routes: APIRouter, file: CorrectionsFile) -> FastAPI:
    app = new_site(lambda _: {"site_name": title, "links": [], "corrections": file})
    # A page of another site could otherwise point its own name at this address, and read the answers.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    app.include_router(routes)
    app.include_router(flagging_routes(file))
    return app


@contextmanager
def viewer(
    paths: Sequence[Path],
    benchmark: Path | None = None,
    corrections: Path | None = None,
    media: Path | None = None,
    rules: str | None = None,
) -> Iterator[FastAPI]:
    folders, benchmarks = _check_paths(paths, benchmark)
    with ExitStack() as stack:
        if folders or benchmarks:
            home = benchmark or next(iter(benchmarks), None) or runs.benchmark_of(folders[0])
            catalog = _catalog(home, folders, media, rules, stack)
            recorded = SelectionNotes.of(catalog.benchmark.manifest.notes).corrections
            file = _file(corrections, home, to_plain(recorded or {}))
            routes = item_routes(catalog, file)
        elif media or rules:
            raise ScenegaugeError(
                f"--{'media' if media else 'rules'} is for a benchmark or a run, not for scenes"
            )
        else:
            file = _file(corrections, paths[0], {})
            routes = scene_routes(
                paths, Path(stack.enter_context(TemporaryDirectory(prefix="scenegauge-")))
            )
        yield _app(" and ".join(path.name for path in folders or paths[:1]), routes, file)
