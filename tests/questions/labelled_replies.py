"""Replies with the reading that each should get, and how often the reader agrees.

`replies/misread.jsonl` holds constructed faults. The other files there were written and labelled by a model.
"""

import gzip
import json
import math
import zlib
from collections import Counter
from pathlib import Path

from scenegauge.questions.reading import read_choice, read_number

REPLIES = Path(__file__).with_name("replies")


def labelled(name):
    return [json.loads(line) for line in (REPLIES / f"{name}.jsonl").read_text().splitlines()]


def real_replies(samples):
    with gzip.open(samples / "replies/real.jsonl.gz", "rt") as lines:
        return [record | {"reading": record["reference"]} for record in map(json.loads, lines)]


def is_set_aside(record):
    """The third of the real questions that the reader was not designed on."""
    return zlib.crc32(f"{record['source']}/{record['item']}".encode()) % 3 == 0


def read(record):
    question = record.get("question") or ""
    if record.get("options"):
        return read_choice(record["reply"], record["options"], question=question)
    return read_number(record["reply"], record["unit"], question=question)


def grade(found, right):
    if found is None:
        return "agree" if right is None else "unread"
    if isinstance(found, str) or right is None:
        return "agree" if found == right else "otherwise"
    # A label may round a value that was given in feet.
    return "agree" if math.isclose(found, float(right), rel_tol=0.011) else "otherwise"


def shares(records, reader=read):
    """Per cent that agree, stay unread and are read otherwise."""
    counts = Counter(grade(reader(record), record["reading"]) for record in records)
    return {name: 100 * counts[name] / len(records) for name in ("agree", "unread", "otherwise")}
