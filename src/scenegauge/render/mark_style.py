"""How marks are drawn. Settings name it without loading OpenCV."""

from typing import Annotated, Literal

from msgspec import Meta

from scenegauge.core.settings import Settings


class MarkStyle(Settings, frozen=True, kw_only=True):
    shape: Literal["box", "contour", "mask"] = "box"
    # 1 gives digits 22 px high in an image 1600 wide.
    scale: Annotated[float, Meta(ge=0.3, le=4)] = 1.0
    plate: Literal["black", "white"] = "black"
