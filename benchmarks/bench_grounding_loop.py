"""Closed-loop replay: frames a second against a plain NumPy fusion, and memory on a 30 x 30 m floor."""

import math
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import Figure, cpu_seconds, python_usage, show
from plain_grounding import PlainFusion

import scenegauge
from scenegauge.formats.rooms.trajectory import Trajectory, TrajectoryFrame, write_trajectory
from scenegauge.formats.vla3d.episodes import read_episodes, read_surface
from scenegauge.formats.vla3d.folders import SceneFolder
from scenegauge.formats.vla3d.tables import write_tables
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import camera_pose
from scenegauge.render.raster import rasterise
from scenegauge.scene.graph import GraphObject, Region, SceneGraph
from scenegauge.suites.grounding import LanguageSensor
from scenegauge.suites.grounding.loop.classes import OTHER_OBJECT, ClassSimilarity, class_of
from scenegauge.suites.grounding.loop.recording import mesh_of_boxes
from scenegauge.suites.grounding.records import graph_of

FURNITURE = ("bed", "sofa", "desk", "cabinet", "table", "chair", "bookshelf", "dresser")
ROOM_M, HEIGHT_M = 6.0, 2.8


def _floor(rooms_across):
    """Square rooms, each with a ceiling, two partitions, and three pieces of furniture beside a thing of its own."""
    boxes, regions = [], []
    for number, (i, j) in enumerate(np.ndindex(rooms_across, rooms_across)):
        x, y = (i + 0.5) * ROOM_M, (j + 0.5) * ROOM_M
        regions.append(Region(id=number, center=(x, y, HEIGHT_M / 2), size=(ROOM_M, ROOM_M, HEIGHT_M)))
        boxes += [
            (number, "slab", (x, y, HEIGHT_M), (ROOM_M, ROOM_M, 0.05)),
            (number, "partition", (x - 2.95, y, HEIGHT_M / 2), (0.1, 4.5, HEIGHT_M)),
            (number, "partition", (x, y - 2.95, HEIGHT_M / 2), (4.5, 0.1, HEIGHT_M)),
        ]
        for k, (dx, dy) in enumerate(((-1.6, 1.5), (1.6, 1.5), (0, -1.6))):
            boxes.append((number, FURNITURE[(3 * number + k) % 8], (x + dx, y + dy, 0.45), (1.2, 0.8, 0.9)))
            boxes.append((number, f"thing {number} {k}", (x + dx + 0.9, y + dy, 0.2), (0.3, 0.3, 0.4)))
    objects = tuple(
        GraphObject(id=key, region=region, label=label, nyu40_label=label, center=centre, size=size)
        for key, (region, label, centre, size) in enumerate(boxes)
    )
    return SceneGraph(id="floor", objects=objects, regions=tuple(regions))


def _benchmark(folder, rooms_across, frames_per_room, width):
    """Ten episodes, and a trajectory that makes a full turn in every room."""
    graph, camera = _floor(rooms_across), Camera.from_fov(width, width * 3 // 4, math.pi / 2)
    mesh, rng = mesh_of_boxes(graph), np.random.default_rng(0)
    names = {thing.id: thing.label for thing in graph.objects} | dict(mesh.categories)
    classes = np.array([class_of(names[key]) or OTHER_OBJECT for key in mesh.instance_ids])

    def shots():
        for number in range(len(graph.regions) * frames_per_room):
            pose = camera_pose(
                graph.regions[number // frames_per_room].center, 2 * math.pi * number / frames_per_room, -0.1
            )
            raster = rasterise(mesh.vertices, mesh.faces, camera, pose)
            depth_m = raster.depth_m * rng.normal(1, 0.002, raster.depth_m.shape).astype(np.float32)
            labels = raster.vertex_labels(classes, empty=0).astype(np.uint8)
            yield TrajectoryFrame(number, pose, np.dstack([labels * 6] * 3), depth_m, labels)

    write_tables(SceneFolder(folder / "scenes" / "floor", "scenes", "floor"), graph)
    write_trajectory(folder / "root" / "floor" / "trajectory", camera, shots())
    scenegauge.build("grounding-loop", [folder / "scenes", folder / "root"], folder / "bench", workers=1)
    bench = scenegauge.open_benchmark(folder / "bench")
    assert len(bench) == 10
    return bench


def _plain_frames_a_second(bench, frames=12):
    items, sensor = list(bench.items()), LanguageSensor()
    surfaces = {episode.episode_id: read_surface(path) for episode, path in read_episodes(bench.path("private/floor"))}
    heard = [sensor.locate(graph_of(bench, item), item.sentences[0].text) for item in items]
    episodes = [
        (ClassSimilarity().to_classes(i.target_label), m, surfaces[i.id]) for i, m in zip(items, heard, strict=True)
    ]
    plain, trajectory = PlainFusion(items[0].bounds, episodes), Trajectory(bench.path(items[0].trajectory))
    start = time.process_time()
    for frame in range(frames):
        pose = trajectory.world_from_camera[frame]
        plain.step(trajectory.camera, pose, trajectory.depth_m(frame), trajectory.labels(frame))
    return frames / (time.process_time() - start)


def speed_figures(folder):
    bench, frames = _benchmark(folder, 2, 40, 640), 160
    plain = _plain_frames_a_second(bench)
    for rules, name in (("published", "published fusion"), ("corrected", "corrected and published fusion together")):

        def run(rules=rules):
            settings = {"videos": 0, "similarity": "names"}
            scenegauge.run(
                bench.folder,
                "baseline:prior",
                folder / "run",
                rules=rules,
                settings=settings,
                workers=1,
                overwrite=True,
            )
            (folder / "run" / "predictions.jsonl").unlink()

        ours = frames / cpu_seconds(run, repeats=2)
        yield Figure(
            f"Grounding loop: 640x480 frames read from disk, 12 x 12 m, 10 episodes at once, {name}",
            f"{ours:.0f} frames/s",
            f"NumPy, published fusion {plain:.1f} frames/s",
            f"{ours / plain:.1f}x",
            "20 frames/s, and 5x" if rules == "published" else "20 frames/s",
            ours >= 20 and (ours >= 5 * plain or rules != "published"),
        )


def memory_figure(folder):
    bench = _benchmark(folder, 5, 8, 320)
    usage = python_usage(
        ["-m", "scenegauge", "run", bench.folder, "--model=baseline:prior", "-o", folder / "run", "--workers=1"]
    )
    what = "Grounding loop: peak memory on a 30 x 30 m floor, all of it mapped, 10 episodes, default settings"
    return Figure(what, f"{usage.peak_mb:.0f} MB", "-", f"{usage.peak_mb:.0f} MB", "under 1 GB", usage.peak_mb < 1024)


def figures():
    with TemporaryDirectory() as scratch:
        yield from speed_figures(Path(scratch, "speed"))
        yield memory_figure(Path(scratch, "memory"))


if __name__ == "__main__":
    show(figures())
