"""A set small enough to solve on paper: view 2 is view 1 moved by `SHIFT`."""

import json

import cv2
import numpy as np

SIDE, SHIFT = 40, (5, 2)
FIRST, SECOND = "sequence_000/scenario_000", "sequence_000_deformed_timestep_0001/scenario_000"


def write_square(folder, shift=(0, 0), truth=True):
    """The object covers x and y from 10 to 29 before the shift, and its uv grows by 400 a pixel."""
    folder.mkdir(parents=True, exist_ok=True)
    y, x = np.mgrid[:SIDE, :SIDE] - np.array(shift[::-1])[:, None, None]
    on = (x >= 10) & (x < 30) & (y >= 10) & (y < 30)
    cv2.imwrite(str(folder / "rgba_00000.png"), np.full((SIDE, SIDE, 4), (10, 20, 30, 255), np.uint8))
    cv2.imwrite(str(folder / "bgmask_00000.png"), on.astype(np.uint8) * 255)
    cv2.imwrite(str(folder / "segmentation_00000.png"), on.astype(np.uint16) + 1)
    if truth:
        uv = np.dstack([np.full_like(x, 65535), 400 * y * on, 400 * x * on])
        cv2.imwrite(str(folder / "uv_00000.png"), uv.astype(np.uint16))


def write_set(folder, splits=None, truth=True):
    write_square(folder / FIRST, truth=truth)
    write_square(folder / SECOND, SHIFT, truth)
    pair = [f"{FIRST}/rgba_00000.png", f"{SECOND}/rgba_00000.png"]
    pairs = {split: [pair] * count for split, count in (splits or {"deformation_1": 1}).items()}
    (folder / "selected_pairs.json").write_text(json.dumps(pairs))
    return folder


def entry(keypoints1=((12, 12),), keypoints2=((17, 14),), matches=((0, 0),)):
    """By default one right match."""
    return {"keypoints1": keypoints1, "keypoints2": keypoints2, "matches": matches}


def write_entries(path, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(entries))
    return path


def values(report):
    return tuple(report.metrics[name].value for name in ("ms", "ma", "rr"))
