"""The pairs that 50 generated rooms with two variants give, and what blind entrants score on them."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Figure, show, show_for_guide

import scenegauge

ROOMS = 50
LEAST_PAIRS = {
    "object_counting": 100,
    "object_size_estimation": 100,
    "object_abs_distance": 100,
    "object_rel_distance": 100,
    "object_rel_direction_hard": 100,
    "room_size_estimation": 30,
}
BY_TEXT = "prior", "most_frequent", "median", "text"


def scored(bench, baseline, folder):
    scenegauge.run(bench, f"baseline:{baseline}", folder / baseline, workers=1)
    return scenegauge.score(bench, folder / baseline, workers=1)


def figures_of(bench, folder):
    pairs = scenegauge.open_benchmark(bench).manifest.counts["pairs"]
    enough = [task for task, least in LEAST_PAIRS.items() if pairs.get(task, 0) >= least]
    yield Figure(
        f"Pairs from {ROOMS} rooms with two variants: counting, size, distance, nearest, direction, room size",
        f"{sum(pairs.values()):,} pairs over all tasks",
        "none",
        f"enough in {len(enough)} of those {len(LEAST_PAIRS)}",
        "100 each, and 30 of room size",
        len(enough) == len(LEAST_PAIRS),
        quality=True,
    )
    entrants = scenegauge.audit(bench, output=folder).as_json()["shortcuts"]["entrants"]
    by_text = max(entrants[name]["pair_score"]["value"] for name in BY_TEXT)
    oracle = scored(bench, "oracle", folder).metrics["pair_score"].value
    twins = scored(bench, "twins", folder).groups
    rows = [[task, count, f"{twins[task]['pair_score'].value:.1f}"] for task, count in pairs.items()]
    show_for_guide("docs/pairs.md", rows)
    yield Figure(
        "`pair_score` on those pairs",
        f"from one question's text {by_text:.1f}; the oracle {oracle:.1f}",
        f"answering twins differently: {entrants['twins']['pair_score']['value']:.1f}",
        f"{by_text:.0f} and {oracle:.0f}",
        "0 and 100",
        (by_text, oracle) == (0, 100),
        quality=True,
    )


def figures(bench=None):
    """`bench` is such a benchmark, where one is built already."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        if bench is None:
            bench = folder / "bench"
            settings = {"variants": 2, "steps": 1, "video": False}
            scenegauge.synth("rooms", folder / "rooms", count=ROOMS, settings=settings, workers=1)
            scenegauge.build("indoor", folder / "rooms", bench, workers=1)
        yield from figures_of(bench, folder)


if __name__ == "__main__":
    show(figures(*sys.argv[1:]))
