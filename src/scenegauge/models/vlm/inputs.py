"""From a request to what a model takes, with each frame through the vision part once."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import torch

from scenegauge.benchmark.predictor import ChatRequest
from scenegauge.core.errors import StopRun
from scenegauge.models.vlm.feature_stores import FeatureStore
from scenegauge.models.vlm.features import (
    EncoderPiece,
    VisionFeatures,
    as_arguments,
    encoded_whole,
    features_of,
    on_device,
    pieces_of,
)
from scenegauge.models.vlm.loading import LoadedModel
from scenegauge.models.vlm.preprocessing import (
    PreparedFrames,
    Tensors,
    decoded_frames,
    frames_key,
    is_pixels,
    processed,
)
from scenegauge.models.vlm.templating import templated


@dataclass(frozen=True)
class ModelInput:
    """One prompt. Every tensor has a batch axis of one."""

    text: str  # in its template
    frames: bytes  # equal for the same frames; empty for none
    per_token: Tensors
    others: Tensors  # such as the frames' grids, and their pixels where there are no `features`
    features: Sequence[VisionFeatures] = ()

    @property
    def ids(self) -> torch.Tensor:
        ids: torch.Tensor = self.per_token["input_ids"][0]
        return ids

    def __len__(self) -> int:
        return len(self.ids)

    def batch_kind(self) -> Hashable:
        """Equal for prompts that can go through the model together."""
        if not all(isinstance(value, torch.Tensor) for value in self.others.values()):
            return id(self)
        per_token = [(name, value.shape[2:]) for name, value in self.per_token.items()]
        others = [(name, value.shape[1:]) for name, value in self.others.items()]
        return (*per_token, *others, *{each.modality for each in self.features})


def padded(values: torch.Tensor, at: int, count: int) -> torch.Tensor:
    """(1, tokens, ...) with copies of its last token put in at `at`.

    A pad token would be new to a penalty on repeats, and so could change a reply.
    """
    filling = values[:, -1:].expand(1, count, *values.shape[2:])
    return torch.cat([values[:, :at], filling, values[:, at:]], dim=1)


def per_token_batch(prompts: Sequence[ModelInput], pad_at: int | None) -> Tensors:
    """Padded at that position, with a mask; or with None at the end, where no token looks."""
    longest = max(map(len, prompts))
    rows: dict[str, list[torch.Tensor]] = {}
    for prompt in prompts:
        lacking = longest - len(prompt)
        at = len(prompt) if pad_at is None else pad_at
        for name, values in prompt.per_token.items():
            rows.setdefault(name, []).append(padded(values, at, lacking))
        if pad_at is not None:
            mask = torch.ones(1, longest, dtype=torch.long)
            mask[0, at : at + lacking] = 0
            rows.setdefault("attention_mask", []).append(mask)
    return {name: torch.cat(each) for name, each in rows.items()}


def frame_arguments(loaded: LoadedModel, prompts: Sequence[ModelInput]) -> Tensors:
    """All but what goes token by token. The prompts are of one `batch_kind`."""
    arguments = dict(prompts[0].others)
    if len(prompts) > 1:
        arguments = {name: torch.cat([each.others[name] for each in prompts]) for name in arguments}
    features = [each for prompt in prompts for each in prompt.features]
    if features:
        arguments |= as_arguments(loaded, features)
    return arguments


def batch_of(loaded: LoadedModel, prompts: Sequence[ModelInput], pad_at: int | None) -> Tensors:
    arguments = per_token_batch(prompts, pad_at) | frame_arguments(loaded, prompts)
    return on_device(loaded.model, arguments)


def check_context(loaded: LoadedModel, request: ChatRequest, tokens: int) -> None:
    context = loaded.context_tokens
    if context is None or tokens < context:
        return
    cures = []
    if loaded.tiling.is_on:
        cures.append("leave out image_splitting")
    if len(request.images) > 1:
        cures.append("show fewer --frames")
        if loaded.family and loaded.family.takes_video and not request.as_video:
            cures.append("--set media=video")
    if request.images:
        cures.append("give a smaller --image-size if the model's tokens follow the size")
    cure = ", or ".join(cures) or "shorten the prompt"
    raise StopRun(
        f"a prompt with {len(request.images)} frames has {tokens:,} tokens, but the context of "
        f"{loaded.name} holds {context:,}, the reply included; {cure}"
    )


def _split(inputs: Tensors) -> tuple[Tensors, Tensors]:
    """What goes token by token, and the rest."""
    shape = inputs["input_ids"].shape
    per_token = {}
    others = {}
    for name, value in inputs.items():
        if name == "attention_mask":
            continue
        is_per_token = name.endswith(("input_ids", "type_ids", "attention_mask"))
        if is_per_token and not is_pixels(name) and value.shape[:2] == shape:
            per_token[name] = value
        else:
            others[name] = value
    return per_token, others


@dataclass
class _SeenFrames:
    prepared: PreparedFrames  # without its pixels
    pieces: list[str]  # the keys of its features


@dataclass
class _LastFrames:
    key: bytes = b""
    features: list[VisionFeatures] = field(default_factory=list)
    whole: Tensors = field(default_factory=dict)  # an unknown family's


class InputMaker:
    """Without a `store`, every prompt keeps its pixels. `remembered` counts sets of frames."""

    def __init__(self, loaded: LoadedModel, store: FeatureStore | None, remembered: int) -> None:
        self._loaded = loaded
        self._store = store
        self._remembered = remembered
        self._seen: OrderedDict[bytes, _SeenFrames] = OrderedDict()
        self._last = _LastFrames()

    def _tokenised(self, request: ChatRequest, text: str, frames: PreparedFrames) -> Tensors:
        inputs = processed(self._loaded, request, text, frames)
        check_context(self._loaded, request, inputs["input_ids"].shape[1])
        return inputs

    def _features(self, store: FeatureStore, key: str, piece: EncoderPiece) -> VisionFeatures:
        features = store.get(key)
        if features is None:
            features = features_of(self._loaded, piece)
            store.put(key, features)
        return features

    def _recalled(self, store: FeatureStore, key: bytes) -> bool:
        """Make these frames the last ones, if all their features are still at hand."""
        if key not in self._seen:
            return False
        self._seen.move_to_end(key)
        if self._last.key == key:
            return True
        pieces = self._seen[key].pieces
        features = [each for each in map(store.get, pieces) if each is not None]
        if len(features) < len(pieces):
            return False
        self._last = _LastFrames(key, features)
        return True

    def _of_known_family(
        self, store: FeatureStore, request: ChatRequest, text: str, key: bytes
    ) -> Tensors:
        if self._recalled(store, key):
            return self._tokenised(request, text, self._seen[key].prepared)
        self._last = _LastFrames()
        frames = decoded_frames(self._loaded, request)
        inputs = self._tokenised(request, text, frames)
        pieces = [(piece.key(), piece) for piece in pieces_of(self._loaded, inputs)]
        self._last = _LastFrames(key, [self._features(store, *each) for each in pieces])
        frames.forget_pixels()
        self._seen[key] = _SeenFrames(frames, [name for name, _ in pieces])
        if len(self._seen) > self._remembered:
            self._seen.popitem(last=False)
        return inputs

    def _of_unknown_family(self, request: ChatRequest, text: str, key: bytes) -> Tensors:
        inputs = self._tokenised(request, text, decoded_frames(self._loaded, request))
        if self._last.key != key:
            self._last = _LastFrames(key, whole=encoded_whole(self._loaded, inputs))
        return inputs | self._last.whole

    def make(self, request: ChatRequest, answer: str | None = None) -> ModelInput:
        """The prompt, followed by `answer` if there is one."""
        text = templated(self._loaded.processor, request, answer)
        key = frames_key(request) if request.images else b""
        if self._store is None or not request.images:
            inputs = self._tokenised(request, text, decoded_frames(self._loaded, request))
            return ModelInput(text, key, *_split(inputs))
        if self._loaded.family is None:
            inputs = self._of_unknown_family(request, text, key)
        else:
            inputs = self._of_known_family(self._store, request, text, key)
        kept = {name: value for name, value in inputs.items() if not is_pixels(name)}
        return ModelInput(text, key, *_split(kept), self._last.features)
