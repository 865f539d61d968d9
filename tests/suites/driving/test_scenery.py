"""Buildings, skies, brake lights and changed signals."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import shapely

from scenegauge.formats.driving.traffic_inputs import read_scenario
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import camera_pose
from scenegauge.geometry.rectangles import corners_of
from scenegauge.procedural.streets.generator import StreetSettings, make_street
from scenegauge.render.street.appearance import PAINTS, cast
from scenegauge.render.street.dashcam import recorded_color
from scenegauge.render.street.scenery import weather_of
from scenegauge.render.street.stage import SEMANTIC_COLORS, Stage, overhead
from scenegauge.scene.traffic import MapFeature, TrafficLight
from tests.suites.driving.helpers import scenario, two_way_road

CAMERA = Camera(320, 180, 250, 250, 160, 90)
AHEAD = camera_pose((0, 0, 1.5), 0)
NAMES = [str(number) for number in range(400)]
DUSK = [name for name in NAMES if weather_of(name, "town").is_dusk]
DAY = [name for name in NAMES if name not in DUSK]


def staged(made, scenery="town", **options):
    return Stage(made, cast(made), scenery, **options)


def footprints(made, **options):
    return shapely.polygons(corners_of(staged(made, **options).town.buildings.footprints))


def distance_m(shapes, others):
    return shapely.STRtree(others).query_nearest(shapes, return_distance=True)[1].min()


def check_placement(made):
    buildings, tracks = footprints(made), made.tracks
    path = shapely.LineString(tracks.xy_m[made.ego, tracks.valid[made.ego]])
    assert (shapely.distance(buildings, path) < 60).sum() >= 5
    assert distance_m(buildings, [path]) >= 6
    assert distance_m(buildings, shapely.polygons(corners_of(tracks.rectangles()[tracks.valid]))) > 0.5
    if made.features:
        areas = [shapely.Polygon(each.polygon) for each in made.features if each.polygon is not None]
        assert not areas or distance_m(buildings, areas) > 0.5
        assert distance_m(buildings, [shapely.LineString(lane.polyline) for lane in made.lanes]) > 3.5


@pytest.mark.parametrize("junction_share", [0, 1])
def test_buildings_line_a_generated_street_and_stand_on_nothing(junction_share):
    check_placement(make_street(3, 0, StreetSettings(steps=21, junction_share=junction_share)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", ["waymo/sd_waymo_v1.2_eb4b91b10ca94ff2.pkl", "scenarios/sd_nuscenes_v1.0-trainval_scene-1059.pkl"]
)
def test_buildings_line_a_real_street_with_or_without_its_map(data, name):
    made = read_scenario(data / name)
    check_placement(made)
    check_placement(replace(made, features=(), lights=()))


def test_no_building_closes_a_road_where_its_map_ends():
    short = [MapFeature("1", "LANE_SURFACE_STREET", np.array([(-20.0, 0), (30, 0)]))]
    buildings = footprints(scenario(speed=0, features=short))
    assert distance_m(buildings, [shapely.LineString([(-90, 0), (100, 0)])]) > 4


def test_a_track_or_a_sight_line_changes_only_the_buildings_that_it_touches():
    def designs(*others, **options):
        buildings = staged(scenario(*others, features=two_way_road()), **options).town.buildings
        return set(map(tuple, np.column_stack([buildings.footprints, buildings.floors, buildings.facades])))

    line = shapely.LineString([(40, 0), (40, 60)])
    before = designs()
    for after in (designs((40, 0, 90, 10)), designs(keep_clear=np.array([line.coords]))):
        gone, left = (shapely.polygons(corners_of(np.array(list(each))[:, :5])) for each in (before - after, after))
        assert 1 <= len(gone) <= 4
        assert shapely.distance(gone, line).max() < 4
        assert shapely.distance(left, line).min() >= 1


def test_a_building_hides_a_car_in_every_image():
    empty = scenario(features=two_way_road())
    x, y = min(staged(empty).town.buildings.footprints[:, :2], key=lambda xy: np.hypot(*(xy - (25, -15))))
    made = scenario((2.8 * x, 2.8 * y, 0, 0), features=two_way_road())
    pose = camera_pose((0, 0, 1.5), np.arctan2(y, x))
    bare, town = (stage.shoot(stage.logged(0), CAMERA, pose) for stage in (staged(made, "bare"), staged(made, "town")))
    car = bare.owners() == 1
    assert bare.pixel_counts[1] == car.sum() > 10
    assert town.pixel_counts[1] == 0
    assert (town.owners() == -1).all()
    assert (town.semantic()[car] == SEMANTIC_COLORS["building"]).all()
    assert 5 < town.depth_m()[car].min() <= town.depth_m()[car].max() < np.hypot(x, y)
    without = replace(town.moment, shown=np.zeros(2, bool))
    assert (town.color() == town.stage.shoot(without, CAMERA, pose).color()).all()


def test_from_above_the_road_looks_as_it_does_without_a_town():
    made = replace(scenario((20, 3.5, 180, 0), features=two_way_road()), id=DUSK[0])
    bare, town = (
        stage.shoot(stage.logged(0), *overhead(np.array([0, 60, 0]), 200, 160))
        for stage in (staged(made, "bare"), staged(made, "town"))
    )
    road = (bare.semantic() != SEMANTIC_COLORS["terrain"]).any(axis=2)
    assert (town.semantic() == SEMANTIC_COLORS["building"]).all(axis=2).mean() > 0.1
    assert (bare.semantic() == town.semantic())[road].all()
    assert (bare.color() == town.color())[road].mean() > 0.9


def test_skies_vary_and_about_a_quarter_are_at_dusk():
    assert 0.18 < len(DUSK) / len(NAMES) < 0.32
    counts = Counter(weather_of(name, "town").name for name in NAMES)
    assert len(counts) == 6
    assert min(counts.values()) > 20


def test_a_picture_does_not_depend_on_what_was_drawn_before():
    made = replace(scenario((20, 0, 0, 5), features=two_way_road()), id=DUSK[1])
    used, fresh = staged(made), staged(made)
    used.shoot(used.logged(0), CAMERA, camera_pose((9, 0, 1.5), 2)).color()
    first, second = (stage.shoot(stage.logged(5), CAMERA, AHEAD).color() for stage in (used, fresh))
    assert (first == second).all()


def test_counting_pixels_paints_no_ground():
    stage = staged(scenario((20, 0, 0, 0), features=two_way_road()))
    assert stage.shoot(stage.logged(0), CAMERA, AHEAD).pixel_counts[1] > 100
    assert "layers" not in vars(stage.ground)


@pytest.mark.parametrize("name", [*DUSK[:12], *DAY[:6]])
def test_every_paint_stays_nearest_to_itself_in_any_weather(name):
    """Eight cars stand side-on; the middle of each one's door is compared with the paints in daylight."""
    places = [(24, y) for y in np.linspace(-17.5, 17.5, 8)]
    made = replace(scenario(*((x, y, 90, 0) for x, y in places), steps=1), id=name)
    looks = [replace(look, color=color) for look, color in zip(cast(made), ["Red", *PAINTS], strict=True)]
    sight_lines = np.array([((0, 0), place) for place in places])
    stage = Stage(made, looks, "town", sight_lines)
    camera = Camera(640, 360, 360, 360, 320, 180)
    image = recorded_color(stage.shoot(stage.logged(0), camera, AHEAD), "mixed", np.zeros((1, 3)), "front")
    doors = camera.project(AHEAD.inverse().apply([(x - 0.9, y, 0.6) for x, y in places])).round().astype(int)
    paints = 255 * 0.82 * np.array(list(PAINTS.values()))
    gaps = np.linalg.norm(image[doors[:, 1], doors[:, 0], None] - paints, axis=2)
    assert gaps.argmin(axis=1).tolist() == list(range(8))


