"""A frame that needs no change keeps its bytes. Any other is encoded again."""

import io

import cv2
import numpy as np
import PIL.Image
import pytest

from tests.scans import helpers as h

NOISE = np.random.default_rng(0).integers(0, 255, (*h.SIZE[::-1], 3), np.uint8)
DEPTH_MM = np.full(h.SIZE[::-1], 1900, np.uint16)


def saved(pixels, kind, **options):
    stream = io.BytesIO()
    PIL.Image.fromarray(pixels).save(stream, kind, **options)
    return stream.getvalue()


JPEG = saved(NOISE, "JPEG", quality=71)
PNG = saved(DEPTH_MM, "PNG", compress_level=0)


def first_frame(tmp_path, color=JPEG, depth=PNG, **changes):
    folder = h.own_scene(tmp_path / "room")
    for index in range(len(h.POSES)):
        h.put(folder / f"color/{index}.jpg", color)
        h.put(folder / f"depth/{index}.png", depth)
    return h.load(folder, tmp_path, check_poses=False, **changes).recording.frames[0]


def millimetres(frame):
    return set(cv2.imread(str(frame.depth), cv2.IMREAD_UNCHANGED).flat)


def test_frames_of_the_right_size_are_copied(tmp_path):
    frame = first_frame(tmp_path)
    assert (frame.color.read_bytes(), frame.depth.read_bytes()) == (JPEG, PNG)


def test_frames_that_are_shrunk_are_not(tmp_path):
    frame = first_frame(tmp_path, image_px=h.SIZE[0] // 2)
    assert {PIL.Image.open(path).width for path in (frame.color, frame.depth)} == {h.SIZE[0] // 2}


def test_a_frame_that_is_turned_is_not(tmp_path):
    left_is_white = np.zeros_like(NOISE)
    left_is_white[:, : h.SIZE[0] // 2] = 255
    frame = first_frame(tmp_path, saved(left_is_white, "JPEG"), image_turn=180)
    assert cv2.imread(str(frame.color))[0, [0, -1], 0].tolist() == [0, 255]


def test_depth_in_another_unit_or_out_of_range_is_not(tmp_path):
    assert millimetres(first_frame(tmp_path / "a", depth_scale=2000)) == {950}
    lost = np.where(np.indices(DEPTH_MM.shape)[0] < 9, np.uint16(65535), DEPTH_MM)
    assert millimetres(first_frame(tmp_path / "b", depth=saved(lost, "PNG"))) == {0, 1900}


def tagged():
    tags = PIL.Image.Exif()
    tags[0x0112] = 3  # upside down
    return saved(NOISE, "JPEG", exif=tags)


@pytest.mark.parametrize("color", [tagged(), saved(NOISE[..., 0], "JPEG"), saved(NOISE, "PNG")], ids=range(3))
def test_a_file_that_others_would_show_otherwise_becomes_a_plain_jpeg(color, tmp_path):
    written = PIL.Image.open(first_frame(tmp_path, color).color)
    assert (written.format, written.mode, dict(written.getexif())) == ("JPEG", "RGB", {})
