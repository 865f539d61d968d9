"""Relations and fusion in plain NumPy and Shapely: what the benchmarks race against, and the tests check against."""

from itertools import combinations

import numpy as np
import shapely
from scipy.spatial import KDTree

from scenegauge.suites.grounding.language import labels


def _between(centres, corners, low, high, overlap):
    """(target, {anchor, anchor}) by row; each pair of anchors tests every target at once."""
    found = set()
    for a, b in combinations(range(len(centres)), 2):
        along = centres[b, :2] - centres[a, :2]
        along = along / np.linalg.norm(along)
        at, spans, sides = (
            centres[:, :2] @ along,
            corners[:, :4, :2] @ along,
            corners[:, :4, :2] @ (-along[1], along[0]),
        )
        start, end, left, right = spans.min(1), spans.max(1), sides.min(1), sides.max(1)
        first = (end[a] - start) / np.minimum(end - start, end[a] - start[a])
        second = (end - start[b]) / np.minimum(end - start, end[b] - start[b])
        row = (at[a] < at) & (at < at[b]) & (np.minimum(first, second) > -1) & (np.maximum(first, second) < 0.3)
        row &= np.abs(first - second) < 0.5
        area = (right - left) * (high - low)
        for k in (a, b):
            width = np.maximum(0, np.minimum(right, right[k]) - np.maximum(left, left[k]))
            height = np.maximum(0, np.minimum(high, high[k]) - np.maximum(low, low[k]))
            row &= width * height > 0.5 * np.minimum(area, area[k])
        under, over = sorted((a, b), key=lambda k: centres[k, 2])
        stack = (centres[under, 2] < centres[:, 2]) & (centres[:, 2] < centres[over, 2]) & overlap[a] & overlap[b]
        stack &= (high[under] - low) / np.minimum(high - low, high[under] - low[under]) < 0.3
        stack &= (high - low[over]) / np.minimum(high - low, high[over] - low[over]) < 0.3
        found |= {(int(t), frozenset((a, b))) for t in np.flatnonzero(row | stack)}
    return found


def plain_relations(objects, region):
    """The six relations under the published rules, as a set of (relation, target id, anchor ids)."""
    if not objects:
        return set()
    centres, sizes = np.array([o.center for o in objects]), np.array([o.size for o in objects])
    corners, roles = np.array([o.corners() for o in objects]), np.array([labels.roles_of(o) for o in objects])
    prints = shapely.polygons(corners[:, :4, :2])
    low, high, area = corners[:, :, 2].min(1), corners[:, :, 2].max(1), shapely.area(prints)
    overlap = shapely.area(shapely.intersection(prints[:, None], prints)) > 0.5 * np.minimum(area[:, None], area)
    np.fill_diagonal(overlap, False)
    radius, found = 0.01 * np.prod(np.ptp(region.corners(), axis=0)), set()
    for a, anchor in enumerate(objects):
        cabinet, container = bool(roles[a] & labels.CABINET), bool(roles[a] & labels.CONTAINER)
        larger, lid = (sizes[a] > sizes).all(1), high[a] - 0.1 * (high[a] - low[a])
        tucked = bool(roles[a] & labels.HAS_SPACE_UNDER) & (low <= low[a] + 0.01) & (high <= high[a])
        on = overlap[a] & (roles & labels.STRUCTURE == 0) & (not roles[a] & labels.UPRIGHT) & (area[a] > area)
        on &= (low[a] + 0.01 <= low) & (low <= high[a] + 0.01) & ~(container & larger) & ~(cabinet & (high <= lid))
        inside = shapely.contains_xy(prints[a], centres[:, 0], centres[:, 1]) & larger & (low > low[a])
        masks = {
            "above": overlap[a] & (low >= high[a] + 0.01),
            "below": overlap[a] & (((high <= low[a]) & (roles & labels.SUPPORT == 0)) | tucked),
            "on": on,
            "in": inside & (container or cabinet) & (high < (lid if cabinet else high[a])),
            "near": np.linalg.norm(centres - centres[a], axis=1) < radius,
        }
        for name, mask in masks.items():
            found |= {(name, objects[t].id, frozenset([anchor.id])) for t in np.flatnonzero(mask) if t != a}
    with np.errstate(all="ignore"):
        between = _between(centres, corners, low, high, overlap)
    return found | {("between", objects[t].id, frozenset(objects[k].id for k in pair)) for t, pair in between}


