import numpy as np
import pytest

from scenegauge.core.seeding import rng_for
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import camera_pose
from scenegauge.render.sensor import CameraSensor, smear_between

GREY = np.full((480, 640, 3), 100, np.uint8)


def test_a_perfect_sensor_changes_nothing():
    image = rng_for(0).integers(0, 256, (48, 64, 3), np.uint8)
    assert np.array_equal(CameraSensor().develop(image, rng_for(1)), image)


@pytest.mark.parametrize("smear_px", [(9, 0), (0, -6), (7, 5), (-3, 8), (200, 0)])
def test_blur_spreads_a_spot_along_the_motion_and_leaves_its_centre(smear_px):
    image = np.zeros_like(GREY)
    image[199:202, 299:302] = 255
    spot = CameraSensor(softness_px=0.6).develop(image, rng_for(0), smear_px)[..., 0]
    pixels = np.argwhere(spot)[:, ::-1]
    weights = spot[spot > 0]
    np.testing.assert_allclose(np.average(pixels, 0, weights), (300, 200), atol=0.02)
    spreads, axes = np.linalg.eigh(np.cov(pixels.T, aweights=weights))
    assert abs(axes[:, 1] @ smear_px) / np.hypot(*smear_px) > 0.98
    assert 2 * spreads[0] < spreads[1] < 30


def test_noise_exposure_and_white_balance_are_as_stated():
    rng = rng_for(0)
    sensor = CameraSensor(noise=3, exposure=1.2, white=(1.1, 1, 0.9))
    first, second = (sensor.develop(GREY, rng).astype(float) for _ in range(2))
    np.testing.assert_allclose(first.mean(axis=(0, 1)), (132, 120, 108), atol=0.2)
    np.testing.assert_allclose(first.std(axis=(0, 1)), 3, atol=0.1)
    assert (first - second).std() == pytest.approx(3 * 2**0.5, abs=0.2)


def test_a_turn_to_the_left_slides_the_picture_to_the_right():
    camera = Camera(640, 480, 500, 500, 319.5, 239.5)
    smear = smear_between(camera, camera_pose((0, 0, 1), 0), camera_pose((0, 0, 1), 0.1), 0.2)
    assert smear == pytest.approx((10, 0))
