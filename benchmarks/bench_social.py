"""Motion among people: `social` on ETH/UCY, leaving one scene out, beside itself without neighbours and a fixed fan.

Given a folder, it keeps its benchmark, models and runs there, and goes on from what it finds.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SAMPLES, Figure, python_usage, show

import scenegauge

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
WHAT = "Motion: `social` on ETH/UCY, leaving one scene out"


def _scored(bench: Path, model: object, run: Path, **options: object) -> dict[str, float]:
    scenegauge.run(bench, model, run, **options)
    return {name: each.value for name, each in scenegauge.score(bench, run).metrics.items()}


def _pair(found: dict[str, float], prefix: str = "") -> str:
    return f"{found[f'{prefix}ade']:.3f} / {found[f'{prefix}fde']:.3f}"


def _errors(ours: dict[str, float], alone: dict[str, float], prefix: str, most: tuple[float, float]) -> Figure:
    return Figure(
        f"{WHAT}: {prefix.replace('_', ' ') or 'top-1 '}ADE / FDE",
        _pair(ours, prefix),
        f"without neighbours: {_pair(alone, prefix)}",
        _pair(ours, prefix),
        "at most {} / {}".format(*most),
        ours[f"{prefix}ade"] <= most[0] and ours[f"{prefix}fde"] <= most[1],
    )


def measured(scratch: Path) -> Iterator[Figure]:
    bench = scratch / "bench"
    scenegauge.build("motion", SAMPLES / "motion/eth_ucy", bench, workers=1)
    train = ["-m", "scenegauge", "train", bench, "--model", "social", "--device", "cpu"]
    used = python_usage([*train, "-o", scratch / "social"])
    ended_s = [path.stat().st_mtime for path in sorted((scratch / "social").glob("fold-*.json"))]
    first_s = used.wall_s - (ended_s[-1] - ended_s[0])
    longest_s = max(first_s, *np.diff(ended_s))
    yield Figure(
        f"{WHAT}: training a fold on one thread",
        f"{used.cpu_s / len(ended_s):.0f} s of CPU time on average, {used.peak_mb:.0f} MB",
        "none",
        f"{longest_s:.0f} s on the clock for the longest",
        "under 600 s",
        longest_s < 600,
    )
    ours = _scored(bench, scratch / "social", scratch / "social-run")
    python_usage([*train, "-o", scratch / "alone", "--set", "neighbours=0"])
    alone = _scored(bench, scratch / "alone", scratch / "alone-run")
    yield _errors(ours, alone, "best_of_20_", (0.23, 0.40))
    yield _errors(ours, alone, "", (0.493, 1.056))
    (scratch / "fan.py").write_text(FAN)
    fan = _scored(bench, f"py:{scratch / 'fan.py'}", scratch / "fan-run", batch_size=256)
    yield Figure(
        f"{WHAT}: energy score",
        f"{ours['energy_score']:.3f}; without neighbours {alone['energy_score']:.3f}",
        f"a fixed fan of 20: {fan['energy_score']:.3f}, with a best of 20 of {_pair(fan, 'best_of_20_')}",
        f"{100 * (1 - ours['energy_score'] / fan['energy_score']):.0f}% lower",
        "lower",
        ours["energy_score"] < fan["energy_score"],
    )


def figures() -> Iterator[Figure]:
    with TemporaryDirectory() as scratch:
        yield from measured(Path(scratch))


if __name__ == "__main__":
    show(measured(Path(sys.argv[1])) if sys.argv[1:] else figures())
