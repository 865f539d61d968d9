"""A robot's belief about where one thing is, fed with sentences and frames as they come."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.core.settings import with_changes
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose, camera_pose
from scenegauge.scene.graph import SceneGraph
from scenegauge.suites.grounding.api import LanguageSensor
from scenegauge.suites.grounding.given_arrays import checked_pose
from scenegauge.suites.grounding.language.labels import plain_name
from scenegauge.suites.grounding.loop import live_inputs as inputs
from scenegauge.suites.grounding.loop.belief import PLACE_M
from scenegauge.suites.grounding.loop.conversation import Conversation
from scenegauge.suites.grounding.loop.fusion import Fusion
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.label_sets import ClassNames, LabelSet
from scenegauge.suites.grounding.loop.next_view import ViewChooser
from scenegauge.suites.grounding.loop.settings import FusionSettings
from scenegauge.suites.grounding.loop.standing import standing_places
from scenegauge.suites.grounding.loop.target import ON_TARGET_M
from scenegauge.suites.grounding.loop.tsdf import MAX_DEPTH_M, MIN_DEPTH_M
from scenegauge.suites.grounding.loop.view_map import VOID, LabelledDepth
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.places.viewpoints import as_speaker

_NO_NAME = ("", "it", "its", "they", "them", "one", "that", "this", "thing", "something")
_MOST_PUBLISHED_CLASSES = 256


@dataclass(frozen=True, slots=True, eq=False)
class BestPlace:
    position: FloatArray  # (3,) in the graph's frame
    probability: float  # that the thing is within a metre of it


@cache
def _load_kernels(settings: FusionSettings) -> None:
    """On a toy grid, so that a robot's first sentence and first frame are as quick as the rest."""
    fusion = Fusion(Grid(((0, 0, 0), (1, 1, 1))), settings, [np.array([0.0, 1.0])])
    covariances = np.array([np.eye(3), 1e-4 * np.eye(3) + 1])  # a broad one, and a needle
    fusion.new_belief(0).listen([Mixture(np.full(2, 0.5), np.zeros((2, 3)), covariances)])
    wall = np.full((8, 8), 0.5), np.ones((8, 8), np.int64)
    fusion.see(LabelledDepth(Camera.from_fov(8, 8, 1), camera_pose((0, 0.5, 0.5), 0), *wall))


