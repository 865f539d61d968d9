"""What a finished run's predictor was given."""

from scenegauge.benchmark.given import Caveat, Given, SameForAll
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.suites.motion.predictors import BLIND

_OWN_PATH = Caveat("own path only", "This baseline is given the observed positions alone.")
_WINDOW = (
    "It was given the observed positions and, where the data has them, the person's role, "
    "the goals, the map and the neighbours' past. The run does not record which of these it used."
)


def predictor_inputs(run: RunManifest) -> SameForAll:
    kind, _, name = run.model.partition(":")
    if kind == "baseline" and name in BLIND:
        return SameForAll(Given(notes=[_OWN_PATH.meaning]), [_OWN_PATH])
    return SameForAll(Given(notes=[_WINDOW]))
