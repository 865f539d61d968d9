"""Questions from photographs, the street camera, and memory on large inputs."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import SAMPLES, Figure, command_usage, cpu_seconds, python_usage, quickest, show

import scenegauge
from scenegauge.core.jsonio import encode
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.driving.traffic_inputs import find_scenarios, read_scenario
from scenegauge.suites.driving.frames.rendered import rendered_frames
from scenegauge.suites.driving.frames.settings import FrameSettings

DATA = SAMPLES / "driving"
_PHOTOGRAPHS = 3
_MOST_S = 0.9  # for a photograph
_SCENES, _SAMPLES, _BOXES = 850, 40, 35
_LOAD = (
    "import sys, pathlib, scenegauge.formats.driving.traffic_inputs as t; "
    "t.find_scenarios([pathlib.Path(sys.argv[1])])[-1].load()"
)
# The least that any reader of the tables does before it can give a scene.
_PLAIN_LOAD = "import json, pathlib, sys; [json.loads(p.read_text()) for p in pathlib.Path(sys.argv[1]).glob('*.json')]"


def _questions(scratch: Path) -> Figure:
    build = "build", "driving", DATA / "nuscenes_rebuilt", "--rules", "published"
    (used,) = quickest(lambda number: command_usage(*build, "-o", scratch / f"photos-{number}"))
    count = len(scenegauge.open_benchmark(scratch / "photos-0"))
    each_s = used.cpu_s / _PHOTOGRAPHS
    return Figure(
        f"`build driving` on {_PHOTOGRAPHS} nuScenes photographs: {count} questions and their marked images",
        f"{used.cpu_s:.1f} s",
        "none",
        f"{each_s:.2f} s a photograph",
        f"at most {_MOST_S} s",
        each_s <= _MOST_S,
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
    what = "Kernel: the street camera at 1600 x 900 in a town, with scene graphs and the set-up of map and buildings"
    return Figure(what, f"{rate:.0f} frames/s", "none", f"{rate:.0f} frames/s", "12 frames/s", rate >= 12)


def _memory(scratch: Path) -> Figure:
    def peak_mb(name: str, *inputs: Path) -> float:
        options = "--tasks", "describe_scenario", "--per-scene", 1, "--set", "frames.every_steps=40"
        return command_usage("build", "driving", *inputs, "-o", scratch / name, *options).peak_mb

    few = peak_mb("few", *sorted((DATA / "scenarios").glob("*.pkl")))
    many = peak_mb("many", *sorted((DATA / "scenarios").glob("*.tar.xz")))
    return Figure(
        "Peak memory of `build driving` on 111 scenarios, with one task and a frame every 4 s",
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
    plain = python_usage(["-c", _PLAIN_LOAD, folder])
    peer = f"`json.loads` of the tables and no more: {plain.cpu_s:.1f} s, {plain.peak_mb:,.0f} MB"
    tables = f"{_SCENES * _SAMPLES * _BOXES:,} repeated annotations in {size_mb:.0f} MB"
    yield Figure(
        f"Open a first scene of nuScenes tables with {tables}, which indexes them",
        f"{first.cpu_s:.1f} s, {first.peak_mb:.0f} MB",
        peer,
        f"{plain.cpu_s / first.cpu_s:.2f}x; memory is {first.peak_mb / size_mb:.0%} of the tables' size",
        "less memory than their size",
        first.peak_mb < size_mb,
    )
    ratio = plain.cpu_s / again.cpu_s
    ours = f"{again.cpu_s:.1f} s, {again.peak_mb:.0f} MB"
    yield Figure("Open a scene of those tables in a later process", ours, peer, f"{ratio:.1f}x", "3x", ratio >= 3)


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name, collected_warnings():
        yield _questions(Path(name))
        yield _rendering()
        yield _memory(Path(name))
        yield from _large_tables(Path(name))


if __name__ == "__main__":
    show(figures())
