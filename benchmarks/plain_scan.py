"""The peer of bench_scans.py: `SCANNET SCENE OUTPUT FRAMES` writes a scan's metadata with the usual libraries.

It checks nothing, keeps no geometry, and measures the area on a sample of the vertices, which is quicker.
"""

import json
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import shapely
from scipy.spatial import Delaunay

WIDTH, HEIGHT = 640, 480
AREA_POINTS, DISC_M = 10_000, 0.2
_VERTEX = np.dtype([("xyz", "<f4", 3), ("rgba", "u1", 4)])
_FACE = np.dtype([("count", "u1"), ("corners", "<i4", 3)])


def read_mesh(path):
    """ScanNet's one layout, which NumPy reads sooner than a mesh library is imported."""
    header, _, body = path.read_bytes().partition(b"end_header\n")
    count = int(header.partition(b"element vertex ")[2].split()[0])
    faces = np.frombuffer(body, _FACE, offset=count * _VERTEX.itemsize)
    return np.frombuffer(body, _VERTEX, count)["xyz"], faces["corners"]


def area_m2(xy):
    points = xy[np.random.default_rng(0).integers(len(xy), size=AREA_POINTS)]
    triangles = points[Delaunay(points).simplices]
    sides = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2)
    polygons = shapely.polygons(triangles)
    is_small = sides.prod(axis=1) < 4 * shapely.area(polygons) * DISC_M
    parts = shapely.get_parts(shapely.coverage_union_all(polygons[is_small]))
    return shapely.union_all(shapely.polygons(shapely.get_exterior_ring(parts))).area


def upright_box(points):
    (x, y), sides, degrees = cv2.minAreaRect(points[:, :2].astype(np.float32))
    low, high = points[:, 2].min(), points[:, 2].max()
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return {
        "centroid": [x, y, (low + high) / 2],
        "axesLengths": [*sides, high - low],
        "normalizedAxes": [cos, sin, 0, -sin, cos, 0, 0, 0, 1],
    }


def caster(vertices, faces, lens):
    """A function from a pose to the triangle that each pixel shows, or -1."""
    from embreex import mesh_construction, rtcore_scene

    scene = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(scene, vertices.astype(np.float32), np.ascontiguousarray(faces))
    rows, columns = np.indices((HEIGHT, WIDTH)).reshape(2, -1)
    rays = (np.column_stack([columns, rows, np.ones(len(rows))]) @ np.linalg.inv(lens).T).astype(np.float32)

    def cast(pose):
        pose = pose.astype(np.float32)
        return scene.run(np.tile(pose[:3, 3], (len(rays), 1)), rays @ pose[:3, :3].T).reshape(HEIGHT, WIDTH)

    return cast


def boxes_in(mask):
    boxes = []
    for value in np.flatnonzero(np.bincount(mask.ravel())[1:]) + 1:
        left, top, width, height = cv2.boundingRect((mask == value).view(np.uint8))
        boxes.append({"instance_id": int(value) - 1, "bbox_2d": [left, top, left + width - 1, top + height - 1]})
    return boxes


def frames_of(folder, count, alignment, vertices, faces, instance_ids, output):
    lens = np.loadtxt(folder / "intrinsic.txt")[:3, :3] * [[WIDTH / 1296], [HEIGHT / 968], [1]]
    cast = caster(vertices, faces, lens)
    face_values = np.append(instance_ids[faces[:, 0]] + 1, 0).astype(np.uint8)
    images = sorted(folder.glob("*.jpg"))
    for number in range(count):
        image = images[number * (len(images) - 1) // (count - 1)]
        pose = alignment @ np.loadtxt(image.with_suffix(".txt"))
        mask = face_values[cast(pose)]
        halved = cv2.imread(str(image), cv2.IMREAD_REDUCED_COLOR_2)
        cv2.imwrite(str(output / image.name), cv2.resize(halved, (WIDTH, HEIGHT)))
        cv2.imwrite(str(output / f"{image.stem}-mask.png"), mask)
        shutil.copyfile(image.with_suffix(".png"), output / f"{image.stem}-depth.png")
        yield {"frame_id": int(image.stem), "pose": pose.tolist(), "bboxes_2d": boxes_in(mask)}


def main(root, scene, output, frames):
    stem = root / "scans" / scene / scene
    facts = dict(line.split(" = ") for line in Path(f"{stem}.txt").read_text().splitlines())
    alignment = np.array(facts["axisAlignment"].split(), float).reshape(4, 4)
    vertices, faces = read_mesh(Path(f"{stem}_vh_clean_2.ply"))
    vertices = vertices @ alignment[:3, :3].T + alignment[:3, 3]
    segments = np.array(json.loads(Path(f"{stem}_vh_clean_2.0.010000.segs.json").read_text())["segIndices"])
    groups = json.loads(Path(f"{stem}.aggregation.json").read_text())["segGroups"]
    owners = np.full(segments.max() + 1, -1)
    for group in groups:
        owners[group["segments"]] = group["objectId"]
    instance_ids = owners[segments]
    objects = [
        {"instance_id": group["objectId"], "label": group["label"]}
        | upright_box(vertices[instance_ids == group["objectId"]])
        for group in groups
    ]
    metadata = {"room_size": area_m2(vertices[:, :2]), "room": upright_box(vertices), "objects": objects, "frames": []}
    output.mkdir()
    if frames:
        folder = root / "posed_images" / scene
        metadata["frames"] = list(frames_of(folder, frames, alignment, vertices, faces, instance_ids, output))
    (output / "metadata.json").write_text(json.dumps(metadata))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]))
