"""Choosing what to show for the paths given."""

from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, FastAPI, Request
from starlette.middleware.trustedhost import TrustedHostMiddleware

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import MANIFEST
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.settings import check_rules
from scenegauge.pipeline.built_from import corrections_of_benchmark, corrections_of_scenes
from scenegauge.pipeline.execution.staleness import mark_stale
from scenegauge.pipeline.outcomes import scoring
from scenegauge.questions.corrections import Corrections
from scenegauge.questions.selection import SelectionNotes
from scenegauge.web.site import new_site
from scenegauge.web.viewer.catalog import Catalog, ScoredRun
from scenegauge.web.viewer.correctable import Correctable
from scenegauge.web.viewer.flagging import CorrectionsFile, flagging_routes
from scenegauge.web.viewer.items import item_routes
from scenegauge.web.viewer.labelling import labelling_routes
from scenegauge.web.viewer.reopening import OpenedView, Reopening
from scenegauge.web.viewer.reviewing import review_routes
from scenegauge.web.viewer.scenes import find_scenes, scene_routes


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


def _view(
    pages: APIRouter, file: CorrectionsFile, correctable: Correctable, item_ids: Container[str]
) -> OpenedView:
    links = []
    if correctable.rooms:
        links.append(("Review objects", "/review"))
    if correctable.rooms or item_ids:
        links.append(("Corrections", "/corrections"))
    routers = [
        pages,
        flagging_routes(file, item_ids),
        labelling_routes(file, correctable),
        review_routes(file, correctable),
    ]
    return OpenedView(routers, file, links)


def _view_of_items(catalog: Catalog, corrections: Path) -> OpenedView:
    benchmark = catalog.benchmark
    recorded = SelectionNotes.of(benchmark.manifest.notes).corrections
    file = CorrectionsFile(corrections, recorded or Corrections())
    item_ids: Container[str] = ()
    if catalog.can_flag:
        item_ids = benchmark.index.row_of
    correctable = Correctable.of_benchmark(benchmark, catalog.suite)
    return _view(item_routes(catalog, file), file, correctable, item_ids)


def _view_of_scenes(paths: Sequence[Path], corrections: Path, stack: ExitStack) -> OpenedView:
    scratch = Path(stack.enter_context(TemporaryDirectory(prefix="scenegauge-")))
    rooms, pictures = find_scenes(paths, scratch)
    file = CorrectionsFile(corrections, Corrections())
    correctable = Correctable.of_scenes(rooms)
    return _view(scene_routes(correctable, pictures, file), file, correctable, ())


def _app(title: str, opened: Reopening) -> FastAPI:
    def context(_: Request) -> dict[str, object]:
        return {"site_name": title, "links": opened.view.links, "corrections": opened.view.file}

    app = new_site(context)
    opened.attach(app)
    # A page of another site could otherwise point its own name at this address, and read the answers.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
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
    if folders or benchmarks:
        home = benchmark or next(iter(benchmarks), None) or runs.benchmark_of(folders[0])
        file = corrections or corrections_of_benchmark(home)
        opened = Reopening(
            [home, *folders],
            lambda stack: _view_of_items(_catalog(home, folders, media, rules, stack), file),
        )
    elif media or rules:
        raise ScenegaugeError(
            f"--{'media' if media else 'rules'} is for a benchmark or a run, not for scenes"
        )
    else:
        file = corrections or corrections_of_scenes(paths[0])
        opened = Reopening(paths, partial(_view_of_scenes, paths, file))
    with closing(opened):
        yield _app(" and ".join(path.name for path in folders or paths[:1]), opened)
