import gzip
import json
import lzma
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.core.files import read_bytes, read_text
from scenegauge.core.jsonio import parse_json, read_json
from scenegauge.formats.tables.csv_table import read_table


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
def test_text_reads_alike_in_any_encoding_and_packing(encoding, pack, tmp_path):
    (tmp_path / "f").write_bytes(pack('{"a":\r\n"café"}\r\n'.encode(encoding)))
    assert read_text(tmp_path / "f") == '{"a":\n"café"}\n'
    assert read_json(tmp_path / "f") == {"a": "café"}


def test_a_zip_of_one_file_is_that_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "f.ZIP", "w") as archive:
        archive.writestr("inner/a.json", "[1]")
        archive.writestr("__MACOSX/._a.json", "")
    assert read_json(tmp_path / "f.ZIP") == [1]


def test_damaged_and_oversized_files_are_refused_by_name(tmp_path):
    (tmp_path / "f.gz").write_bytes(gzip.compress(bytes(100_000)))
    with pytest.raises(InputError, match=r"f.gz: expands past the limit of 1 kB"):
        read_bytes(tmp_path / "f.gz", 1024)
    (tmp_path / "f.gz").write_bytes(gzip.compress(bytes(100_000))[:-20])
    with pytest.raises(InputError, match=r"f.gz: the compressed data is damaged"):
        read_bytes(tmp_path / "f.gz")


@given(st.lists(st.text('[]{}"\\a'), min_size=40, max_size=80), st.sampled_from([62, 63, 64]))
def test_nesting_is_measured_outside_strings(texts, wraps):
    data = b"[" * wraps + json.dumps(texts).encode() + b"]" * wraps
    if wraps < 64:
        assert parse_json(data, "f") == json.loads(data)
    else:
        with pytest.raises(InputError, match="nested more than 64"):
            parse_json(data, "f")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic_path(tmp_path / "f") as scratch:
        scratch.write_text("new")
        scratch.write_text(str(1 / 0))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f", "old")]


@pytest.mark.parametrize("cell", ["#N/A", "#DIV/0!", "#NAME?", "#####"])
def test_a_spreadsheet_error_is_not_taken_for_a_comment(cell, tmp_path):
    (tmp_path / "t.csv").write_text(f"x,y\n# a comment\n1,2\n{cell},3\n")
    with pytest.raises(InputError, match=r"t.csv:4"):
        [row.number("x") for row in read_table(tmp_path / "t.csv", ["x", "y"])]
