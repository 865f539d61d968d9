"""Motion: constant velocity and scoring against a pandas loop, memory at a million windows, and accuracy."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import SAMPLES, Figure, cpu_seconds, python_usage, show

import scenegauge
from scenegauge.suites.motion import ade_fde, constant_velocity, load_windows

DATA = SAMPLES / "motion"


def _pandas_loop(tracklets: list[pd.DataFrame]) -> tuple[float, float]:
    errors = []
    for tracklet in tracklets:
        past, future = tracklet.iloc[:8], tracklet.iloc[8:]
        step = past[["x_speed", "y_speed"]].iloc[-1].to_numpy() * past["Time_delta"].median()
        path = past[["x", "y"]].iloc[-1].to_numpy() + np.arange(1, 13)[:, None] * step
        errors.append(np.linalg.norm(path - future[["x", "y"]].to_numpy(), axis=1))
    return float(np.mean(errors)), float(np.mean(errors, axis=0)[-1])


def speed(scratch: Path) -> Iterator[Figure]:
    scenegauge.build("motion", DATA / "thor_magni", scratch / "thor_magni", workers=1)
    windows = load_windows(scratch / "thor_magni")
    tracklets = [part for _, part in pd.read_csv(DATA / "thor_magni/Scenario_5.csv").groupby("tracklet_id")]

    def ours() -> tuple[float, float]:
        return ade_fde(constant_velocity(windows.observed), windows.future)

    assert np.allclose(ours(), _pandas_loop(tracklets))
    ours_s, loop_s = (
        cpu_seconds(lambda: [ours() for _ in range(100)]) / 100,
        cpu_seconds(lambda: _pandas_loop(tracklets)),
    )
    yield Figure(
        "Motion: CVM and scoring of 502 tracklets in memory",
        f"{ours_s * 1000:.2f} ms",
        f"a pandas loop over tracklets: {loop_s * 1000:.0f} ms",
        f"{loop_s / ours_s:.0f}x",
        "50x",
        loop_s / ours_s >= 50,
    )


def memory(scratch: Path, people: int = 2000, windows_each: int = 500) -> Iterator[Figure]:
    rng, steps = np.random.default_rng(0), windows_each + 19
    xy = rng.normal(0, 0.02, (people, steps, 2)).cumsum(axis=1).cumsum(axis=1).reshape(-1, 2).round(3)
    columns = {"time": np.tile(np.arange(steps) * 4 / 10, people), "person": np.repeat(np.arange(people), steps)}
    pd.DataFrame({**columns, "x": xy[:, 0], "y": xy[:, 1]}).to_csv(scratch / "crowd.csv", index=False)
    bench, run = scratch / "crowd", scratch / "crowd-run"
    commands = {
        "build": ["motion", scratch / "crowd.csv", "-o", bench, "--set", "stride=1"],
        "run": [bench, "--model", "baseline:cvm", "-o", run],
        "score": [bench, run],
    }
    used = {name: python_usage(["-m", "scenegauge", name, *rest, "--workers", 1]) for name, rest in commands.items()}
    peak_mb = max(usage.peak_mb for usage in used.values())
    yield Figure(
        f"Motion: {people * windows_each:,} windows through the command line",
        ", ".join(f"{name} {usage.peak_mb:.0f} MB in {usage.cpu_s:.0f} s" for name, usage in used.items()),
        "none",
        f"{peak_mb:.0f} MB",
        "under 1 GB",
        peak_mb < 1000,
    )


def accuracy(scratch: Path) -> Iterator[Figure]:
    goals = [("thor_magni", "motion", 18), ("thor_magni", "position", 35), ("thor_magni", "auto", 35)]
    for data, inputs, least in [*goals, ("eth_ucy", "auto", 0)]:
        bench, model = scratch / data, scratch / f"{data}-{inputs}"
        scenegauge.build("motion", DATA / data, bench, workers=1)
        start = time.process_time()
        scenegauge.train(bench, "heading", model, settings={"inputs": inputs})
        training_s, found = time.process_time() - start, {}
        for name, spec in (("ours", model), ("cvm", "baseline:cvm")):
            scenegauge.run(bench, spec, f"{model}-{name}")
            metrics = scenegauge.score(bench, f"{model}-{name}").metrics
            found[name] = metrics["ade"].value, metrics["fde"].value
        gain = 100 * (1 - found["ours"][0] / found["cvm"][0])
        yield Figure(
            f"Motion: ADE / FDE on {data}, leaving one out, inputs {inputs}",
            "{:.4f} / {:.4f}".format(*found["ours"]) + f", trained in {training_s:.0f} s",
            "CVM: {:.4f} / {:.4f}".format(*found["cvm"]),
            f"ADE {gain:.1f}% lower",
            f"{least}% lower" if least else "no higher",
            gain >= least,
        )


def figures() -> Iterator[Figure]:
    with TemporaryDirectory() as scratch:
        for measured in (speed, accuracy, memory):
            yield from measured(Path(scratch))


if __name__ == "__main__":
    show(figures())
