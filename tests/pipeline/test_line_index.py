import json
from itertools import permutations

import pytest

from scenegauge.benchmark.line_index import Identified, ItemIndex
from scenegauge.core.errors import InputError

IDS = "abcd"


class Counted(Identified):
    count: int


def write(path, records, end="\n"):
    path.write_bytes("".join(json.dumps(each) + end for each in records).encode())
    return path


@pytest.fixture
def index(tmp_path):
    return ItemIndex(write(tmp_path / "items.jsonl", [{"id": each, "scene": "s", "task": "t"} for each in IDS]))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\n\n"])
def test_any_rows_give_their_own_records_in_any_order_of_the_file(index, tmp_path, end):
    for order in permutations(IDS):
        lines = index.align(write(tmp_path / "answers.jsonl", [{"id": each} for each in order], end))
        for rows in (rows for size in (0, 3, 4) for rows in permutations(range(len(IDS)), size)):
            assert [each.id for each in lines.read(rows, Identified)] == [IDS[row] for row in rows]


def test_a_bad_record_is_named_by_its_line_and_spoils_no_other(index, tmp_path):
    records = [{"id": each, "count": "many" if each == "d" else 1} for each in "adbc"]
    lines = index.align(write(tmp_path / "answers.jsonl", records))
    assert [each.id for each in lines.read([0, 1, 2], Counted)] == ["a", "b", "c"]
    with pytest.raises(InputError, match=r"answers\.jsonl:2: field count"):
        lines.read([0, 1, 2, 3], Counted)


def test_rows_and_line_numbers_hold_through_a_file_of_many_blocks(tmp_path):
    ids = [f"q{row}" for row in range(2000)]
    index = ItemIndex(write(tmp_path / "items.jsonl", [{"id": each, "scene": "s", "task": "t"} for each in ids]))
    records = [{"id": each, "count": row, "padding": "x" * row} for row, each in enumerate(ids)]
    records[-1]["count"] = "many"
    lines = index.align(write(tmp_path / "answers.jsonl", records, end="\n\n"))
    assert [each.count for each in lines.read(range(1999), Counted)] == list(range(1999))
    with pytest.raises(InputError, match=r"answers\.jsonl:3999: field count"):
        lines.read([1999], Counted)
