"""Writing a recording's sampled frames, with what each shows, and its video."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.core.sampling import evenly
from scenegauge.formats.media.frame_images import resize_nearest, write_depth, write_mask
from scenegauge.formats.media.images import write_image
from scenegauge.formats.media.video import write_video
from scenegauge.formats.tables.number_text import matrix_text
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.render.visibility import PROBES_PER_OBJECT, Observer, shares, sightings_in
from scenegauge.scans.captures import output_size, tracked
from scenegauge.scans.layout import SceneLayout
from scenegauge.scans.reader import Capture, Shot, Size
from scenegauge.scans.settings import ScanSettings
from scenegauge.scene.room import Frame, Recording

_UNTIMED_FPS = 3.0
_MAX_FPS = 31.0
_POOR_FIT_M = 0.2


def _depth_error_m(measured_m: FloatArray, drawn_m: FloatArray) -> float | None:
    measured_m = measured_m[::8, ::8]
    drawn_m = drawn_m[::8, ::8]
    both = (measured_m > 0) & (drawn_m > 0)
    if not both.any():
        return None
    return float(np.median(np.abs(measured_m - drawn_m)[both]))


def _check_fit(capture: Capture, frames: Sequence[Frame], errors_m: Sequence[float]) -> None:
    """Poses in another frame than the geometry would give wrong answers that look sound."""
    cure = "check that the poses are camera-to-world, in the geometry's own frame and units"
    if errors_m and (error_m := float(np.median(errors_m))) > _POOR_FIT_M:
        warn(
            f"{capture.source}: measured depth is {error_m:.2f} m from the geometry (median); {cure}"
        )
    elif 2 * (blind := sum(not frame.sightings for frame in frames)) > len(frames):
        warn(f"{capture.source}: {blind} of {len(frames)} frames show no object; {cure}")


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

    write_video(layout.video, images(), max(round(fps / stride, 2), 0.1))


@dataclass(frozen=True, slots=True, eq=False)
class _SampledFrame:
    """A frame's pictures at the output size. Depth and mask are there only if the capture has its own."""

    shot: Shot
    world_from_camera: Pose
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
        yield _SampledFrame(shot, shot.world_from_camera, color, depth_m, mask)


def _write_frame_files(
    sampled: _SampledFrame, depth_m: FloatArray, mask: IntArray, layout: SceneLayout
) -> tuple[Path, Path, Path]:
    frame_id = sampled.shot.frame_id
    color_file = layout.frame("color", frame_id, ".jpg")
    depth_file = layout.frame("depth", frame_id, ".png")
    mask_file = layout.frame("instance", frame_id, ".png")
    write_image(color_file, sampled.color)
    write_depth(depth_file, depth_m)
    write_mask(mask_file, mask)
    if layout.split:
        write_text(
            layout.frame("pose", frame_id, ".txt"), matrix_text(sampled.world_from_camera.matrix)
        )
    return color_file, depth_file, mask_file


def _write_intrinsics(camera: Camera, layout: SceneLayout) -> None:
    matrix = np.eye(4)
    matrix[:3, :3] = camera.matrix
    write_text(layout.intrinsics, matrix_text(matrix))


def write_frames(
    capture: Capture,
    observer: Observer,
    visibility: str,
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
    ever_seen = np.zeros((len(observer.instance_ids), PROBES_PER_OBJECT), bool)
    frames = []
    errors_m = []
    for sampled in _sampled_frames(capture, indices, size):
        shot = sampled.shot
        camera = shot.camera.resized(*size)
        sight = observer.look(camera, sampled.world_from_camera, sampled.depth_m)
        depth_m = sight.depth_m
        if sampled.depth_m is not None:
            depth_m = sampled.depth_m
            errors_m.append(_depth_error_m(depth_m, sight.depth_m))
        mask = sight.mask
        if sampled.mask is not None:
            mask = sampled.mask
            visibility = "masks"
        files = _write_frame_files(sampled, depth_m, mask, layout)
        ever_seen |= sight.probes_seen
        sightings = sightings_in(mask, shares(observer.instance_ids, sight.probes_seen))
        frames.append(
            Frame(shot.frame_id, shot.time_s, sampled.world_from_camera, camera, *files, sightings)
        )
    if not frames:
        raise InputError(
            capture.source, f"none of the {len(indices)} sampled colour images can be read"
        )
    _check_fit(capture, frames, [error_m for error_m in errors_m if error_m is not None])
    if layout.split:
        _write_intrinsics(frames[0].camera, layout)
    return Recording(
        frames=tuple(frames),
        video=video,
        seen_share=shares(observer.instance_ids, ever_seen),
        dropped_frames=lost + len(indices) - len(frames),
        continuous=capture.continuous,
        visibility=visibility,
        rendered=capture.rendered,
    )
