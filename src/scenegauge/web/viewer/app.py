"""Choosing what to show for the paths given."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import FastAPI
from starlette.middleware.trustedhost import TrustedHostMiddleware

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import MANIFEST
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.settings import check_rules
from scenegauge.pipeline.execution.staleness import mark_stale
from scenegauge.pipeline.outcomes import scoring
from scenegauge.web.site import new_site
from scenegauge.web.viewer.catalog import Catalog, ScoredRun
from scenegauge.web.viewer.flagging import CorrectionsFile, flagging_routes
from scenegauge.web.viewer.items import item_routes
from scenegauge.web.viewer.scenes import scene_routes


@contextmanager
def viewer(
    paths: Sequence[Path],
    benchmark: Path | None = None,
    corrections: Path | None = None,
    media: Path | None = None,
    rules: str | None = None,
) -> Iterator[FastAPI]:
    folders = [path for path in paths if runs.is_run(path)]
    benchmarks = [path for path in paths if (path / MANIFEST).is_file()]
    if not paths or len(folders) > 2 or len(benchmarks) > 1 or len(folders) + len(benchmarks) not in (0, len(paths)):
        raise ScenegaugeError("view takes scenes, a benchmark, or one or two runs")
    if benchmark and (benchmarks or not folders):
        raise ScenegaugeError("--bench names the benchmark of a run that is viewed without it; leave it out")
    if (media or rules) and not (folders or benchmarks):
        raise ScenegaugeError(f"--{'media' if media else 'rules'} is for a benchmark or a run, not for scenes")
    with ExitStack() as stack:
        home, recorded = paths[0], {}
        if folders or benchmarks:
            first = runs.read_run_manifest(folders[0]) if folders else None
            home = benchmark or (benchmarks[0] if benchmarks else runs.benchmark_of(folders[0]))
            opened = open_benchmark(home, media or (first.media if first else None))
            rules, recorded = (
                check_rules(rules or (first or opened.manifest).rules),
                opened.manifest.notes.get("corrections", {}),
            )
            mark_stale(opened.folder, *folders)
            works = [stack.enter_context(scoring(opened, [each], rules, needs_answers=False)) for each in folders]
            routes = item_routes(Catalog(opened, [ScoredRun(work) for work in works], rules))
        else:
            routes = scene_routes(paths, Path(stack.enter_context(TemporaryDirectory(prefix="scenegauge-"))))
        file = CorrectionsFile(corrections or home.with_name(f"{home.name}-corrections.json"), recorded)
        title = " and ".join(path.name for path in folders or paths[:1])
        app = new_site(lambda _: {"site_name": title, "links": [], "corrections": file})
        # A page of another site could otherwise point its own name at this address, and read the answers.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
        app.include_router(routes)
        app.include_router(flagging_routes(file))
        yield app
