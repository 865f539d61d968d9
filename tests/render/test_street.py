import itertools
import math

import numpy as np
import pytest
import trimesh

from scenegauge.core.errors import InputError
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import camera_pose
from scenegauge.geometry.rectangles import separations
from scenegauge.procedural.streets.generator import StreetSettings, make_street
from scenegauge.render.mark_style import MarkStyle
from scenegauge.render.marks import Marker, mark_color
from scenegauge.render.street.appearance import cast
from scenegauge.render.street.bodies import STYLES, built_in_body
from scenegauge.render.street.stage import SEMANTIC_COLORS, Stage, overhead
from tests.suites.driving.helpers import scenario, two_way_road

CAMERA = Camera(640, 360, 500, 500, 320, 180)


def shot_of(made, **options):
    stage = Stage(made, cast(made, **options))
    return stage.shoot(stage.logged(0), CAMERA, camera_pose((0, 0, 1.5), 0))


def test_a_car_is_drawn_at_its_logged_size_and_place():
    shot = shot_of(scenario((12.25, 0, 0, 0), features=two_way_road()))
    rows, columns = np.nonzero(shot.owners() == 1)
    assert (columns.min(), columns.max()) == pytest.approx((320 - 45, 320 + 45), abs=2)
    assert rows.min() == pytest.approx(180, abs=1)
    assert shot.depth_m()[220, 320] == pytest.approx(10, abs=0.15) and shot.depth_m()[330, 320] == pytest.approx(5)
    semantic = shot.semantic()
    for (row, column), name in {
        (220, 320): "VEHICLE",
        (330, 320): "road",
        (330, 630): "terrain",
        (9, 9): "sky",
    }.items():
        assert tuple(semantic[row, column]) == SEMANTIC_COLORS[name]


def test_the_back_has_red_lamps_and_the_front_has_none():
    def lamp_pixels(degrees):
        color = shot_of(scenario((10, 0, degrees, 0))).color().astype(int)
        return (np.abs(color - [242, 15, 15]).max(axis=2) < 4).sum()

    assert lamp_pixels(0) > 100 and lamp_pixels(180) == 0


def test_left_is_left_from_the_car_and_from_above():
    made = scenario((15, 6, 0, 0))
    stage = Stage(made, cast(made))
    assert np.nonzero(shot_of(made).owners() == 1)[1].max() < 320
    rows, columns = np.nonzero(stage.shoot(stage.logged(0), *overhead(np.zeros(3), 200, 50)).owners() == 1)
    assert (rows.mean(), columns.mean()) == pytest.approx((100 - 60, 100 - 24), abs=2)


@pytest.mark.parametrize("style", STYLES)
def test_every_body_fills_its_box(style):
    vertices = built_in_body(style).vertices
    np.testing.assert_allclose([vertices.min(axis=0), vertices.max(axis=0)], [[-0.5, -0.5, 0], [0.5, 0.5, 1]])


def test_a_users_meshes_join_the_built_in_ones(tmp_path):
    box = trimesh.creation.box()
    box.visual.vertex_colors = [10, 200, 220, 255]
    (tmp_path / "sedan").mkdir()
    box.export(tmp_path / "sedan/box.glb")
    looks = cast(scenario(*((9 * n, 4, 0, 0) for n in range(20))), meshes_folder=str(tmp_path))
    own = [look for look in looks if len(look.body.faces) == 12]
    assert 0 < len(own) < 21 and all(look.color == "" for look in own)
    (tmp_path / "bad/bus").mkdir(parents=True)
    (tmp_path / "bad/bus/x.obj").write_text("not a mesh")
    with pytest.raises(InputError, match=r"x\.obj"):
        cast(scenario(), meshes_folder=str(tmp_path / "bad"))


def crowd():
    """Sixty small objects in a tight band, and one large one."""
    owners = np.full((900, 1600), -1, np.int32)
    owners[300:800, 20:400] = 60
    for n in range(60):
        owners[430 + 22 * (n % 2) : 470 + 22 * (n % 2), 450 + 18 * n : 474 + 18 * n] = n
    return owners


def test_plates_never_overlap_and_hide_no_small_object():
    owners = crowd()
    plates = Marker(owners, MarkStyle()).plates({n: n for n in range(61)})
    covered = np.zeros(owners.shape, int)
    for left, top, right, bottom in (plate.box for plate in plates):
        assert left >= 0 and top >= 0 and right < 1600 and bottom < 900
        covered[top : bottom + 1, left : right + 1] += 1
    assert len(plates) == 61 and covered.max() == 1
    assert max(covered[owners == n].mean() for n in range(60)) < 0.15
    assert all(plate.tether is None or owners[plate.tether[1], plate.tether[0]] == plate.owner for plate in plates)


@pytest.mark.parametrize(("plate", "paper"), [("black", 0), ("white", 1)])
def test_digits_stand_out_from_their_plate(plate, paper):
    for label in range(200):
        shares = np.array(mark_color(label, plate)) / 255
        light = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4) @ [
            0.2126,
            0.7152,
            0.0722,
        ]
        assert (max(light, paper) + 0.05) / (min(light, paper) + 0.05) >= 4.5


def test_the_three_shapes():
    rows, columns = np.mgrid[:300, :400]
    owners = np.where(np.hypot(rows - 150, columns - 200) <= 60, 0, -1).astype(np.int32)
    probes = {"box": (91, 141), "contour": (108, 158), "mask": (180, 200)}
    for shape in probes:
        marked = Marker(owners, MarkStyle(shape=shape)).draw(np.zeros((300, 400, 3), np.uint8), {0: 0})
        near = {
            name: marked[row - 2 : row + 2, column - 2 : column + 2].any() for name, (row, column) in probes.items()
        }
        assert near == {"box": shape == "box", "contour": shape != "box", "mask": shape == "mask"}


@pytest.mark.parametrize("junction_share", [0, 1])
def test_generated_traffic_moves_smoothly_and_never_touches(junction_share):
    made = make_street(3, 0, StreetSettings(steps=61, junction_share=junction_share))
    tracks, rectangles = made.tracks, made.tracks.rectangles()
    assert {"VEHICLE", "PEDESTRIAN", "TRAFFIC_CONE"} <= set(tracks.kinds) and bool(made.lights) == bool(junction_share)
    assert math.dist(tracks.xy_m[0, 0], tracks.xy_m[0, -1]) > 10
    for one, other in itertools.combinations(range(len(tracks)), 2):
        both = tracks.valid[one] & tracks.valid[other]
        assert (separations(rectangles[one, both][::5], rectangles[other, both][::5]) > 0).all()
    steps = np.hypot(*np.diff(tracks.xy_m, axis=1).transpose(2, 0, 1))
    assert steps[tracks.valid[:, 1:] & tracks.valid[:, :-1]].max() < 1.25
