from pathlib import Path

import numpy as np
import pytest

from scenegauge.core.notices import collected_warnings
from scenegauge.geometry.poses import Pose
from scenegauge.scans.measures import area_and_centre
from scenegauge.scene.mesh import LabelledMesh


def measured(xy):
    points = np.column_stack([xy, np.zeros(len(xy))])
    with collected_warnings() as warnings:
        return area_and_centre(LabelledMesh(points, np.zeros((0, 3), int), np.zeros(len(xy), int)), Path("room"))[
            0
        ], warnings


def grid(width, depth, step):
    return np.mgrid[0 : width + 1e-6 : step, 0 : depth + 1e-6 : step].reshape(2, -1).T


@pytest.mark.parametrize("side", [20, 40])
def test_large_floors(side):
    assert measured(grid(side, side, 0.125)) == (pytest.approx(side * side, rel=1e-3), [])


def test_an_l_shape_is_not_its_hull_however_it_is_turned_or_ordered():
    xy = grid(8, 6, 0.05)
    xy = xy[(xy[:, 0] <= 4.001) | (xy[:, 1] <= 3.001)]
    turned = np.random.default_rng(0).permutation(xy) @ Pose.from_yaw(0.6).rotation[:2, :2] + 1000
    assert measured(xy)[0] == pytest.approx(36, abs=0.06)
    assert measured(turned)[0] == pytest.approx(measured(xy)[0], abs=0.03)
    assert measured(xy[::-1])[0] == pytest.approx(measured(xy)[0], abs=1e-3)


def test_walls_without_a_floor_and_with_a_doorway():
    xy = grid(5, 4, 0.05)
    walls = xy[np.isclose(xy, 0).any(axis=1) | np.isclose(xy, (5, 4)).any(axis=1)]
    assert measured(walls) == (pytest.approx(20, rel=1e-3), [])
    area_m2, warnings = measured(walls[~((walls[:, 1] == 0) & (abs(walls[:, 0] - 2) < 0.45))])
    assert area_m2 == pytest.approx(20, rel=1e-3)
    assert "far below its convex hull" in warnings[0]


@pytest.mark.parametrize("xy", [grid(9, 9, 3), grid(3, 0, 0.1), np.zeros((1, 2))])
def test_points_that_enclose_nothing_have_no_area(xy):
    area_m2, warnings = measured(xy)
    assert (area_m2, "left unknown" in warnings[0]) == (None, True)
