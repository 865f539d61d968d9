"""What the frozen vision part makes of frames, computed for one frame at a time."""

import hashlib
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from scenegauge.models.families import LLAMA, SMOLVLM, SMOLVLM_2
from scenegauge.models.vlm.loading import LoadedModel
from scenegauge.models.vlm.preprocessing import Tensors

_PIXELS_OF = {"image": "pixel_values", "video": "pixel_values_videos"}
_LLAMA_INPUTS = ("pixel_values", "aspect_ratio_ids", "aspect_ratio_mask")


@dataclass(frozen=True)
class VisionFeatures:
    """Of one frame or tile, or of a video whose frames the model encodes together."""

    modality: str
    # (tokens, width) each: what takes the place of the tokens, then what deeper layers add to them.
    layers: list[torch.Tensor]
    is_listed: bool  # the model wants a list with a tensor for each picture

    @property
    def size_bytes(self) -> int:
        return sum(layer.nbytes for layer in self.layers)


@dataclass(frozen=True)
class EncoderPiece:
    """The encoder's arguments for one `VisionFeatures`."""

    modality: str
    arguments: Tensors

    def key(self) -> str:
        digest = hashlib.sha256(self.modality.encode())
        for name, value in sorted(self.arguments.items()):
            digest.update(f"{name}{tuple(value.shape)}".encode())
            digest.update(value.contiguous().numpy().data)
        return digest.hexdigest()


def _encoder(loaded: LoadedModel, modality: str) -> Any:
    return getattr(loaded.model.base_model, f"get_{modality}_features")


def _encoder_arguments(loaded: LoadedModel, modality: str, inputs: Tensors) -> Tensors:
    if loaded.family is LLAMA:
        return {name: inputs[name] for name in _LLAMA_INPUTS}
    wanted = inspect.signature(_encoder(loaded, modality)).parameters
    return {name: value for name, value in inputs.items() if name in wanted}


def _each_picture(loaded: LoadedModel, arguments: Tensors) -> Iterator[Tensors]:
    pixels = arguments["pixel_values"]
    if "image_grid_thw" in arguments:  # Qwen: the patches of all pictures in one row
        grids = arguments["image_grid_thw"]
        for patches, grid in zip(pixels.split(grids.prod(1).tolist()), grids, strict=True):
            yield {"pixel_values": patches, "image_grid_thw": grid[None]}
    elif loaded.family in (SMOLVLM, SMOLVLM_2, LLAMA):  # (1, pictures, ...)
        for at in range(pixels.shape[1]):
            yield {name: value[:, at : at + 1] for name, value in arguments.items()}
    else:
        # OneVision reads from the prompt's count of pictures whether they were tiled.
        for at in range(len(pixels)):
            yield {
                name: value if name == "batch_num_images" else value[at : at + 1]
                for name, value in arguments.items()
            }


def pieces_of(loaded: LoadedModel, inputs: Tensors) -> list[EncoderPiece]:
    """`inputs` are a known family's, for one prompt."""
    if "pixel_values_videos" in inputs:
        return [EncoderPiece("video", _encoder_arguments(loaded, "video", inputs))]
    arguments = _encoder_arguments(loaded, "image", inputs)
    return [EncoderPiece("image", each) for each in _each_picture(loaded, arguments)]


def on_device(model: Any, inputs: Tensors) -> Tensors:
    """Only pixels take the model's number type: times would lose their digits."""
    moved = {}
    for name, value in inputs.items():
        if isinstance(value, torch.Tensor):
            value = value.to(model.device)
            if "pixel" in name and value.is_floating_point():
                value = value.to(model.dtype)
        moved[name] = value
    return moved


def _rows(values: torch.Tensor | Sequence[torch.Tensor]) -> torch.Tensor:
    if isinstance(values, torch.Tensor):
        values = [values]
    return torch.cat([each.reshape(-1, each.shape[-1]) for each in values]).cpu()


@torch.no_grad()
def features_of(loaded: LoadedModel, piece: EncoderPiece) -> VisionFeatures:
    arguments = on_device(loaded.model, piece.arguments)
    if loaded.family is LLAMA:
        base = loaded.model.base_model
        states = base.multi_modal_projector(base.vision_model(**arguments).last_hidden_state)
        return VisionFeatures(piece.modality, [_rows(states)], is_listed=False)
    output = _encoder(loaded, piece.modality)(**arguments, return_dict=True)
    layers = [output.pooler_output, *(output.get("deepstack_features") or ())]
    is_listed = not isinstance(output.pooler_output, torch.Tensor)
    return VisionFeatures(piece.modality, list(map(_rows, layers)), is_listed)


def as_arguments(loaded: LoadedModel, features: Sequence[VisionFeatures]) -> Tensors:
    """What a model takes in place of the pixels. `features` are in the order of their tokens."""
    device = loaded.model.device
    joined = [
        torch.cat(layer).to(device)
        for layer in zip(*(each.layers for each in features), strict=True)
    ]
    if loaded.family is LLAMA:
        return {"cross_attention_states": joined[0]}
    output = _vision_output(joined, features[0].is_listed)
    return {"mm_encoder_outputs": {features[0].modality: output}}


def _vision_output(layers: Sequence[torch.Tensor], is_listed: bool) -> Any:
    from transformers.modeling_outputs import BaseModelOutputWithPooling

    pooled, *deeper = layers
    output = BaseModelOutputWithPooling(pooler_output=[pooled] if is_listed else pooled[None])
    output.deepstack_features = [[layer] for layer in deeper]
    return output


def takes_encoded_frames(loaded: LoadedModel) -> bool:
    if loaded.family is not None:
        return True
    return "mm_encoder_outputs" in inspect.signature(loaded.model.forward).parameters


@torch.no_grad()
def encoded_whole(loaded: LoadedModel, inputs: Tensors) -> Tensors:
    """For an unknown family: its encoder's whole output in place of the pixels, as `generate` makes it."""
    outputs = {}
    for modality, pixels in _PIXELS_OF.items():
        if pixels in inputs:
            arguments = on_device(loaded.model, _encoder_arguments(loaded, modality, inputs))
            outputs[modality] = _encoder(loaded, modality)(**arguments, return_dict=True)
    return {"mm_encoder_outputs": outputs}
