"""A chat model behind a cache of its whole replies."""

import hashlib
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scenegauge.benchmark.predictor import ChatModel, ChatReply, ChatRequest, ModelSpec, RunSettings
from scenegauge.core.errors import InputError, ScenegaugeError, StopRun
from scenegauge.core.jsonio import read_typed, write_json
from scenegauge.core.seeding import digest_of
from scenegauge.models import load_chat_model
from scenegauge.models.model_files import is_on_disk, model_digests


class CachedChat:
    """The model is loaded at the first miss, so work from the cache needs neither key nor server."""

    def __init__(
        self, spec: ModelSpec, settings: RunSettings, cache: Path | None, seed: int = 0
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
        if not self.cache:
            return None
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
        return self.cache / key[:2] / f"{key}.json"

    def cached(self, request: ChatRequest) -> ChatReply | None:
        entry = self._entry(request)
        if entry and entry.is_file():
            with suppress(InputError, KeyError):
                return ChatReply(read_typed(entry, dict[str, str])["text"])
        return None

    def fresh(self, request: ChatRequest) -> ChatReply:
        """Ask the model, and keep its reply if it is whole."""
        entry = self._entry(request)
        reply = self._loaded().reply(request)
        if entry and reply.status == "ok":
            write_json(entry, {"model": str(self.spec), "text": reply.text or ""})
        return reply
