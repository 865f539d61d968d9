"""Finding the JSON in what a chat model says."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from scenegauge.benchmark.predictor import ChatRequest
from scenegauge.benchmark.records import ReplyStatus
from scenegauge.core.errors import ScenegaugeError, StopRun
from scenegauge.models.cached_chat import CachedChat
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


class Chat(CachedChat):
    settings: SensorSettings

    def ask(self, request: ChatRequest, keys: Sequence[str]) -> Any:
        """The reply's JSON, as `json_in` finds it."""
        reply = self.cached(request)
        if reply is None and self.settings.offline:
            raise StopRun(
                f"offline is set, and the cache {self.cache} has no reply of {self.spec} to this request"
            )
        reply = reply or self.fresh(request)
        value = json_in(reply.text or "", keys)
        if reply.status != "ok" and (reply.status != "cut_off" or value is None):
            raise NoReply(
                reply.status,
                reply.error or f"the reply of {self.spec} was {reply.status.replace('_', ' ')}",
            )
        return value
