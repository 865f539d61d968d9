"""The audit says what it knows: a task is at chance, leaks, or has too few questions to tell."""

import numpy as np
import pytest

import scenegauge
from tests.suites.indoor.helpers import write_lines


def blind_audit(folder, tasks, each, share_of_a=0.5, scenes=20):
    """Of two-option questions whose answer is A that often."""
    rng = np.random.default_rng(5)
    rows = [
        {
            "id": f"{task}-{number}",
            "dataset": "scannet",
            "scene_name": f"room{number % scenes}",
            "question_type": f"task{task}",
            "question": "Which is it?",
            "options": ["A. left", "B. right"],
            "ground_truth": "A" if rng.random() < share_of_a else "B",
        }
        for task in range(tasks)
        for number in range(each)
    ]
    write_lines(folder / "questions.jsonl", rows)
    scenegauge.import_benchmark(folder / "questions.jsonl", folder / "bench")
    return scenegauge.audit(folder / "bench").as_json()["blind"]


@pytest.mark.parametrize(
    ("each", "share_of_a", "scenes", "verdict"),
    [
        (20, 0.5, 20, "too_few"),
        (20, 0.9, 20, "too_few"),
        (400, 0.5, 2, "too_few"),
        (400, 0.5, 20, "at_chance"),
        (400, 0.7, 20, "leaks"),
        (60, 1.0, 20, "leaks"),
    ],
)
def test_a_task_is_cleared_only_with_enough_questions_and_places(each, share_of_a, scenes, verdict, tmp_path):
    found = blind_audit(tmp_path, 1, each, share_of_a, scenes)
    assert found["tasks"]["task0"]["verdict"] == verdict
    assert found["tasks"]["task0"]["at_chance"] is {"at_chance": True, "leaks": False, "too_few": None}[verdict]
    assert found["passed"] == (verdict == "at_chance")


@pytest.mark.parametrize(("share_of_a", "verdict"), [(0.5, "at_chance"), (0.75, "leaks")])
def test_small_tasks_are_judged_together(share_of_a, verdict, tmp_path):
    found = blind_audit(tmp_path, 15, 20, share_of_a)
    assert {each["verdict"] for each in found["tasks"].values()} == {"too_few"}
    assert (found["pooled"]["n"], found["pooled"]["verdict"]) == (300, verdict)
    assert found["passed"] == (verdict == "at_chance")
