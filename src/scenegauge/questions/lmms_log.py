"""The sample logs of lmms-eval as predictions."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import JsonObject, read_records
from scenegauge.questions.records import Response

_FAILURE = "[LMMS_EVAL_REQUEST_FAILED"


def is_lmms_log(path: Path) -> bool:
    first = None
    if path.is_file():
        first = next(read_records(path), (0, None))[1]
    return (
        isinstance(first, dict)
        and "doc_id" in first
        and bool({"filtered_resps", "resps"} & first.keys())
    )


def _id_of(record: JsonObject) -> Any:
    """`doc_id` is only a row number, so the id comes from the document or from a metric's value."""
    tables = (each for each in (record.get("doc"), *record.values()) if isinstance(each, dict))
    return next((table["id"] for table in tables if isinstance(table.get("id"), str | int)), None)


def read_lmms_logs(paths: Sequence[Path]) -> Iterator[Response]:
    for path in paths:
        for place, record in read_records(path):
            name = None
            if isinstance(record, dict):
                name = _id_of(record)
            if name is None:
                raise InputError(
                    path, "the sample has no question id, in `doc` or in a metric's value", place
                )
            reply = record.get("filtered_resps", record.get("resps"))
            while isinstance(reply, list):
                if reply:
                    reply = reply[0]
                else:
                    reply = None
            if not isinstance(reply, str) or reply.lstrip().startswith(_FAILURE):
                yield Response(id=str(name), status="failed", error=str(reply or "no reply"))
            else:
                yield Response(id=str(name), response=reply)
