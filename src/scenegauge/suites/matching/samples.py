"""Reading a dataset from Python, with the published signatures."""

from os import PathLike
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import JsonObject
from scenegauge.formats.folders import needed
from scenegauge.formats.media.images import read_color
from scenegauge.formats.nonrigid import views
from scenegauge.formats.nonrigid.pairs import PAIRS, read_pairs

Sample = JsonObject


def load_benchmark(benchmark_dir: str | PathLike[str]) -> dict[str, list[list[str]]]:
    """Split -> pairs of image paths, joined to the set's folder, which must be unpacked."""
    folder = Path(benchmark_dir)
    splits = read_pairs(needed(folder, "the pairs of each split", PAIRS))
    return {
        split: [[str(folder / path) for path in pair] for pair in pairs]
        for split, pairs in splits.items()
    }


def read_sample(rgba: Path, mask_file: Path) -> Sample:
    image = read_color(rgba)
    mask = views.read_mask(mask_file)
    if mask.shape != image.shape[:2]:
        raise InputError(mask_file, f"is not the size of {rgba.name}")
    return {
        "image": np.ascontiguousarray(image[..., ::-1]),
        "mask": mask.astype(np.uint8) * np.uint8(255),
    }


def load_sample(
    rgb_path: str | PathLike[str], read_coords: bool = False, read_segmentation: bool = False
) -> Sample:
    """`image` and `mask` (255 on the objects), and on request `uv_coords` and `segmentation`.

    Channels are in OpenCV's order: the image is BGR, and `uv_coords` holds a constant, v and u in 16 bits.
    """
    rgba = Path(rgb_path)
    sample = read_sample(rgba, views.sibling(rgba, "bgmask"))
    if read_coords:
        sample["uv_coords"] = np.ascontiguousarray(
            views.read_uv(views.sibling(rgba, "uv"))[..., ::-1]
        )
    if read_segmentation:
        sample["segmentation"] = views.read_segmentation(views.sibling(rgba, "segmentation"))
    return sample
