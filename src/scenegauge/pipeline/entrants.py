"""Running and scoring a suite's shortcut entrants in memory, with no run folder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.pair_scoring import PairJoiner
from scenegauge.benchmark.predictor import Predictor
from scenegauge.benchmark.records import Case, Item, Outcome, Prediction
from scenegauge.benchmark.suite import suite_of
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.progress import progress
from scenegauge.pipeline.execution.workers import Workers
from scenegauge.pipeline.outcomes import score_cases
from scenegauge.pipeline.scope import chunks


def has_entrants(benchmark: Benchmark, job: ScoreJob) -> bool:
    """A suite's own `floor` may find that a benchmark has none."""
    suite = suite_of(benchmark)
    if suite.has_own_floor:
        return suite.floor(benchmark, job) is not None
    return bool(suite.blind_entrants())


def _predictor(benchmark: Benchmark, job: ScoreJob, name: str) -> Predictor:
    suite = suite_of(benchmark)
    own = None
    if suite.has_own_floor and name == suite.blind_entrants()[0].name:
        own = suite.floor(benchmark, job)
    return own or suite.shortcut_predictor(benchmark, name, job)


def _predictions(name: str, predictor: Predictor, items: Sequence[Item]) -> list[Prediction | None]:
    """An entrant that failed would lower the floor unseen, so that is an error."""
    made = {
        each.id: each for batch in predictor.batches(items) for each in predictor.predict(batch)
    }
    for each in made.values():
        if each.status == "failed":
            raise ScenegaugeError(f"baseline:{name} failed on item {each.id}: {each.error}")
    return [made.get(item.id) for item in items]


def _outcomes_of_part(
    benchmark: Benchmark, job: ScoreJob, predictors: dict[str, Predictor], rows: list[int]
) -> dict[str, list[Outcome]]:
    items = benchmark.items_at(rows)
    answers = benchmark.answers_at(rows)
    # Entrants often agree, and scoring costs more than guessing.
    scored: list[list[tuple[Prediction | None, Outcome]]] = [[] for _ in items]
    found = {}
    for name, predictor in predictors.items():
        given = _predictions(name, predictor, items)
        known = [
            next((outcome for earlier, outcome in pairs if earlier == prediction), None)
            for pairs, prediction in zip(scored, given, strict=True)
        ]
        new = [k for k, outcome in enumerate(known) if outcome is None]
        if new:
            cases = [Case(items[k], answers[k], given[k]) for k in new]
            for k, outcome in zip(new, score_cases(benchmark, job, cases), strict=True):
                known[k] = outcome
                scored[k].append((given[k], outcome))
        found[name] = [outcome for outcome in known if outcome is not None]
    return found


def _outcomes_in_worker(
    benchmark: Benchmark, job: ScoreJob, names: Sequence[str], rows: list[int]
) -> dict[str, list[Outcome]]:
    predictors = {name: _predictor(benchmark, job, name) for name in names}
    return _outcomes_of_part(benchmark, job, predictors, rows)


def _outcomes_by_scene(
    benchmark: Benchmark,
    job: ScoreJob,
    names: Sequence[str],
    rows: IntArray,
    workers: Workers | None,
) -> Iterator[tuple[str, list[int], dict[str, list[Outcome]]]]:
    job = replace(job, run=None, run_folder=None)  # those are the model's
    parts = chunks(benchmark, rows)
    predictors = {name: _predictor(benchmark, job, name) for name in names}
    can_spread = all(each.distributable for each in predictors.values())
    with progress("shortcuts", len(rows)) as advance:
        if workers is None or not (can_spread and suite_of(benchmark).costly_scoring):
            for scene, part in parts:
                yield scene, part, _outcomes_of_part(benchmark, job, predictors, part)
                advance(len(part))
            return
        step = partial(_outcomes_in_worker, benchmark, job, names)
        with workers:
            attempts = workers.map_in_order(step, [part for _, part in parts])
            for (scene, part), attempt in zip(parts, attempts, strict=True):
                if attempt.value is None:
                    raise ScenegaugeError(attempt.error or "a shortcut entrant failed")
                yield scene, part, attempt.value
                advance(len(part))


def outcomes_of_entrants(
    benchmark: Benchmark,
    job: ScoreJob,
    names: Sequence[str],
    rows: IntArray,
    workers: Workers | None = None,
) -> Iterator[tuple[str, list[int], dict[str, list[Outcome]]]]:
    """Each scene's name and rows, with the outcomes of every entrant."""
    pairs = {name: PairJoiner() for name in names}
    for scene, part, found in _outcomes_by_scene(benchmark, job, names, rows, workers):
        yield scene, part, {name: pairs[name].joined(each) for name, each in found.items()}


def entrant_outcomes(
    benchmark: Benchmark, job: ScoreJob, name: str, rows: IntArray, workers: Workers | None = None
) -> Iterator[tuple[str, list[int], list[Outcome]]]:
    """The same for one entrant."""
    for scene, part, outcomes in outcomes_of_entrants(benchmark, job, [name], rows, workers):
        yield scene, part, outcomes[name]
