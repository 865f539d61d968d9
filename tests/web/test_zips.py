"""A run sent as a zip."""

import gzip
import zipfile

import pytest

from tests.web.contests import zipped
from tests.web.helpers import Person, board_in_thread


@pytest.fixture(scope="module")
def site(paper_bench, tmp_path_factory):
    data = tmp_path_factory.mktemp("board")
    with board_in_thread([paper_bench], data, daily_quota=50, max_upload_mb=2, scoring_workers=0) as address:
        yield Person("ada", address, data), data


@pytest.mark.parametrize("inner", ["", "run/", "home\\ada\\runs\\my run\\"])
@pytest.mark.parametrize("file", ["run.zip", "download"])
def test_only_what_scoring_reads_is_unpacked_or_counted(site, perfect, inner, file):
    ada, data = site
    files = {f"{inner}predictions.jsonl": b"".join(perfect), f"{inner}videos/a.mp4": bytes(3_000_000)}
    entry = ada.upload(zipped(files), file=file).json()
    (kept,) = (path for path in (data / "uploads" / entry["id"]).rglob("*") if path.is_file())
    assert kept.read_bytes() == b"".join(perfect)


def damaged(content):
    packed = zipped({"predictions.jsonl": content}, zipfile.ZIP_STORED)
    return packed.replace(content, content.swapcase())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda line: zipped({"run/predictions.jsonl": line + b"{\n"}), "run.zip/run/predictions.jsonl:2: not valid"),
        (lambda line: zipped({"../predictions.jsonl": line}), "run.zip: ../predictions.jsonl: this path leads out"),
        (lambda line: zipped({"/tmp/predictions.jsonl": line}), "this path leads out"),
        (lambda line: zipped({"C:\\predictions.jsonl": line}), "this path leads out"),
        (lambda line: zipped({"predictions.jsonl": b"\n" * 3_000_000}), "larger than the limit of 2 MB"),
        (lambda line: zipped({"predictions.jsonl": gzip.compress(b"\n" * 3_000_000)}), "larger than the limit"),
        (lambda line: zipped(dict.fromkeys(map(str, range(10_001)), b"")), "holds more than 10,000 files"),
        (lambda line: zipped({"predictions.jsonl": line}, zipfile.ZIP_BZIP2), "another method than deflate"),
        (lambda line: zipped({"run/run.json": b"{}"}), "run.zip: holds a run.json, but no predictions.jsonl"),
        (lambda line: zipped({"a/predictions.jsonl": line, "b/predictions.jsonl": line}), "also in run.zip/a/pred"),
        (lambda line: zipped({"predictions.jsonl": line})[:-30], "run.zip: the compressed data is damaged"),
        (damaged, "run.zip: the compressed data is damaged"),
    ],
)
def test_a_bad_zip_is_refused_with_its_cause_and_leaves_nothing(site, perfect, make, cause):
    ada, data = site
    before = set(data.glob("uploads/*"))
    error = ada.upload(make(perfect[0]), file="run.zip").json()["error"]
    assert cause in error and str(data) not in error
    assert set(data.glob("uploads/*")) == before
