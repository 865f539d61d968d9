"""Commands with an input that can be changed, for tests of what a rerun does."""

import json
import os
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass

import cv2
import numpy as np
import pytest

import scenegauge
from scenegauge.benchmark.runs import Journal
from scenegauge.pipeline.execution import scenewise
from scenegauge.suites.motion import training
from tests.scans import helpers as scans
from tests.suites.grounding.helpers import write_root
from tests.suites.indoor.helpers import random_room, write_rooms

SIZES = "object_size_estimation"
TINY = {"steps": 2, "width": 4, "members": 1, "inputs": "motion"}


@dataclass(frozen=True)
class Scenario:
    """`command(folder, output)` reads only what lies in `folder`; `change(folder)` edits some of that."""

    prepare: Callable
    command: Callable
    change: Callable
    cause: str  # of the refusal


@contextmanager
def keeping_its_time(path):
    before = path.stat()
    yield
    assert path.stat().st_size == before.st_size
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def edit(pattern, old, new):
    """The hardest edit to notice: the file keeps its size and its time."""

    def change(folder):
        path = min(folder.glob(pattern))
        with keeping_its_time(path):
            assert old in path.read_bytes()
            path.write_bytes(path.read_bytes().replace(old, new, 1))

    return change


def paint(pattern):
    return lambda folder: cv2.imwrite(str(min(folder.glob(pattern))), np.full((48, 64, 3), 99, np.uint8))


def swap_poses(pattern):
    def change(folder):
        path = min(folder.glob(pattern))
        first, second, *rest = path.read_text().splitlines(keepends=True)
        with keeping_its_time(path):
            path.write_text("".join([second, first, *rest]))

    return change


@contextmanager
def stopped_early():
    """As Ctrl-C after the first scene, the first answer or the first fold."""
    with pytest.MonkeyPatch.context() as patch:
        for home, name in ((scenewise, "write_bytes"), (Journal, "append"), (training, "write_text")):

            def stop(*arguments, keep=getattr(home, name)):  # noqa: B008
                keep(*arguments)
                raise KeyboardInterrupt

            patch.setattr(home, name, stop)
        with pytest.raises(KeyboardInterrupt):
            yield


def scannet(folder):
    for name in ("scene0001_00", "scene0002_00"):
        scans.scannet_scan(folder / "in", name, ["floor", "stool", "chair", "table"])


def own_scenes(folder):
    for name in "ab":
        scans.own_scene(folder / "in" / name)


def ingest(folder, output, **options):
    return scenegauge.ingest(folder / "in", output, settings={"render": "never", "video": False}, workers=1, **options)


def ingest_cloud(folder, output, **options):
    return scenegauge.ingest(folder / "in/a/room.ply", output, settings={"video": False}, workers=1, **options)


def relabel_ply(folder):
    fields = scans.labelled() | {"label": np.repeat([1, 2, 3, 3], 8).astype("u2")}
    with keeping_its_time(folder / "in/a/room.ply"):
        (folder / "in/a/room.ply").write_bytes(scans.ply_bytes(fields))


def rooms(folder):
    write_rooms(folder / "in", [random_room(k, f"room{k}", 3) for k in range(2)])


def build(folder, output, **options):
    settings = {"check_visibility": False}
    return scenegauge.build("indoor", folder / "in", output, tasks=SIZES, settings=settings, workers=1, **options)


def build_corrected(folder, output, **options):
    return build(folder, output, corrections=folder / "fix.toml", **options)


def corrected_rooms(folder):
    rooms(folder)
    (folder / "fix.toml").write_text('[scenes.room0]\nrename = {piano = "organ"}')


def build_grounding(folder, output, **options):
    return scenegauge.build("grounding", folder / "in", output, settings={"unseen": "s0"}, workers=1, **options)


def bench(folder, **files):
    rooms(folder)
    build(folder, folder / "bench")
    for name, text in {"model": "def answer(prompt, images): return '11'", **files}.items():
        scans.put(folder / f"{name.replace('__', '/')}.py", text)


def with_code(**files):
    return lambda folder: bench(folder, **files)


