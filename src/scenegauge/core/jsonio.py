"""JSON and JSON lines: tolerant of how they were saved when read, strict and repeatable when written."""

import codecs
import io
import json
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath
from typing import IO, Any, ClassVar, Self, TypeVar, cast

import msgspec
import numpy as np

from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import InputError
from scenegauge.core.files import (
    as_utf8,
    decode_text,
    open_stream,
    read_bytes,
    read_head,
    read_text,
)
from scenegauge.core.limits import (
    MAX_FILE_BYTES,
    MAX_JSON_DEPTH,
    MAX_LINE_BYTES,
    MEGABYTE,
    spoken_size,
)

T = TypeVar("T")

JsonObject = dict[str, Any]  # as it stands in a file; a `JsonRecord` gives it a type

_BYTE_PLACE = re.compile(r" \(byte (\d+)\)")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_ESCAPE = re.compile(rb'\\[\\"]')


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, PurePath):
        return value.as_posix()
    raise NotImplementedError(f"{type(value).__name__} cannot be written as JSON")


_encoder = msgspec.json.Encoder(enc_hook=_plain)


def encode(value: object) -> bytes:
    """Strict JSON. NumPy values and paths are accepted; NaN and infinities become null."""
    return _encoder.encode(value)


def to_plain(value: object) -> Any:
    """`value` as dictionaries, lists, strings and numbers, exactly as it would be read back from JSON."""
    return msgspec.json.decode(encode(value))


def write_json(path: Path, value: object, indent: int = 2) -> None:
    data = encode(value)
    if indent:
        data = msgspec.json.format(data, indent=indent)
    write_bytes(path, data + b"\n")


def is_too_deep(data: bytes) -> bool:
    if data.count(b"[") + data.count(b"{") <= MAX_JSON_DEPTH:
        return False
    marks = np.frombuffer(_ESCAPE.sub(b"", data).translate(None, _NOT_STRUCTURE), np.uint8)
    depth, quotes = 0, 0
    for start in range(0, len(marks), 4 * MEGABYTE):
        part = marks[start : start + 4 * MEGABYTE]
        is_quote = part == ord('"')
        quotes_so_far = np.cumsum(is_quote, dtype=np.int32) + quotes
        brackets = part[~is_quote & (quotes_so_far % 2 == 0)]
        depths = depth + np.cumsum(
            np.where((brackets == ord("[")) | (brackets == ord("{")), 1, -1), dtype=np.int32
        )
        if len(depths) and depths.max() > MAX_JSON_DEPTH:
            return True
        if len(depths):
            depth = int(depths[-1])
        quotes = int(quotes_so_far[-1]) % 2
    return False


def is_strict_json(data: bytes) -> bool:
    """Python also writes `NaN`, `Infinity` and half a surrogate pair, which only its own parser reads."""
    return not (b"NaN" in data or b"Infinity" in data or b"\\ud" in data)


def _check_depth(data: bytes, path: Path | str, line: int | None) -> None:
    if is_too_deep(data):
        raise InputError(path, f"JSON is nested more than {MAX_JSON_DEPTH} levels deep", line)


def _parse_python_json(data: bytes, path: Path | str, line: int | None) -> Any:
    try:
        return json.loads(decode_text(data, path, line))
    except json.JSONDecodeError as error:
        raise InputError(
            path, f"not valid JSON: {error.msg} (column {error.colno})", line or error.lineno
        ) from None
    except ValueError as error:
        raise InputError(path, f"not valid JSON: {error}", line) from None


def parse_typed(data: bytes, kind: type[T], path: Path | str, line: int | None = None) -> T:
    """JSON from anywhere, checked against a msgspec type. Callers must check for floats that are not finite."""
    data = as_utf8(data, path).removesuffix(b"\x1a")
    if is_strict_json(data):
        return decode(data, kind, path, line)
    _check_depth(data, path, line)
    return convert(_parse_python_json(data, path, line), kind, path, line)


def parse_json(data: bytes, path: Path | str, line: int | None = None) -> Any:
    """The same without a type."""
    data = as_utf8(data, path)
    _check_depth(data, path, line)
    return parse_typed(data, object, path, line)


def read_json(path: Path, limit: int = MAX_FILE_BYTES) -> Any:
    return parse_json(read_bytes(path, limit), path)


