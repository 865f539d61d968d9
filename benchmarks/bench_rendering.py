"""Box distances against python-fcl; instance masks and shaded frames against Embree."""

import tempfile
from pathlib import Path

import fcl
import numpy as np
from embreex import mesh_construction, rtcore_scene
from measure import SAMPLES, Figure, cpu_seconds, show
from scipy.spatial.transform import Rotation

from scenegauge.geometry.boxes import OrientedBox
from scenegauge.geometry.distances import pairwise_box_distances
from scenegauge.procedural.rooms.generator import generate_room
from scenegauge.procedural.rooms.settings import RoomSettings
from scenegauge.render.raster import rasterise
from scenegauge.render.shading import Renderer
from scenegauge.scans.rooms import ScanSettings, find_rooms, load_geometry


def compared(what, ours_s, theirs_s, count, unit, peer, target):
    rates = f"{count / ours_s:,.0f} {unit}/s", f"{peer}: {count / theirs_s:,.0f} {unit}/s"
    return Figure(f"Kernel: {what}", *rates, f"{theirs_s / ours_s:.1f}x", f"{target}x", theirs_s / ours_s >= target)


def box_distances():
    rng = np.random.default_rng(0)
    turns = Rotation.random(150, rng=rng).as_matrix()
    boxes = [OrientedBox(rng.uniform(-3, 3, 3), rng.uniform(0.05, 2, 3), axes) for axes in turns]
    solids = [fcl.CollisionObject(fcl.Box(*box.lengths), fcl.Transform(box.axes.T, box.centre)) for box in boxes]
    ours_s = cpu_seconds(lambda: pairwise_box_distances(boxes))
    theirs_s = cpu_seconds(lambda: [fcl.distance(solids[i], solids[j]) for i in range(150) for j in range(i)])
    return compared("exact distances between boxes", ours_s, theirs_s, 150 * 149 // 2, "pairs", "python-fcl", 5)


def embree_caster(mesh, camera):
    """A function from a pose to triangle ids, and depth if asked. Its tree and rays are built outside the timing."""
    scene = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(scene, mesh.vertices.astype(np.float32), mesh.faces)
    pixels = np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T
    rays = camera.unproject(pixels, 1.0).astype(np.float32)

    def cast(pose, **wanted):
        origins = np.tile(pose.translation.astype(np.float32), (len(rays), 1))
        return scene.run(origins, rays @ pose.rotation.T.astype(np.float32), **wanted)

    return cast


def masks():
    with tempfile.TemporaryDirectory() as scratch:
        room = find_rooms([SAMPLES / "scans/scannet"], Path(scratch), ScanSettings(frames=12))[0].load()
        mesh = load_geometry(room)
    camera, poses = room.recording.frames[0].camera, [frame.world_from_camera for frame in room.recording.frames]
    cast, face_ids = embree_caster(mesh, camera), np.append(mesh.instance_ids[mesh.faces[:, 0]], -1)
    rasters = lambda: (rasterise(mesh.vertices, mesh.faces, camera, pose) for pose in poses)  # noqa: E731
    ours_s = cpu_seconds(lambda: [raster.vertex_labels(mesh.instance_ids) for raster in rasters()])
    theirs_s = cpu_seconds(lambda: [face_ids[cast(pose)] for pose in poses])
    return compared("instance masks of scene0000_00, 640 x 480", ours_s, theirs_s, len(poses), "frames", "embreex", 2.5)


def shaded_frames():
    ours_s = theirs_s = 0.0
    for index in range(4):
        room = generate_room(index, 0, RoomSettings())
        renderer, cast, poses = (
            Renderer(room.assembly.model),
            embree_caster(room.assembly.mesh, room.rig.camera),
            room.walk.poses[::25],
        )
        ours_s += cpu_seconds(lambda r=renderer, c=room.rig.camera, ps=poses: [r.render(c, pose) for pose in ps])
        theirs_s += cpu_seconds(lambda cast=cast, ps=poses: [cast(pose, output=1) for pose in ps])
    what, peer = "shaded frames of generated rooms, 640 x 480", "embreex, bare depth and ids"
    return compared(what, ours_s, theirs_s, 4 * len(poses), "frames", peer, 1)


def figures():
    yield box_distances()
    yield masks()
    yield shaded_frames()


if __name__ == "__main__":
    show(figures())
