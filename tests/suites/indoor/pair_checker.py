"""Works out the answers of pairs from their words and the generator's truth.json, with none of the build's code."""

import itertools
import json
import math
import re
from collections import defaultdict

import numpy as np
from scipy.optimize import lsq_linear

QUADRANTS = ["front-left", "back-left", "back-right", "front-right"]


def pairs_in(bench):
    """Pair -> its (item, answer) records."""
    items, answers = ([json.loads(line) for line in (bench / name).open()] for name in ("items.jsonl", "answers.jsonl"))
    found = defaultdict(list)
    for item, answer in zip(items, answers, strict=True):
        if "pair" in answer["evidence"]:
            found[answer["evidence"]["pair"]].append((item, answer))
    return dict(found)


def stated(item, answer):
    """The right option's text, or the number."""
    if not item["options"]:
        return answer["answer"]
    text = item["options"]["ABCD".index(answer["answer"])]
    return float(text) if item["unit"] else text


def gap_m(first, second):
    """A point of each box is its centre plus up to half of each edge: least squares within bounds."""
    halves = [np.reshape(each["normalizedAxes"], (3, 3)).T * each["axesLengths"] / 2 for each in (first, second)]
    apart = np.subtract(first["centroid"], second["centroid"])
    return math.sqrt(2 * lsq_linear(np.hstack(halves), apart, (-1, 1), method="bvls").cost)


def bearing_deg(stand, face, locate):
    (x, y, _), (fx, fy, _), (lx, ly, _) = (each["centroid"] for each in (stand, face, locate))
    return math.degrees(math.atan2(ly - y, lx - x) - math.atan2(fy - y, fx - x)) % 360


def direction(task, angle):
    if task.endswith(("hard", "away")):
        return QUADRANTS[int((angle + 180 * task.endswith("away")) % 360 // 90)]
    if task.endswith("medium") and 135 <= angle <= 225:
        return "back"
    return "left" if angle < 180 else "right"


def worked_out(item, answer, truth):
    """The evidence gives only the names and their roles, and the text must hold those in that order."""
    task, names = item["task"], answer["evidence"]["categories"]
    assert re.search(".*".join(name[:3] for name in names), item["question"].lower())

    def of_kind(name):
        return [each for each in truth["objects"] if each["category"] == name.lower()]

    def the(name):
        (only,) = of_kind(name)
        return only

    if task.startswith("object_counting"):
        return sum(len(of_kind(name)) for name in names)
    if task == "room_size_estimation":
        return truth["area_m2"]
    if task == "object_size_estimation":
        return 100 * max(the(names[0])["axesLengths"])
    if task == "object_size_comparison":
        return max(item["options"], key=lambda name: max(the(name)["axesLengths"]))
    if task == "object_abs_distance":
        return gap_m(*map(the, names))
    if task.startswith("object_rel_direction"):
        return direction(task, bearing_deg(*map(the, names)))
    choose = max if task.endswith("farthest") else min
    return choose(item["options"], key=lambda name: min(gap_m(the(names[0]), each) for each in of_kind(name)))


def check_pairs(bench, truth_of):
    """Task -> its number of pairs, once all are found to be sound."""
    counts = defaultdict(int)
    for twins in pairs_in(bench).values():
        (first, _), (second, _) = twins
        assert all(first[key] == second[key] for key in ("task", "question", "options", "split"))
        assert first["scene"] != second["scene"]
        values = list(itertools.starmap(stated, twins))
        for (item, answer), value in zip(twins, values, strict=True):
            found = worked_out(item, answer, truth_of(item["scene"]))
            slack = {"cm": 0.6, "m": 0.052, "m2": 0.05 + 0.01 * float(item["unit"] == "m2" and value)}
            assert found == value or abs(found - value) <= slack[item["unit"]], (item, found, value)
        assert values[0] != values[1]
        if first["unit"] in ("cm", "m", "m2"):
            assert 2 * round(10 * max(values)) > 3 * round(10 * min(values))
        counts[first["task"]] += 1
    return dict(counts)
