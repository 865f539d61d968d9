"""Indoor questions against the grid method, the memory of a build, and the cost of an audit."""

from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SAMPLES, Figure, cpu_seconds, python_usage, show
from scipy.spatial import KDTree

import scenegauge
from scenegauge.benchmark.records import Candidate
from scenegauge.core.notices import collected_warnings
from scenegauge.scans.rooms import ScanSettings, find_rooms
from scenegauge.suites.indoor.drafting import questions_of
from scenegauge.suites.indoor.grid_distance import grid_points
from scenegauge.suites.indoor.settings import IndoorSettings
from scenegauge.suites.indoor.survey import Survey
from scenegauge.suites.indoor.tasks import tasks

OFFICIAL = sorted(SAMPLES.glob("indoor/*_meta_info_val.json.gz"))
GEOMETRIC = ("object_abs_distance", "object_rel_distance", "object_rel_direction_hard")


def pairs_measured(room, question):
    """The boxes between which the grid method has to measure for one question."""
    boxes = {thing.instance_id: thing for thing in room.objects}
    named = [boxes[key] for key in question.answer.evidence["objects"]]
    kinds = {boxes[key].category for key in question.answer.evidence.get("option_objects", ())}
    return [(named[0], thing) for thing in room.objects if thing.category in kinds] or list(combinations(named, 2))


def question_speed(folder):
    with collected_warnings():
        rooms = [source.load() for source in find_rooms(OFFICIAL, folder, ScanSettings())]

    def ours():
        made = []
        for room in rooms:
            survey = Survey(room, IndoorSettings())
            for task in map(tasks.get, GEOMETRIC):
                made += [(room, each) for each in questions_of(survey, task, task.template, 120, 0)]
        return [(room, each) for room, each in made if isinstance(each, Candidate)]

    questions = ours()
    sample = questions[:: len(questions) // 150]

    def by_grid():
        for room, question in sample:
            for first, second in pairs_measured(room, question):
                np.min(KDTree(grid_points(first.box)).query(grid_points(second.box))[0])

    ours_ms, grid_ms = 1000 * cpu_seconds(ours, 2) / len(questions), 1000 * cpu_seconds(by_grid, 1) / len(sample)
    ratio = grid_ms / ours_ms
    what = "A distance or direction question, worded, on the 288 official scenes"
    return Figure(
        what, f"{ours_ms:.2f} ms", f"grid method, k-d tree: {grid_ms:.0f} ms", f"{ratio:.0f}x", "50x", ratio >= 50
    )


def audits(folder):
    usages = []
    for total in (5_000, 50_000):
        bench = folder / f"audit{total}"
        with collected_warnings():
            scenegauge.build("indoor", OFFICIAL, bench, total=total, settings={"balance": False}, workers=1)
        usages.append(python_usage(["-m", "scenegauge", "audit", bench]))
    small, large = usages
    peer = "published random-forest audit: 15 to 20 s, in another run"
    yield Figure(
        "Audit of 5,000 questions, geometry included",
        f"{small.cpu_s:.1f} s",
        peer,
        f"{small.cpu_s:.1f} s",
        "15 s",
        small.cpu_s <= 15,
    )
    time, memory = large.cpu_s / small.cpu_s, large.peak_mb / small.peak_mb
    ours, base = (f"{each.cpu_s:.0f} s, {each.peak_mb:.0f} MB" for each in (large, small))
    yield Figure(
        "Audit of 50,000 questions",
        ours,
        f"5,000: {base}",
        f"{time:.1f}x time, {memory:.1f}x memory",
        "at most 10x",
        max(time, memory) <= 10,
    )


def figures():
    with TemporaryDirectory() as name:
        folder = Path(name)
        yield question_speed(folder)
        use = python_usage(
            ["-m", "scenegauge", "build", "indoor", *OFFICIAL, "-o", folder / "official", "--workers", 1]
        )
        what = "Build the 288 official scenes, balanced"
        yield Figure(
            what,
            f"{use.cpu_s:.0f} s, {use.peak_mb:.0f} MB",
            "-",
            f"{use.peak_mb:.0f} MB",
            "under 400 MB",
            use.peak_mb < 400,
        )
        yield from audits(folder)


if __name__ == "__main__":
    show(figures())
