"""Other tools' results as uploads, which must tell nothing of the hidden benchmark."""

import json

import pandas as pd
import pytest

import scenegauge
from tests.suites.indoor.helpers import lines
from tests.web.helpers import Person, board_in_thread


@pytest.fixture(scope="module")
def ada(paper_bench, tmp_path_factory):
    data = tmp_path_factory.mktemp("board")
    with board_in_thread([paper_bench], data, daily_quota=50) as address:
        yield Person("ada", address, data)


@pytest.fixture(scope="module")
def copy(paper_bench, tmp_path_factory):
    folder = tmp_path_factory.mktemp("handed") / "copy"
    scenegauge.export(paper_bench, "participant", folder)
    return lines(folder / "items.jsonl")


@pytest.mark.slow
def test_a_stated_truth_is_no_oracle_and_a_part_is_no_whole(ada, copy, paper_bench, tmp_path):
    item = next(each for each in copy if each["options"])
    row = {"id": item["id"], "scene": item["scene"], "question": item["question"], "prediction": "A"}
    pd.DataFrame([row | {"answer": "A"}]).to_excel(tmp_path / "a.xlsx", index=False)
    # At least one of the two truths is false.
    uploads = [(tmp_path / "a.xlsx").read_bytes(), json.dumps(row | {"answer": "B"}).encode()]
    first, second = (ada.settled(ada.upload(each, file="results").json()) for each in uploads)
    assert first["status"] == second["status"] == "scored"
    assert first["metrics"] == second["metrics"]
    assert first["metrics"]["score"]["n"] == len(copy)


def test_an_error_quotes_nothing_of_the_benchmark(ada, copy):
    refusal = ada.upload(json.dumps({"id": copy[0]["id"], "scene": "elsewhere", "response": "A"}).encode())
    assert refusal.status_code == 400
    assert "its scene is not the benchmark's" in refusal.text and copy[0]["scene"] not in refusal.text


def test_row_numbers_cannot_ask_for_the_hidden_order(ada, copy):
    row = {"index": 0, "scene": copy[0]["scene"], "question": copy[0]["question"], "prediction": "A"}
    refusal = ada.upload(json.dumps(row).encode())
    assert refusal.status_code == 400 and "goes by ids alone" in refusal.text
