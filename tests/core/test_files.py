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
from scenegauge.formats.tables.json_members import read_members


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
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


@pytest.mark.parametrize("read", [read_text, read_json])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_byte_that_is_no_unicode_is_refused_with_its_place_and_the_cure(read, mark, tmp_path):
    (tmp_path / "f").write_bytes(mark + '["m²",\n"caf'.encode() + b'\xe9"]')
    with pytest.raises(InputError, match=rf"f:2: byte {12 + len(mark)} of the file \(0xE9\).*save the file as UTF-8"):
        read(tmp_path / "f")


@pytest.mark.parametrize("first", ["1", "NaN"])
def test_malformed_json_is_named_by_line_and_column(first):
    with pytest.raises(InputError, match=r"f:2: not valid JSON: .*\(column 3\)"):
        parse_json(f"[{first},\n  oops]".encode(), "f")


def test_words_for_numbers_that_are_not_finite_stay_inside_strings(tmp_path):
    (tmp_path / "f").write_text('{"room": {"label": "a, NaN, b", "area": NaN}}')
    ((_, value, _),) = read_members(tmp_path / "f")
    assert json.loads(value) == {"label": "a, NaN, b", "area": None}
