"""`openai:NAME`: any OpenAI-compatible endpoint, with bounded retries."""

import os
import random
import re
import threading
import time
from dataclasses import dataclass, replace
from functools import cached_property

import httpx

from scenegauge.benchmark.predictor import ChatModel, ChatReply, ChatRequest, RunSettings
from scenegauge.core.errors import ScenegaugeError, StopRun
from scenegauge.core.jsonio import JsonObject, encode
from scenegauge.core.limits import MEGABYTE
from scenegauge.core.notices import warn
from scenegauge.models.chat_protocol import (
    REFUSAL_CODES,
    ServerError,
    error_of,
    messages_of,
    reply_of,
    wait_asked_s,
)

DEFAULT_URL = "https://api.openai.com/v1"
DEFAULT_MAX_TOKENS = 4096  # hidden reasoning spends the budget too
LONGEST_WAIT_S = 120.0
MAX_REPLY_BYTES = 32 * MEGABYTE
_BUDGET_FIELDS = ("max_tokens", "max_completion_tokens")
_STOPPING_STATUSES = frozenset({*range(300, 400), 401, 402, 403, 404, 405})
# Some servers answer 400 where others say 401 or 404.
_WRONG_SETUP = re.compile(
    r"api[ _-]?key|pinned to|(invalid|unknown|unsupported|no such|not a valid) model"
    r"|model\b.{0,120}(not found|not exist|not available|not loaded|not supported|not valid)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Setback:
    """A try that may be repeated."""

    cause: str
    wait_s: float | None = None
    unreachable: bool = False


class Endpoint(ChatModel):
    def __init__(self, name: str, settings: RunSettings) -> None:
        self._name = name
        self._settings = settings
        self.concurrency = settings.concurrency
        given = settings.base_url or os.environ.get("OPENAI_BASE_URL") or DEFAULT_URL
        try:
            base = httpx.URL(given.strip())
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise ScenegaugeError("--base-url must be an address such as http://127.0.0.1:8000/v1")
        self._url = base.copy_with(
            path=base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        )
        self._address = str(self._url.copy_with(userinfo=b"", query=None))
        self._key = os.environ.get(settings.api_key_env, "").strip()
        self._is_openai = base.host == "api.openai.com" or base.host.endswith(".openai.azure.com")
        self._may_switch_field = settings.budget_field == "auto"
        self._budget_field: str = settings.budget_field
        if self._may_switch_field:
            self._budget_field = _BUDGET_FIELDS[self._is_openai]
        self._temperature = settings.temperature
        self._first = threading.Lock()
        self._heard_from = self._has_answered = False
        self._stopped: StopRun | None = None

    def describe(self) -> JsonObject:
        budget = self._settings.max_tokens or DEFAULT_MAX_TOKENS
        return {
            "endpoint": self._address,
            "decoding": {"temperature": self._temperature, "max_tokens": budget},
        }

    @cached_property
    def _client(self) -> httpx.Client:
        variable = self._settings.api_key_env
        if self._is_openai and not self._key:
            raise StopRun(f"set {variable} to your key, or give another endpoint with --base-url")
        if not (self._key.isascii() and self._key.isprintable()):
            raise StopRun(f"{variable} holds characters that no key has")
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        return httpx.Client(
            headers=headers,
            timeout=httpx.Timeout(
                self._settings.timeout_s, connect=min(self._settings.timeout_s, 20)
            ),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=self.concurrency),
            trust_env=self._url.host not in ("localhost", "127.0.0.1", "::1"),
        )

    def _safe(self, text: str) -> str:
        """A server's words, on one line and without the key, which some servers echo."""
        for secret in (self._key, self._url.password):
            if len(secret) >= 6:
                text = text.replace(secret, "[key]")
        return " ".join(text.split())[:500]

    def _stop(self, cause: str) -> StopRun:
        self._stopped = StopRun(
            f"{self._address}: {cause}. Answers so far are kept: mend that and run again"
        )
        return self._stopped

    def _post(self, body: JsonObject) -> tuple[httpx.Response, bytes]:
        deadline = time.monotonic() + self._settings.timeout_s
        data = bytearray()
        with self._client.stream("POST", self._url, content=encode(body)) as response:
            for part in response.iter_bytes():
                data += part
                if len(data) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the response did not end")
        return response, bytes(data)

    def _adapt(self, body: JsonObject, complaint: str) -> bool:
        """Give up a field that the model refuses. Returns whether the request is worth sending again."""
        if "temperature" in complaint and body.get("temperature") == 0:
            if self._temperature is not None:
                warn(
                    f"{self._name} refuses temperature 0, so its own default is used and decoding is not greedy"
                )
            self._temperature = None
            return True
        sent = next(name for name in _BUDGET_FIELDS if name in body)
        if sent != self._budget_field:
            return True
        if (
            self._may_switch_field
            and sent in complaint
            and re.search("support|unknown|unrecogni|extra|instead", complaint)
        ):
            self._budget_field = _BUDGET_FIELDS[sent == _BUDGET_FIELDS[0]]
            self._may_switch_field = False
            return True
        return False

    def _body(self, messages: list[JsonObject]) -> JsonObject:
        body: JsonObject = {"model": self._name, "messages": messages}
        body[self._budget_field] = self._settings.max_tokens or DEFAULT_MAX_TOKENS
        if self._temperature is not None:
            body["temperature"] = self._temperature
        return body

    def _try(self, messages: list[JsonObject]) -> ChatReply | _Setback:
        if self._stopped:
            raise self._stopped
        body = self._body(messages)
        try:
            response, data = self._post(body | self._settings.request_fields)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause = f"cannot connect ({self._safe(str(error))})"
            if not self._heard_from:
                raise self._stop(cause) from None
            return _Setback(cause, unreachable=True)
        except httpx.HTTPError as error:
            return _Setback(f"{type(error).__name__}: {self._safe(str(error))}")
        if response.is_success:
            reply = reply_of(data)
            if reply is not None:
                self._has_answered = True
                return reply
        return self._after_error(response, error_of(data), body) or self._try(messages)

    def _after_error(
        self, response: httpx.Response, problem: ServerError, body: JsonObject
    ) -> ChatReply | _Setback | None:
        """None if the request has been adapted, and is to be sent again."""
        status = response.status_code
        cause = f"HTTP {status}: {self._safe(problem.message)}"
        if status in _STOPPING_STATUSES or "insufficient_quota" in problem.codes:
            raise self._stop(cause)
        if problem.codes & REFUSAL_CODES:
            return ChatReply(None, "refused", cause)
        if status in (408, 409, 429) or status >= 500 or response.is_success:
            return _Setback(cause, wait_asked_s(response.headers))
        if self._adapt(body, problem.message.lower()):
            return None
        is_too_long = "context_length_exceeded" in problem.codes
        if not self._has_answered and not is_too_long and _WRONG_SETUP.search(problem.message):
            raise self._stop(cause)
        return ChatReply(None, "failed", cause)

    def _try_in_turn(self, messages: list[JsonObject]) -> ChatReply | _Setback:
        """The very first request goes alone, so that a wrong key, name or address costs one request."""
        if not self._heard_from:
            with self._first:
                if not self._heard_from:
                    outcome = self._try(messages)
                    self._heard_from = True
                    return outcome
        return self._try(messages)

    def reply(self, request: ChatRequest) -> ChatReply:
        messages = messages_of(request)
        tries = 0
        while isinstance(outcome := self._try_in_turn(messages), _Setback):
            tries += 1
            if outcome.wait_s is not None and outcome.wait_s > LONGEST_WAIT_S:
                return ChatReply(
                    None, "failed", f"{outcome.cause} (asked to wait {outcome.wait_s:.0f} s)"
                )
            if tries > self._settings.retries:
                if outcome.unreachable:
                    raise self._stop(outcome.cause)
                return ChatReply(
                    None, "failed", f"{outcome.cause} ({tries} {'try' if tries == 1 else 'tries'})"
                )
            backoff_s = min(8.0, 0.25 * 2**tries) * random.uniform(0.75, 1.0)
            time.sleep(backoff_s if outcome.wait_s is None else outcome.wait_s)
        return replace(outcome, error=outcome.error and self._safe(outcome.error))
