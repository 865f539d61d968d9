"""The text that other tools store in place of a reply when a request fails."""

import re

_OPENING_CHARS = 300
_FAILURE = re.compile(
    # Marks of evaluation tools: lmms-eval, VLMEvalKit, and "[ERROR]" or "<API_TIMEOUT>" at large.
    r"[\[<$(]\s*(?:\w+[_ ])?(?:error|exception|fail(?:ed|ure)|timeout|timed out)\b"
    r"|(?!i |we )(?:\w+ ){1,3}failed(?! to)\b|failed after\b"
    r"|failed to (?:obtain|get|generate|fetch|load|decode|read|process|connect|call|parse|open)\b"
    # Exceptions: "Error: ...", "openai.RateLimitError(...)", "API error 503".
    r"|(?:\w+ ){0,3}[\w.]*(?:error|exception)(?: code| occurred)?\s*(?:[:(\[!]|\.?\Z|-? ?\d{3}\b)"
    r"|(?:sorry,? )?(?:an? (?:\w+ )?)?(?:error|exception) (?:occurred|in|while|during|calling|processing)\b"
    r"|traceback \(most recent call|cuda out of memory|\{\s*[\"']error[\"']\s*:\s*(?!null|none)\S"
    # What servers and clients say.
    r"|(?:\w+ ){0,2}(?:request|connection|call|inference|generation|read) (?:failed|timed out|refused|reset)\b"
    r"|(?:timeout|timed out)\b|rate limit|max(?:imum)? retries|quota exceeded|too many requests"
    r"|this model's maximum context|https?(?:connectionpool|(?:/[\d.]+| status)?:? \d{3}\b)"
    r"|status(?:[ _]code)?[:= ]+[45]\d\d\b|<!doctype html|<html"
    r"|[45]\d\d:? (?:unavailable|overloaded|invalid|permission|deadline|server|client)"
    r"|[45]\d\d:? (?:bad |unauthori|forbidden|not found|request |too many|internal |service |gateway |resource)"
    r"|(?:请求|调用|连接|推理|生成)(?:失败|超时|错误)|(?:错误|异常)(?:码|代码)?[:\uff1a]",
    re.IGNORECASE,
)
# A model that speaks of its own error has not failed.
_OF_AN_ESTIMATE = re.compile(
    r"\b(?:margin|estimat\w+|my|measurement|relative|with)\b[^:]*error", re.I
)


def is_failure_text(reply: str) -> bool:
    """Whether the text opens as a failure does. The numbers in it count retries, not chairs."""
    opening = reply.lstrip()[:_OPENING_CHARS]
    found = _FAILURE.match(opening)
    return found is not None and not _OF_AN_ESTIMATE.search(found[0])
