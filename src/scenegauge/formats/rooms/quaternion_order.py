"""Where a file has the scalar part of its quaternions. Settings name it without loading any reader."""

from typing import Literal

QuaternionOrder = Literal["xyzw", "wxyz"]
