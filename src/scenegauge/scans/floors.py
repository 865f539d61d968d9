"""The walkable floor of a labelled scan."""

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.geometry.surfaces import surface_points
from scenegauge.geometry.walkable import WalkableFloor, walkable_floor
from scenegauge.scans.vocabulary import canonical_name
from scenegauge.scene.mesh import LabelledMesh

_UNDERFOOT = "floor", "rug", "carpet", "mat", "floor mat"


def scan_floor(mesh: LabelledMesh) -> tuple[WalkableFloor | None, FloatArray, IntArray]:
    """The floor, if there is one, with the (N, 3) surface points that it was found from and their instance ids."""
    points, nearest = surface_points(mesh.vertices, mesh.faces, 0.04)
    instance_ids = mesh.instance_ids[nearest]
    underfoot = [
        instance_id
        for instance_id, name in mesh.categories.items()
        if canonical_name(name) in _UNDERFOOT
    ]
    return walkable_floor(points, np.isin(instance_ids, underfoot)), points, instance_ids
