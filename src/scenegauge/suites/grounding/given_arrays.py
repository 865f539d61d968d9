"""Arrays and poses that a caller hands in, checked. Each error names the argument."""

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.errors import ScenegaugeError
from scenegauge.geometry.poses import Pose


def numbers(name: str, values: object) -> np.ndarray:
    """Of the type that they have."""
    try:
        array = np.asarray(values)
    except (ValueError, TypeError) as error:
        raise ScenegaugeError(f"{name}: is not a regular array of numbers ({error})") from None
    if array.dtype.kind not in "biuf":
        raise ScenegaugeError(f"{name}: must be an array of numbers, but holds {array.dtype}")
    return array


def checked_pose(name: str, pose: Pose | ArrayLike) -> Pose:
    """A copy, since the caller may fill its array again."""
    if isinstance(pose, Pose):
        pose = pose.matrix
    matrix = numbers(name, pose)
    if matrix.shape not in ((4, 4), (3, 4)):
        raise ScenegaugeError(f"{name}: has shape {matrix.shape}, but must be a 4 x 4 matrix")
    found = Pose.from_matrix(matrix)
    if not found.is_rigid():
        raise ScenegaugeError(f"{name}: is not rigid: it scales, mirrors or is not finite")
    if not np.allclose(matrix[3:], (0, 0, 0, 1), atol=1e-4):
        raise ScenegaugeError(f"{name}: its last row is not 0, 0, 0, 1; is the matrix transposed?")
    return found
