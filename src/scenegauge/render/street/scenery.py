"""What stands round a street, and the sky over it."""

from typing import Literal

Scenery = Literal["town", "bare"]
