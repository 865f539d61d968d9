"""Set-of-Mark: outlines and numbered plates on the objects of an image."""

import colorsys
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.render.mark_style import MarkStyle

Rgb = tuple[int, int, int]
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_CELL_PX = 2  # plates are placed on a grid this fine
_GAPS = (0.0, 0.5, 1.1, 2.2, 3.4, 5.0)  # between a plate and its object, in plate heights


@dataclass(frozen=True, slots=True)
class Plate:
    owner: int
    text: str
    box: tuple[int, int, int, int]  # left, top, right, bottom
    # The point on its object to draw a line to, when it stands apart.
    tether: tuple[int, int] | None


def mark_color(label: int, plate: str) -> Rgb:
    """Light on a black plate and dark on a white one, with a contrast of at least 4.5 to 1."""
    if plate == "black":
        saturation, value = (0.55, 1.0)
    else:
        saturation, value = (1.0, 0.46)
    red, green, blue = colorsys.hsv_to_rgb((0.14 + label * 0.381966) % 1, saturation, value)
    return round(255 * red), round(255 * green), round(255 * blue)


def _sums(integral: FloatArray, boxes: IntArray) -> FloatArray:
    left, top, right, bottom = (boxes // _CELL_PX).T
    return np.asarray(
        integral[bottom, right]
        - integral[top, right]
        - integral[bottom, left]
        + integral[top, left]
    )


class Marker:
    """Marks for one image, from (H, W) `owners`: the number of each pixel's object, or -1.

    `boxes` (left, top, right, bottom) replace the bounds of an object's pixels, as for annotated photographs.
    """

    def __init__(
        self, owners: IntArray, style: MarkStyle, boxes: Mapping[int, FloatArray] | None = None
    ) -> None:
        self._owners = owners
        self._style = style
        self._size = np.array(owners.shape[::-1])
        self._scale = style.scale * max(0.5, owners.shape[1] / 1600)
        self._stroke = max(1, round(2 * self._scale))
        self._cells = owners[::_CELL_PX, ::_CELL_PX] + 1
        self._areas = np.bincount(self._cells.ravel())
        self.boxes = {
            owner: np.array([found[1].start, found[0].start, found[1].stop, found[0].stop])
            * _CELL_PX
            - [1, 1, 0, 0]
            for owner, found in enumerate(scipy.ndimage.find_objects(self._cells))
            if found is not None
        }
        self.boxes |= {owner: np.round(box).astype(int) for owner, box in (boxes or {}).items()}

    def _area(self, owner: int) -> int:
        if owner + 1 < len(self._areas):
            return int(self._areas[owner + 1])
        return 0

    def _own_cells(self, owner: int) -> tuple[Image, IntArray]:
        """An object's mask within its box, on the grid, and the corner of that part."""
        left, top, right, bottom = np.maximum(self.boxes[owner], 0) // _CELL_PX
        is_own = self._cells[top : bottom + 1, left : right + 1] == owner + 1
        return is_own.astype(np.uint8), np.array([left, top])

    def _deepest(self, owner: int) -> IntArray:
        """The point of an object that is farthest from its edge."""
        own, corner = self._own_cells(owner)
        depth = cv2.distanceTransform(np.pad(own, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        return np.asarray((corner + np.array([column, row])) * _CELL_PX)

    def _spots(self, owner: int, size: IntArray) -> tuple[IntArray, FloatArray]:
        """Top left corners worth trying, with a cost for how loosely each belongs to the object."""
        left, top, right, bottom = self.boxes[owner]
        (width, height) = size
        spots = []
        costs = []
        middle_x = (left + right - width) / 2
        middle_y = (top + bottom - height) / 2
        for gap in _GAPS:
            away = gap * height + 1
            for y, cost in ((top - height - away, 0.0), (bottom + away, 0.04)):
                xs = [middle_x, left, right - width, left - width - away, right + away]
                spots += [(x, y) for x in xs]
                costs += [0.3 * gap + cost + extra for extra in (0.1, 0.12, 0.12, 0.4, 0.4)]
            spots += [(left - width - away, middle_y), (right + away, middle_y)]
            costs += [0.3 * gap + 0.25] * 2
        if self._area(owner) * _CELL_PX**2 > 12 * width * height:
            spots.append(tuple(self._deepest(owner) - size / 2))
            costs.append(0.1)
        return np.array(spots).astype(int), np.array(costs)

    def _cheapest(
        self,
        spots: IntArray,
        costs: FloatArray,
        size: IntArray,
        hiding: FloatArray,
        taken: list[Plate],
    ) -> IntArray | None:
        corners = np.clip(spots, 2, np.maximum(self._size - size - 3, 2))
        boxes = np.hstack([corners, np.minimum(corners + size, self._size - 1)])
        costs = costs + _sums(hiding, boxes) + np.abs(corners - spots).sum(axis=1) / size[1] * 0.05
        others = np.array([plate.box for plate in taken]).reshape(1, -1, 4)
        overlaps = (boxes[:, None, :2] <= others[..., 2:] + 2) & (
            boxes[:, None, 2:] >= others[..., :2] - 2
        )
        costs[overlaps.all(axis=2).any(axis=1)] = np.inf
        return boxes[costs.argmin()] if np.isfinite(costs.min()) else None

    def _tether(self, owner: int, box: IntArray) -> tuple[int, int] | None:
        """None for a plate that lies on its object, or against the top or bottom of its box."""
        bounds = self.boxes[owner]
        centre = (box[:2] + box[2:]) // 2
        touching = (
            box[1] <= bounds[3] + 3
            and box[3] >= bounds[1] - 3
            and bounds[0] <= centre[0] <= bounds[2]
        )
        own, corner = self._own_cells(owner)
        if touching or not own.any():
            return None
        cells = (np.argwhere(own)[:, ::-1] + corner) * _CELL_PX
        x, y = cells[np.hypot(*(cells - centre).T).argmin()]
        return int(x), int(y)

    def plates(self, labels: Mapping[int, int]) -> list[Plate]:
        """Where each owner's label goes. Plates never overlap; small objects choose first and are not covered."""
        shown = sorted(
            (owner for owner in labels if owner in self.boxes),
            key=lambda owner: (self._area(owner), owner),
        )
        # Covering part of a marked object costs by the share that is hidden, and a little for the doubt it causes.
        weights = np.zeros(max(len(self._areas), max(shown, default=0) + 2), np.float32)
        for owner in shown:
            weights[owner + 1] = 8 / max(self._area(owner), 1) + 0.0008 / self._scale**2
        hiding = np.asarray(cv2.integral(weights[self._cells], sdepth=cv2.CV_64F), float)
        plates: list[Plate] = []
        for owner in shown:
            text = str(labels[owner])
            (width, height), _ = cv2.getTextSize(text, _FONT, self._scale, self._stroke)
            size = np.array([width, height]) + 2 * self._stroke + 4
            box = self._cheapest(*self._spots(owner, size), size, hiding, plates)
            if box is None:
                grid = (
                    np.mgrid[0 : self._size[0] : size[0] // 2, 0 : self._size[1] : size[1] // 2]
                    .reshape(2, -1)
                    .T
                )
                box = self._cheapest(
                    grid,
                    np.hypot(*(grid - self.boxes[owner][:2]).T) / size[1],
                    size,
                    hiding,
                    plates,
                )
            if box is None:
                raise ScenegaugeError(
                    f"{len(shown)} labels do not fit in the image; lower the setting marks.scale"
                )
            left, top, right, bottom = map(int, box)
            plates.append(Plate(owner, text, (left, top, right, bottom), self._tether(owner, box)))
        return plates

    def _outline(self, image: Image, owner: int, color: Rgb) -> None:
        left, top, right, bottom = map(int, np.maximum(self.boxes[owner], 0))
        if self._style.shape == "box":
            corner = min(right, image.shape[1] - 1), min(bottom, image.shape[0] - 1)
            cv2.rectangle(image, (left, top), corner, color, max(2, self._stroke))
            return
        window = np.s_[top : bottom + 2, left : right + 2]
        own = self._owners[window] == owner
        if self._style.shape == "mask":
            image[window][own] = 0.25 * image[window][own] + 0.75 * np.array(color)
        else:
            contours, _ = cv2.findContours(
                own.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top)
            )
            cv2.drawContours(image, contours, -1, color, max(2, self._stroke))

    def draw(
        self, image: Image, labels: Mapping[int, int], outlined: Collection[int] | None = None
    ) -> Image:
        """A marked copy. With `outlined`, only those objects get an outline, and no colour pairs it with a label."""
        marked = image.copy()
        plates = self.plates(labels)
        style = self._style
        if style.plate == "black":
            ink = (255,) * 3
            paper = (0,) * 3
        else:
            ink = (0,) * 3
            paper = (255,) * 3
        colors = {
            owner: mark_color(label, style.plate) if outlined is None else ink
            for owner, label in labels.items()
        }
        for plate in reversed(plates):
            if outlined is None or plate.owner in outlined:
                self._outline(
                    marked, plate.owner, colors[plate.owner] if outlined is None else (255, 0, 255)
                )
        for plate in plates:
            # Without an outline of its own colour, a plate between two objects could belong to either.
            is_bare = outlined is not None and self._area(plate.owner) > 0
            if is_bare:
                tether = self._deepest(plate.owner).tolist()
            else:
                tether = plate.tether
            if tether is not None:
                centre = (plate.box[0] + plate.box[2]) // 2, (plate.box[1] + plate.box[3]) // 2
                cv2.line(marked, centre, tether, colors[plate.owner], self._stroke, cv2.LINE_AA)
                cv2.circle(marked, tether, 2 * self._stroke, colors[plate.owner], -1, cv2.LINE_AA)
        for plate in plates:
            left, top, right, bottom = plate.box
            cv2.rectangle(marked, (left, top), (right, bottom), paper, -1)
            origin = left + self._stroke + 2, bottom - self._stroke - 3
            cv2.putText(
                marked,
                plate.text,
                origin,
                _FONT,
                self._scale,
                colors[plate.owner],
                self._stroke,
                cv2.LINE_AA,
            )
        return marked
