"""`hf:NAME_OR_FOLDER`: a transformers image-text model, on CPU or GPU."""

import io
import zlib
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import PIL.Image

from scenegauge.benchmark.predictor import ChatModel, ChatReply, ChatRequest, RunSettings
from scenegauge.core.errors import ScenegaugeError, StopRun, describe
from scenegauge.core.extras import require
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.seeding import digest_of
from scenegauge.models.chat_protocol import apart_from_thoughts
from scenegauge.models.devices import pick_device

DEFAULT_MAX_TOKENS = 256


def loading_error(name: str, error: Exception) -> StopRun:
    """A hub's refusal surfaces as a connection problem, with the real status in its cause."""
    root: BaseException = error
    while root.__cause__ is not None:
        root = root.__cause__
    cause = " ".join(describe(error).split())[:400]
    if "trust_remote_code" in str(error):
        cause = "it brings code of its own; read that code, then allow it with --trust-remote-code"
    elif root is not error:
        cause += f" ({' '.join(str(root).split())[:200]})"
    return StopRun(f"{name} cannot be loaded: {cause}")


def load_pretrained(name: str, settings: RunSettings, spread: bool = False) -> tuple[Any, Any]:
    """The processor and the model. `spread` lets a large model take several GPUs."""
    transformers = require("transformers", "torch")
    device = pick_device(settings.device)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if settings.dtype == "auto" and device == "cpu":
        dtype = "float32"
    else:
        dtype = settings.dtype
    trust = settings.trust_remote_code
    try:
        processor = transformers.AutoProcessor.from_pretrained(name, trust_remote_code=trust)
        model = transformers.AutoModelForImageTextToText.from_pretrained(
            name,
            dtype=dtype,
            device_map="auto"
            if spread and settings.device == "auto" and device == "cuda"
            else device,
            trust_remote_code=trust,
        )
    except Exception as error:
        raise loading_error(name, error) from error
    if hasattr(getattr(processor, "image_processor", None), "do_image_splitting"):
        processor.image_processor.do_image_splitting = settings.image_splitting
    processor.tokenizer.padding_side = "left"
    if processor.tokenizer.pad_token is None:
        processor.tokenizer.pad_token = processor.tokenizer.eos_token
    return processor, model


def conversation_of(request: ChatRequest) -> list[JsonObject]:
    images = [
        {"type": "image", "image": PIL.Image.open(io.BytesIO(data)).convert("RGB")}
        for data in request.images
    ]
    system = []
    if request.system:
        system = [{"role": "system", "content": [{"type": "text", "text": request.system}]}]
    return [*system, {"role": "user", "content": [*images, {"type": "text", "text": request.text}]}]


def tokenised(
    processor: Any, model: Any, conversations: list[list[JsonObject]], to_answer: bool
) -> Any:
    batch = processor.apply_chat_template(
        conversations,
        add_generation_prompt=to_answer,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
        processor_kwargs={"padding": True},
    )
    return batch.to(model.device, dtype=model.dtype)


class LocalModel(ChatModel):
    def __init__(self, name: str, adapter: str | None, settings: RunSettings) -> None:
        for module in ("torch", "transformers", *(["peft"] if adapter else [])):
            if find_spec(module) is None:
                require(module, "torch")
        self._name = name
        self._adapter = adapter
        self._settings = settings
        self._budget = settings.max_tokens or DEFAULT_MAX_TOKENS
        self.batch_size = settings.batch_size

    def describe(self) -> JsonObject:
        return {"decoding": {"temperature": self._settings.temperature, "max_tokens": self._budget}}

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        try:
            processor, model = load_pretrained(self._name, self._settings, spread=True)
            if self._adapter:
                model = require("peft", "torch").PeftModel.from_pretrained(model, self._adapter)
        except ScenegaugeError as error:
            raise StopRun(str(error)) from error
        except Exception as error:
            raise loading_error(str(self._adapter), error) from error
        return processor, model.eval()

    def reply(self, request: ChatRequest) -> ChatReply:
        return self.reply_batch([request])[0]

    def reply_batch(self, requests: Sequence[ChatRequest]) -> list[ChatReply]:
        processor, model = self._loaded
        torch = require("torch", "torch")
        temperature = self._settings.temperature
        decoding: JsonObject = {} if temperature is None else {"do_sample": temperature > 0}
        if temperature:
            decoding["temperature"] = temperature
        try:
            batch = tokenised(
                processor, model, [conversation_of(request) for request in requests], to_answer=True
            )
            # Keyed by what is asked, so that a resumed run samples as an unbroken one does.
            asked = [
                (request.text, [zlib.crc32(image) for image in request.images])
                for request in requests
            ]
            torch.manual_seed(int(digest_of(self.seed, asked), 16))
            with torch.inference_mode():
                tokens = model.generate(**batch, max_new_tokens=self._budget, **decoding)
        except Exception as error:
            if len(requests) > 1:  # one item, or the batch's size, may be the cause
                return [self.reply(request) for request in requests]
            return [ChatReply(None, "failed", describe(error))]
        endings = model.generation_config.eos_token_id
        stops = {
            *(endings if isinstance(endings, list) else [endings]),
            processor.tokenizer.eos_token_id,
        }
        replies = []
        for row, mask in zip(
            tokens[:, batch["input_ids"].shape[1] :].tolist(), batch["attention_mask"], strict=True
        ):
            length = next(
                (position + 1 for position, token in enumerate(row) if token in stops), None
            )
            text, thoughts = apart_from_thoughts(
                processor.decode(row[:length], skip_special_tokens=True)
            )
            counts = int(mask.sum()), length or len(row)
            replies.append(
                ChatReply(text.strip(), "ok" if length else "cut_off", None, thoughts, *counts)
            )
        return replies
