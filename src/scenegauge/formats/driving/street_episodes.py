"""MetaVQA episode folders: `<episode>/<frame>/` with a scene graph and, per camera, an image and a mask."""

import colorsys
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import convert, read_json, read_typed, to_plain, write_json
from scenegauge.core.notices import warn
from scenegauge.formats.media.images import read_color, write_image
from scenegauge.scene.street_graph import CameraImage, Domain, Node, StreetFrame, StreetGraph, View

_FRAME_NAME = re.compile(r"\d+_(\d+)")


def _world_file(frame_folder: Path) -> Path:
    return frame_folder / f"world_{frame_folder.name}.json"


def frame_folders(episode: Path) -> list[Path]:
    """The frames of an episode in time order; none if the folder is not an episode."""
    found = [
        folder
        for folder in episode.iterdir()
        if _FRAME_NAME.fullmatch(folder.name) and _world_file(folder).is_file()
    ]
    return sorted(found, key=lambda folder: tuple(map(int, folder.name.split("_"))))


def _packed(colors: IntArray) -> IntArray:
    wide = colors.astype(np.int32)
    return wide[..., 0] << 16 | wide[..., 1] << 8 | wide[..., 2]


def _read_owners(folder: Path, view: str, graph: StreetGraph) -> IntArray:
    """Pixels are matched to objects by colour and id, so one that the mask lacks affects no other."""
    colors = read_typed(folder / f"id2c_{folder.name}.json", dict[str, tuple[float, float, float]])
    row_of_color = {
        int(_packed(np.round(np.nan_to_num(colors[node.id]) * 255).astype(int))): row
        for row, node in enumerate(graph.objects)
        if node.id in colors
    }
    mask = _packed(read_color(folder / f"mask_{view}_{folder.name}.png"))
    owners = np.full(mask.shape, -1, np.int32)
    present, where = np.unique(mask[mask > 0], return_inverse=True)
    rows = np.array([row_of_color.get(int(color), -1) for color in present], np.int32)
    owners[mask > 0] = rows[where]
    return owners


def _read_boxes(folder: Path, view: str, graph: StreetGraph) -> dict[int, FloatArray]:
    stems = ("id2corners", "id2corner") if view == "front" else (f"id2corners_{view}",)
    path = next(
        (path for stem in stems if (path := folder / f"{stem}_{folder.name}.json").is_file()), None
    )
    corners = {}
    if path:
        corners = read_typed(path, dict[str, list[tuple[float, float]]])
    rings = {
        row: np.array(corners[node.id])[:, ::-1]
        for row, node in enumerate(graph.objects)
        if corners.get(node.id)
    }
    return {
        row: np.r_[ring.min(axis=0), ring.max(axis=0)]
        for row, ring in rings.items()
        if np.isfinite(ring).all()
    }


def _is_placed(node: Node) -> bool:
    return (
        len(node.bbox) == 4
        and any(node.heading)
        and bool(np.isfinite([node.pos, node.heading, *node.bbox]).all())
    )


def _read_graph(path: Path) -> tuple[StreetGraph, Domain]:
    raw = read_json(path)
    graph = convert(raw, StreetGraph, path)
    for node in (graph.ego, *graph.objects):
        if not _is_placed(node):
            raise InputError(
                path, "needs a finite pos and heading and four corners", f"object {node.id}"
            )
    objects = [node for node in graph.objects if node.id != graph.ego.id]
    return msgspec.structs.replace(
        graph, objects=objects
    ), "real" if "data_summary" in raw else "sim"


@dataclass(frozen=True, slots=True)
class StoredEpisode:
    folder: Path

    def frames(self, views: tuple[View, ...], notes: Counter[str]) -> Iterator[StreetFrame]:
        """Every frame with the views that it has. A view whose files are missing is named and counted in `notes`."""
        for folder in frame_folders(self.folder):
            graph, domain = _read_graph(_world_file(folder))
            sights = {}
            for view in views:
                image = folder / f"rgb_{view}_{folder.name}.png"
                needed = (
                    image,
                    folder / f"mask_{view}_{folder.name}.png",
                    folder / f"id2c_{folder.name}.json",
                )
                missing = [path for path in needed if not path.is_file()]
                if missing:
                    warn(f"{missing[0]}: no such file; that view is left out")
                    notes["missing_images"] += 1
                    continue
                owners = partial(_read_owners, folder, view, graph)
                sights[view] = CameraImage(
                    partial(read_color, image), owners, _read_boxes(folder, view, graph)
                )
            if sights:
                yield StreetFrame(int(folder.name.split("_")[1]), domain, graph, sights)


def _mask_colors(count: int) -> Image:
    """Distinct colours, none black or white, which are reserved."""
    colors: dict[tuple[int, ...], None] = {}
    step = 0
    while len(colors) < count:
        step += 1
        color = colorsys.hsv_to_rgb(
            step * 0.618034 % 1, 0.55 + step * 0.414214 % 0.45, 0.7 + step * 0.732051 % 0.3
        )
        colors[tuple(round(255 * part) for part in color)] = None
    return np.array(list(colors), np.uint8).reshape(-1, 3)


def write_frame(folder: Path, frame: StreetFrame, source: str, extras: Mapping[str, Image]) -> None:
    """Write a frame into `folder`, whose name is the frame id. `extras` are further images by name prefix."""
    name = folder.name
    objects = frame.graph.objects
    summary = "dataset_summary"
    if frame.domain == "real":
        summary = "data_summary"
    write_json(_world_file(folder), to_plain(frame.graph) | {summary: source})
    colors = _mask_colors(len(objects))
    write_json(
        folder / f"id2c_{name}.json",
        {n.id: np.round(c / 255, 5) for n, c in zip(objects, colors, strict=True)},
    )
    images = dict(extras)
    for view, sight in frame.sights.items():
        images[f"rgb_{view}"] = sight.color()
        images[f"mask_{view}"] = np.vstack([colors, np.zeros((1, 3), np.uint8)])[sight.owners()]
        if frame.domain == "real":
            corners = {
                objects[row].id: [[top, left], [bottom, left], [bottom, right], [top, right]]
                for row, (left, top, right, bottom) in sight.boxes.items()
            }
            write_json(
                folder / f"id2corners{'' if view == 'front' else f'_{view}'}_{name}.json", corners
            )
    observations: dict[str, dict[str, str]] = {}
    for stem, image in images.items():
        write_image(folder / f"{stem}_{name}.png", image)
        kind, _, camera = stem.partition("_")
        if camera in frame.sights:
            observations.setdefault(kind, {})[camera] = f"{stem}_{name}.png"
    write_json(folder / f"observations_{name}.json", observations)
