"""From a model's name and settings to a sensor."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from scenegauge.benchmark.predictor import CHAT_SETTINGS, ModelSpec
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.extras import require
from scenegauge.core.jsonio import convert, read_typed
from scenegauge.core.settings import Settings, with_changes
from scenegauge.models import chat_settings
from scenegauge.models.python_code import ModelProtocol
from scenegauge.suites.grounding.lsm.settings import ModelSettings
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.records import CALIBRATION, TRAIN, GroundingBenchmark
from scenegauge.suites.grounding.sensors.anchor_blob import AnchorBlob
from scenegauge.suites.grounding.sensors.anchor_frame import uninformed
from scenegauge.suites.grounding.sensors.base import (
    DirectSensor,
    Hypothesis,
    Placer,
    Proposer,
    Sensor,
    SensorInput,
    SensorNotes,
    TwoStageSensor,
)
from scenegauge.suites.grounding.sensors.examples import SolvedQuery, examples, has_split
from scenegauge.suites.grounding.sensors.gaussians import GaussianPlacer
from scenegauge.suites.grounding.sensors.llm import placers, prompts
from scenegauge.suites.grounding.sensors.llm.chat import Chat
from scenegauge.suites.grounding.sensors.llm.proposer import ChatProposer
from scenegauge.suites.grounding.sensors.rule_proposer import RuleProposer
from scenegauge.suites.grounding.settings import SensorSettings

FITTED = ("regression", "relation")
BASELINES = ("prior", *FITTED, "anchor", "room")
GAUSSIANS = "gaussians.json"
_CHAT_KINDS = ("openai", "hf")
_PROTOCOL = ModelProtocol(("locate",), "no locate(graph, sentence)")
_CALIBRATION_QUERIES = 200
_CONTEXT_QUERIES = 4000
_BLOB_QUERIES = 5000


class FitSettings(Settings, frozen=True, kw_only=True):
    max_queries: Annotated[int, Meta(ge=1)] | None = 30_000


@dataclass(frozen=True, slots=True)
class SensorRequest:
    model: ModelSpec
    settings: SensorSettings
    seed: int = 0
    cache: Path | None = None  # unless the settings name one
    teacher: GroundingBenchmark | None = None  # whose training queries a model may learn from
    prefer_free_anchors: bool = False
    max_objects: int | None = None  # lowers a trained model's own limit

    def chat(self, spec: ModelSpec) -> Chat:
        named = self.settings.cache_folder
        return Chat(
            spec, self.settings, Path(named).expanduser() if named else self.cache, self.seed
        )


def _proposer(request: SensorRequest) -> tuple[Proposer, int]:
    """With its number of threads. The oracle is no proposer of its own: the caller hands the sensor the truth."""
    settings = request.settings
    rules = RuleProposer(settings.max_hypotheses)
    if settings.proposer != "llm":
        if settings.proposer_model:
            raise ScenegaugeError(
                "proposer_model is set, but the proposer is not; add --set proposer=llm"
            )
        return rules, 1
    if settings.proposer_model:
        spec = ModelSpec.parse(settings.proposer_model)
    else:
        spec = request.model
    if not settings.proposer_model and spec.kind not in _CHAT_KINDS:
        raise ScenegaugeError(
            "the llm proposer needs a chat model, such as --set proposer_model=openai:NAME"
        )
    chat = request.chat(spec)
    asks_tree = settings.proposal == "tree"
    return ChatProposer(chat, rules, asks_tree, request.prefer_free_anchors), chat.threads


def _chat_placer(request: SensorRequest, proposer: Proposer) -> tuple[Placer, str]:
    """With its prompt."""
    form = request.settings.form
    teacher = request.teacher
    context = ""
    if form == "in-context":
        context = placers.worked_examples(
            examples(teacher, TRAIN, _CONTEXT_QUERIES, request.seed), request.seed
        )
    placer = placers.ChatPlacer(request.chat(request.model), context, with_picture=form == "vlm")
    if not form.startswith("rescaled"):
        return placer, placer.system
    if has_split(teacher, CALIBRATION):
        split = CALIBRATION
        limit = None
    else:
        split = TRAIN
        limit = _CALIBRATION_QUERIES
    calibration = list(examples(teacher, split, limit, request.seed))

    def top(example: SolvedQuery) -> Hypothesis:
        true = example.hypothesis
        if request.settings.proposer == "oracle":
            return true
        return proposer(SensorInput(example.graph, true.text))[0]

    return placers.RescaledPlacer(
        placer, calibration, top, form == "rescaled-per-axis"
    ), placer.system


def _trained_placer(request: SensorRequest) -> Placer:
    folder = Path(request.model.name)
    manifest = request.model.manifest()
    if manifest.suite != "grounding":
        raise InputError(folder, f"holds a model of the {manifest.suite} suite, not of grounding")
    if manifest.model.removeprefix("baseline:") in FITTED:
        return read_typed(folder / GAUSSIANS, GaussianPlacer)
    require("torch", "torch")
    from scenegauge.suites.grounding.lsm.placer import ModelPlacer

    settings = convert(manifest.settings, ModelSettings, folder / "model.json")
    limit = min(settings.max_objects, request.max_objects or settings.max_objects)
    return ModelPlacer(
        folder, with_changes(settings, {"max_objects": limit}), request.settings.device
    )


def _fitted_placer(request: SensorRequest) -> GaussianPlacer:
    name = request.model.name
    if name not in FITTED:
        raise unknown_name("grounding baseline", name, BASELINES)
    taught = examples(request.teacher, TRAIN, FitSettings().max_queries, request.seed)
    return GaussianPlacer.fitted(taught, from_geometry=name == "regression")


def _anchor_blob(teacher: GroundingBenchmark | None) -> AnchorBlob:
    if not has_split(teacher, TRAIN):
        return AnchorBlob(())
    # Not the run's seed: a run of this baseline must give the floor's own figures.
    return AnchorBlob(examples(teacher, TRAIN, _BLOB_QUERIES, seed=0))


def _two_stage_sensor(request: SensorRequest) -> Sensor:
    spec = request.model
    proposer, threads = _proposer(request)
    notes = partial(SensorNotes, proposer=request.settings.proposer)
    if spec.kind in _CHAT_KINDS:
        placer, prompt = _chat_placer(request, proposer)
        return TwoStageSensor(proposer, placer, notes(prompt=prompt), request.chat(spec).threads)
    if spec.kind == "trained":
        return TwoStageSensor(proposer, _trained_placer(request), notes(), threads)
    if spec.name == "prior":
        return TwoStageSensor(proposer, GaussianPlacer(), notes(), threads)
    if spec.name == "anchor":
        blob = TwoStageSensor(proposer, _anchor_blob(request.teacher), notes(), threads)
        blob.narrows = False
        return blob
    fitted = _fitted_placer(request)
    return TwoStageSensor(proposer, fitted, notes(fitted_relations=list(fitted.fits)), threads)


def _ask_python(model: Callable[..., Any], question: SensorInput) -> Mixture:
    told = {}
    if question.speaker is not None and "speaker" in inspect.signature(model).parameters:
        told = {"speaker": question.speaker}
    elif question.speaker is not None:
        question.fallbacks.append("speaker_not_used")
    given = model(question.graph, question.text, **told)
    fields = ("weights", "means", "covariances")
    if isinstance(given, tuple) and len(given) == 3:
        return Mixture.checked(*given)
    if isinstance(given, Mapping):
        values = given
    else:
        values = {key: getattr(given, key) for key in fields if hasattr(given, key)}
    if not all(key in values for key in fields):
        raise ScenegaugeError(
            f"the model returned {type(given).__name__}, not a mixture with {', '.join(fields)}"
        )
    return Mixture.checked(*(values[key] for key in fields))


def make_sensor(request: SensorRequest) -> Sensor:
    spec = request.model
    settings = request.settings
    is_chat = spec.kind in _CHAT_KINDS
    if not is_chat and settings.form != "scaffolded":
        raise ScenegaugeError(f"form={settings.form} is for chat models, and {spec} is not one")
    if spec.kind == "py":
        return DirectSensor(partial(_ask_python, _PROTOCOL.shared(spec).function), SensorNotes())
    if spec == ModelSpec("baseline", "room"):
        return DirectSensor(lambda question: uninformed(question.graph), SensorNotes())
    if settings.form == "end-to-end":
        chat = request.chat(spec)
        return DirectSensor(
            partial(placers.locate_end_to_end, chat),
            SensorNotes(prompt=prompts.END_TO_END),
            chat.threads,
        )
    return _two_stage_sensor(request)


def ignored_settings(spec: ModelSpec, settings: SensorSettings, sensor: Sensor | None) -> set[str]:
    """Those that neither the sensor nor its proposer obeys."""
    proposer = None
    if sensor:
        proposer = sensor.notes.proposer
    chats = []
    if spec.kind in _CHAT_KINDS:
        chats = [spec]
    if proposer == "llm" and settings.proposer_model:
        chats.append(ModelSpec.parse(settings.proposer_model))
    ignored = set(CHAT_SETTINGS).difference(*map(chat_settings, chats)) | {"batch_size"}
    if spec.kind == "trained" and spec.manifest().model.removeprefix("baseline:") not in FITTED:
        ignored.discard("device")
    if not chats:
        ignored |= {"cache_folder", "offline", "form"}
    if proposer is None:
        ignored |= {"proposer", "proposer_model"}
    if proposer != "llm":
        ignored.add("proposal")
    if proposer != "rules" and (proposer != "llm" or settings.proposal != "tree"):
        ignored.add("max_hypotheses")
    return ignored
