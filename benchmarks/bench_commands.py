"""Whole commands, from start-up to exit, against those of release 0.1.0."""

from contextlib import nullcontext
from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import bench_million
from measure import SAMPLES, Figure, empty_cache, python_usage, show
from release import install_release

ROUNDS = 5
LARGE_ROUNDS = 3


def cpu_s(release, *arguments):
    """Of today's command, or with a `release` of that one's."""
    with mock.patch.dict(environ, PYTHONPATH=str(release)) if release else nullcontext():
        return python_usage(["-m", "scenegauge", *arguments]).cpu_s


def main_job(release, folder):
    scenes, bench, run = (folder / name for name in ("scenes", "bench", "run"))
    with empty_cache():
        return {
            "ingest": cpu_s(release, "ingest", SAMPLES / "scans/scannet", "-o", scenes),
            "build": cpu_s(release, "build", "indoor", scenes, "-o", bench),
            "run": cpu_s(release, "run", bench, "--model", "baseline:random", "-o", run),
            "score": cpu_s(release, "score", bench, run),
        }


def against(what, now_s, before_s, most, parts=("", "")):
    ours, theirs = f"{now_s:.2f} s{parts[0]}", f"release 0.1.0: {before_s:.2f} s{parts[1]}"
    share = now_s / before_s
    return Figure(what, ours, theirs, f"{share:.0%} of the time", f"at most {most:.0%}", share <= most, headline=True)


def main_job_figures(release, folder):
    # They take turns. The least time of each command leaves out the first round, which compiles the kernels.
    rounds = [
        [main_job(each, folder / f"{number}-{bool(each)}") for each in (None, release)] for number in range(ROUNDS + 1)
    ]
    now, before = ({name: min(each[name] for each in runs) for name in runs[0]} for runs in zip(*rounds, strict=True))
    parts = [f" ({' + '.join(f'{seconds:.1f}' for seconds in each.values())})" for each in (now, before)]
    what = "The main job on scene0000_00: `ingest`, `build`, `run` of a baseline, and `score` with its report"
    yield against(what, sum(now.values()), sum(before.values()), 0.6, parts)
    yield against("That `run` of `baseline:random` alone", now["run"], before["run"], 1 / 3)


def scoring_figures(release, folder):
    _, count = bench_million.build(folder, 100)
    bench = folder / "bench100"
    runs = {each: folder / f"run-{bool(each)}" for each in (None, release)}
    for each, run in runs.items():
        cpu_s(each, "run", bench, "--model", "baseline:random", "-o", run)
    with empty_cache():
        first_s = cpu_s(None, "score", bench, runs[None])
        rounds = [[cpu_s(each, "score", bench, run) for each, run in runs.items()] for _ in range(LARGE_ROUNDS)]
    later_s, before_s = map(min, zip(*rounds, strict=True))
    what = f"`score` of {count:,} questions of four tasks"
    yield against(f"{what}, the first on that benchmark, which fits the floor's six entrants", first_s, before_s, 1 / 3)
    yield against(f"{what}, any later one, with the floor from the cache", later_s, before_s, 1 / 3)


def figures():
    with TemporaryDirectory() as name:
        release = install_release(Path(name))
        yield from main_job_figures(release, Path(name))
        yield from scoring_figures(release, Path(name))


if __name__ == "__main__":
    show(figures())
