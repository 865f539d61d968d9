"""The order and the titles of the tasks in the papers' tables."""

from collections.abc import Collection, Iterator

from scenegauge.benchmark.exhibits import TableColumn
from scenegauge.benchmark.pair_scoring import PAIR_SCORE
from scenegauge.suites.indoor import vsti
from scenegauge.suites.indoor.published import DIRECTION_FAMILY, DIRECTION_LEVELS

_TITLES = {
    # VSI-Bench
    "object_counting": "Obj. Count",
    "object_abs_distance": "Abs. Dist.",
    "object_size_estimation": "Obj. Size",
    "room_size_estimation": "Room Size",
    "object_rel_distance": "Rel. Dist.",
    DIRECTION_FAMILY: "Rel. Dir.",
    "route_planning": "Route Plan",
    "obj_appearance_order": "Appr. Order",
    # VSTI-Bench
    "camera_obj_abs_dist": "Cam-Obj Abs. Dist.",
    "camera_displacement": "Cam. Displace.",
    "family/camera_movement_direction": "Cam. Mov. Dir.",
    "family/obj_obj_relative_pos": "Obj-Obj Rel. Pos.",
    "family/camera_obj_rel_dist": "Cam-Obj Rel. Dist.",
    # In neither paper
    "object_counting_pair": "Pair Count",
    "object_size_comparison": "Size Comp.",
    "object_rel_distance_v2": "Rel. Dist. (v2)",
    "object_rel_distance_v3": "Rel. Dist. (v3)",
    "object_rel_distance_farthest": "Rel. Dist. (farthest)",
    "object_rel_direction_away": "Rel. Dir. (away)",
}
_MEMBERS = {DIRECTION_FAMILY: DIRECTION_LEVELS, **vsti.FAMILIES}


def _titled(groups: Collection[str]) -> Iterator[TableColumn]:
    """Where the score does not merge the types of a family, each has a column."""
    for group, title in _TITLES.items():
        if group in groups:
            yield TableColumn(title, group)
            continue
        for task in _MEMBERS.get(group, ()):
            variant = task.rpartition("_")[2]
            yield TableColumn(f"{title} ({variant})", task)


def table_columns(groups: Collection[str]) -> list[TableColumn]:
    known = set(_TITLES).union(*_MEMBERS.values())
    others = [TableColumn(task, task) for task in groups if task not in known and "/" not in task]
    type_mean = TableColumn("Nine-type mean", metric=vsti.TYPE_MEAN.name)
    pairs = TableColumn("Pair score", metric=PAIR_SCORE.name)
    return [TableColumn("Avg."), *_titled(groups), *others, type_mean, pairs]
