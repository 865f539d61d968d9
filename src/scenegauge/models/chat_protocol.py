"""The messages of OpenAI-compatible chat completions, and what each response means."""

import base64
import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from functools import lru_cache

from msgspec import Raw

from scenegauge.benchmark.predictor import ChatReply, ChatRequest
from scenegauge.core.jsonio import JsonObject

REFUSAL_CODES = frozenset({"content_policy_violation", "content_filter", "invalid_prompt"})
_TAG = r"(?:seed:)?(?:think|thinking|thought)"
_OPENS = rf"<{_TAG}>|\[THINK\]|\u25c1think\u25b7|<\|begin_of_thought\|>|<\|channel\|>analysis"
_CLOSES = (
    rf"</{_TAG}>|\[/THINK\]|\u25c1/think\u25b7|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
)
# Some chat templates put the opening mark into the prompt, so a reply may hold only the closing one.
_THOUGHTS = re.compile(
    rf"(?:{_OPENS})(.*?)(?:{_CLOSES}|\Z)|\A((?:(?!{_OPENS}).)*?)(?:{_CLOSES})", re.DOTALL | re.I
)


@dataclass(frozen=True)
class ServerError:
    message: str
    codes: frozenset[str] = frozenset()


@lru_cache(maxsize=256)
def _image_part(data: bytes) -> Raw:
    """Encoded once, since a scene's questions share their frames."""
    kind = b"jpeg"
    if data.startswith(b"\x89PNG"):
        kind = b"png"
    return Raw(
        b'{"type":"image_url","image_url":{"url":"data:image/%s;base64,%s"}}'
        % (kind, base64.b64encode(data))
    )


def messages_of(request: ChatRequest) -> list[JsonObject]:
    parts = map(_image_part, request.images)
    system = []
    if request.system:
        system = [{"role": "system", "content": request.system}]
    return [*system, {"role": "user", "content": [*parts, {"type": "text", "text": request.text}]}]


def apart_from_thoughts(text: str) -> tuple[str, str | None]:
    """The answer and the reasoning of a reply with `<think>` tags or their like."""
    thoughts = [(match[1] or match[2] or "").strip() for match in _THOUGHTS.finditer(text)]
    if thoughts:
        return (_THOUGHTS.sub("", text).strip(), "\n".join(thoughts))
    return (text, None)


def parse_body(body: bytes) -> object:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def error_of(body: bytes) -> ServerError:
    """The server's own words, from any of the usual shapes or from a body that is not JSON."""
    value = parse_body(body)
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("error") or value.get("detail") or value
    if isinstance(value, dict) and value.get("message"):
        return ServerError(
            str(value["message"]),
            frozenset(str(value.get(key)) for key in ("code", "type", "param")),
        )
    return ServerError(value if isinstance(value, str) else body[:2000].decode(errors="replace"))


def _table(value: object) -> JsonObject:
    if not isinstance(value, dict):
        return {}
    return value


def _text(value: object) -> str | None:
    if isinstance(value, list):
        value = "".join(
            str(part.get("text", ""))
            for part in map(_table, value)
            if part.get("type", "text") == "text"
        )
    # A lone surrogate is valid in JSON and cannot be written as UTF-8.
    if not isinstance(value, str):
        return None
    return value.encode(errors="replace").decode()


def _token_count(usage: JsonObject, key: str) -> int | None:
    count = usage.get(key)
    if type(count) is not int:
        return None
    return count


def _reply_in(choice: JsonObject) -> ChatReply:
    message = _table(choice.get("message"))
    ending = choice.get("finish_reason")
    text = _text(message.get("content"))
    thoughts = None
    if text is not None:
        text, thoughts = apart_from_thoughts(text)
    thoughts = (
        _text(message.get("reasoning")) or _text(message.get("reasoning_content")) or thoughts
    )
    if message.get("refusal") or ending == "content_filter":
        return ChatReply(
            None, "refused", _text(message.get("refusal")) or "content_filter", thoughts
        )
    if ending == "length":
        return ChatReply(text, "cut_off", None, thoughts)
    if text is None:
        return ChatReply(
            None, "failed", f"the reply has no content (finish_reason {ending})", thoughts
        )
    return ChatReply(text, "ok", None, thoughts)


def reply_of(body: bytes) -> ChatReply | None:
    """The reply in a successful response; None if the body is no chat completion."""
    whole = _table(parse_body(body))
    choices = whole.get("choices")
    if whole.get("error") or not isinstance(choices, list) or not choices:
        return None
    choice = _table(choices[0])
    if choice.get("finish_reason") == "error" or choice.get("error"):
        return None
    usage = _table(whole.get("usage"))
    return replace(
        _reply_in(choice),
        input_tokens=_token_count(usage, "prompt_tokens"),
        output_tokens=_token_count(usage, "completion_tokens"),
    )


def wait_asked_s(headers: Mapping[str, str]) -> float | None:
    """`retry-after-ms`, then `Retry-After` in seconds or as a date."""
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            wait_s = float(headers.get(name, "")) * unit_s
        except ValueError:
            continue
        if math.isfinite(wait_s):
            return max(0.0, wait_s)
    try:
        return max(
            0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
        )
    except ValueError:
        return None
