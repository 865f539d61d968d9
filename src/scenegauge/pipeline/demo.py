"""`demo`: the whole pipeline on generated scenes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec

from scenegauge.benchmark.jobs import Demo
from scenegauge.benchmark.pages import ReportExample
from scenegauge.benchmark.report import Report
from scenegauge.benchmark.suite import open_benchmark, suites
from scenegauge.benchmark.tables import html
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.audit import NothingToAudit, audit
from scenegauge.pipeline.build import build
from scenegauge.pipeline.common import Changes, PathLike
from scenegauge.pipeline.execution.staleness import record_sources
from scenegauge.pipeline.execution.workers import processes_kept
from scenegauge.pipeline.export import export
from scenegauge.pipeline.importing import import_benchmark
from scenegauge.pipeline.outcomes import Scoring, score_cases, scoring
from scenegauge.pipeline.produce import synth
from scenegauge.pipeline.run import run
from scenegauge.pipeline.scope import limited
from scenegauge.pipeline.score import score
from scenegauge.pipeline.tabling.arranging import arrange
from scenegauge.pipeline.tabling.reports import scored

_EXAMPLES = 3


class DemoResult(msgspec.Struct, frozen=True):
    suite: str
    output: str
    benchmark: str
    report: str  # the page with the table of all models
    runs: dict[str, str]  # model -> folder
    reports: dict[str, Report]
    failures: dict[str, str]


@contextmanager
def _without_notes_on_workers() -> Iterator[None]:
    """The demo has used its workers by then, even if a later step has no use for them."""
    messages: list[str] = []
    try:
        with collected_warnings() as messages:
            yield
    finally:
        for message in messages:
            if not message.startswith("--workers"):
                warn(message)


def _run_folder(demo_folder: Path, model: str) -> Path:
    name = re.sub(r"[^\w.]+", "-", model.removeprefix("baseline:")).strip("-.")
    return demo_folder / "runs" / name[-80:]


def _audit_page(benchmark: Path) -> Path | None:
    try:
        page = audit(benchmark).page
    except NothingToAudit:
        return None
    if page is None:
        return None
    return Path(page).resolve()


def _examples(work: Scoring) -> Iterator[ReportExample]:
    """A few items, each of another task where there are several."""
    for row in limited(work.benchmark, work.predictions.rows, _EXAMPLES).tolist():
        (case,) = work.predictions.cases([row])
        (outcome,) = score_cases(work.benchmark, work.job, [case])
        # The run's own report has already warned of what cannot be drawn.
        with suppress(ScenegaugeError):
            exhibit = work.suite.draw(
                work.benchmark, case.item, case.answer, case.prediction, work.job
            )
            yield ReportExample(case.item.task, case.item.scene, outcome, exhibit)


def _write_page(folder: Path, suite: str, benchmark: Path, run_folders: Sequence[Path]) -> None:
    entries = [scored(each, None, None) for each in run_folders]
    table = arrange(entries, {str(benchmark): suite}, intervals=False, breakdown=False)
    first = run_folders[0].resolve()
    with scoring(open_benchmark(benchmark), [first]) as work:
        examples = list(_examples(work))
    tour = html.Tour(
        _audit_page(benchmark), work.predictions.model, first, work.metrics[0], examples
    )
    write_text(folder / "report.html", html.write(table, folder, tour))
    record_sources(folder, "report", [benchmark, *run_folders])


def _plan_of(suite: str) -> Demo:
    plan = suites.get(suite).demo
    if plan is None:
        raise ScenegaugeError(f"the {suite} suite has no demo")
    return plan


@checked
@processes_kept()
def demo(
    suite: str = "indoor",
    output: PathLike = "demo",
    *,
    model: str | None = None,
    count: int | None = None,
    limit: int | None = None,
    seed: int = 0,
    base_url: str | None = None,
    rules: str = "corrected",
    settings: Changes = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> DemoResult:
    """Generate scenes, build, audit, run the baselines and `model`, and write `report.html`. No download.

    `limit`, `base_url` and `settings` are for `model` alone.
    """
    plan = _plan_of(suite)
    folder = Path(output)
    scenes = folder / "scenes"
    benchmark = folder / "bench"
    if model is None and (limit is not None or base_url or settings):
        raise ScenegaugeError(
            "--limit, --base-url and --set are for --model; give that too, or leave them out"
        )
    if folder.is_dir() and any(folder.iterdir()) and not scenes.exists() and not overwrite:
        raise InputError(folder, "is not empty; choose another folder, or add --overwrite")
    made = synth(
        plan.generator,
        scenes,
        count=plan.count if count is None else count,
        seed=seed,
        settings=plan.synth_changes,
        workers=workers,
        overwrite=overwrite,
    )
    build_as = partial(
        build,
        inputs=scenes,
        per_scene=plan.per_scene,
        split=plan.splits,
        seed=seed,
        rules=rules,
        settings=plan.build_changes,
        workers=workers,
        overwrite=overwrite,
    )
    if plan.imported_from is None:
        built = build_as(suite, output=benchmark)
    else:
        builder, to = plan.imported_from
        built = build_as(builder, output=folder / builder)
        export(folder / builder, to, folder / to, overwrite=True)
        import_benchmark(folder / to, benchmark, rules=rules, overwrite=overwrite)
    failures = made.failures | built.failures
    folders = {}
    reports = {}
    for name in dict.fromkeys([model, *plan.models] if model else plan.models):
        folders[name] = _run_folder(folder, name)
        start = partial(
            run, benchmark, name, folders[name], seed=seed, workers=workers, overwrite=overwrite
        )
        if name == model:
            start = partial(start, limit=limit, base_url=base_url, settings=settings)
        with _without_notes_on_workers():
            failures |= start().failures
            reports[name] = score(benchmark, folders[name], workers=workers)
    _write_page(folder, suite, benchmark, list(folders.values()))
    runs = {name: str(path) for name, path in folders.items()}
    return DemoResult(
        suite, str(folder), str(benchmark), str(folder / "report.html"), runs, reports, failures
    )
