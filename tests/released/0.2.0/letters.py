"""A model that can be killed part-way, as a lost machine would kill it."""

import os

asked = []


def answer(prompt):
    asked.append(prompt)
    if len(asked) == int(os.environ.get("DIE_AT", 0)):
        os._exit(9)
    return "AB2"[len(prompt) % 3]
