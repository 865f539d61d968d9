"""A chat model behind a cache, and finding the JSON in what it says."""

import hashlib
import json
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from scenegauge.benchmark.predictor import ChatModel, ChatRequest, ModelSpec
from scenegauge.benchmark.records import ReplyStatus
from scenegauge.core.errors import InputError, ScenegaugeError, StopRun
from scenegauge.core.jsonio import read_typed, write_json
from scenegauge.core.seeding import digest_of
from scenegauge.models import load_chat_model
from scenegauge.models.model_files import is_on_disk, model_digests
from scenegauge.suites.grounding.settings import SensorSettings

_MAX_JSON_STARTS = 200


class NoReply(ScenegaugeError):
    def __init__(self, status: ReplyStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def json_in(text: str, keys: Sequence[str]) -> Any:
    """The last JSON object in a reply that has one of `keys`, or a list of such objects; None if there is none."""
    found, resume = None, 0
    for count, start in enumerate(re.finditer(r'\{\s*"|\[\s*\{', text)):
        if count >= _MAX_JSON_STARTS:
            break
        if start.start() >= resume:
            with suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder().raw_decode(text, start.start())
                if any(key in (value[0] if isinstance(value, list) else value) for key in keys):
                    found = value
                    resume = end
    return found


class Chat:
    """The model is loaded at the first miss, so a run from the cache needs neither key nor server."""

    def __init__(
        self, spec: ModelSpec, settings: SensorSettings, cache: Path | None, seed: int = 0
    ) -> None:
        self.spec = spec
        self.settings = settings
        self.cache = cache
        self._seed = seed
        self.threads = 1
        if spec.kind == "openai":
            self.threads = settings.concurrency
        self._model: ChatModel | None = None
        self._lock = threading.Lock()

    def _loaded(self) -> ChatModel:
        with self._lock:
            if self._model is None:
                try:
                    self._model = load_chat_model(self.spec, self.settings)
                    self._model.seed = self._seed
                except ScenegaugeError as error:
                    raise StopRun(str(error)) from error
            return self._model

    @cached_property
    def _model_key(self) -> object:
        """A model on disk goes by its files, so that replies of other weights or code are never taken from a cache."""
        adapter = None
        if self.settings.adapter:
            adapter = ModelSpec("hf", self.settings.adapter)
        files = [model_digests(spec) for spec in (self.spec, adapter) if spec and is_on_disk(spec)]
        if files:
            return [str(self.spec), files]
        return str(self.spec)

    def _entry(self, request: ChatRequest) -> Path | None:
        settings = self.settings
        images = [hashlib.sha256(image).hexdigest() for image in request.images]
        decoding = (
            settings.temperature,
            settings.max_tokens,
            settings.request_fields,
            settings.adapter,
        )
        key = digest_of(
            self._model_key,
            settings.base_url,
            decoding,
            request.system,
            request.text,
            images,
            length=64,
        )
        if not self.cache:
            return None
        return self.cache / key[:2] / f"{key}.json"

    def ask(self, request: ChatRequest, keys: Sequence[str]) -> Any:
        """The reply's JSON, as `json_in` finds it. Only whole replies are cached."""
        entry = self._entry(request)
        if entry and entry.is_file():
            with suppress(InputError, KeyError):
                return json_in(read_typed(entry, dict[str, str])["text"], keys)
        if self.settings.offline:
            raise StopRun(
                f"offline is set, and the cache {self.cache} has no reply of {self.spec} to this request"
            )
        reply = self._loaded().reply(request)
        value = json_in(reply.text or "", keys)
        if reply.status != "ok" and (reply.status != "cut_off" or value is None):
            raise NoReply(
                reply.status,
                reply.error or f"the reply of {self.spec} was {reply.status.replace('_', ' ')}",
            )
        if entry and reply.status == "ok":
            write_json(entry, {"model": str(self.spec), "text": reply.text or ""})
        return value
