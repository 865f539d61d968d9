"""The closed loop's step without images, against the same step in plain NumPy."""

import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SAMPLES, Figure, cpu_seconds, show

import scenegauge
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.driving.traffic_inputs import find_scenarios
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import driven, driven_by
from scenegauge.suites.driving.loop.expert import expert_for
from scenegauge.suites.driving.loop.records import courses_of
from scenegauge.suites.driving.loop.stepping import CONTACT

_LEAST = 23  # half of the 45 that release 0.1.0 measured
_KEEP_STRAIGHT, _STEERING, _THROTTLE = 4, 0.0, 0.15
_HALF_LENGTH_M, _HALF_WIDTH_M = 4.515 / 2, 1.852 / 2


def _touches(x: float, y: float, heading: float, others: np.ndarray) -> bool:
    others = others[np.hypot(others[:, 0] - x, others[:, 1] - y) < 15]
    if not len(others):
        return False
    dx, dy, length, width = others[:, 0] - x, others[:, 1] - y, others[:, 3] / 2, others[:, 4] / 2
    cos, sin = np.abs(np.cos(others[:, 2] - heading)), np.abs(np.sin(others[:, 2] - heading))
    own_cos, own_sin, their_cos, their_sin = (
        math.cos(heading),
        math.sin(heading),
        np.cos(others[:, 2]),
        np.sin(others[:, 2]),
    )
    touching = np.abs(dx * own_cos + dy * own_sin) <= _HALF_LENGTH_M + length * cos + width * sin
    touching &= np.abs(dy * own_cos - dx * own_sin) <= _HALF_WIDTH_M + length * sin + width * cos
    touching &= np.abs(dx * their_cos + dy * their_sin) <= length + _HALF_LENGTH_M * cos + _HALF_WIDTH_M * sin
    touching &= np.abs(dy * their_cos - dx * their_sin) <= width + _HALF_LENGTH_M * sin + _HALF_WIDTH_M * cos
    return bool(touching.any())


def _in_numpy(course: Course) -> tuple[int, bool]:
    x, y, heading, speed = course.start.tolist()
    starts, lengths = course.route[:-1, :2], np.maximum(np.diff(course.route[:, 2]), 1e-9)
    ways, collided = np.diff(course.route[:, :2], axis=0) / lengths[:, None], False
    for step in range(1, course.steps):
        for _ in range(5):
            speed += (2.909 * _THROTTLE if speed <= 22.22 else -0.364) * 0.02
            curvature = min(math.tan(math.radians(40) * _STEERING) / 2.469, 8 / speed**2)
            slip = math.atan(1.4166 * curvature)
            x, y = x + speed * math.cos(heading + slip) * 0.02, y + speed * math.sin(heading + slip) * 0.02
            heading += speed * curvature * math.cos(slip) * 0.02
        collided |= _touches(x, y, heading, course.traffic[step, course.present[step]])
        dx, dy = x - starts[:, 0], y - starts[:, 1]
        ahead, left = dx * ways[:, 0] + dy * ways[:, 1], dy * ways[:, 0] - dx * ways[:, 1]
        nearest = (left**2 + (ahead - np.clip(ahead, 0, lengths)) ** 2).round(8).argmin()
        if not -0.1 <= (course.route[nearest, 2] + ahead[nearest]) / course.route_m <= 0.95 or abs(left[nearest]) > 4:
            break
    return step, collided


def _ours(course: Course) -> tuple[int, bool]:
    episode = driven(course, [_KEEP_STRAIGHT] * (course.steps // 5 + 1))
    return episode.step, bool(episode.trace[:, CONTACT].any())


def _steps_of_hazards() -> float:
    with TemporaryDirectory() as scratch:
        scenegauge.synth("streets", Path(scratch) / "streets", count=5, workers=1)
        scenegauge.build("driving-loop", Path(scratch) / "streets", Path(scratch) / "bench", tasks="hazard", workers=1)
        benchmark = open_benchmark(Path(scratch) / "bench")
        episodes = [driven_by(expert_for(course), course) for course in courses_of(benchmark, benchmark.items())]
    seconds = cpu_seconds(lambda: [driven(episode.course, episode.actions) for episode in episodes])
    return sum(episode.step for episode in episodes) / seconds


def figures() -> Iterator[Figure]:
    sources = find_scenarios(sorted((SAMPLES / "driving/scenarios").glob("*.tar.xz")))[::3]
    with collected_warnings():
        courses = [Course.of(source.load()) for source in sources]
    results = list(map(_ours, courses))
    assert results == list(map(_in_numpy, courses))
    steps = sum(taken for taken, _ in results)
    ours, plain = (steps / cpu_seconds(lambda drive=drive: list(map(drive, courses))) for drive in (_ours, _in_numpy))
    what = f"Kernel: steps of the closed loop without images, on {len(courses)} loaded scenarios"
    yield Figure(
        what,
        f"{ours:,.0f} steps/s",
        f"plain NumPy, with the same endings: {plain:,.0f} steps/s",
        f"{ours / plain:.0f}x",
        f"{_LEAST}x",
        ours >= _LEAST * plain,
    )
    staged = _steps_of_hazards()
    yield Figure(
        "Kernel: the same steps, replaying the expert's actions through the hazards of 5 streets",
        f"{staged:,.0f} steps/s",
        f"logged scenarios: {ours:,.0f} steps/s",
        f"{staged / ours:.2f}x",
        "0.5x",
        staged >= ours / 2,
    )


if __name__ == "__main__":
    show(figures())
