"""The report behind each row. A stored one is taken as it is, so that the table agrees with it."""

from dataclasses import dataclass
from pathlib import Path

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import MANIFEST, Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.manifests import RunManifest, read_manifest
from scenegauge.benchmark.report import Report
from scenegauge.benchmark.suite import Suite, open_benchmark, suite_of, suites
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.core.settings import Rules
from scenegauge.pipeline.common import PathLike
from scenegauge.pipeline.execution.staleness import recorded_sources, why_stale
from scenegauge.pipeline.outcomes import scoring
from scenegauge.pipeline.score import measure
from scenegauge.pipeline.tabling.finding import PAGE, REPORT


@dataclass(frozen=True, eq=False)
class Scored:
    """One model on one benchmark."""

    folder: Path
    report: Report
    run: RunManifest | None  # None for the report of another tool's file
    benchmark: Path | None  # where it lay, if that is known
    page: Path | None = None

    @property
    def suite(self) -> Suite:
        return suites.get(self.report.suite)

    @property
    def is_baseline(self) -> bool:
        return self.report.model.startswith("baseline:")

    @property
    def is_of_other_scorer(self) -> bool:
        return self.report.scorer_version != self.suite.scorer_version

    @property
    def is_oracle(self) -> bool:
        return self.is_baseline and self.report.model.partition(":")[2] in self.suite.oracles


def benchmark_of_run(folder: Path, moved_to: PathLike | None) -> Benchmark:
    home = moved_to
    if home is None:
        home = runs.benchmark_of(folder)
        if not home.exists():
            raise InputError(folder, f"its benchmark is no longer at {home}; name it with --bench")
    return open_benchmark(home, runs.read_run_manifest(folder).media)


def _stored(folder: Path, moved_to: PathLike | None) -> Scored:
    report = read_manifest(folder / REPORT, Report)
    sources = recorded_sources(folder, "report")
    home = next(iter(sources), None)
    run_folder = next(filter(runs.is_run, [folder, *sources]), None)
    run = None
    if run_folder is not None:
        run = runs.read_run_manifest(run_folder)
        home = home or runs.benchmark_of(run_folder)
    if moved_to is not None:
        home = open_benchmark(moved_to).folder
    page = None
    if (folder / PAGE).is_file():
        page = (folder / PAGE).resolve()
    return Scored(folder, report, run, home, page)


def _misfit_with(benchmark: Benchmark, report: Report) -> str | None:
    if benchmark.id != report.benchmark_id:
        return f"is of another benchmark than {benchmark.folder}, or of another build of it"
    suite = suite_of(benchmark)
    job = ScoreJob(suite.score_settings(report.rules), report.rules)
    other_means = suite.weighting(benchmark, job).other_means
    if any(each.name not in report.metrics for each in other_means):
        return "was averaged in another way by an earlier release"
    return None


def _why_unusable(stored: Scored, rules: Rules | None) -> str | None:
    if rules not in (None, stored.report.rules):
        return f"is under the {stored.report.rules} rules"
    if reason := why_stale(stored.folder):
        return f"is out of date ({reason})"
    can_be_scored = False
    if stored.benchmark and (stored.benchmark / MANIFEST).is_file():
        if misfit := _misfit_with(open_benchmark(stored.benchmark), stored.report):
            return misfit
        can_be_scored = runs.is_run(stored.folder)
    headline = stored.suite.metrics_under(stored.report.rules)[0]
    # If it is all that there is and has today's headline, it stands with a mark.
    if stored.is_of_other_scorer and (can_be_scored or headline.name not in stored.report.metrics):
        return "was written by another release's scorer"
    return None


def _scored_now(folder: Path, moved_to: PathLike | None, rules: Rules | None) -> Scored:
    benchmark = benchmark_of_run(folder, moved_to)
    with scoring(benchmark, [folder], rules) as work:
        report, _ = measure(work)
    return Scored(folder, report, work.job.run, benchmark.folder)


def scored(folder: Path, moved_to: PathLike | None, rules: Rules | None) -> Scored:
    """A run without a report that will do is scored here, and nothing is written into it."""
    if not (folder / REPORT).is_file():
        return _scored_now(folder, moved_to, rules)
    stored = _stored(folder, moved_to)
    fault = _why_unusable(stored, rules)
    if fault is None:
        return stored
    if not runs.is_run(folder):
        raise InputError(folder / REPORT, f"{fault}; write it anew with `score`")
    fresh = _scored_now(folder, moved_to, rules or stored.report.rules)
    warn(
        f"{folder / REPORT} {fault}, so the table has other figures: "
        f"those of the run, scored with the usual settings of the {fresh.report.rules} rules"
    )
    return fresh
