"""Memory for a floor of 95 x 95 m, near the limit of 100, as a mesh and as a cloud."""

import json
import tempfile
from pathlib import Path

import numpy as np
from measure import Figure, command_usage, show

from scenegauge.formats.meshes.ply import write_ply

SIDE_M = 95
KINDS = ("table", "chair", "sofa", "bed", "desk", "cabinet", "stove", "piano", "toilet", "sink", "bathtub", "bench")


def hall(folder, side, with_faces):
    """A floor of `side` x `side` vertices in ScanNet's layout, with twelve blocks raised near a corner."""
    x, y = np.indices((side, side), np.float32).reshape(2, -1) * np.float32(SIDE_M / side)
    is_raised = (x % 4 > 3) & (y % 4 > 3) & (x < 16) & (y < 12)
    segments = np.where(is_raised, 1 + x // 4 * 3 + y // 4, 0).astype(int)
    first = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).reshape(-1, 1)
    faces = (first + np.array([0, side, side + 1, 0, side + 1, 1])).reshape(-1, 3)
    colors = dict.fromkeys(("red", "green", "blue"), (60 + 15 * segments).astype(np.uint8))
    columns = {"x": x, "y": y, "z": is_raised * np.float32(0.8), **colors}
    write_ply(folder / "hall_vh_clean_2.ply", columns, faces if with_faces else faces[:0])
    (folder / "hall_vh_clean_2.0.010000.segs.json").write_text(json.dumps({"segIndices": (1000 + segments).tolist()}))
    groups = [{"objectId": n, "segments": [1000 + n], "label": label} for n, label in enumerate(("floor", *KINDS))]
    (folder / "hall.aggregation.json").write_text(json.dumps({"segGroups": groups}))
    return folder


def figures():
    with tempfile.TemporaryDirectory() as name:
        for kind in ("mesh", "cloud"):
            folder = hall(Path(name) / kind, 1000, kind == "mesh")
            commands = {
                "ingest": ["ingest", folder, "-o", f"{folder}-scenes"],
                "build indoor": ["build", "indoor", folder, "-o", f"{folder}-bench"],
            }
            for command, arguments in commands.items():
                peak_mb = command_usage(*arguments).peak_mb
                what = (
                    f"Peak memory of `{command}` on a {SIDE_M} m floor, a {kind} of a million vertices, with its walk"
                )
                yield Figure(what, f"{peak_mb:.0f} MB", "none", f"{peak_mb:.0f} MB", "under 1 GB", peak_mb < 1000)


if __name__ == "__main__":
    show(figures())
