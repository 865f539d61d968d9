"""The belief over the floor plan, beside the camera."""

import math
import textwrap

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.formats.rooms.trajectory import Trajectory
from scenegauge.render.palette import INK
from scenegauge.scene.graph import SceneGraph
from scenegauge.suites.grounding.drawing import ANCHOR, BELIEF, TARGET, plan_of
from scenegauge.suites.grounding.loop.belief import Belief
from scenegauge.suites.grounding.loop.grid import VOXEL_M, Grid
from scenegauge.suites.grounding.loop.records import Search, Step
from scenegauge.suites.grounding.loop.target import Target

FPS = 10
MAX_FRAMES = 200
_HEIGHT_PX = 480
_CAMERA_PX = (480, 360)


class BeliefVideo:
    def __init__(
        self, item: Search, graph: SceneGraph, trajectory: Trajectory, grid: Grid, target: Target
    ) -> None:
        self.item = item
        self.trajectory = trajectory
        self.plan = plan_of(graph, graph.regions, _HEIGHT_PX, item.bounds)
        self._blank = self.plan.pixels
        steps = (self.plan.ground() - grid.origin[:2]) / VOXEL_M
        self._grid_xy = steps[..., ::-1].astype(np.float32)
        self._path = np.array([pose.translation for pose in trajectory.world_from_camera])
        flat = np.asarray(target.tree.data)[:, :2].astype(np.float32)
        self._outline = cv2.convexHull(flat).reshape(-1, 2)

    def shows(self, frame: int) -> bool:
        return (len(self.trajectory) - 1 - frame) % math.ceil(
            len(self.trajectory) / MAX_FRAMES
        ) == 0

    def _from_above(self, frame: int, belief: Belief) -> Image:
        plan = self.plan
        pose = self.trajectory.world_from_camera[frame]
        plan.pixels = self._blank
        density: FloatArray = belief.from_above().astype(np.float32)
        on_page = cv2.remap(density, self._grid_xy[..., 0], self._grid_xy[..., 1], cv2.INTER_LINEAR)
        plan.shade(np.asarray(on_page), BELIEF)
        plan.line(self._outline, TARGET, 2, closed=True)
        plan.line(self._path[: frame + 1], ANCHOR)
        half = self.trajectory.camera.width / 2 / self.trajectory.camera.fx
        plan.line(
            pose.apply(0.7 * np.array([[0, 0, 0], [-half, 0, 1], [half, 0, 1]])),
            ANCHOR,
            2,
            closed=True,
        )
        return plan.pixels

    def picture(self, frame: int, belief: Belief, step: Step) -> Image:
        above = self._from_above(frame, belief)
        view = self.trajectory.color(frame)
        scale = min(_CAMERA_PX[0] / view.shape[1], _CAMERA_PX[1] / len(view))
        view = np.asarray(cv2.resize(view, None, fx=scale, fy=scale), np.uint8)
        page = np.full((_HEIGHT_PX, _CAMERA_PX[0] + above.shape[1], 3), 245, np.uint8)
        page[: len(view), : view.shape[1]] = view
        top = (_HEIGHT_PX - len(above)) // 2
        page[top : top + len(above), _CAMERA_PX[0] :] = above
        so_far = [sentence.text for sentence in self.item.sentences if sentence.timestep <= frame]
        said = so_far[-1:]
        lines = textwrap.wrap("".join(said).encode("ascii", "replace").decode(), 56, max_lines=2)
        lines.append(f"frame {frame + 1} of {len(self.trajectory)}")
        lines.append(
            f"on target: {step.surface_mass:.1%}    vision alone: {step.vision_surface_mass:.1%}"
        )
        for number, line in enumerate(lines):
            corner = 12, _CAMERA_PX[1] + 26 + 26 * number
            cv2.putText(page, line, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, INK, 1, cv2.LINE_AA)
        return page
