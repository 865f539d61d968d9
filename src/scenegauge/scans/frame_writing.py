"""Writing a recording's sampled frames, with what each shows, and its video."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.core.sampling import evenly
from scenegauge.formats.media.frame_images import (
    resize_nearest,
    write_color,
    write_depth,
    write_mask,
)
from scenegauge.formats.media.video import write_video_quickly
from scenegauge.formats.tables.number_text import matrix_text
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.render.raster import rasterise
from scenegauge.render.surfels import drawable
from scenegauge.render.visibility import PROBES_PER_OBJECT, Observer, shares, sightings_in
from scenegauge.scans.captures import output_size, tracked
from scenegauge.scans.layout import SceneLayout
from scenegauge.scans.reader import Capture, Shot, Size
from scenegauge.scans.settings import ScanSettings
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.scene.room import Frame, Recording

_UNTIMED_FPS = 3.0
_MAX_FPS = 31.0
_LEAST_IN_SIGHT = 0.1  # of a frame's pixels


def _check_in_view(capture: Capture, blind: list[bool], missed: str) -> None:
    """Poses in another frame than the geometry would give wrong answers that look sound."""
    if 2 * sum(blind) > len(blind):
        warn(
            f"{capture.source}: {sum(blind)} of {len(blind)} frames show {missed}; check that the poses "
            "are camera-to-world, in the geometry's own frame and units"
        )


def _write_video(capture: Capture, size: Size, layout: SceneLayout) -> None:
    """Every frame, tracked or not. One that cannot be read repeats the last, so that later ones keep their place."""
    times_s = [shot.time_s for shot in capture.shots if shot.time_s is not None]
    timed = len(times_s) == len(capture.shots) > 1 and times_s[-1] > times_s[0]
    if timed:
        fps = (len(times_s) - 1) / (times_s[-1] - times_s[0])
    else:
        fps = _UNTIMED_FPS
    stride = int(fps // _MAX_FPS) + 1

    def images() -> Iterator[Image]:
        last: Image = np.zeros((size[1], size[0], 3), np.uint8)
        for image in capture.colors(range(0, len(capture.shots), stride), size):
            if image is not None:
                last = image
            yield last

    write_video_quickly(layout.video, images(), max(round(fps / stride, 2), 0.1))


@dataclass(frozen=True, slots=True, eq=False)
class _SampledFrame:
    """A frame's pictures at the output size. Depth and mask are there only if the capture has its own."""

    shot: Shot
    world_from_camera: Pose
    camera: Camera
    color: Image
    depth_m: FloatArray | None
    mask: IntArray | None


def _sampled_frames(
    capture: Capture, indices: Sequence[int], size: Size
) -> Iterator[_SampledFrame]:
    """Those of `indices` whose colour image can be read."""
    if capture.depths_m:
        depths_m = capture.depths_m(indices)
    else:
        depths_m = repeat(None, len(indices))
    if capture.masks:
        masks = capture.masks(indices)
    else:
        masks = repeat(None, len(indices))
    for index, color, depth_m, mask in zip(
        indices, capture.colors(indices, size), depths_m, masks, strict=True
    ):
        shot = capture.shots[index]
        if color is None or shot.world_from_camera is None:
            continue
        if depth_m is not None:
            depth_m = resize_nearest(depth_m, size)
        if mask is not None:
            mask = resize_nearest(mask, size)
        camera = shot.camera.resized(*size)
        yield _SampledFrame(shot, shot.world_from_camera, camera, color, depth_m, mask)


def _written_frame(
    sampled: _SampledFrame, depth_m: FloatArray | None, mask: IntArray | None, layout: SceneLayout
) -> Frame:
    shot = sampled.shot
    color_file = layout.frame("color", shot.frame_id, ".jpg")
    write_color(color_file, sampled.color)
    depth_file = None
    if depth_m is not None:
        depth_file = layout.frame("depth", shot.frame_id, ".png")
        write_depth(depth_file, depth_m)
    mask_file = None
    if mask is not None:
        mask_file = layout.frame("instance", shot.frame_id, ".png")
        write_mask(mask_file, mask)
    pose = sampled.world_from_camera
    if layout.split:
        write_text(layout.frame("pose", shot.frame_id, ".txt"), matrix_text(pose.matrix))
    return Frame(
        shot.frame_id, shot.time_s, pose, sampled.camera, color_file, depth_file, mask_file
    )


