"""What a finished run's sensor was given, in the single queries and in the closed loop."""

from collections.abc import Iterator

from scenegauge.benchmark.given import Caveat, Given, SameForAll
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.core.settings import as_recorded
from scenegauge.suites.grounding.sensors.base import SensorNotes
from scenegauge.suites.grounding.settings import SensorSettings

_TRUE_ANCHORS = Caveat("true anchors", "It was told which objects a sentence refers to.")
_PICTURE = Caveat("with a picture", "Each request held a picture of the room, which is not kept.")
_EXAMPLES = Caveat("with examples", "Its prompt held worked examples from the training split.")
_FORMS = {"vlm": _PICTURE, "in-context": _EXAMPLES}


def _caveats(run: RunManifest) -> Iterator[Caveat]:
    # The settings name a proposer also for a sensor that has none.
    if SensorNotes.of(run.notes).proposer == "oracle":
        yield _TRUE_ANCHORS
    form = as_recorded(SensorSettings(), run.settings).form
    if form in _FORMS:
        yield _FORMS[form]


def sensor_inputs(run: RunManifest, usual: str) -> SameForAll:
    """`usual` tells what every sensor of the suite is given."""
    caveats = list(_caveats(run))
    notes = [usual, *(caveat.meaning for caveat in caveats)]
    texts = []
    if isinstance(run.prompt, str):
        notes.append("The run records its system prompt, but not the text of each request.")
        texts.append(("System prompt", run.prompt))
    return SameForAll(Given(notes=notes, texts=texts), caveats)