@pytest.mark.parametrize("name", [DAY[0], DUSK[0]])
def test_brake_lights_are_larger_and_brighter_than_tail_lamps_from_30_m(name):
    made = replace(scenario((32, 0, 0, 0), features=two_way_road()), id=name)
    stage = Stage(made, [replace(look, color="Black") for look in cast(made)], "town")

    def lamps(braking):
        shot = stage.shoot(replace(stage.logged(0), braking=braking), Camera(160, 120, 1256, 1256, 80, 30), AHEAD)
        pixels = shot.color()[shot.owners() == 1].astype(int)
        return pixels[pixels[:, 0] > pixels[:, 1] + 80]

    unlit, lit = lamps(frozenset()), lamps(frozenset({1}))
    assert len(lit) > 2 * len(unlit) > 200
    assert lit.mean() > 1.3 * unlit.mean()


def test_a_moment_sets_a_signal_and_a_lorry_hides_it():
    lane = MapFeature("3", "LANE_SURFACE_STREET", np.array([(15.0, 0), (27, 0)]))
    green = TrafficLight("3", np.array([15.0, 0]), ("LANE_STATE_GO",) * 61)
    stage = staged(scenario((9, 0, 0, 0), features=[*two_way_road(), lane], lights=[green], size=(8, 2.5, 3.5)))
    camera = Camera(160, 360, 540, 540, 80, 180)
    clear = replace(stage.logged(0), shown=np.zeros(2, bool))
    for lamps, lamp_m, channel in (({}, 4.55, 1), ({0: "red"}, 5.45, 0)):
        shot = stage.shoot(replace(clear, lamps=lamps), camera, AHEAD)
        for row in (180 - round(540 * (lamp_m - 1.5) / 27), 180 + round(540 * 1.5 / 15)):
            color = shot.color()[row, 80].astype(int)
            assert color[channel] > 150 + color[1 - channel]
        # A head of 0.54 by 1.4 m, at 20 pixels to the metre.
        assert shot.signal_pixel_counts.tolist() == [pytest.approx(0.54 * 1.4 * 400, rel=0.1)]
    assert stage.shoot(stage.logged(0), camera, AHEAD).signal_pixel_counts.tolist() == [0]
