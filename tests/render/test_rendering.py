import io

import numpy as np
import pytest
import trimesh
from embreex import mesh_construction, rtcore_scene

from scenegauge.core.errors import InputError
from scenegauge.formats.media.video import count_frames, read_frames, write_video
from scenegauge.geometry.boxes import BOX_TRIANGLES, OrientedBox
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose, camera_pose, looking_at
from scenegauge.render.floor_plan import PlanBox, PlanPath, draw_floor_plan
from scenegauge.render.raster import rasterise
from scenegauge.render.shading import Lighting, Model, Renderer, Sun

CAMERA = Camera(160, 120, 100, 110, 80.2, 58.7)
SQUARE, HALVES = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float), np.array([(0, 1, 2), (0, 2, 3)])


@pytest.mark.parametrize("seed", range(4))
def test_depth_ids_and_weights_match_embree(seed):
    rng, ball = np.random.default_rng(seed), trimesh.creation.icosphere(3)
    boxes = [OrientedBox.upright((0, 0, 0), (9, 8, 7))]  # around the camera, so that triangles cross its plane
    boxes += [
        OrientedBox.upright(rng.uniform(1, 3, 3) * rng.choice([-1, 1], 3), (1, 1, 1), rng.random()) for _ in range(20)
    ]
    vertices = np.concatenate([*(box.corners for box in boxes), ball.vertices + np.array([2.5, 0, 0])]).astype(
        np.float32
    )
    faces = np.concatenate([*(BOX_TRIANGLES + 8 * n for n in range(21)), ball.faces + 8 * 21]).astype(np.int32)
    pose = camera_pose((0, 0, 0), *rng.uniform(-0.5, 0.5, 3))
    raster, scene = rasterise(vertices, faces, CAMERA, pose), rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(scene, vertices, faces)
    rays = CAMERA.unproject(np.indices((120, 160))[::-1].reshape(2, -1).T, 1.0) @ pose.rotation.T
    hits = scene.run(np.zeros_like(rays, np.float32), rays.astype(np.float32), output=1)
    same = raster.triangle.ravel() == hits["primID"]
    weights = np.column_stack([1 - hits["u"] - hits["v"], hits["u"], hits["v"]])
    assert raster.hit.all() and same.mean() > 0.999
    np.testing.assert_allclose(raster.depth_m.ravel()[same], hits["tfar"][same], atol=1e-4)
    np.testing.assert_allclose(raster.barycentrics().reshape(-1, 3)[same], weights[same], atol=1e-3)
    nearest = faces[hits["primID"], weights.argmax(axis=1)]
    assert (raster.vertex_labels(np.arange(len(vertices))).ravel() == nearest).mean() > 0.998


def test_edges_through_pixel_centres_leave_no_cracks():
    raster = rasterise(SQUARE, HALVES, Camera(21, 21, 10, 10, 10, 10), Pose.from_yaw(0, (0, 0, -2)))
    assert raster.hit.sum() == raster.hit[5:16, 5:16].sum() == 121


def test_a_texture_is_the_right_way_round_and_multiplies_colour():
    texture = np.kron(np.array([[(200, 0, 0), (0, 200, 0)], [(0, 0, 200), (200, 200, 200)]]), np.ones((16, 16, 1)))
    model = Model(SQUARE, HALVES, np.full((4, 3), 0.5), uv=(SQUARE[:, :2] + 1) / 2, textures=[texture.astype(np.uint8)])
    image = Renderer(model).render(Camera(40, 40, 40, 40, 19.5, 19.5), Pose.from_yaw(0, (0, 0, -2))).color
    assert image[10::20, 10::20].tolist() == [[[100, 0, 0], [0, 100, 0]], [[0, 0, 100], [100, 100, 100]]]


def test_an_edge_pixel_is_mixed_by_how_much_of_it_is_covered():
    renderer, camera = Renderer(Model(SQUARE, HALVES)), Camera(21, 21, 10, 10, 10.25, 10)
    assert renderer.render(camera, Pose.from_yaw(0, (0, 0, -2))).color[10, 14:17, 0].tolist() == [255, 191, 0]


def test_the_sun_casts_a_shadow_where_geometry_says():
    model = Model(np.concatenate([SQUARE * 5, SQUARE * 0.5 + (0, 0, 2)]), np.concatenate([HALVES, HALVES + 4]))
    lighting = Lighting((0.2, 0.2, 0.2), (0, 0, 0), Sun((1, 0, 1), (0.6, 0.6, 0.6)))
    pose = looking_at((0, -6, 6), (0, 0, 0))
    image = Renderer(model, lighting).render(CAMERA, pose).color
    columns, rows = CAMERA.project(pose.inverse().apply([(-2, 0, 0), (2, 0, 0)])).round().astype(int).T
    np.testing.assert_allclose(image[rows, columns, 0] / 255, [0.2, 0.2 + 0.6 * 0.5**0.5], atol=0.01)


def test_a_floor_plan_has_y_up_the_page():
    image = draw_floor_plan(
        [PlanBox(OrientedBox.upright((0, 0, 0), (4, 4, 1)))],
        [PlanPath(np.array([(1.0, 1.0)]), (255, 0, 0))],
        longest_px=448,
    )
    assert image[124, 324].tolist() == [255, 0, 0]


def test_chosen_frames_of_a_video_from_a_path_or_a_stream(tmp_path):
    path, again = tmp_path / "a.mp4", tmp_path / "b.mp4"
    for target in (path, again):
        write_video(target, (np.full((16, 16, 3), index % 25 * 10, np.uint8) for index in range(600)), 24)
    assert path.read_bytes() == again.read_bytes()
    for source in (path, io.BytesIO(path.read_bytes())):
        assert count_frames(source) == 600
        assert [round(image.mean() / 10) for image in read_frames(source, [599, 3, 3, 312])] == [24, 3, 3, 12]
    with pytest.raises(InputError, match="has 600 frames"):
        read_frames(path, [600])


def test_a_playlist_is_not_followed(tmp_path):
    write_video(tmp_path / "a.mp4", [np.zeros((16, 16, 3), np.uint8)], 24)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(InputError, match="is not a video"):
        count_frames(tmp_path / "list.mp4")
