"""A design as one lit model, with its labels."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.random import Generator

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.geometry.boxes import upright_box
from scenegauge.procedural.rooms.design import Design
from scenegauge.procedural.rooms.groups import Piece
from scenegauge.procedural.rooms.parts import Patch
from scenegauge.procedural.rooms.shell import shell_of
from scenegauge.procedural.rooms.textures import TEXTURES
from scenegauge.render.baking import Occluders
from scenegauge.render.shading import Model
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.scene.room import RoomObject

_SPREAD = np.array([(1, 0.4), (-0.4, 1), (-1, -0.4), (0.4, -1), (0, 0)])  # points across a lamp, for soft shadows
_WARM, _DAY = np.array([1.0, 0.96, 0.88]), np.array([0.9, 0.96, 1.0])


@dataclass(frozen=True, slots=True, eq=False)
class Assembly:
    model: Model  # with its light baked in
    mesh: LabelledMesh
    objects: tuple[RoomObject, ...]
    supports: dict[int, int]  # instance -> the instance that it stands on


def _lamp(piece: Piece) -> tuple[FloatArray, FloatArray, float] | None:
    """The points, colour and reach of a piece that gives light."""
    centre, size = piece.bounds.mean(axis=0), piece.bounds[1] - piece.bounds[0]
    if piece.category == "ceiling light":
        return centre + np.column_stack([_SPREAD * 0.22, np.full(5, -0.3)]), 0.8 * _WARM, 3.0
    if piece.category == "window":
        offsets = np.outer(_SPREAD[:, 0] * 0.35 * size[:2].max(), piece.pose.rotation[:, 0])
        offsets[:, 2] = _SPREAD[:, 1] * 0.3 * size[2]
        return centre + offsets + 0.2 * piece.pose.rotation[:, 1], 0.75 * _DAY, 2.6
    if piece.category.endswith(" lamp"):
        return centre + np.array([(0, 0, size[2] / 2 + 0.1)]), np.array([0.55, 0.4, 0.2]), 0.6
    return None


def _baked_light(
    design: Design, vertices: FloatArray, normals: FloatArray, casters: IntArray, space_of: IntArray
) -> FloatArray:
    occluders = Occluders(vertices, casters)
    openness, direct = occluders.openness(vertices, normals), np.zeros((len(vertices), 3))
    for index, pieces in enumerate(design.pieces):
        own = np.flatnonzero(space_of == index)
        for points, color, reach_m in filter(None, map(_lamp, pieces)):
            direct[own] += occluders.lit_by(vertices[own], normals[own], points, reach_m)[:, None] * color
        direct[own] *= 0.36 / max(float(np.percentile(direct[own], 85)), 0.2)  # as a camera sets its exposure
    ambient = (0.42 + 0.58 * openness) * (0.76 + 0.035 * np.abs(normals[:, 0]) - 0.05 * np.minimum(normals[:, 2], 0))
    return np.asarray(ambient[:, None] + 0.5 * np.tanh(direct / 0.5))


def _in_sight(design: Design, mesh: LabelledMesh, normals: FloatArray) -> BoolArray:
    """Faces that a person could see, as in a scan: not low undersides, nor backs that touch a wall."""
    rooms = shapely.union_all([shapely.Polygon(space.outline) for space in design.plan.spaces])
    ahead = mesh.vertices + 0.03 * normals
    shell = np.isin(
        mesh.instance_ids, [i for i, name in mesh.categories.items() if name in ("wall", "floor", "ceiling")]
    )
    against_wall = ~shapely.contains_xy(rooms, ahead[:, 0], ahead[:, 1])
    hidden = ~shell & (against_wall | ((normals[:, 2] < -0.99) & (mesh.vertices[:, 2] < 1.0)))
    return np.asarray(~hidden[mesh.faces].all(axis=1))


def assemble(design: Design, rng: Generator) -> Assembly:
    instances: list[tuple[str, int, list[Patch]]] = []
    for index, pieces in enumerate(design.pieces):
        instances += [(p.category, index, [patch.moved(p.pose) for patch in p.shape.patches]) for p in pieces]
    placed = [piece for pieces in design.pieces for piece in pieces]
    ids = {id(piece.shape): instance_id for instance_id, piece in enumerate(placed)}
    for index, (space, style) in enumerate(zip(design.plan.spaces, design.styles, strict=True)):
        instances += [(category, index, shape.patches) for category, shape in shell_of(design.plan, space, style)]

    patches = [patch for *_, own in instances for patch in own]
    sizes, face_counts = [len(patch.vertices) for patch in patches], [len(patch.faces) for patch in patches]
    instance_ids = np.repeat([i for i, (*_, own) in enumerate(instances) for _ in own], sizes).astype(np.int32)
    # Rounded as the file will store them, so that the truth describes the file.
    vertices = np.concatenate([patch.vertices for patch in patches]).astype(np.float32).astype(np.float64)
    normals, uv = np.concatenate([patch.normals for patch in patches]), np.concatenate([patch.uv for patch in patches])
    faces = np.concatenate([patch.faces + start for patch, start in zip(patches, np.cumsum([0, *sizes]), strict=False)])
    names = sorted({patch.finish.texture for patch in patches if patch.finish.texture})
    textures = [TEXTURES[name.partition("#")[0]](rng) for name in names]
    texture_of = np.array([names.index(patch.finish.texture) if patch.finish.texture else -1 for patch in patches])
    glows = np.repeat([patch.finish.glows for patch in patches], sizes)

    space_of = np.array([space for _, space, _ in instances])[instance_ids]
    light = _baked_light(design, vertices, normals, faces[~glows[faces[:, 0]]], space_of)
    colors = np.repeat([patch.finish.color for patch in patches], sizes, axis=0) * np.where(glows[:, None], 1.0, light)
    means = np.array([*(texture[::4, ::4].mean(axis=(0, 1)) for texture in textures), (255, 255, 255)])
    stored = np.clip(colors * np.repeat(means[texture_of], sizes, axis=0), 0, 255).astype(np.uint8)
    mesh = LabelledMesh(
        vertices, faces.astype(np.int32), instance_ids, {i: own[0] for i, own in enumerate(instances)}, stored
    )
    kept = _in_sight(design, mesh, normals)
    mesh = replace(mesh, faces=mesh.faces[kept])
    model = Model(
        vertices, mesh.faces, colors, uv=uv, textures=textures, face_textures=np.repeat(texture_of, face_counts)[kept]
    )
    objects = (
        RoomObject(i, mesh.categories[i], upright_box(vertices[own])) for i, own in mesh.vertices_by_instance().items()
    )
    supports = {ids[id(piece.shape)]: ids[id(piece.support)] for piece in placed if piece.support}
    return Assembly(model, mesh, tuple(objects), supports)
