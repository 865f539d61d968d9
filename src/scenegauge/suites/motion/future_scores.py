"""The scores of several futures: best of K, misses, the energy score and collisions."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import UNSET

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.motion.collisions import meets_map, meets_others
from scenegauge.suites.motion.futures import MOST_FUTURES, Futures, fault_of_weights
from scenegauge.suites.motion.loading import windows_of
from scenegauge.suites.motion.metrics import energy_score, step_errors_m
from scenegauge.suites.motion.predicted_paths import MotionCase, checked_paths, place_of
from scenegauge.suites.motion.records import MotionBenchmark, MotionScoreSettings
from scenegauge.suites.motion.windows import Windows

ENERGY = "energy_score"
COLLISIONS = "collision_rate"
MAP_COLLISIONS = "map_collision_rate"


def futures_of(case: MotionCase, path: FloatArray, most: int) -> Futures:
    """The `most` heaviest or, without weights, the first. Where there are no samples, `path` is the one future."""
    given = case.prediction
    if given is None or given.status != "ok" or not (given.samples or given.weights):
        return Futures(path[None], np.ones(1))
    samples = given.samples or []
    where = place_of(case.item)
    if len(samples) > MOST_FUTURES:
        cause = f"has {len(samples):,} futures; the limit is {MOST_FUTURES:,}"
        raise ScenegaugeError(f"{where}: `samples` {cause}")
    if given.weights is UNSET or given.weights is None:
        samples = samples[:most]
        weights = np.full(len(samples), 1 / len(samples))
    else:
        weights = np.array(given.weights, float)
    if fault := fault_of_weights(weights, len(samples)):
        raise ScenegaugeError(f"{where}: `weights` {fault}")
    paths = checked_paths(case.item, "samples", samples, (len(samples), *path.shape))
    return Futures(paths, weights).heaviest(most)


def _nearness(
    futures: Futures, truth: FloatArray, is_ok: bool, count: int, miss_m: float
) -> dict[str, float]:
    errors = step_errors_m(futures.paths, truth)
    ade, fde = errors.mean(axis=1), errors[:, -1]
    return {
        f"best_of_{count}_fde": float(fde.min()),
        f"best_of_{count}_ade": float(ade.min()),
        f"best_of_{count}_joint_ade": float(ade[fde.argmin()]),
        f"best_of_{count}_miss_rate": float(fde.min() > miss_m or not is_ok),
        ENERGY: energy_score(futures.paths, truth, futures.weights),
    }


def _hits(
    windows: Windows, paths: Sequence[FloatArray], reach_m: float
) -> Iterator[tuple[int, str, FloatArray]]:
    """For each window that has others or a map: its row, the metric, and which of its `paths` collide."""
    for moment in windows.moments():
        people, others, valid = moment.futures(windows.horizon)
        for row, person in zip(moment.rows.tolist(), moment.people, strict=True):
            valid_others = valid & (people != person)[:, None]
            yield row, COLLISIONS, meets_others(paths[row], others, valid_others, reach_m) * 1.0
    for row, site in enumerate(windows.sites):
        floor = site.floor_map()
        if floor is not None:
            yield row, MAP_COLLISIONS, meets_map(paths[row], windows.observed[row], floor) * 1.0


def future_values(
    benchmark: MotionBenchmark,
    cases: Sequence[MotionCase],
    futures: Sequence[Futures],
    count: int,
    settings: MotionScoreSettings,
) -> list[dict[str, float]]:
    """A window with no usable prediction is a miss and a collision, since standing still would avoid many."""
    windows = windows_of(benchmark, [case.item for case in cases], [case.answer for case in cases])
    are_ok = [case.status == "ok" for case in cases]
    values = [
        _nearness(each, truth, is_ok, count, settings.miss_m)
        for each, truth, is_ok in zip(futures, windows.future, are_ok, strict=True)
    ]
    with_truth = [
        np.concatenate([each.paths, truth[None]])
        for each, truth in zip(futures, windows.future, strict=True)
    ]
    for row, metric, hits in _hits(windows, with_truth, settings.collision_m):
        values[row][metric] = (
            min(1.0, float(hits[:-1] @ futures[row].weights)) if are_ok[row] else 1.0
        )
        values[row][f"true_{metric}"] = float(hits[-1])
    return values
