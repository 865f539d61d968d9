"""The model interfaces: a predictor answers a suite's items; a chat model answers text and images with text."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Generic, Literal

from msgspec import Meta

from scenegauge.benchmark.manifests import ModelManifest, read_manifest
from scenegauge.benchmark.records import ItemT, PredictionT, ReplyStatus
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.settings import Settings

_KINDS = ("baseline", "openai", "hf", "py")
MediaSetting = Literal["auto", "images", "video"]
Reuse = Literal["prefix", "features", "nothing"]
Amendment = Callable[[PredictionT], PredictionT | None]  # None: the item counts as not yet asked


@dataclass(frozen=True, slots=True)
class ModelSpec:
    """A parsed `--model`. For a folder that `train` wrote, `kind` is "trained" and `name` is the folder."""

    kind: str
    name: str

    @classmethod
    def parse(cls, text: str) -> "ModelSpec":
        kind, _, name = text.partition(":")
        if kind in _KINDS and name:
            return cls(kind, name)
        if (Path(text) / "model.json").is_file():
            return cls("trained", str(Path(text).resolve()))
        raise ScenegaugeError(
            f"{text!r} is not a model; give baseline:NAME, openai:NAME, hf:NAME_OR_FOLDER, py:FILE[:NAME], "
            "or a folder that `scenegauge train` finished"
        )

    def manifest(self) -> ModelManifest:
        """The `model.json` of a trained model."""
        return read_manifest(Path(self.name) / "model.json", ModelManifest)

    def __str__(self) -> str:
        if self.kind == "trained":
            return self.name
        return f"{self.kind}:{self.name}"


class RunSettings(Settings, frozen=True, kw_only=True):
    """How chat models are asked. Suites subclass it for settings of their own."""

    temperature: Annotated[float, Meta(ge=0)] | None = 0.0  # None: leave it to the model
    # None: 4096 for endpoints, 256 for local models.
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    budget_field: Literal["auto", "max_tokens", "max_completion_tokens"] = "auto"
    request_fields: JsonObject = {}  # sent as given, such as reasoning_effort
    concurrency: Annotated[int, Meta(ge=1, le=1024)] = 8
    retries: Annotated[int, Meta(ge=0, le=100)] = 5
    timeout_s: Annotated[float, Meta(gt=0)] = 600.0
    device: str = "auto"
    dtype: str = "auto"
    batch_size: Annotated[int, Meta(ge=1)] = 1
    adapter: str | None = None
    trust_remote_code: bool = False
    image_splitting: bool = False
    # The most that a local model keeps of a scene's frames from one question to the next.
    reuse: Reuse = "prefix"

    def further_models(self) -> dict[str, ModelSpec]:
        """Setting -> the model that it names, beside the one under test."""
        if not self.adapter:
            return {}
        return {"adapter": ModelSpec("hf", self.adapter)}


# These change how fast answers come, not what they are, so a run may be resumed with other values.
PACE_SETTINGS = frozenset(
    {
        "api_key_env",
        "base_url",
        "concurrency",
        "retries",
        "timeout_s",
        "device",
        "batch_size",
        "reuse",
        "cache_folder",
    }
)


# A run records the form that these came to, and goes on in that form.
FORM_SETTINGS = frozenset({"media", "frame_labels"})
CHAT_SETTINGS = frozenset(RunSettings.__struct_fields__)


@dataclass(frozen=True, slots=True)
class ChatRequest:
    text: str
    images: Sequence[bytes] = ()  # JPEG or PNG files, shown before the text
    system: str | None = None
    # Made only for a `py:` model that asks.
    extras: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    labels: Sequence[str] = ()  # none, or for each image a text that stands just before it
    as_video: bool = False  # the images are all the frames of one video, and have one size
    times_s: Sequence[float] = ()  # of a video's frames, rising from its start; empty if unknown


@dataclass(frozen=True, slots=True)
class ChatReply:
    """`text` never holds an error message or a model's separate reasoning."""

    text: str | None
    status: ReplyStatus = "ok"
    error: str | None = None
    reasoning: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None  # of the input, which were not computed again
    note: str | None = None  # something unusual about a reply that still counts
    # A thought ended that the reply had not opened, so this model's template opens one.
    closed_thought: bool = False


class ChatModel(ABC):
    """`reply` may be called from `concurrency` threads. It reports a failure as a status, or raises `StopRun`."""

    concurrency: int = 1
    batch_size: int = 1
    seed: int = 0  # the run's, for a model that samples in this process
    wants: frozenset[str] = frozenset({"images"})  # "images", and the extras that it will ask for

    @abstractmethod
    def reply(self, request: ChatRequest) -> ChatReply: ...

    def reply_batch(self, requests: Sequence[ChatRequest]) -> list[ChatReply]:
        return [self.reply(request) for request in requests]

    def describe(self) -> JsonObject:
        """What a run should record, never a key."""
        return {}


class Predictor(ABC, Generic[ItemT, PredictionT]):
    """One model at work on one benchmark. Keep construction cheap: it also serves `--dry-run`."""

    threads: int = 1  # batches in flight at once in this process, for models that wait on a server
    # Needs only a CPU and no shared state, so workers may each make their own.
    distributable: bool = False
    # With several threads, a scene's first batch is answered before its others are sent.
    first_batch_alone: bool = False
    # Settings that it does not obey, so that a change to one is refused.
    ignores: Collection[str] = ()
    # Limits on the pictures of a model that looks at none; they cost a warning.
    needless: Collection[str] = ()
    reads_truth: bool = True  # its answers may depend on `answers.jsonl` or `private/`

    def in_order(self, rows: IntArray) -> Sequence[list[int]] | None:
        """The benchmark's rows in parts, for a model that must meet them in another order than scene by scene."""
        return None

    def batches(self, items: Sequence[ItemT]) -> Iterable[Sequence[ItemT]]:
        """Cut the unanswered items of one scene into units of work."""
        return [items]

    @abstractmethod
    def predict(self, items: Sequence[ItemT]) -> Iterator[PredictionT]:
        """Yield one prediction per item. If this raises, the rest of the batch is recorded as failed."""

    def check(self, items: Sequence[ItemT]) -> dict[str, int]:
        """Called for every scene before anything is asked: raise if its items cannot be put to this model.

        Returns the work that they would take, for `--dry-run`, such as {"requests": 12, "images": 384}.
        """
        return {}

    def idle_settings(self) -> dict[str, str]:
        """Called after `check`: each setting that these items give nothing to act on, and why."""
        return {}

    def amendment(self, stored: Iterable[PredictionT]) -> Amendment[PredictionT] | None:
        """Called when asking ends or stops: how to rewrite each prediction, in the light of them all."""
        return None

    def describe(self) -> JsonObject:
        """For `run.json`, read before and after the run: `prompt`, `frames`, and any notes."""
        return {}
