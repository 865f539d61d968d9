import cv2
import numpy as np
import pytest

import scenegauge
from scenegauge.core.seeding import rng_for
from scenegauge.formats.media.video import count_frames
from scenegauge.procedural.rooms.assembly import assemble
from scenegauge.procedural.rooms.design import draw_design
from scenegauge.procedural.rooms.filming import draw_rig, walk_in
from scenegauge.procedural.rooms.settings import RoomSettings
from scenegauge.scans.rooms import ScanSettings, find_rooms

BATHROOM = {"kinds": ("bathroom",), "plans": ("rectangle",)}


@pytest.fixture(scope="module")
def bathroom():
    return assemble(draw_design(rng_for(0), RoomSettings(**BATHROOM)))


def filmed(assembly, camera, seed):
    settings = RoomSettings(camera=camera, steps=1)
    rig = draw_rig(rng_for(seed), settings)
    return rig.camera, walk_in(assembly, rig, rng_for(seed, "walk"), settings).poses


def statistics(camera, poses):
    """Degrees across, median pitch and turn, and the spread of the height in centimetres."""
    ahead = np.array([pose.rotation[:, 2] for pose in poses])
    angles = (
        2 * np.arctan(camera.width / 2 / camera.fx),
        np.median(np.arcsin(ahead[:, 2])),
        np.median(np.arccos((ahead[1:] * ahead[:-1]).sum(axis=1))),
    )
    return [*np.degrees(angles), 100 * np.std([pose.translation[2] for pose in poses])]


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["scannet", "arkitscenes"])
def test_a_preset_has_the_statistics_of_its_real_scan(preset, bathroom, samples, tmp_path):
    frames = find_rooms([samples / "scans" / preset], tmp_path, ScanSettings())[0].load().recording.frames
    real = statistics(frames[0].camera, [frame.world_from_camera for frame in frames])
    walks = [filmed(bathroom, preset, seed) for seed in range(8)]
    ours = np.mean([statistics(*walk) for walk in walks], axis=0)
    assert (np.abs(ours - real) < (1, 4, 6, 1.5)).all(), (ours, real)
    assert {camera.width > camera.height for camera, _ in walks} == {frames[0].camera.width > frames[0].camera.height}


def test_mixed_is_the_default_and_holds_every_shape_of_frame():
    sizes = {draw_rig(rng_for(seed), RoomSettings()).camera.size for seed in range(60)}
    assert sizes == {(640, 480), (480, 640), (640, 360), (360, 640)}


@pytest.mark.parametrize("preset", ["clean", "phone"])
def test_the_walk_goes_on_looking_around_when_all_is_shown(preset, bathroom):
    _, poses = filmed(bathroom, preset, 0)
    headings = np.unwrap([np.arctan2(pose.rotation[1, 2], pose.rotation[0, 2]) for pose in poses], period=2 * np.pi)
    assert min(np.ptp(headings[start : start + 10]) for start in range(23)) > np.radians(60)


def test_the_camera_leaves_the_room_alone_and_a_portrait_walk_is_read_back(tmp_path):
    made = {}
    for preset in ("clean", "arkitscenes"):
        settings = {**BATHROOM, "camera": preset, "key_views": 3, "steps": 1, "image_px": 200}
        scenegauge.synth("rooms", tmp_path / preset, count=1, settings=settings, workers=1)
        (room,) = (tmp_path / preset).glob("room_*")
        assert count_frames(room / "video.mp4") == 3
        made[preset] = (room / "truth.json").read_bytes(), cv2.imread(str(room / "color/000000.jpg")).shape
    assert made["clean"][0] == made["arkitscenes"][0]
    assert (made["clean"][1], made["arkitscenes"][1]) == ((150, 200, 3), (200, 150, 3))
    (source,) = find_rooms([tmp_path / "arkitscenes"], tmp_path / "scratch", ScanSettings())
    assert source.load().recording.frames[0].camera.size == (150, 200)
