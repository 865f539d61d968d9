"""A model: `scenegauge run BENCH --model py:examples/pose_model.py -o RUN`.

The function is given what its parameters name. This one reads camera displacement off the poses, and guesses the rest.
"""

import re

import numpy as np


def answer(item: dict, poses: list[np.ndarray]) -> str:
    if item["task"] != "camera_displacement":
        return "A" if item["options"] else "2"
    first, second = (poses[int(number) - 1][:3, 3] for number in re.findall(r"frame (\d+) of", item["question"]))
    return f"It moved {np.linalg.norm(second - first):.1f} metres."
