"""Do generated rooms teach anything about real ones? A ridge regression from frozen DINOv2 patch features to log depth.

`python benchmarks/bench_probe.py` prints the rows for the two real samples. `--scans PATH... --camera PRESET` tries the
probe on your own scans, which need measured depth or a mesh. It needs the `torch` extra.
"""

import argparse
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from measure import SAMPLES, Figure, show
from PIL import Image
from sklearn.linear_model import Ridge
from transformers import AutoModel

import scenegauge

ROOMS = 32
FRAMES_OF_A_ROOM = 8
PATCH_PX = 14
LONGER_SIDE_PATCHES = 20
RIDGE = 1.0  # for each patch, so that fits on sets of any size are held back alike
TOLERANCES = np.arange(1, 11) * 0.05
# The sample of each preset, and the score to reach on it.
REAL = {"scannet": ("scene0000_00", 63), "arkitscenes": ("40777060", 58)}


@dataclass(frozen=True)
class Patches:
    features: np.ndarray
    heights: np.ndarray  # in the image, from 0 at the top to 1
    log_depths: np.ndarray


@cache
def backbone():
    return AutoModel.from_pretrained("facebook/dinov2-small").eval()


def frame_patches(color, depth):
    """Those that have depth in over half of their pixels; a patch's depth is the median."""
    image = Image.open(color).convert("RGB")
    columns, rows = (round(side * LONGER_SIDE_PATCHES / max(image.size)) for side in image.size)
    size = columns * PATCH_PX, rows * PATCH_PX
    pixels = (np.array(image.resize(size, Image.BICUBIC)) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with torch.inference_mode():
        tokens = backbone()(torch.tensor(pixels).float().permute(2, 0, 1)[None]).last_hidden_state
    metres = np.array(Image.open(depth).resize(size, Image.NEAREST)) / 1000
    blocks = metres.reshape(rows, PATCH_PX, columns, PATCH_PX).swapaxes(1, 2).reshape(rows * columns, -1)
    known = (blocks > 0).mean(axis=1) > 0.5
    medians = np.nanmedian(np.where(blocks > 0, blocks, np.nan)[known], axis=1)
    heights = np.repeat((np.arange(rows) + 0.5) / rows, columns)
    return tokens[0, 1:].numpy()[known], heights[known], np.log(medians)


def patches_of(scenes, name="*"):
    """Of every frame that `ingest` wrote."""
    depths = sorted(scenes.glob(f"depth/{name}/*.png"))
    if not depths:
        raise SystemExit(f"{name} has no frames with depth")
    frames = [frame_patches(scenes / "color" / each.parent.name / f"{each.stem}.jpg", each) for each in depths]
    return Patches(*map(np.concatenate, zip(*frames, strict=True)))


def generated(folder, camera, seed=0):
    settings = {"camera": camera, "steps": 1, "video": False}
    scenegauge.synth("rooms", folder / "rooms", count=ROOMS, seed=seed, settings=settings, workers=1)
    scenegauge.ingest(folder / "rooms", folder / "scenes", frames=FRAMES_OF_A_ROOM, workers=1)
    return patches_of(folder / "scenes")


def accuracy(guesses, tested):
    """Mean relative accuracy, from 0 to 100."""
    errors = np.abs(np.exp(guesses - tested.log_depths) - 1)
    return 100 * float((errors[:, None] <= TOLERANCES).mean())


def probe(fitted_on, tested):
    ridge = Ridge(RIDGE * len(fitted_on.features)).fit(fitted_on.features, fitted_on.log_depths)
    return accuracy(ridge.predict(tested.features), tested)


def by_row(fitted_on, tested):
    return accuracy(np.polyval(np.polyfit(fitted_on.heights, fitted_on.log_depths, 3), tested.heights), tested)


def figures():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        scenegauge.ingest([SAMPLES / "scans" / camera for camera in REAL], folder / "real", workers=1)
        real = {camera: patches_of(folder / "real", name) for camera, (name, _) in REAL.items()}
        for camera, other in zip(REAL, reversed(REAL), strict=True):
            name, target = REAL[camera]
            rooms = generated(folder / camera, camera)
            ours, peer = probe(rooms, real[camera]), probe(real[other], real[camera])
            yield Figure(
                f"Depth probe on {name}, fitted on {ROOMS} generated rooms with `camera={camera}`",
                f"{ours:.1f}",
                f"fitted on {REAL[other][0]}: {peer:.1f}; from the image row: {by_row(rooms, real[camera]):.1f}",
                f"{ours:.1f}",
                f"{target}, and above the other scan",
                ours >= target and ours > peer,
                quality=True,
            )


def on_own_scans(scans, camera):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        scenegauge.ingest(scans, folder / "real", workers=1)
        rooms = generated(folder, camera)
        for scene in sorted((folder / "real").glob("depth/*")):
            tested = patches_of(folder / "real", scene.name)
            print(f"{scene.name}: {probe(rooms, tested):.1f}; from the image row {by_row(rooms, tested):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", nargs="+", type=Path)
    parser.add_argument("--camera", help="the preset to fit on (default: mixed)")
    arguments = parser.parse_args()
    if arguments.scans:
        on_own_scans(arguments.scans, arguments.camera or "mixed")
    elif arguments.camera:
        parser.error("--camera goes with --scans")
    else:
        show(figures())
