"""What a robot hands in, checked and put in our own records. Each error names the argument."""

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.rooms.trajectory import MILLIMETRES_FROM, typical_depth
from scenegauge.geometry.cameras import Camera
from scenegauge.scene.graph import SceneGraph, box_corners
from scenegauge.suites.grounding.given_arrays import numbers

_MARGIN_M = 0.5
# Round a room that is only drawn round its objects: on each side, and above its bottom.
_UNKNOWN_WALLS_M = 3.0
_UNKNOWN_HEIGHT_M = 3.0
_UNKNOWN_FLOOR_M = 1.0


def points_of(name: str, values: ArrayLike) -> FloatArray:
    """(N, 3), from one point or several."""
    points = np.atleast_2d(numbers(name, values)).astype(np.float64)
    if points.ndim != 2 or points.shape[1] != 3 or not len(points) or not np.isfinite(points).all():
        raise ScenegaugeError(f"{name}: must be finite x, y and z, but has shape {points.shape}")
    return points


def bounds_of(bounds: ArrayLike | None, graph: SceneGraph) -> FloatArray:
    """(2, 3). By default, the rooms and objects of the graph, and a margin."""
    if bounds is not None:
        given = points_of("bounds", bounds)
        if len(given) != 2 or np.any(given[0] >= given[1]):
            raise ScenegaugeError("bounds: give the least x, y and z, and then greater ones")
        return given
    corners = box_corners([*graph.regions, *graph.objects]).reshape(-1, 3)
    low = corners.min(axis=0)
    high = corners.max(axis=0)
    if not any(region.fitted for region in graph.regions):
        return np.array([low - _MARGIN_M, high + _MARGIN_M])
    top_m = max(high[2] + _MARGIN_M, low[2] + _UNKNOWN_HEIGHT_M)
    return np.array(
        [
            [*(low[:2] - _UNKNOWN_WALLS_M), low[2] - _UNKNOWN_FLOOR_M],
            [*(high[:2] + _UNKNOWN_WALLS_M), top_m],
        ]
    )


def _image(name: str, values: ArrayLike) -> np.ndarray:
    image = numbers(name, values)
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if image.ndim != 2 or not image.size:
        raise ScenegaugeError(f"{name}: has shape {image.shape}, not (height, width)")
    return image


def depth_of(depth: ArrayLike) -> FloatArray:
    if isinstance(depth, np.ma.MaskedArray):
        depth = depth.filled(0)
    image = _image("depth", depth)
    typical = typical_depth(image)
    if typical >= MILLIMETRES_FROM or image.dtype.kind != "f":
        raise ScenegaugeError(
            f"depth: holds {image.dtype} with a median of {typical:g}, which looks like millimetres; "
            "give metres as floats, such as depth / 1000"
        )
    return image


def labels_of(labels: ArrayLike, shape: tuple[int, ...]) -> IntArray:
    image = _image("labels", labels)
    if image.shape != shape:
        raise ScenegaugeError(f"labels: has shape {image.shape}, but depth has shape {shape}")
    if image.dtype.kind != "f":
        return image
    if not np.all((np.abs(image) < 2**31) & (image == np.round(image))):
        raise ScenegaugeError("labels: must be whole class ids; was the image resized smoothly?")
    return image.astype(np.int64)


def camera_of(camera: Camera | ArrayLike, shape: tuple[int, ...]) -> Camera:
    """For an image of that shape."""
    height, width = shape
    if not isinstance(camera, Camera):
        matrix = numbers("camera", camera)
        if matrix.shape not in ((3, 3), (9,)):
            raise ScenegaugeError(f"camera: has shape {matrix.shape}, but must be a 3 x 3 matrix")
        matrix = matrix.reshape(3, 3)
        if not np.allclose(matrix[2], (0, 0, 1), atol=1e-4):
            raise ScenegaugeError("camera: its last row is not 0, 0, 1; is the matrix transposed?")
        camera = Camera.from_matrix(width, height, matrix)
    if camera.size != (width, height):
        raise ScenegaugeError(
            f"camera: is {camera.width} x {camera.height}, but depth is {width} x {height}"
        )
    if not (camera.is_sound() and min(camera.fx, camera.fy) >= max(shape) / 20):
        raise ScenegaugeError(
            "camera: fx and fy must be focal lengths in pixels, and cx and cy finite"
        )
    if abs(camera.cx - width / 2) > 0.45 * width or abs(camera.cy - height / 2) > 0.45 * height:
        raise ScenegaugeError(
            f"camera: its centre ({camera.cx:g}, {camera.cy:g}) is at or past the edge of a "
            f"{width} x {height} image; is it for another size?"
        )
    return camera


def places_of(
    among: ArrayLike, walk_m: ArrayLike | None, eye: FloatArray | None
) -> tuple[FloatArray, FloatArray]:
    """The positions that can be reached, and the metres to each: by default, in a straight line from `eye`."""
    eyes = points_of("among", among)
    if walk_m is None:
        return eyes, np.linalg.norm(eyes - (eyes if eye is None else eye), axis=1)
    walks_m = np.atleast_1d(numbers("walk_m", walk_m)).astype(np.float64)
    if walks_m.shape != (len(eyes),) or not np.all(walks_m >= 0) or np.isinf(walks_m).all():
        raise ScenegaugeError(f"walk_m: must be {len(eyes):,} distances, not all of them infinite")
    return eyes[np.isfinite(walks_m)], walks_m[np.isfinite(walks_m)]
