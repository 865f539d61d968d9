"""Ingesting a real scan against a plain script, what checking its poses adds, and memory on large inputs."""

import json
import struct
import tempfile
import zlib
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from measure import SAMPLES, Figure, command_usage, python_usage, quickest, show

import scenegauge
from scenegauge.formats.meshes.ply import write_ply

SCANNET, SCENE = SAMPLES / "scans/scannet", "scene0000_00"
ARKIT = SAMPLES / "scans/arkitscenes/3dod/Training/40777060"
POSED = SCANNET / "posed_images" / SCENE
PLAIN = Path(__file__).with_name("plain_scan.py")


def check_agreement(ours, theirs):
    """Boxes to 1 cm; the area to 3%, as the peer samples it; masks to 3%, as they part at the edges of objects."""
    plain = json.loads((theirs / "metadata.json").read_text())
    scene = json.loads((ours / "scene_metadata.json").read_text())[SCENE]
    assert np.isclose(scene["room_size"], plain["room_size"], rtol=0.03)
    boxes = {box["instance_id"]: box for kind in scene["object_bboxes"].values() for box in kind}
    assert len(boxes) == len(plain["objects"])
    for box in plain["objects"]:
        own = boxes[box["instance_id"]]
        assert np.allclose(own["centroid"], box["centroid"], atol=0.01)
        assert np.allclose(sorted(own["axesLengths"]), sorted(box["axesLengths"]), atol=0.01)
    masks = zip(sorted(ours.glob("instance/*/*.png")), sorted(theirs.glob("*-mask.png")), strict=True)
    for paths in masks:
        own, other = (cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in paths)
        assert np.mean(own != other) < 0.03, paths


def against_plain(what, frames, target, scratch):
    options = "--frames", frames, "--set", "video=false"
    ours, plain = quickest(
        lambda number: command_usage("ingest", SCANNET, "-o", scratch / f"ours-{frames}-{number}", *options),
        lambda number: python_usage([PLAIN, SCANNET, SCENE, scratch / f"plain-{frames}-{number}", frames]),
    )
    check_agreement(scratch / f"ours-{frames}-0", scratch / f"plain-{frames}-0")
    ratio = plain.cpu_s / ours.cpu_s
    return Figure(
        f"`ingest` ScanNet's {SCENE}: {what}",
        f"{ours.cpu_s:.2f} s",
        f"a script that checks nothing, with {'Embree' if frames else 'SciPy'} and OpenCV: {plain.cpu_s:.2f} s",
        f"{ratio:.2f}x",
        f"{target}x",
        ratio >= target,
        headline=frames > 0,
    )


def cost_of_check(what, path, scratch):
    def ingest(is_checked, number):
        output = scratch / f"{path.name}-{is_checked}-{number}"
        return command_usage("ingest", path, "-o", output, "--set", f"check_poses={is_checked}")

    checked, unchecked = quickest(partial(ingest, "true"), partial(ingest, "false"))
    added = checked.cpu_s / unchecked.cpu_s - 1
    return Figure(
        f"`ingest` {what} with the check of poses",
        f"{checked.cpu_s:.2f} s",
        f"without it: {unchecked.cpu_s:.2f} s",
        f"{added:+.0%}",
        "at most +10%",
        added <= 0.1,
    )


def timings(scratch):
    yield against_plain("boxes and area, and 32 frames with their masks and 2D boxes; no video", 32, 1, scratch)
    yield against_plain("boxes and area alone", 0, 3, scratch)
    scenegauge.synth("rooms", scratch / "rooms", count=1, seed=25, settings={"video": False}, workers=1)
    for what, path in ((SCENE, SCANNET), ("ARKitScenes 40777060", ARKIT), ("a generated room", scratch / "rooms")):
        yield cost_of_check(what, path, scratch)


def large_scan(folder):
    """A floor of 1415 x 1415 vertices, 12 m square, with a block raised in each of 36 squares."""
    side = 1415
    x, y = np.indices((side, side), np.float32).reshape(2, -1) * np.float32(12 / side)
    segments = np.where((x % 2 > 1.4) & (y % 2 > 1.4), 1 + x // 2 * 6 + y // 2, 0).astype(int)
    first = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).reshape(-1, 1)
    faces = (first + np.array([0, side, side + 1, 0, side + 1, 1])).reshape(-1, 3)
    colors = dict.fromkeys(("red", "green", "blue"), (60 + 5 * segments).astype(np.uint8))
    write_ply(folder / "big_vh_clean_2.ply", {"x": x, "y": y, "z": (segments > 0) * np.float32(0.8), **colors}, faces)
    (folder / "big_vh_clean_2.0.010000.segs.json").write_text(json.dumps({"segIndices": (1000 + segments).tolist()}))
    groups = [{"objectId": n, "segments": [1000 + n], "label": "box" if n else "floor"} for n in range(37)]
    (folder / "big.aggregation.json").write_text(json.dumps({"segGroups": groups}))
    return folder


def long_recording(folder):
    """The sample scan with a `.sens` that repeats its frames up to 5,000."""
    folder.mkdir()
    for file in (SCANNET / "scans/scene0000_00").iterdir():
        (folder / file.name).symlink_to(file)
    frames = []
    for image in sorted(POSED.glob("*.jpg")):
        color, depth = image.read_bytes(), cv2.imread(str(image.with_suffix(".png")), cv2.IMREAD_UNCHANGED)
        depth, pose = zlib.compress(depth.tobytes(), 1), np.loadtxt(image.with_suffix(".txt"), "<f4")
        frames.append(pose.tobytes() + struct.pack("<4Q", 0, 0, len(color), len(depth)) + color + depth)
    matrices = np.array([np.loadtxt(POSED / "intrinsic.txt"), np.eye(4)] * 2, "<f4").tobytes()
    with (folder / "scene0000_00.sens").open("wb") as stream:
        stream.write(
            struct.pack("<IQ", 4, 0) + matrices + struct.pack("<2i4IfQ", 2, 1, 1296, 968, 640, 480, 1000, 5000)
        )
        stream.writelines(frames[index * len(frames) // 5000] for index in range(5000))
    return folder


def memory(what, folder):
    size_mb = sum(file.stat().st_size for file in folder.iterdir()) / 2**20
    peak_mb = command_usage("ingest", folder, "-o", f"{folder}-out").peak_mb
    return Figure(
        what, f"{peak_mb:.0f} MB", f"the input is {size_mb:,.0f} MB", f"{peak_mb:.0f} MB", "under 1 GB", peak_mb < 1000
    )


def figures():
    with tempfile.TemporaryDirectory() as name:
        yield from timings(Path(name))
        yield memory(
            "Peak memory of `ingest` on a scan of 2 million vertices, rendering its walk",
            large_scan(Path(name) / "large"),
        )
        yield memory(
            "Peak memory of `ingest` on a `.sens` of 5,000 frames, with its video", long_recording(Path(name) / "long")
        )


if __name__ == "__main__":
    show(figures())
