"""Which of height, position, goals and map a learned model uses beside motion."""

from collections.abc import Collection
from typing import Literal, get_args

import numpy as np

from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.motion.models.features import as_points, as_xy, usual_stops
from scenegauge.suites.motion.models.learner import Arrays, check_shape, window_shape
from scenegauge.suites.motion.windows import Windows

Input = Literal["motion", "height", "position", "goals", "map"]
_INPUTS: tuple[str, ...] = get_args(Input)


def _available(windows: Windows) -> set[str]:
    sites = set(windows.sites)
    present = {
        "height": windows.has_z.all(),
        "goals": all(site.goals for site in sites),
        "map": all(site.map_file for site in sites),
    }
    return {"motion", "position", *(name for name, is_there in present.items() if is_there)}


def _chosen(asked: str, training: Windows) -> set[str]:
    available = _available(training)
    if asked == "auto":
        # Position helps only where the coordinates of all recordings mean the same, as equal goals show.
        one_site = "goals" in available and len(set(training.sites)) == 1
        if one_site:
            return available
        return available - {"position"}
    names = {"motion", *(name.strip() for name in asked.split(","))}
    lacking = names - available
    if lacking:
        raise ScenegaugeError(
            f"inputs: this data has no {min(lacking)!r}; it has {', '.join(sorted(available))}"
        )
    return names


def first_arrays(asked: str, training: Windows) -> Arrays:
    """What a model keeps of its training windows before it learns: their shape, usual stops and inputs."""
    inputs = _chosen(asked, training)
    return {
        "shape": window_shape(training),
        "stops": as_xy(usual_stops(as_points(training.observed))),
        "inputs": np.array([name in inputs for name in _INPUTS]),
    }


def inputs_of(arrays: Arrays) -> list[str]:
    return [name for name, used in zip(_INPUTS, arrays["inputs"], strict=True) if used]


def is_tied_to_site(inputs: Collection[str]) -> bool:
    """Then paths cannot be stretched for training, since the site would not stretch with them."""
    return not {"position", "goals", "map"}.isdisjoint(inputs)


def check_inputs(arrays: Arrays, windows: Windows) -> None:
    check_shape(arrays, windows)
    lacking = set(inputs_of(arrays)) - _available(windows)
    if lacking:
        cure = "train it with --set inputs=motion"
        raise ScenegaugeError(
            f"the model uses {' and '.join(sorted(lacking))}, which these windows lack; {cure}"
        )
