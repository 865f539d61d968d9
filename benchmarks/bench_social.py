"""Motion among people: `social` on ETH/UCY, leaving one scene out, beside a fixed fan of paths.

`--without-neighbours` also trains it with `neighbours=0`, for the table of docs/motion-futures.md, which takes as long
again. Given a folder, it keeps its benchmark, models and runs there, and goes on from what it finds.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SAMPLES, Figure, python_usage, show, show_for_guide

import scenegauge
from scenegauge.benchmark.report import Report

# Constant velocity at five headings and four paces, the straight path first.
FAN = """
import numpy as np
turns = np.outer([1, 0.75, 1.25, 0.3], np.exp(1j * np.radians([0, 12, -12, 30, -30]))).ravel()

def predict_batch(batch):
    points = batch.xy @ [1, 1j]
    steps = (points[:, -1] - points[:, -2])[:, None, None] * turns[:, None]
    paths = points[:, -1, None, None] + steps * np.arange(1, batch.horizon + 1)
    return np.stack([paths.real, paths.imag], axis=-1).round(4)
"""
WHAT = "`social` on ETH/UCY, leaving one scene out"


def _scored(bench: Path, model: object, run: Path, **options: object) -> Report:
    scenegauge.run(bench, model, run, workers=1, **options)
    return scenegauge.score(bench, run, workers=1)


def _pair(metrics: dict, prefix: str = "") -> str:
    return f"{metrics[f'{prefix}ade'].value:.3f} / {metrics[f'{prefix}fde'].value:.3f}"


def _errors(ours: dict, fan: dict, prefix: str, most: tuple[float, float]) -> Figure:
    return Figure(
        f"{WHAT}: {prefix.replace('_', ' ') or 'top-1 '}ADE / FDE",
        _pair(ours, prefix),
        f"a fixed fan of 20: {_pair(fan, prefix)}",
        _pair(ours, prefix),
        "at most {} / {}".format(*most),
        ours[f"{prefix}ade"].value <= most[0] and ours[f"{prefix}fde"].value <= most[1],
        quality=True,
    )


def _show_scenes(name: str, report: Report) -> None:
    rows = [[scene, _pair(each, "best_of_20_"), _pair(each)] for scene, each in report.groups.items()]
    rows += [[metric, f"{each.value:.3f}"] for metric, each in report.metrics.items()]
    show_for_guide("docs/motion-futures.md", [[name, "Best of 20", "Top-1"], *rows])


def measured(scratch: Path, also_alone: bool) -> Iterator[Figure]:
    bench = scratch / "bench"
    scenegauge.build("motion", SAMPLES / "motion/eth_ucy", bench, workers=1)
    train = ["-m", "scenegauge", "train", bench, "--model", "social", "--device", "cpu"]
    used = python_usage([*train, "-o", scratch / "social"])
    ended_s = [path.stat().st_mtime for path in sorted((scratch / "social").glob("fold-*.json"))]
    first_s = used.wall_s - (ended_s[-1] - ended_s[0])
    longest_s = max(first_s, *np.diff(ended_s))
    yield Figure(
        f"`train` {WHAT}: one fold on one thread",
        f"{used.cpu_s / len(ended_s):.0f} s on average, {used.peak_mb:.0f} MB",
        "none",
        f"{longest_s:.0f} s by the clock for the longest",
        "under 600 s",
        longest_s < 600,
    )
    report = _scored(bench, scratch / "social", scratch / "social-run")
    _show_scenes("social", report)
    (scratch / "fan.py").write_text(FAN)
    fan = _scored(bench, f"py:{scratch / 'fan.py'}", scratch / "fan-run", batch_size=256).metrics
    yield _errors(report.metrics, fan, "best_of_20_", (0.23, 0.40))
    yield _errors(report.metrics, fan, "", (0.493, 1.056))
    energy, fan_energy = report.metrics["energy_score"].value, fan["energy_score"].value
    yield Figure(
        f"{WHAT}: energy score",
        f"{energy:.3f}",
        f"a fixed fan of 20: {fan_energy:.3f}",
        f"{1 - energy / fan_energy:.0%} lower",
        "lower",
        energy < fan_energy,
        quality=True,
    )
    if also_alone:
        python_usage([*train, "-o", scratch / "alone", "--set", "neighbours=0"])
        _show_scenes("neighbours=0", _scored(bench, scratch / "alone", scratch / "alone-run"))


def figures(folder: Path | None = None, also_alone: bool = False) -> Iterator[Figure]:
    with TemporaryDirectory() as scratch:
        yield from measured(folder or Path(scratch), also_alone)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--without-neighbours", action="store_true")
    arguments = parser.parse_args()
    show(figures(arguments.folder, arguments.without_neighbours))