def as_facts(relations):
    """Our own relations in the same form."""
    lists = {name: relations.targets[name] for name in ("above", "below", "on", "in", "near")}
    facts = {(name, t, frozenset([a])) for name, each in lists.items() for a, targets in each.items() for t in targets}
    return facts | {("between", t, frozenset(pair)) for t, pairs in relations.between.items() for pair in pairs}


class PlainFusion:
    """The published map, vision score and belief on dense arrays. Each episode is (similarities, mixture, surface)."""

    def __init__(self, bounds, episodes):
        axes = [np.arange(low, high, 0.1) for low, high in zip(*bounds, strict=True)]
        self.points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
        voxels = np.floor(self.points / 0.1 + 1e-9)
        self.centres, count = (voxels + 0.5) * 0.1, len(voxels)
        self.distance, self.weight, self.labels = np.zeros(count), np.zeros(count), np.zeros((count, 39), np.float32)
        unmapped = 1 / np.prod(np.ceil((np.ptp(voxels, axis=0) + 33) / 16) * 16)
        self.scores, self.scored = np.full((len(episodes), count), unmapped), np.zeros(count, bool)
        self.likeness = np.exp([similarities for similarities, _, _ in episodes]).astype(np.float32)
        self.language = [np.exp(mixture.log_density(self.points)) + 1e-12 for _, mixture, _ in episodes]
        self.on_target = [
            KDTree(surface).query(self.points, distance_upper_bound=1)[0] <= 0.15 for *_, surface in episodes
        ]

    def _integrate(self, camera, world_from_camera, depth_m, classes):
        local = world_from_camera.inverse().apply(self.centres)
        pixels = camera.project(local)
        rows = np.flatnonzero(camera.contains(pixels) & (local[:, 2] >= 0.1))
        u, v = np.floor(pixels[rows] + 0.5).astype(int).T
        reading, z = depth_m[v, u], local[rows, 2]
        kept = (reading >= 0.1) & (reading <= 10) & (reading - z >= -0.3)
        rows, gap, label = rows[kept], (reading - z)[kept], classes[v, u][kept]
        weight = camera.fx * camera.fy * 0.01 / z[kept] ** 4
        self.weight[rows] += weight
        self.distance[rows] += (np.minimum(gap, 0.3) - self.distance[rows]) * weight / self.weight[rows]
        self.labels[rows[gap < 0.3], label[gap < 0.3]] += weight[gap < 0.3]

    def step(self, camera, world_from_camera, depth_m, classes):
        """For each episode: mass on the target, the same for vision alone, entropy and the most likely point."""
        self._integrate(camera, world_from_camera, depth_m, classes)
        mapped = np.flatnonzero(self.weight > 0)
        weights = self.labels[mapped]
        totals = weights.sum(1)
        factor = np.where(totals > 0, self.likeness @ weights.T / np.maximum(totals, 1e-30), 1)
        goal = factor * np.where(self.weight[mapped] >= 1, 1 / (1 + np.exp(self.distance[mapped] / 0.15)), 1)
        self.scores[:, mapped] += np.where(self.scored[mapped], 0.25, 1) * (goal - self.scores[:, mapped])
        self.scored[mapped] = True
        figures = []
        for vision, language, on_target in zip(self.scores, self.language, self.on_target, strict=True):
            belief = (vision + 1e-12) * language
            belief /= belief.sum()
            masses = belief[on_target].sum(), vision[on_target].sum() / vision.sum()
            figures.append((*masses, -belief @ np.log(belief), self.points[belief.argmax()]))
        return figures
