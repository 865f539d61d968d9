"""`demo`: the whole pipeline on generated scenes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import msgspec

from scenegauge.benchmark.jobs import Demo
from scenegauge.benchmark.report import Report
from scenegauge.benchmark.suite import suites
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.build import build
from scenegauge.pipeline.common import Changes, PathLike
from scenegauge.pipeline.execution.staleness import record_sources
from scenegauge.pipeline.produce import synth
from scenegauge.pipeline.run import run
from scenegauge.pipeline.score import score


class DemoResult(msgspec.Struct, frozen=True):
    suite: str
    output: str
    benchmark: str
    report: str  # the page of the first model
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


def _copy_report(run_folder: Path, folder: Path) -> None:
    # The page finds its replays beside itself, so the copy says where the original lies.
    page = (run_folder / "report.html").read_text(encoding="utf-8")
    for link in ('<video src="', '<a class="replay" href="'):
        page = page.replace(link, f"{link}runs/{run_folder.name}/")
    write_text(folder / "report.html", page)


def _plan_of(suite: str) -> Demo:
    plan = suites.get(suite).demo
    if plan is None:
        raise ScenegaugeError(f"the {suite} suite has no demo")
    return plan


@checked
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
    """Generate scenes, build a benchmark, run the baselines and `model`, and write `report.html`. No download.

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
    built = build(
        suite,
        scenes,
        benchmark,
        per_scene=plan.per_scene,
        split=plan.splits,
        seed=seed,
        rules=rules,
        settings=plan.build_changes,
        workers=workers,
        overwrite=overwrite,
    )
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
    first = next(iter(folders.values()))
    _copy_report(first, folder)
    record_sources(folder, "report", [benchmark, first])
    runs = {name: str(path) for name, path in folders.items()}
    return DemoResult(
        suite, str(folder), str(benchmark), str(folder / "report.html"), runs, reports, failures
    )
