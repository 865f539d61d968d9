"""Questions from photographs, the street camera, and memory on large inputs."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from unittest import mock

from measure import SAMPLES, Figure, cpu_seconds, python_usage, show

import scenegauge
from scenegauge.core.jsonio import encode
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.driving.traffic_inputs import find_scenarios, read_scenario
from scenegauge.suites.driving.frames.rendered import rendered_frames
from scenegauge.suites.driving.frames.settings import FrameSettings

DATA = SAMPLES / "driving"
_REFERENCE_S = 18.0
_SCENES, _SAMPLES, _BOXES = 850, 40, 35
_LOAD = (
    "import sys, pathlib, scenegauge.formats.driving.traffic_inputs as t; "
    "t.find_scenarios([pathlib.Path(sys.argv[1])])[-1].load()"
)


def _questions(scratch: Path) -> Figure:
    numbers, items = count(), []

    def build() -> None:
        output = scratch / f"photos-{next(numbers)}"
        items.append(
            scenegauge.build("driving", DATA / "nuscenes_rebuilt", output, rules="published", workers=1).counts["items"]
        )

    each_s = cpu_seconds(build) / 3
    return Figure(
        f"Driving: a photograph, its {items[0] / 3:.0f} questions and their images",
        f"{each_s:.2f} CPU s",
        f"MetaVQA: {_REFERENCE_S:g} CPU s (another run)",
        f"{_REFERENCE_S / each_s:.0f}x",
        "20x",
        _REFERENCE_S / each_s >= 20,
    )


def _rendering() -> Figure:
    paths = [
        *sorted((DATA / "scenarios").glob("*.pkl")),
        DATA / "nuscenes_source/sd_nuscenes_v1.0-mini_scene-0061.pkl.xz",
    ]
    scenarios, frames = [read_scenario(path) for path in paths], []
    settings = FrameSettings(every_steps=10, scenery="town", camera="mixed")

    def render() -> None:
        frames[:] = [
            each.sights["front"].color().shape for s in scenarios for each in rendered_frames(s, settings, None)
        ]

    seconds = cpu_seconds(render, 2)
    rate = len(frames) / seconds
    what = "Driving: street camera at 1600x900 in a town, with scene graphs and the set-up of map and buildings"
    return Figure(what, f"{rate:.0f} frames/s", "none", f"{rate:.0f} frames/s", "12 frames/s", rate >= 12)


def _memory(scratch: Path) -> Figure:
    def peak_mb(name: str, *inputs: Path) -> float:
        options = "--tasks", "describe_scenario", "--per-scene", 1, "--set", "frames.every_steps=40", "--workers", 1
        return python_usage(["-m", "scenegauge", "build", "driving", *inputs, "-o", scratch / name, *options]).peak_mb

    few = peak_mb("few", *sorted((DATA / "scenarios").glob("*.pkl")))
    many = peak_mb("many", *sorted((DATA / "scenarios").glob("*.tar.xz")))
    return Figure(
        "Driving: peak memory of `build`, 111 scenarios",
        f"{many:.0f} MB",
        f"4 scenarios: {few:.0f} MB",
        f"{many / few:.2f}x",
        "under 1.5x",
        many < 1.5 * few,
    )


def _write_large_tables(folder: Path) -> None:
    """The sample's rows, repeated under new tokens to the number of annotations in the full dataset."""
    shutil.copytree(DATA / "nuscenes_rebuilt/v1.0-mini", folder, copy_function=shutil.copyfile)
    first = {
        name: json.loads((folder / f"{name}.json").read_text())
        for name in ("sample", "sample_data", "ego_pose", "sample_annotation")
    }
    samples = [(scene, f"{scene * _SAMPLES + n:032x}", n) for scene in range(_SCENES) for n in range(_SAMPLES)]
    tables = {
        "scene": ({"token": str(scene), "name": f"scene-{scene:04d}"} for scene in range(_SCENES)),
        "sample": (
            first["sample"][0] | {"token": token, "scene_token": str(scene), "timestamp": n * 500_000}
            for scene, token, n in samples
        ),
        "sample_data": (
            row | {"sample_token": token, "ego_pose_token": f"{token}{k}"}
            for _, token, _ in samples
            for k, row in enumerate(first["sample_data"][:6])
        ),
        "ego_pose": (first["ego_pose"][0] | {"token": f"{token}{k}"} for _, token, _ in samples for k in range(6)),
        "sample_annotation": (
            row | {"sample_token": token} for _, token, _ in samples for row in first["sample_annotation"][:_BOXES]
        ),
    }
    for name, rows in tables.items():
        with (folder / f"{name}.json").open("wb") as stream:
            stream.writelines((b",\n" if number else b"[\n") + encode(row) for number, row in enumerate(rows))
            stream.write(b"\n]")


def _large_tables(scratch: Path) -> Iterator[Figure]:
    folder = scratch / "large" / "v1.0-trainval"
    _write_large_tables(folder)
    size_mb = sum(path.stat().st_size for path in folder.iterdir()) / 2**20
    first, again = (python_usage(["-c", _LOAD, folder]) for _ in range(2))
    assert len(find_scenarios([folder])) == _SCENES
    what = f"Driving: nuScenes tables with {_SCENES * _SAMPLES * _BOXES:,} annotations"
    share = first.peak_mb / size_mb
    yield Figure(
        f"{what}, peak memory while indexing",
        f"{first.peak_mb:.0f} MB",
        f"the tables: {size_mb:.0f} MB",
        f"{share:.2f}x",
        "under 1x",
        share < 1,
    )
    speed_up = first.cpu_s / again.cpu_s
    ours = f"{again.cpu_s:.1f} CPU s, {again.peak_mb:.0f} MB"
    yield Figure(
        f"{what}, one scene once indexed",
        ours,
        f"indexing first: {first.cpu_s:.1f} CPU s",
        f"{speed_up:.0f}x",
        "3x",
        speed_up >= 3,
    )


def figures() -> Iterator[Figure]:
    with (
        tempfile.TemporaryDirectory() as name,
        mock.patch.dict(os.environ, SCENEGAUGE_CACHE=name),
        collected_warnings(),
    ):
        yield _questions(Path(name))
        yield _rendering()
        yield _memory(Path(name))
        yield from _large_tables(Path(name))


if __name__ == "__main__":
    show(figures())
