"""Scene graphs of rendered frames: everything in range, and which camera shows enough of it."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.formats.driving.nuscenes import as_scenario
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.render.street.appearance import cast
from scenegauge.render.street.choices import FIELD_OF_VIEW_RAD
from scenegauge.render.street.dashcam import recorded_color
from scenegauge.render.street.stage import (
    Stage,
    StreetPicture,
    chase_pose,
    overhead,
)
from scenegauge.scene.street_graph import (
    CameraImage,
    Node,
    Rendering,
    StreetFrame,
    StreetGraph,
    View,
)
from scenegauge.scene.street_photos import Photo, StreetRecording
from scenegauge.scene.traffic import STEP_S, Scenario
from scenegauge.suites.driving.frames.nodes import node_at
from scenegauge.suites.driving.frames.photographed import ego_node, read_photo, sight_lines
from scenegauge.suites.driving.frames.settings import GRAPH_RANGE_M, FrameSettings, least_pixels
from scenegauge.suites.driving.frames.showing import ego_camera

_DEPTH_RANGE_M = 100.0


def _node(stage: Stage, row: int, step: int, views: list[str]) -> Node:
    tracks = stage.scenario.tracks
    look = stage.looks[row]
    return node_at(
        np.array(
            [*tracks.xy_m[row, step], tracks.heading_rad[row, step], *tracks.size_m[row, step, :2]]
        ),
        id="EGO" if row == stage.scenario.ego else tracks.ids[row],
        type=look.type,
        class_name=tracks.categories[row],
        color=look.color,
        height=stage.height_m(row, step),
        speed=math.hypot(*tracks.velocity_mps[row, step]),
        visible=bool(views),
        observing_camera=views,
    )


def _shows(shot: StreetPicture, row: int, settings: FrameSettings) -> bool:
    if shot.pixel_counts[row] <= least_pixels(*shot.camera.size):
        return False
    return settings.min_shown_share == 0 or shot.shown_share(row) >= settings.min_shown_share


def _further_images(
    stage: Stage, step: int, shots: Mapping[View, StreetPicture], photos: Mapping[View, Photo]
) -> dict[str, Image]:
    moment = stage.logged(step, with_ego=True)
    ego = moment.rectangles[stage.scenario.ego]
    chase = Camera.from_fov(*next(iter(shots.values())).camera.size, FIELD_OF_VIEW_RAD)
    images = {
        "front": stage.shoot(moment, chase, chase_pose(ego)).color(),
        "top_down": stage.shoot(moment, *overhead(ego, chase.height, 100)).color(),
    }
    for view, shot in shots.items():
        depth_m = shot.depth_m()
        levels = np.where(depth_m > 0, np.minimum(depth_m / _DEPTH_RANGE_M, 1), 1) * 255
        images |= {
            f"depth_{view}": levels.round().astype(np.uint8),
            f"semantic_{view}": shot.semantic(),
        }
    return images | {
        f"real_{view}": read_photo(photo) for view, photo in photos.items() if photo.path.is_file()
    }


def _ego_path(scenario: Scenario, step: int) -> FloatArray:
    tracks = scenario.tracks
    first = step
    if step and tracks.valid[scenario.ego, step - 1]:
        first = step - 1
    return np.array([tracks.rectangles(each)[scenario.ego] for each in (first, step)])


def _frame(
    stage: Stage,
    number: int,
    step: int,
    ego: Node,
    cameras: Mapping[View, tuple[Camera, Pose]],
    settings: FrameSettings,
    photos: Mapping[View, Photo],
) -> StreetFrame:
    moment = stage.logged(step)
    shots = {view: stage.shoot(moment, *camera) for view, camera in cameras.items()}
    rows = np.flatnonzero(
        moment.shown & (np.hypot(*(moment.rectangles[:, :2] - ego.pos).T) <= GRAPH_RANGE_M)
    )
    objects = [
        _node(
            stage, row, step, [view for view, shot in shots.items() if _shows(shot, row, settings)]
        )
        for row in rows.tolist()
    ]
    names = np.full(len(moment.shown), -1)
    names[rows] = np.arange(len(rows))
    path = _ego_path(stage.scenario, step)
    sights = {
        view: CameraImage(
            partial(recorded_color, shot, settings.camera, path, view),
            partial(shot.owners, names),
            rendering=Rendering(shot.camera, shot.world_from_camera, shot.pixel_counts[rows]),
        )
        for view, shot in shots.items()
    }
    graph = StreetGraph(ego=ego, objects=objects, world=stage.scenario.id)
    return StreetFrame(
        number, "sim", graph, sights, partial(_further_images, stage, step, shots, photos)
    )


def _stage(
    scenario: Scenario, settings: FrameSettings, keep_clear: FloatArray | None = None
) -> Stage:
    looks = cast(scenario, settings.vehicle_classes, settings.meshes_folder)
    return Stage(scenario, looks, settings.scenery, keep_clear)


def frame_steps(scenario: Scenario, settings: FrameSettings) -> list[int]:
    return [
        step
        for step in range(0, scenario.steps, settings.every_steps)
        if scenario.tracks.valid[scenario.ego, step]
    ]


def rendered_frames(
    scenario: Scenario, settings: FrameSettings, only: Collection[int] | None
) -> Iterator[StreetFrame]:
    stage = _stage(scenario, settings)
    for step in frame_steps(scenario, settings):
        if only is None or step in only:
            ego = _node(stage, scenario.ego, step, [])
            heading = scenario.tracks.heading_rad[scenario.ego, step]
            cameras = {
                view: ego_camera(ego, heading, view, settings.width, settings.height)
                for view in settings.views
            }
            yield _frame(stage, step, step, ego, cameras, settings, {})


def _levelled(photo: Photo) -> tuple[Camera, Pose]:
    """A photograph's camera, on a car that stands on level ground."""
    pose = photo.world_from_ego
    world_from_ego = Pose.from_yaw(math.atan2(pose[1, 0], pose[0, 0]), (*pose[:2, 3], 0))
    camera = Camera.from_matrix(photo.width, photo.height, photo.intrinsics)
    return camera, world_from_ego @ Pose.from_matrix(photo.ego_from_camera)


def twin_frames(
    recording: StreetRecording, mapped: Scenario | None, settings: FrameSettings
) -> Iterator[StreetFrame]:
    """The recording's boxes through its own cameras, on the map of its scenario if there is one."""
    scenario = replace(as_scenario(recording), features=mapped.features if mapped else ())
    stage = _stage(scenario, settings, sight_lines(recording, settings))
    for number, key_frame in enumerate(recording.key_frames):
        photos = {
            view: key_frame.photos[view] for view in settings.views if view in key_frame.photos
        }
        if photos:
            step = round(key_frame.time_s / STEP_S)
            speed_mps = math.hypot(*scenario.tracks.velocity_mps[scenario.ego, step])
            ego = ego_node(next(iter(photos.values())), speed_mps, settings)
            cameras = {view: _levelled(photo) for view, photo in photos.items()}
            yield _frame(stage, number, step, ego, cameras, settings, photos)
