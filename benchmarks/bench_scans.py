"""Time to ingest a real scan, and memory for a very large mesh and a long recording."""

import json
import struct
import tempfile
import zlib
from pathlib import Path

import cv2
import numpy as np
from measure import SAMPLES, Figure, cpu_seconds, python_usage, show

from scenegauge.formats.meshes.ply import write_ply
from scenegauge.scans.ingester import ingest_room
from scenegauge.scans.search import search_rooms
from scenegauge.scans.settings import ScanSettings

SCANNET = SAMPLES / "scans/scannet"
POSED = SCANNET / "posed_images/scene0000_00"
METADATA_S, FRAMES_S = 2.8, 2.7  # of the published pipeline


def timings(scratch):
    def ingest_s(frames):
        settings = ScanSettings(frames=frames, video=False)
        return cpu_seconds(lambda: ingest_room(search_rooms([SCANNET], None, settings)[0], scratch / "timed", settings))

    metadata_s = ingest_s(0)
    frames_s = ingest_s(32) - metadata_s
    for what, ours_s, theirs_s, target in (
        ("Scene metadata of scene0000_00", metadata_s, METADATA_S, 3),
        ("32 frames of scene0000_00, with masks", frames_s, FRAMES_S, 1),
    ):
        baseline, ratio = f"VLM-3R: {theirs_s} s, from another run", theirs_s / ours_s
        yield Figure(
            f"{what}, after imports", f"{ours_s:.2f} CPU s", baseline, f"{ratio:.1f}x", f"{target}x", ratio >= target
        )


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
    peak_mb = python_usage(["-m", "scenegauge", "ingest", folder, "-o", f"{folder}-out", "--workers", 1]).peak_mb
    return Figure(
        what, f"{peak_mb:.0f} MB", f"the input is {size_mb:,.0f} MB", f"{peak_mb:.0f} MB", "under 1 GB", peak_mb < 1000
    )


def figures():
    with tempfile.TemporaryDirectory() as name:
        yield from timings(Path(name))
        yield memory("Ingest a scan of 2 million vertices, rendering its walk", large_scan(Path(name) / "large"))
        yield memory("Ingest a `.sens` of 5,000 frames, with its video", long_recording(Path(name) / "long"))


if __name__ == "__main__":
    show(figures())
