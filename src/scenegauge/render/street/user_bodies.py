"""The user's own meshes: `<folder>/<style>/<any name>.glb`, `.obj`, `.ply` or `.stl`."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.files import file_version
from scenegauge.formats.meshes.mesh_loading import check_face_count, loading_mesh
from scenegauge.render.street.bodies import STYLES
from scenegauge.render.street.parts import Body

MAX_MESH_FACES = 500_000
_SUFFIXES = (".glb", ".obj", ".ply", ".stl")


def _read_body(path: Path) -> Body:
    import trimesh

    with loading_mesh(path):
        mesh = trimesh.load_mesh(path, process=False)
        vertices = np.array(mesh.vertices, float)
        faces = np.array(mesh.faces, np.int32).reshape(-1, 3)
        if mesh.visual.kind == "texture":
            visual = mesh.visual.to_color()
        else:
            visual = mesh.visual
        if visual.kind == "vertex":
            colors = (
                np.broadcast_to(visual.vertex_colors, (len(vertices), 4))[faces].mean(axis=1)[:, :3]
                / 255
            )
        else:
            colors = None
            if visual.kind == "face":
                colors = visual.face_colors[:, :3] / 255
    check_face_count(path, len(faces), MAX_MESH_FACES)
    if not np.isfinite(vertices).all() or faces.min() < 0 or faces.max() >= len(vertices):
        raise InputError(path, "has a vertex that is missing or not finite")
    if path.suffix.lower() == ".glb":
        vertices = vertices[:, [2, 0, 1]]  # glTF faces +z with y up
    painted = np.full(len(faces), colors is None)
    if colors is None:
        colors = np.ones((len(faces), 3))
    return Body(vertices, faces, colors, painted, np.zeros(len(faces), bool)).fitted()


def user_bodies(folder: Path) -> dict[str, list[Body]]:
    """Style -> meshes. One without colours of its own is painted like a built-in one."""
    if not folder.is_dir():
        raise InputError(folder, "no such folder")
    return _bodies(
        folder,
        frozenset((path, file_version(path)) for path in folder.rglob("*") if path.is_file()),
    )


@lru_cache(maxsize=2)
def _bodies(folder: Path, _versions: frozenset[tuple[Path, int]]) -> dict[str, list[Body]]:
    bodies: dict[str, list[Body]] = {}
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith("."):
            style = path.relative_to(folder).parts[0].lower()
            if style not in STYLES:
                raise InputError(
                    path, f"must lie in a folder named for what it is: {', '.join(STYLES)}"
                )
            bodies.setdefault(style, []).append(_read_body(path))
    if not bodies:
        raise InputError(folder, f"holds no mesh ({', '.join(_SUFFIXES)})")
    return bodies
