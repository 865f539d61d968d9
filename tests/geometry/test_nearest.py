import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from scenegauge.geometry.nearest import nearest_cell, nearest_xy


def test_the_nearest_points_are_those_of_scipys_tree():
    rng = np.random.default_rng(0)
    along_a_wall = np.column_stack([np.ones(200), rng.uniform(-1, 1, 200)])
    queries = rng.uniform(-3, 3, (300, 2))
    for xy in (rng.normal(size=(500, 2)), along_a_wall, along_a_wall[:1]):
        assert np.array_equal(nearest_xy(xy, queries), xy[KDTree(xy).query(queries)[1]])


def test_the_nearest_cell_is_as_far_as_scipys_transform_says():
    grid = np.random.default_rng(0).random((30, 45)) < 0.004
    for (row, column), gap in np.ndenumerate(distance_transform_edt(~grid)):
        x, y = nearest_cell(grid, column, row)
        assert grid[y, x] and np.isclose(np.hypot(x - column, y - row), gap)
