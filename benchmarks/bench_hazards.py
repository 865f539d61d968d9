"""Whether hazards need eyes: the expert, the baseline that sees, and hundreds of drivers that never look."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SAMPLES, Figure, show

import scenegauge
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.notices import collected_warnings
from scenegauge.suites.driving.loop.records import courses_of
from tests.suites.driving.blind_patterns import Pattern, passes, patterns

_STEADY = [Pattern(plans, speed) for plans in (False, True) for speed in (3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 18, 22)]
_PATTERNS = _STEADY + patterns((None, 10, 13, 16), range(2, 26, 2), (5, 9, 15, 20, 24))
_CEILING = 0.55
_STREETS = 30


def _shares(folder: Path, tried: list[Pattern], of_twins: bool) -> np.ndarray:
    benchmark = open_benchmark(folder)
    rows = benchmark.index.rows()
    is_twin = np.array([answer.evidence["is_harmless"] for answer in benchmark.answers_at(rows.tolist())])
    scenes = benchmark.index.by_scene(rows[is_twin == of_twins]).values()
    passed = [passes(tried, list(courses_of(benchmark, benchmark.items_at(scene)))) for scene in scenes]
    return np.hstack(passed).mean(axis=1)


def _best_pattern(folder: Path) -> tuple[float, Pattern]:
    """Twins are driven only by the patterns that pass enough hazards to be the best."""
    on_hazards = _shares(folder, _PATTERNS, of_twins=False)
    order = np.argsort(-on_hazards, kind="stable")
    best = 0.0, _PATTERNS[0]
    for numbers in np.array_split(order, len(order) // 60):
        if (on_hazards[numbers[0]] + 1) / 2 <= best[0]:
            break
        tried = [_PATTERNS[number] for number in numbers]
        rates = (on_hazards[numbers] + _shares(folder, tried, of_twins=True)) / 2
        if rates.max() > best[0]:
            best = float(rates.max()), tried[rates.argmax()]
    return best


def _figures_of(name: str, folder: Path) -> Iterator[Figure]:
    benchmark = open_benchmark(folder)
    kinds = [answer.evidence["kind"] for _, answer in benchmark.pairs() if not answer.evidence["is_harmless"]]
    notes = benchmark.manifest.notes
    discarded = f"{notes['hazards_discarded'] / notes['hazards_tried']:.0%} of those tried were discarded"
    counted = f"{len(kinds)} of {len(set(kinds))} kinds"
    is_enough = len(kinds) >= 100 and len(set(kinds)) >= 5
    yield Figure(
        f"Hazards from {name}", f"{counted}; {discarded}", "none", counted, "100 of 5 kinds", is_enough, quality=True
    )
    for model, least in (("expert", 0.95), ("seeing", 0.8)):
        run = folder.with_name(f"{folder.name}-{model}")
        scenegauge.run(folder, f"baseline:{model}", run, settings={"replays": False}, workers=1)
        report = scenegauge.score(folder, run, workers=1)
        rate = report.metrics["success_rate"].value
        floor = f"`baseline:blind`: {report.blind.metrics['success_rate'].value:.3f}"
        what = f"Hazards and twins from {name}: `success_rate` of `baseline:{model}`"
        yield Figure(what, f"{rate:.3f}", floor, f"{rate:.3f}", str(least), rate >= least, quality=True)
    rate, pattern = _best_pattern(folder)
    print(pattern, file=sys.stderr)
    what = (
        f"Hazards and twins from {name}: the best `success_rate` of {len(_PATTERNS)} blind speeds and braking patterns"
    )
    yield Figure(what, f"{rate:.3f}", "none", f"{rate:.3f}", f"at most {_CEILING}", rate <= _CEILING, quality=True)


def figures() -> Iterator[Figure]:
    with TemporaryDirectory() as scratch, collected_warnings():
        streets = Path(scratch) / "streets"
        scenegauge.synth("streets", streets, count=_STREETS, workers=1)
        inputs = {
            "54 real scenarios": SAMPLES / "driving/scenarios/real.tar.xz",
            f"{_STREETS} generated streets": streets,
        }
        for number, (name, path) in enumerate(inputs.items()):
            folder = Path(scratch) / f"bench-{number}"
            scenegauge.build("driving-loop", path, folder, tasks="hazard", workers=1)
            yield from _figures_of(name, folder)


if __name__ == "__main__":
    show(figures())
