"""The labelled geometry that a folder of scenes keeps, for route planning and for drawing."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.errors import InputError
from scenegauge.formats.meshes.ply import read_ply, write_ply
from scenegauge.scans.readers.clouds import finite_part, unlabelled_mesh, whole_numbers
from scenegauge.scene.mesh import LabelledMesh


def write_geometry(path: Path, mesh: LabelledMesh) -> None:
    # Survey coordinates need doubles.
    exact = np.float32 if np.abs(mesh.vertices).max() < 1000 else np.float64
    columns: dict[str, NDArray[Any]] = dict(zip("xyz", mesh.vertices.astype(exact).T, strict=True))
    if mesh.colors is not None:
        columns |= dict(zip(("red", "green", "blue"), mesh.colors.T, strict=True))
    write_ply(path, columns | {"instance_id": mesh.instance_ids.astype(np.int32)}, mesh.faces)


def read_geometry(path: Path, categories: Mapping[int, str]) -> LabelledMesh:
    table = read_ply(path)
    if "instance_id" not in table.columns:
        raise InputError(path, "has no instance_id field")
    instance_ids = whole_numbers(table.columns["instance_id"], path, "instance_id").astype(np.int32)
    return finite_part(
        replace(unlabelled_mesh(table), instance_ids=instance_ids, categories=categories), path
    )
