"""The point cloud, and the split arrays that say which run of points is which object or region."""

from pathlib import Path

import numpy as np

from scenegauge.core.arrays import IntArray
from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import InputError
from scenegauge.formats.meshes.ply import read_ply
from scenegauge.formats.tables.npy import read_array, write_array
from scenegauge.formats.vla3d.folders import CLOUD, OBJECT_SPLIT, REGION_SPLIT, SceneFolder
from scenegauge.scene.graph import SceneGraph
from scenegauge.scene.mesh import NO_INSTANCE, LabelledMesh

MAX_ARRAY_BYTES = 256 << 20


def read_split(path: Path) -> IntArray:
    """(N, 2): each run's id and the index at which it ends. Ids come in any order, and may repeat."""
    runs = read_array(path, MAX_ARRAY_BYTES)
    if runs.ndim != 2 or runs.shape[1] != 2 or runs.dtype.kind not in "iu":
        raise InputError(
            path, "must hold whole numbers in two columns: an id, and the end of its points"
        )
    runs = runs.astype(np.int64)
    backwards = np.flatnonzero(np.diff(runs[:, 1], prepend=0) < 0)
    if len(backwards):
        raise InputError(path, "ends before the run above it does", f"row {backwards[0]}")
    return runs


def ids_of_points(path: Path, points: int) -> IntArray:
    runs = read_split(path)
    end = 0
    if len(runs):
        end = int(runs[-1, 1])
    if end != points:
        raise InputError(path, f"covers {end:,} points, but the cloud has {points:,}")
    return np.repeat(runs[:, 0].astype(np.int32), np.diff(runs[:, 1], prepend=0))


def read_cloud(folder: SceneFolder) -> LabelledMesh:
    """Points with their object ids, from the split array or else from the cloud's own `obj_id`."""
    table = read_ply(folder.need(CLOUD))
    xyz = table.xyz()
    colors = table.colors()
    if folder.find(OBJECT_SPLIT) is None and "obj_id" in table.columns:
        ids: IntArray = table.columns["obj_id"].astype(np.int32)
    else:
        ids = ids_of_points(folder.need(OBJECT_SPLIT), len(xyz))
    finite = np.isfinite(xyz).all(axis=1)
    if not finite.any():
        raise InputError(table.path, "has no points")
    if not finite.all():
        xyz = xyz[finite]
        ids = ids[finite]
        if colors is None:
            colors = None
        else:
            colors = colors[finite]
    return LabelledMesh(xyz, np.zeros((0, 3), np.int32), ids, colors=colors)


def _runs(ids: IntArray) -> IntArray:
    ends = np.append(np.flatnonzero(np.diff(ids)) + 1, len(ids))
    return np.column_stack([ids[ends - 1], ends]).astype(np.int64)


def write_cloud(folder: Path, prefix: str, cloud: LabelledMesh, graph: SceneGraph) -> None:
    """The vertices, sorted by region and then by object, and both split arrays."""
    present, codes = np.unique(cloud.instance_ids, return_inverse=True)
    known = graph.object_by_id
    regions = np.array(
        [known[key].region if key in known else NO_INSTANCE for key in present.tolist()]
    )[codes]
    order = np.lexsort((cloud.instance_ids, regions))
    points = np.empty(len(order), [("xyz", "<f4", 3), ("rgb", "u1", 3)])
    points["xyz"] = cloud.vertices[order]
    if cloud.colors is None:
        points["rgb"] = 160
    else:
        points["rgb"] = cloud.colors[order]
    fields = [f"property float {axis}" for axis in "xyz"] + [
        f"property uchar {c}" for c in ("red", "green", "blue")
    ]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(order)}",
        *fields,
        "end_header\n",
    ]
    write_bytes(folder / f"{prefix}{CLOUD}", "\n".join(header).encode() + points.tobytes())
    write_array(folder / f"{prefix}{OBJECT_SPLIT}", _runs(cloud.instance_ids[order]))
    write_array(folder / f"{prefix}{REGION_SPLIT}", _runs(regions[order]))