def convert(value: object, kind: type[T], path: Path | str, place: str | int | None = None) -> T:
    """Check untyped JSON against a msgspec type. Numbers may be spelt as strings."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(path, explain(error), place) from None


class JsonRecord(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """The typed form of an open table, such as an answer's `evidence` or a manifest's `notes`.

    A field that has its default is not written, and keys that the record lacks are passed over.
    """

    stored_in: ClassVar[str] = "a record"  # for error messages

    @classmethod
    def of(cls, table: Mapping[str, object], place: str | None = None) -> Self:
        return convert(table, cls, cls.stored_in, place)

    def as_json(self) -> JsonObject:
        table: JsonObject = msgspec.to_builtins(self, enc_hook=_plain)
        return table


def explain(error: msgspec.ValidationError) -> str:
    """A validation message that leads with the field."""
    cause, _, field = str(error).partition(" - at `$")
    cause = cause[:1].lower() + cause[1:]
    if not field:
        return cause
    return f"field {field.strip('.`')}: {cause}"


@lru_cache(maxsize=256)
def _decoder(kind: Any) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(kind, strict=False)


def _malformed(error: Exception, data: bytes, path: Path | str, line: int | None) -> InputError:
    if not decode_text(data, path, line).strip():  # this raises for a broken character
        return InputError(path, "is empty, but JSON is needed", line)
    place = _BYTE_PLACE.search(str(error))
    if place:
        offset = int(place[1])
    else:
        offset = len(data.rstrip())
    column = offset - data.rfind(b"\n", 0, offset)
    cause = _BYTE_PLACE.sub("", str(error)).removeprefix("JSON is malformed: ")
    cause = cause.replace("Input data was truncated", "it is cut short")
    return InputError(
        path, f"not valid JSON: {cause} (column {column})", line or data.count(b"\n", 0, offset) + 1
    )


def decode(data: bytes, kind: type[T], path: Path | str, line: int | None = None) -> T:
    """Strict JSON in UTF-8, as scenegauge writes it."""
    try:
        return cast(T, _decoder(cast(Hashable, kind)).decode(data))
    except msgspec.ValidationError as error:
        raise InputError(path, explain(error), line) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _malformed(error, data, path, line) from None
    except RecursionError:
        raise InputError(
            path, f"JSON is nested more than {MAX_JSON_DEPTH} levels deep", line
        ) from None


def decode_each(
    lines: Sequence[bytes], kind: type[T], path: Path | str, numbers: Iterable[int]
) -> list[T]:
    """`decode` for many lines of a file."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return list(map(_decoder(cast(Hashable, kind)).decode, lines))
    # Once more, to name the line.
    return [
        decode(line, kind, path, int(number)) for line, number in zip(lines, numbers, strict=True)
    ]


def try_decode_lines(data: bytes, kind: type[T]) -> list[T] | None:
    """Quicker than `decode_each`, but it cannot name a bad line, so it gives None for one."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return _decoder(cast(Hashable, kind)).decode_lines(data)
    return None


def encode_lines(records: Iterable[object]) -> bytes:
    return _encoder.encode_lines(records)


def read_typed(path: Path, kind: type[T], limit: int = MAX_FILE_BYTES) -> T:
    return parse_typed(read_bytes(path, limit), kind, path)


def _lines_of(stream: IO[bytes], path: Path) -> Iterator[tuple[int, bytes]]:
    number = 0
    while line := stream.readline(MAX_LINE_BYTES + 1):
        if len(line) > MAX_LINE_BYTES:
            raise InputError(
                path, f"the line is longer than {spoken_size(MAX_LINE_BYTES)}", number + 1
            )
        for part in line.removeprefix(codecs.BOM_UTF8).splitlines():
            number += 1
            if part.strip(b" \t\x1a"):
                yield number, part


def read_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The numbered lines of a JSON lines file that are not blank, streamed."""
    if not json.detect_encoding(read_head(path, 4)).startswith("utf-8"):
        yield from _lines_of(io.BytesIO(read_text(path).encode()), path)
        return
    with open_stream(path) as stream:
        yield from _lines_of(stream, path)


def read_records(path: Path) -> Iterator[tuple[str | int, Any]]:
    """The records of a JSON lines file or of a JSON list, each with its place for error messages."""
    lines = read_lines(path)
    _, first = next(lines, (0, b""))
    if not first:
        return
    if first.lstrip().startswith(b"[") or first.strip() == b"{":
        whole = read_json(path)
        for index, record in enumerate(whole if isinstance(whole, list) else [whole]):
            yield f"record {index + 1}", record
        return
    for number, line in read_lines(path):
        yield number, parse_json(line, path, number)


def id_text(value: object) -> object:
    """A numeric id as text. Data frames write 12 as 12.0."""
    if type(value) is int:
        return str(value)
    if type(value) is float and value.is_integer():
        return str(int(value))
    return value
