"""How far the pairs of matching sets move, and how much they crease: `python benchmarks/object_motion.py FOLDER...`.

It reads only the published files of 512 px views, and shares no code with the generator.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

FOCAL_PX = 710
CREASED_DEG = 25  # how much more the surface turns, within 6 px, than it did at rest


def read(view, name):
    return cv2.imread(str(view.with_name(name)), cv2.IMREAD_UNCHANGED).squeeze()


def turn_deg(view):
    """NaN near the outline."""
    distance = read(view, "depth_00000.tiff")
    y, x = (np.indices(distance.shape) - 255.5) / FOCAL_PX
    points = np.dstack([x, y, np.ones_like(x)]) * (distance / np.sqrt(x * x + y * y + 1))[..., None]
    normals = np.cross(*np.gradient(points, axis=(0, 1)))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    cosines = [(np.roll(normals, 3, axis) * np.roll(normals, -3, axis)).sum(axis=2) for axis in (0, 1)]
    inner = cv2.erode(read(view, "bgmask_00000.png"), np.ones((11, 11))) > 0
    return np.where(inner, np.degrees(np.arccos(np.minimum(*cosines).clip(-1, 1))), np.nan)


def measured(first, second):
    """The median and 95th percentile of the movement, and the creased share of the surface."""
    ids1, ids2 = (read(view, "segmentation_00000.png") for view in (first, second))
    uv1, uv2 = (read(view, "uv_00000.png")[..., 1:] for view in (first, second))
    starts, ends = [], []
    for instance in np.intersect1d(ids1[ids1 > 1], ids2):
        tree = KDTree(uv2[ids2 == instance], balanced_tree=False)
        gaps, nearest = tree.query(uv1[ids1 == instance], distance_upper_bound=301)
        starts.append(np.argwhere(ids1 == instance)[gaps <= 300])
        ends.append(np.argwhere(ids2 == instance)[nearest[gaps <= 300]])
    starts, ends = np.vstack(starts), np.vstack(ends)
    gained = turn_deg(second)[tuple(ends.T)] - turn_deg(first)[tuple(starts.T)]
    creased = (gained[~np.isnan(gained)] > CREASED_DEG).mean()
    return *np.percentile(np.linalg.norm(ends - starts, axis=1), [50, 95]), creased


def report(listing):
    groups = defaultdict(list)
    for split, pairs in json.loads(listing.read_text()).items():
        for first, second in pairs:
            scenario = Path(first).parent.name
            is_scale = "scale" in listing.parent.name
            # The other scenarios differ from these only in their light.
            if is_scale or scenario.endswith(("0", "2")):
                groups[f"{split} {scenario * is_scale}"].append(
                    measured(listing.parent / first, listing.parent / second)
                )
    for name, rows in groups.items():
        medians, tails, creased = np.array(rows).T
        spread = " / ".join(f"{each:.1f}" for each in np.percentile(medians, [0, 50, 100]))
        print(f"{listing.parent.name} {name}: {len(rows)} pairs, median movement least / usual / most {spread} px,")
        print(f"    95th percentile {np.median(tails):.1f} px", end=", ")
        print(f"creased {np.median(creased):.1%}, least {creased.min():.1%}")


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        for found in sorted(Path(folder).glob("**/selected_pairs.json")):
            report(found)