def run(model="py:{}/model.py", benchmark="bench", **flags):
    def command(folder, output, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.syspath_prepend(folder)
            named = {name: value.format(folder) for name, value in flags.items()}
            return scenegauge.run(folder / benchmark, model.format(folder), output, **named, **options)

    return command


def rebuild_with_other_images(folder):
    items = (folder / "bench/items.jsonl").read_bytes()
    paint("in/color/room0/*")(folder)
    build(folder, folder / "bench", overwrite=True)
    assert (folder / "bench/items.jsonl").read_bytes() == items


def truncate(folder):
    path = folder / "bench/items.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-2]))


def with_prompt(folder):
    bench(folder)
    (folder / "prompt.txt").write_text("Hm. {question} {options}")


def with_weights(folder):
    bench(folder)
    scans.put(folder / "weights/config.json", {})
    scans.put(folder / "weights/model.safetensors", b"weights 1")
    scans.put(folder / "adapter/adapter_model.safetensors", b"adapter 1")


def walkers(folder):
    scenegauge.synth("walkers", folder / "in", count=2, settings={"recordings": 1, "duration_s": 32}, workers=1)
    scenegauge.build("motion", folder / "in", folder / "bench", per_scene=2, workers=1)


def train(folder, output, **options):
    return scenegauge.train(folder / "bench", "heading-small", output, settings=TINY, **options)


def trained(folder):
    write_root(folder / "in", ["s0", "s1", "s2"])
    build_grounding(folder, folder / "bench", per_scene=2)
    scenegauge.train(folder / "bench", "relation", folder / "model")


def new_gaussians(folder):
    path = folder / "model/gaussians.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"fits": {}}))


def shift_an_answer(folder):
    path = folder / "bench/answers.jsonl"
    first, *rest = path.read_text().splitlines(keepends=True)
    changed = json.loads(first)
    changed["answer"] = (np.array(changed["answer"]) + 1).tolist()
    path.write_text("".join([json.dumps(changed) + "\n", *rest]))


REPLY = "def answer(prompt):\n    {}\n    return helper.VALUE"
HELPER = {"helper": "VALUE = '11'"}
OTHER_VALUE = edit("**/helper.py", b"11", b"22")
WITH_ADAPTER = run("hf:{}/weights", adapter="{}/adapter")
SCENARIOS = {
    "a label in an aggregation file": Scenario(
        scannet, ingest, edit("in/**/*.aggregation.json", b"stool", b"chair"), "scene0001_00 has changed"
    ),
    "a relabelled binary PLY": Scenario(own_scenes, ingest, relabel_ply, "a has changed"),
    "two swapped poses": Scenario(own_scenes, ingest, swap_poses("in/a/poses.txt"), "a has changed"),
    "poses beside a cloud that is named": Scenario(
        own_scenes, ingest_cloud, swap_poses("in/a/poses.txt"), "room has changed"
    ),
    "a digit in a VLA-3D table": Scenario(
        lambda folder: write_root(folder / "in", ["s0", "s1"]),
        build_grounding,
        edit("in/**/*object_result.csv", b"3.8", b"3.7"),
        "s0 has changed",
    ),
    "an image that metadata names": Scenario(rooms, build, paint("in/color/room0/*"), "room0 has changed"),
    "a corrections file": Scenario(
        corrected_rooms, build_corrected, edit("fix.toml", b"organ", b"viola"), "corrections_file has changed"
    ),
    "weights in an hf: folder": Scenario(
        with_weights, WITH_ADAPTER, edit("weights/*.safetensors", b"1", b"2"), "model's model.safetensors changed"
    ),
    "new weights beside the old": Scenario(
        with_weights, WITH_ADAPTER, lambda folder: scans.put(folder / "weights/new.bin", "2"), "new.bin changed"
    ),
    "weights in an adapter": Scenario(
        with_weights, WITH_ADAPTER, edit("adapter/*", b"1", b"2"), "adapter's adapter_model.safetensors changed"
    ),
    "weights in a trained folder": Scenario(trained, run("{}/model"), new_gaussians, "gaussians.json changed"),
    "a py: file": Scenario(bench, run(), edit("model.py", b"11", b"22"), "model's file changed"),
    "a py: module": Scenario(bench, run("py:model"), edit("model.py", b"11", b"22"), "model's file changed"),
    "a file that the model imports": Scenario(
        with_code(model="import helper\n" + REPLY.format("pass"), **HELPER), run(), OTHER_VALUE, "helper.py changed"
    ),
    "one imported while it answers": Scenario(
        with_code(model=REPLY.format("import helper"), **HELPER), run(), OTHER_VALUE, "helper.py changed"
    ),
    "one imported by its name": Scenario(
        with_code(model=REPLY.format("helper = __import__('hel' + 'per')"), **HELPER),
        run(),
        OTHER_VALUE,
        "helper.py changed",
    ),
    "one imported within a package": Scenario(
        with_code(kit__core="from . import helper\n" + REPLY.format("pass"), kit__helper=HELPER["helper"]),
        run("py:kit.core"),
        OTHER_VALUE,
        "helper.py changed",
    ),
    "a prompt": Scenario(
        with_prompt, run(prompt="{}/prompt.txt"), edit("prompt.txt", b"Hm", b"Oh"), "prompt_file changed"
    ),
    "a benchmark with other images": Scenario(bench, run(), rebuild_with_other_images, "images or other media changed"),
    "an edited items.jsonl": Scenario(bench, run(), edit("bench/items.jsonl", b"longest", b"LONGEST"), "items changed"),
    "a truncated items.jsonl": Scenario(bench, run(), truncate, "is cut short"),
    "an answer that a baseline reads": Scenario(bench, run("baseline:oracle"), shift_an_answer, "answers changed"),
    "an answer that is trained on": Scenario(walkers, train, shift_an_answer, "answers.jsonl has changed"),
}
