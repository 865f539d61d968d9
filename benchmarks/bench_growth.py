"""Every suite's build and first score, with its demo's settings, on some scenes and on ten times as many.

Name suites to measure only those.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Figure, command_usage, empty_cache, show

import scenegauge
from scenegauge.benchmark.suite import suites
from scenegauge.core.jsonio import encode

# The smaller size, where the demo's would make the larger one take many minutes.
FEWER_SCENES = {"driving": 3, "grounding-loop": 2, "indoor": 3, "matching": 2}


def usage(suite, folder, count):
    plan = suite.demo
    scenes, bench, run = (folder / f"{name}{count}" for name in ("scenes", "bench", "run"))
    scenegauge.synth(plan.generator, scenes, count=count, settings=plan.synth_changes, workers=1)
    options = [
        f"--set={key}={value if isinstance(value, str) else encode(value).decode()}"
        for key, value in plan.build_changes.items()
    ]
    options += [f"--split={name}={share}" for name, share in plan.splits.items()]
    options += [f"--per-scene={plan.per_scene}"] if plan.per_scene else []
    with empty_cache():
        built = command_usage("build", suite.name, scenes, "-o", bench, *options)
        scenegauge.run(bench, plan.models[-1], run, workers=1)
        return built, command_usage("score", bench, run)


def figures(names=()):
    for suite in map(suites.get, names or suites.names()):
        if suite.demo.imported_from:  # it builds nothing; bench_question_sets.py measures its import
            continue
        count = FEWER_SCENES.get(suite.name, suite.demo.count)
        with TemporaryDirectory() as name:
            # Compiling a kernel would slow the smaller size, which flatters the ratio.
            tenfold, usual = (usage(suite, Path(name), scenes) for scenes in (10 * count, count))
        ours, base = (
            f"{b.cpu_s:.0f} + {s.cpu_s:.0f} s, {max(b.peak_mb, s.peak_mb):.0f} MB" for b, s in (tenfold, usual)
        )
        time = max(large.cpu_s / small.cpu_s for small, large in zip(usual, tenfold, strict=True))
        memory = max(large.peak_mb / small.peak_mb for small, large in zip(usual, tenfold, strict=True))
        result = f"{time:.1f}x time, {memory:.1f}x memory"
        yield Figure(
            f"Growth of `{suite.name}`: `build` + a first `score`, on {10 * count} generated scenes",
            ours,
            f"{count} scenes: {base}",
            result,
            "at most 11x, 2x",
            time <= 11 and memory <= 2,
        )


if __name__ == "__main__":
    show(figures(sys.argv[1:]))
