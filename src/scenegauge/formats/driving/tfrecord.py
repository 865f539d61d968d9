"""TFRecord files and the protobuf wire format of their payloads."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import google_crc32c
import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.files import open_stream
from scenegauge.core.limits import MEGABYTE, spoken_size
from scenegauge.formats.archives.spans import span_reader

MAX_RECORD_BYTES = 256 * MEGABYTE
_HEADER = struct.Struct("<QI")
_DOUBLE = struct.Struct("<d")
_FLOAT = struct.Struct("<f")
# Field number -> values: int, float, or bytes of anything longer.
Message = defaultdict[int, list[Any]]


def checksum(data: bytes) -> int:
    """The masked CRC-32C that TFRecords use."""
    crc: int = google_crc32c.value(data)
    return (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF


@dataclass(frozen=True, slots=True)
class RecordSpan:
    """Where one record lies. It is small, so it can be sent to a worker process."""

    path: Path
    name: str
    offset: int  # in the plain stream
    size: int  # with its checksum

    def __str__(self) -> str:
        return f"{self.path}/{self.name}"

    def read(self) -> bytes:
        return span_reader(self.path)(self.offset, self.size)


def looks_like_tfrecord(head: bytes) -> bool:
    return len(head) >= _HEADER.size and _HEADER.unpack_from(head)[1] == checksum(head[:8])


def scan_records(path: Path) -> Iterator[tuple[int, bytes]]:
    """The offset of each payload in the plain stream, and the payload followed by its checksum."""
    with open_stream(path) as stream:
        number = 0
        while header := stream.read(_HEADER.size):
            number += 1
            if not looks_like_tfrecord(header):
                raise InputError(
                    path, "the record's header is damaged or cut short", f"record {number}"
                )
            size = _HEADER.unpack(header)[0]
            if size > MAX_RECORD_BYTES:
                raise InputError(
                    path, f"is larger than {spoken_size(MAX_RECORD_BYTES)}", f"record {number}"
                )
            offset = stream.tell()
            record = stream.read(size + 4)
            if len(record) < size + 4:
                raise InputError(path, "the file is cut short", f"record {number}")
            yield offset, record


def checked_payload(record: bytes, path: Path | str) -> bytes:
    if checksum(record[:-4]) != int.from_bytes(record[-4:], "little"):
        raise InputError(path, "the record does not match its checksum, so the file is damaged")
    return record[:-4]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise ValueError("a number is too long")


def parse_message(data: bytes) -> Message:
    """One level of a message; fixed-width fields are read as floating point. Raises ValueError if it is damaged."""
    fields: Message = defaultdict(list)
    at = 0
    end = len(data)
    value: Any
    try:
        while at < end:
            if data[at] < 0x80:
                key = data[at]
                at = at + 1
            else:
                key, at = _varint(data, at)
            wire = key & 7
            if wire == 1:
                value = _DOUBLE.unpack_from(data, at)[0]
                at = at + 8
            elif wire == 5:
                value = _FLOAT.unpack_from(data, at)[0]
                at = at + 4
            elif wire in (0, 2):
                value, at = _varint(data, at)
                if wire == 2:
                    value, at = data[at : at + value], at + value
            else:
                raise ValueError(f"wire type {wire}")
            fields[key >> 3].append(value)
    except (IndexError, TypeError, struct.error):
        at = end + 1
    if at > end:
        raise ValueError("a message is cut short")
    return fields


def last(message: Message, number: int, default: Any = 0) -> Any:
    if number not in message:
        return default
    return message[number][-1]


def integers(values: list[Any]) -> list[int]:
    """A repeated integer field, packed or not."""
    found = []
    for value in values:
        if isinstance(value, int):
            found.append(value)
            continue
        at = 0
        while at < len(value):
            number, at = _varint(value, at)
            found.append(number)
    return found


def doubles(values: list[Any]) -> list[float]:
    """A repeated double field, packed or not."""
    return [
        x
        for value in values
        for x in ([value] if isinstance(value, float) else np.frombuffer(value, "<f8"))
    ]