def _write_intrinsics(camera: Camera, layout: SceneLayout) -> None:
    matrix = np.eye(4)
    matrix[:3, :3] = camera.matrix
    write_text(layout.intrinsics, matrix_text(matrix))


def _frames_with_objects(
    capture: Capture,
    sampled_frames: Iterable[_SampledFrame],
    observer: Observer,
    visibility: str,
    draws_depth: bool,
    layout: SceneLayout,
) -> Recording:
    ever_seen = np.zeros((len(observer.instance_ids), PROBES_PER_OBJECT), bool)
    frames = []
    for sampled in sampled_frames:
        sight = observer.look(sampled.camera, sampled.world_from_camera, sampled.depth_m)
        depth_m = sight.depth_m if draws_depth else None
        if sampled.depth_m is not None:
            depth_m = sampled.depth_m
        mask = sight.mask
        if sampled.mask is not None:
            mask = sampled.mask
            visibility = "masks"
        ever_seen |= sight.probes_seen
        sightings = sightings_in(mask, shares(observer.instance_ids, sight.probes_seen))
        frames.append(replace(_written_frame(sampled, depth_m, mask, layout), sightings=sightings))
    _check_in_view(capture, [not frame.sightings for frame in frames], "no object")
    seen_share = shares(observer.instance_ids, ever_seen)
    return Recording(tuple(frames), seen_share=seen_share, visibility=visibility)


def _frames_without_objects(
    capture: Capture,
    sampled_frames: Iterable[_SampledFrame],
    mesh: LabelledMesh | None,
    layout: SceneLayout,
) -> Recording:
    surface = mesh and drawable(mesh)
    frames = []
    blind = []
    for sampled in sampled_frames:
        depth_m = sampled.depth_m
        if surface:
            drawn_m = rasterise(
                surface.vertices, surface.faces, sampled.camera, sampled.world_from_camera
            ).depth_m
            blind.append(bool((drawn_m > 0).mean() < _LEAST_IN_SIGHT))
            if depth_m is None:
                depth_m = drawn_m
        frames.append(_written_frame(sampled, depth_m, None, layout))
    _check_in_view(capture, blind, "little or none of the geometry")
    return Recording(tuple(frames))


def _write_recording(
    capture: Capture,
    write: Callable[[Iterable[_SampledFrame]], Recording],
    layout: SceneLayout,
    settings: ScanSettings,
) -> Recording:
    candidates = tracked(capture)
    lost = len(capture.shots) - len(candidates)
    if lost:
        warn(
            f"{capture.source}: {lost} of {len(capture.shots)} frames have no usable pose and were left out"
        )
    indices = evenly(candidates, settings.frames)
    size = output_size(capture.shots[indices[0]].camera, settings.image_px)
    video = None
    if settings.video:
        # First, so that the encoder's buffers are free again when the observer needs its own.
        _write_video(capture, size, layout)
        video = layout.video
    recording = write(_sampled_frames(capture, indices, size))
    if not recording.frames:
        raise InputError(
            capture.source, f"none of the {len(indices)} sampled colour images can be read"
        )
    if layout.split:
        _write_intrinsics(recording.frames[0].camera, layout)
    return replace(
        recording,
        video=video,
        dropped_frames=lost + len(indices) - len(recording.frames),
        continuous=capture.continuous,
        rendered=capture.rendered,
        pose_check=capture.pose_check,
        stand_ins=capture.stand_ins,
    )


def write_frames(
    capture: Capture,
    observer: Observer,
    visibility: str,
    layout: SceneLayout,
    settings: ScanSettings,
    draws_depth: bool = True,
) -> Recording:
    """With `draws_depth`, a frame that has no measured depth gets the geometry's."""

    def write(sampled_frames: Iterable[_SampledFrame]) -> Recording:
        return _frames_with_objects(
            capture, sampled_frames, observer, visibility, draws_depth, layout
        )

    return _write_recording(capture, write, layout, settings)


def write_frames_without_objects(
    capture: Capture, mesh: LabelledMesh | None, layout: SceneLayout, settings: ScanSettings
) -> Recording:
    """No masks are written. A frame with no measured depth has the mesh's, or else none."""

    def write(sampled_frames: Iterable[_SampledFrame]) -> Recording:
        return _frames_without_objects(capture, sampled_frames, mesh, layout)

    return _write_recording(replace(capture, masks=None), write, layout, settings)