class LiveBelief:
    """Where `target` is, within `bounds`. Without a target, the first sentence that names a thing gives it.

    `classes` names the ids of the label images, which are otherwise Matterport's. `model` and `settings` are those of
    `LanguageSensor`, and `fusion` changes the settings of that name. A call that raises an error changes nothing.
    """

    def __init__(
        self,
        graph: SceneGraph,
        target: str | None = None,
        *,
        bounds: ArrayLike | None = None,
        classes: ClassNames | None = None,
        model: str | os.PathLike[str] = "baseline:prior",
        fusion: Mapping[str, object] | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(graph, SceneGraph):
            raise ScenegaugeError("graph: give what make_graph or load_graph returns")
        if target is not None and not (isinstance(target, str) and plain_name(target)):
            raise ScenegaugeError(f"target: must be the name of a thing, not {target!r}")
        self.graph = graph
        self.bounds = inputs.bounds_of(bounds, graph)
        self._labels = LabelSet(classes)
        rules = with_changes(FusionSettings(), fusion or {})
        if rules.vision == "published" and len(self._labels.names) > _MOST_PUBLISHED_CLASSES:
            raise ScenegaugeError("classes: the published vision score takes at most 255")
        self._conversation = Conversation(LanguageSensor(model, **settings), graph)
        _load_kernels(rules)
        grid = Grid(self.bounds)
        self._target = target
        self._fusion = Fusion(grid, rules, [self._likeness()])
        self._belief = self._fusion.new_belief(0)
        self._chooser = ViewChooser(graph, grid)
        self._is_blind = False

    @property
    def target(self) -> str | None:
        """The name of the thing that is sought, once it is known."""
        return self._target

    def _likeness(self) -> FloatArray:
        likeness = self._labels.likeness(self._target)
        if self._target is not None and not likeness.any():
            warn(f"no class is like {self._target!r}, so the camera can rule out only empty space")
        return likeness

    def _take_target_from(self, sentence: str) -> None:
        name = self._conversation.read(sentence).target
        if name in _NO_NAME:
            warn(f"{sentence[:80]!r} names no thing, so labels are not used until a sentence does")
            return
        self._target = name
        self._fusion.seek([self._likeness()])

    def hear(self, sentence: str | Mixture, speaker: Any = None) -> Mixture:
        """Take in a sentence about the thing, or a mixture from a model of your own. Returns the mixture.

        `speaker` is as for `LanguageSensor.locate`.
        """
        if isinstance(sentence, Mixture):
            if speaker is not None:
                raise ScenegaugeError("speaker: has no effect on a mixture; leave it out")
            mixture = Mixture.checked(sentence.weights, sentence.means, sentence.covariances)
            self._conversation.add(mixture)
        elif isinstance(sentence, str) and sentence.strip():
            mixture = self._conversation.hear(sentence, as_speaker(speaker))
            if self._target is None:
                self._take_target_from(sentence)
        else:
            raise ScenegaugeError(f"sentence: must be some words, not {sentence!r:.80}")
        self._belief.listen(self._conversation.mixtures)
        return mixture

    def _check_inside(self, position: FloatArray) -> None:
        low, high = self.bounds
        if np.any((position < low) | (position > high)):
            at, least, most = (tuple(each.round(2).tolist()) for each in (position, low, high))
            raise ScenegaugeError(
                f"pose: puts the camera at {at}, outside the bounds {least} to {most}; "
                "give world from camera in metres, or wider `bounds`"
            )

    def see(
        self,
        depth: ArrayLike,
        labels: ArrayLike | None,
        pose: Pose | ArrayLike,
        camera: Camera | ArrayLike,
    ) -> None:
        """Take in a frame: (H, W) metres along the camera's axis, and (H, W) class ids or None.

        `pose` is world from camera, whose x is right, y down and z forward. `camera` is its 3 x 3 matrix.
        """
        depth_m = inputs.depth_of(depth)
        if labels is None:
            numbers = np.full(depth_m.shape, VOID)
        else:
            numbers = self._labels.numbered(inputs.labels_of(labels, depth_m.shape))
        lens = inputs.camera_of(camera, depth_m.shape)
        world_from_camera = checked_pose("pose", pose)
        self._check_inside(world_from_camera.translation)
        was_blind = self._is_blind
        self._is_blind = not np.any((depth_m >= MIN_DEPTH_M) & (depth_m <= MAX_DEPTH_M))
        if not self._is_blind:
            self._fusion.see(LabelledDepth(lens, world_from_camera, depth_m, numbers))
        elif not was_blind:
            warn(
                f"depth has no reading from {MIN_DEPTH_M:g} to {MAX_DEPTH_M:g} m, so it adds nothing"
            )
        # Even so, or a robot would be sent to this view for ever.
        self._chooser.remember(lens, world_from_camera)

    def best(self) -> BestPlace:
        """The likeliest place."""
        position = self._belief.best_place()
        return BestPlace(position, self._belief.mass_near(position, PLACE_M))

    def mass_near(self, points: ArrayLike, radius_m: float = ON_TARGET_M) -> float:
        """The belief within `radius_m` of a point, or of any of (N, 3) points."""
        if not 0 <= radius_m < math.inf:
            raise ScenegaugeError(f"radius_m: must be a distance, not {radius_m}")
        return self._belief.mass_near(inputs.points_of("points", points), radius_m)

    def probabilities(self) -> FloatArray:
        """(X, Y, Z), summing to 1. Entry (i, j, k) is at `bounds[0] + 0.1 * (i, j, k)`."""
        return self._fusion.grid.dense(self._belief.everywhere())

    def next_view(self, among: ArrayLike | None = None, walk_m: ArrayLike | None = None) -> Pose:
        """Where the camera should go and look, as world from camera.

        A robot with a map of its own gives the (N, 3) positions that its camera can reach, and the metres to each.
        """
        solid = self._fusion.vision.solid()
        last = self._chooser.last_pose
        eye = None if last is None else last.translation
        if among is None:
            if walk_m is not None:
                raise ScenegaugeError("walk_m: needs the positions that it is for, in `among`")
            eyes, walks_m = standing_places(self.graph, self._fusion.grid, solid, eye)
        else:
            eyes, walks_m = inputs.places_of(among, walk_m, eye)
        return self._chooser.choose(self._belief, solid, eyes, walks_m)
