"""One request to a service, with bounded retries: a reply, a failure, or the end of the run."""

from dataclasses import dataclass, replace
from typing import Literal

import httpx

from scenegauge.benchmark.predictor import ChatReply, ChatRequest, RunSettings
from scenegauge.core.jsonio import JsonObject
from scenegauge.models.chat_protocol import BrokenOff, reply_of
from scenegauge.models.remote.budget import Overflow, is_spent, is_too_small, overflow_of
from scenegauge.models.remote.connection import Connection, OversizedReply
from scenegauge.models.remote.request_body import RequestBody
from scenegauge.models.remote.server_errors import ServerError, error_of
from scenegauge.models.remote.traffic import RequestTraffic
from scenegauge.models.remote.video_fields import AS_IMAGES

FailureKind = Literal[
    "passing", "unreachable", "rejected", "oversized", "budget_spent", "budget_too_small"
]


@dataclass(frozen=True, slots=True)
class Failure:
    kind: FailureKind
    cause: str  # safe to store
    wait_s: float | None = None
    overflow: Overflow | None = None

    @property
    def may_pass(self) -> bool:
        return self.kind in ("passing", "unreachable")


def _lasting_failure(error: ServerError, cause: str) -> Failure | None:
    """A complaint about the request's size or budget."""
    if is_spent(error):
        return Failure("budget_spent", cause)
    if overflow := overflow_of(error):
        return Failure("rejected", cause, overflow=overflow)
    if is_too_small(error):
        return Failure("budget_too_small", cause)
    return None


class Service:
    def __init__(self, name: str, settings: RunSettings) -> None:
        self._retries = settings.retries
        self._connection = Connection(settings)
        self.address = self._connection.address
        self.body = RequestBody(name, settings, self._connection.is_openai)
        self.traffic = RequestTraffic(self.address)
        self._heard_from = False
        self._has_answered = False

    def _cleaned(self, reply: ChatReply) -> ChatReply:
        safe = self._connection.safe
        return replace(
            reply, error=reply.error and safe(reply.error), note=reply.note and safe(reply.note)
        )

    def _after_error(self, error: ServerError, sent: JsonObject) -> ChatReply | Failure | None:
        """None if the request has been adapted, and is to be sent again."""
        cause = f"HTTP {error.status}: {self._connection.safe(error.message)}"
        complaint = error.message.lower()
        if error.is_refusal:
            return ChatReply(None, "refused", cause)
        if error.is_daily_quota:
            raise self.traffic.stop(f"the daily quota is used up ({cause})")
        if error.stops_every_request:
            if "video" in complaint:
                cause += f"; {AS_IMAGES}"
            raise self.traffic.stop(cause)
        if self.body.drops_processor_fields(sent, complaint):
            return None
        if error.may_pass:
            self.traffic.heed(error.wait_s, cause)
            return Failure("passing", cause, error.wait_s)
        if failure := _lasting_failure(error, cause):
            return failure
        if self.body.adapts(sent, complaint):
            return None
        # A model that takes no video is often "not supported", and has a cure of its own.
        if not self._has_answered and error.blames_setup and "video" not in complaint:
            raise self.traffic.stop(cause)
        return Failure("rejected", cause)

    def send(self, body: JsonObject) -> ChatReply | Failure | None:
        """One try. None if the server refused a field, which later bodies leave out."""
        self.traffic.wait_for_turn()
        safe = self._connection.safe
        try:
            response, data = self._connection.post(body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause = f"cannot connect ({safe(str(error))})"
            if not self._heard_from:
                raise self.traffic.stop(cause) from None
            return Failure("unreachable", cause)
        except OversizedReply as error:
            self._heard_from = True
            return Failure("oversized", str(error))
        except httpx.HTTPError as error:
            self._heard_from = True
            return Failure("passing", f"{type(error).__name__}: {safe(str(error))}")
        self._heard_from = True
        if response.is_success:
            reply = reply_of(data)
            if isinstance(reply, BrokenOff):
                cause = f"the server broke the reply off (finish_reason {safe(reply.reason)})"
                return Failure("passing", cause)
            if reply is not None:
                self._has_answered = True
                return self._cleaned(reply)
        return self._after_error(error_of(response.status_code, response.headers, data), body)

    def ask_once(self, request: ChatRequest, budget: int) -> ChatReply | Failure:
        while (outcome := self.send(self.body.of(request, budget))) is None:
            pass
        return outcome

    def ask(self, request: ChatRequest, budget: int) -> ChatReply | Failure:
        outcome = self.ask_once(request, budget)
        tries = 1
        while isinstance(outcome, Failure) and outcome.may_pass and tries <= self._retries:
            self.traffic.back_off(tries, outcome.wait_s)
            outcome = self.ask_once(request, budget)
            tries += 1
        if isinstance(outcome, ChatReply) or not outcome.may_pass:
            return outcome
        if outcome.kind == "unreachable":
            raise self.traffic.stop(outcome.cause)
        if tries == 1:
            return replace(outcome, cause=f"{outcome.cause} (1 try)")
        return replace(outcome, cause=f"{outcome.cause} ({tries} tries)")
