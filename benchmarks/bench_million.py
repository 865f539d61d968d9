"""A million balanced indoor questions of four tasks, from rooms of random crates. It measures growth alone."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import Figure, command_usage, show

from scenegauge.core.jsonio import read_json
from tests.suites.indoor.helpers import room, thing, write_rooms

TASKS = "object_rel_distance,object_rel_distance_v2,object_rel_distance_v3,object_rel_direction_easy"
PER_ROOM = 1000


def box_rooms(folder, count):
    def one(number):
        rng = np.random.default_rng(number)
        places = rng.uniform((-3, -3, 0), (3, 3, 1.5), (16, 3))
        return room(
            [thing(k, f"crate {name}", places[k], 0.3) for k, name in enumerate(rng.permutation(60)[:16])],
            name=f"room{number}",
        )

    return write_rooms(folder, [one(number) for number in range(count)])


def build(folder, rooms):
    scenes, bench = box_rooms(folder / f"scenes{rooms}", rooms), folder / f"bench{rooms}"
    use = command_usage("build", "indoor", scenes, "-o", bench, "--tasks", TASKS, "--total", rooms * PER_ROOM)
    return use, read_json(bench / "benchmark.json")["counts"]["items"]


def figures():
    with TemporaryDirectory() as name:
        (small, _), (large, count) = (build(Path(name), rooms) for rooms in (100, 1000))
    ours, base = (f"{use.cpu_s:.0f} s, {use.peak_mb:.0f} MB" for use in (large, small))
    ratio = large.cpu_s / small.cpu_s
    met = count == 1_000_000 and ratio <= 11 and large.peak_mb < 1000
    what = f"`build indoor`: {count:,} balanced questions of four tasks, on 1,000 rooms of 16 crates with no pictures"
    yield Figure(what, ours, f"a tenth: {base}", f"{ratio:.1f}x time", "at most 11x, under 1 GB", met)


if __name__ == "__main__":
    show(figures())
