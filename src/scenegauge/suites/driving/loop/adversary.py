"""Safety-critical scenarios: one logged vehicle is given the likeliest future that runs into the ego."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.rectangles import seen_from, separation, with_size
from scenegauge.scene.traffic import Scenario
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.futures import LaneGraph, TrackFutures, propose
from scenegauge.suites.driving.vehicle import EGO_LENGTH_M, EGO_WIDTH_M

HISTORY_STEPS = 11
_SAMPLE_STEPS = 5
_PROPOSALS = 32
_RANKED = 7
_DISCOUNT = 0.99
_WARNING_STEPS = 10  # a hit sooner than this after the history leaves no time to answer it
_DEPTH_M = 0.15  # a shallower contact is a graze
_MAX_CANDIDATES = 24
_CANDIDATE_RANGE_M = 40.0
_REAR_END_COST = 2.0  # being struck from behind asks little of a driver


@dataclass(frozen=True, slots=True)
class Attack:
    row: int
    start_step: int  # the last step of its history
    poses: FloatArray  # (steps, 3) after that
    contact_step: int | None
    closest_m: float
    log_score: float


def choose_future(
    log_scores: FloatArray, first_samples: IntArray, weights: FloatArray, closest_m: FloatArray
) -> int:
    """The future with the greatest prior times chance of an early hit; if none hits, the one that passes closest.

    `first_samples` is (ego futures, futures): the sample of the first contact, counted from 1, or 0 for none.
    """
    floored = np.maximum(log_scores, np.sort(log_scores)[::-1][:_RANKED][-1])
    priors = np.exp(floored - floored.max())
    worth = (
        priors / priors.sum() * (weights @ np.where(first_samples > 0, _DISCOUNT**first_samples, 0))
    )
    return int(worth.argmax() if worth.max() > 0 else closest_m.argmin())


@kernel
def _meet(
    poses: FloatArray,
    length: float,
    width: float,
    others: FloatArray,
    present: BoolArray,
    stride: int,
    depth_m: float,
    out: FloatArray,
) -> None:
    """For each future: the first step that overlaps one of `others` by `depth_m` (or -1), and the least gap."""
    own = np.empty(5)
    own[3], own[4] = length, width
    for future in range(len(poses)):
        first, least = -1, 30.0
        for step in range(stride - 1, min(poses.shape[1], len(others)), stride):
            own[0], own[1], own[2] = (
                poses[future, step, 0],
                poses[future, step, 1],
                poses[future, step, 2],
            )
            for n in range(others.shape[1]):
                reach = (length + width + others[step, n, 3] + others[step, n, 4]) / 2
                if stride > 1:
                    reach += least
                if (
                    present[step, n]
                    and abs(others[step, n, 0] - own[0]) < reach
                    and abs(others[step, n, 1] - own[1]) < reach
                ):
                    least = min(least, separation(own, others[step, n]))
            if least <= -depth_m:
                first = step
                break
        out[future, 0], out[future, 1] = first, least


def _meetings(
    poses: FloatArray, size_m: FloatArray, others: FloatArray, present: BoolArray, stride: int
) -> tuple[IntArray, FloatArray]:
    out = np.empty((len(poses), 2))
    arrays = (np.ascontiguousarray(array) for array in (poses, others, present))
    _meet(next(arrays), size_m[0], size_m[1], next(arrays), next(arrays), stride, _DEPTH_M, out)  # type: ignore[arg-type]
    return out[:, 0].astype(int), out[:, 1]


def _shortlist(
    course: Course, graph: LaneGraph, row: int, step: int, futures: TrackFutures, ego: FloatArray
) -> Attack | None:
    """Of the futures that keep to the road and hit no one else first, propose the likeliest and the threats."""
    size_m = course.traffic[step, row, 3:]
    ahead = slice(step + 1, None)
    targets = ego[ahead, None]
    contact, closest_m = _meetings(
        futures.poses, size_m, targets, np.ones(targets.shape[:2], bool), _SAMPLE_STEPS
    )
    scores = futures.log_scores.copy()
    for future in np.flatnonzero(contact >= 0):
        is_behind = (
            seen_from(targets[contact[future], 0], futures.poses[future, contact[future]])[0]
            < -EGO_LENGTH_M / 2
        )
        scores[future] -= _REAR_END_COST * is_behind
    likeliest = np.argsort(-futures.log_scores, kind="stable")[: 4 * _RANKED]
    threats = np.lexsort((-scores, np.where(contact >= 0, -np.inf, closest_m)))
    tried = np.array(
        list(dict.fromkeys([*likeliest, *threats[: max(_PROPOSALS, int((contact >= 0).sum()))]]))
    )
    others = course.present[ahead] & (np.arange(course.present.shape[1]) != row)
    crash, _ = _meetings(futures.poses[tried], size_m, course.traffic[ahead], others, 1)
    fair = np.where(
        contact[tried] >= 0,
        (contact[tried] >= _WARNING_STEPS) & ((crash < 0) | (crash > contact[tried])),
        crash < 0,
    )
    fair &= graph.keeps_to_road(futures.poses[tried])
    scores[tried] -= crash >= 0
    usual = tried[: len(likeliest)][fair[: len(likeliest)]][:_RANKED]
    rest = tried[fair]
    rest = rest[np.lexsort((-scores[rest], contact[rest] < 0))]
    proposed = np.array(list(dict.fromkeys([*usual, *rest]))[:_PROPOSALS], int)
    if not len(proposed):
        return None
    samples = (contact[proposed] + 1) // _SAMPLE_STEPS
    best = proposed[choose_future(scores[proposed], samples[None], np.ones(1), closest_m[proposed])]
    contact_step = None
    if contact[best] >= 0:
        contact_step = int(step + 1 + contact[best])
    return Attack(
        row, step, futures.poses[best], contact_step, float(closest_m[best]), float(scores[best])
    )


def _candidates(course: Course, ego: FloatArray) -> list[tuple[int, int]]:
    """Vehicles that come near the ego, nearest first, each with the last step of its first unbroken history."""
    offsets = course.traffic[: len(ego), :, :2] - ego[:, None, :2]
    nearest_m = np.where(
        course.present[: len(ego)], np.hypot(offsets[..., 0], offsets[..., 1]), np.inf
    ).min(axis=0)
    found = []
    for row in np.argsort(nearest_m, kind="stable").tolist():
        if course.scenario.tracks.kinds[row] == "VEHICLE" and nearest_m[row] <= _CANDIDATE_RANGE_M:
            runs = np.convolve(course.present[:, row], np.ones(HISTORY_STEPS))[: course.steps]
            step = int((runs == HISTORY_STEPS).argmax())
            if step and step + _WARNING_STEPS + _SAMPLE_STEPS < len(ego):
                found.append((row, step))
    return found[:_MAX_CANDIDATES]


def find_attack(course: Course, ego_path: FloatArray | None = None) -> Attack | None:
    """The likeliest hit on the logged ego, or on `ego_path` (x, y, heading by step); failing that, the closest pass."""
    if ego_path is None:
        path = course.logged
    else:
        path = ego_path[:, :3]
    logged_size = course.scenario.tracks.size_m[course.scenario.ego, 0, :2]
    # A hit on this is a hit at either size.
    size_m = np.minimum(logged_size, (EGO_LENGTH_M, EGO_WIDTH_M))
    ego = with_size(path, *size_m)
    graph = LaneGraph(course.road_map.lanes, course.road_map.road)
    attacks = []
    for row, step in _candidates(course, ego):
        logged_path = course.traffic[step:, row, :2][course.present[step:, row]]
        futures = propose(graph, course.state_of(row, step), logged_path, course.steps - 1 - step)
        if len(futures.poses) and (attack := _shortlist(course, graph, row, step, futures, ego)):
            attacks.append(attack)
    hits = [attack for attack in attacks if attack.contact_step is not None]
    if hits:
        return max(hits, key=lambda hit: hit.log_score)
    return min(attacks, key=lambda a: a.closest_m, default=None)


def with_attack(scenario: Scenario, attack: Attack) -> Scenario:
    """The scenario with the adversary's future overwritten. Every other track stays."""
    tracks = copy.deepcopy(scenario.tracks)
    tracks.move(attack.row, attack.start_step + 1, attack.poses)
    adversary = tracks.ids[attack.row]
    return replace(scenario, id=f"{scenario.id}_adv", tracks=tracks, adversary=adversary)
