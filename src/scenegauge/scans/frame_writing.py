"""Writing a recording's sampled frames, with what each shows, and its video."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.core.sampling import evenly
from scenegauge.formats.media.frame_images import resize_nearest, write_depth, write_mask
from scenegauge.formats.media.images import write_image
from scenegauge.formats.media.video import write_video
from scenegauge.formats.tables.number_text import matrix_text
from scenegauge.render.visibility import PROBES_PER_OBJECT, Observer, shares, sightings_in
from scenegauge.scans.captures import output_size, tracked
from scenegauge.scans.layout import SceneLayout
from scenegauge.scans.reader import Capture, Size
from scenegauge.scans.settings import ScanSettings
from scenegauge.scene.room import Frame, Recording

_UNTIMED_FPS = 3.0
_MAX_FPS = 31.0
_POOR_FIT_M = 0.2


def _depth_error_m(measured_m: FloatArray, drawn_m: FloatArray) -> float | None:
    measured_m, drawn_m = measured_m[::8, ::8], drawn_m[::8, ::8]
    both = (measured_m > 0) & (drawn_m > 0)
    return float(np.median(np.abs(measured_m - drawn_m)[both])) if both.any() else None


def _check_fit(capture: Capture, frames: Sequence[Frame], errors_m: Sequence[float]) -> None:
    """Poses in another frame than the geometry would give wrong answers that look sound."""
    cure = "check that the poses are camera-to-world, in the geometry's own frame and units"
    if errors_m and (error_m := float(np.median(errors_m))) > _POOR_FIT_M:
        warn(f"{capture.source}: measured depth is {error_m:.2f} m from the geometry (median); {cure}")
    elif 2 * (blind := sum(not frame.sightings for frame in frames)) > len(frames):
        warn(f"{capture.source}: {blind} of {len(frames)} frames show no object; {cure}")


def _write_video(capture: Capture, size: Size, layout: SceneLayout) -> None:
    """Every frame, tracked or not. One that cannot be read repeats the last, so that later ones keep their place."""
    times_s = [shot.time_s for shot in capture.shots if shot.time_s is not None]
    timed = len(times_s) == len(capture.shots) > 1 and times_s[-1] > times_s[0]
    fps = (len(times_s) - 1) / (times_s[-1] - times_s[0]) if timed else _UNTIMED_FPS
    stride = int(fps // _MAX_FPS) + 1

    def images() -> Iterator[Image]:
        last: Image = np.zeros((size[1], size[0], 3), np.uint8)
        for image in capture.colors(range(0, len(capture.shots), stride), size):
            yield (last := last if image is None else image)

    write_video(layout.video, images(), max(round(fps / stride, 2), 0.1))


def write_frames(
    capture: Capture, observer: Observer, visibility: str, layout: SceneLayout, settings: ScanSettings
) -> Recording:
    candidates = tracked(capture)
    if lost := len(capture.shots) - len(candidates):
        warn(f"{capture.source}: {lost} of {len(capture.shots)} frames have no usable pose and were left out")
    indices, frames, errors_m = evenly(candidates, settings.frames), [], []
    size = output_size(capture.shots[indices[0]].camera, settings.image_px)
    ever_seen = np.zeros((len(observer.instance_ids), PROBES_PER_OBJECT), bool)
    depths_m = capture.depths_m(indices) if capture.depths_m else repeat(None, len(indices))
    masks = capture.masks(indices) if capture.masks else repeat(None, len(indices))
    for index, color, depth_m, mask in zip(indices, capture.colors(indices, size), depths_m, masks, strict=True):
        shot = capture.shots[index]
        if color is None or shot.world_from_camera is None:
            continue
        camera, depth_m = shot.camera.resized(*size), None if depth_m is None else resize_nearest(depth_m, size)
        sight = observer.look(camera, shot.world_from_camera, depth_m)
        if depth_m is not None and (error_m := _depth_error_m(depth_m, sight.depth_m)) is not None:
            errors_m.append(error_m)
        mask, visibility = (sight.mask, visibility) if mask is None else (resize_nearest(mask, size), "masks")
        paths = [
            layout.frame(kind, shot.frame_id, ".jpg" if kind == "color" else ".png")
            for kind in ("color", "depth", "instance")
        ]
        write_image(paths[0], color)
        write_depth(paths[1], sight.depth_m if depth_m is None else depth_m)
        write_mask(paths[2], mask)
        if layout.split:
            write_text(layout.frame("pose", shot.frame_id, ".txt"), matrix_text(shot.world_from_camera.matrix))
        ever_seen |= sight.probes_seen
        sightings = sightings_in(mask, shares(observer.instance_ids, sight.probes_seen))
        frames.append(
            Frame(shot.frame_id, shot.time_s, shot.world_from_camera, camera, paths[0], paths[1], paths[2], sightings)
        )
    if not frames:
        raise InputError(capture.source, f"none of the {len(indices)} sampled colour images can be read")
    _check_fit(capture, frames, errors_m)
    if layout.split:
        matrix = np.eye(4)
        matrix[:3, :3] = frames[0].camera.matrix
        write_text(layout.intrinsics, matrix_text(matrix))
    if settings.video:
        _write_video(capture, size, layout)
    return Recording(
        frames=tuple(frames),
        video=layout.video if settings.video else None,
        seen_share=shares(observer.instance_ids, ever_seen),
        dropped_frames=lost + len(indices) - len(frames),
        continuous=capture.continuous,
        visibility=visibility,
        rendered=capture.rendered,
    )
