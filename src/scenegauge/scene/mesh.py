"""The surface of a room."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.geometry.poses import Pose

NO_INSTANCE = -1


@dataclass(frozen=True, slots=True, eq=False)
class LabelledMesh:
    """A triangle mesh, or a point cloud when it has no faces, with an instance for each vertex."""

    vertices: FloatArray  # (N, 3) world, metres
    faces: IntArray  # (M, 3)
    instance_ids: IntArray  # (N,), `NO_INSTANCE` where a vertex belongs to none
    categories: Mapping[int, str] = field(default_factory=dict)  # by instance id
    colors: NDArray[np.uint8] | None = None  # (N, 3)

    def moved(self, target_from_world: Pose) -> "LabelledMesh":
        return replace(self, vertices=target_from_world.apply(self.vertices))

    def vertices_by_instance(self) -> dict[int, IntArray]:
        """Instance id -> indices of its vertices, in the order of the ids."""
        order = np.argsort(self.instance_ids, kind="stable")
        ordered = self.instance_ids[order]
        groups = []
        if len(order):
            groups = np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)
        return {
            int(self.instance_ids[g[0]]): g
            for g in groups
            if self.instance_ids[g[0]] != NO_INSTANCE
        }
