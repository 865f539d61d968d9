"""The reader of replies: how often it agrees with recorded readings, and how fast it is.

The table of agreement stands in docs/replies.md, and is printed for comparison.
"""

from measure import SAMPLES, Figure, cpu_seconds, show, show_for_guide

from scenegauge.questions.published_readings import first_word
from scenegauge.questions.reading import read_choice, read_number
from scenegauge.questions.reading.asked import asked_by
from scenegauge.questions.reading.option_names import names_of
from scenegauge.questions.reading.words import usual_form
from scenegauge.questions.records import Question
from tests.questions.labelled_replies import is_set_aside, labelled, read, real_replies, shares

# Models that loop, and the worst that was found for each part of the reader.
LOOPS = ("The chair is far, ", "Wait, 2 m. ", "answer: 1 ", "1 ", "so ", "<think>", "\\boxed{", "A. x\nB. y\n", "一米")
SHORT, LONG = 1000, 8000


def by_first_word(record):
    item = Question(id="", scene="", task="", question="", options=record.get("options"))
    return first_word(item, record["reply"])


def read_afresh(records):
    """With no question, option or word remembered from an earlier pass."""
    for remembered in (asked_by, names_of, usual_form):
        remembered.cache_clear()
    return list(map(read, records))


def growth(loop):
    """The time for a long reply over that for a short one."""

    def seconds(length):
        reply = (loop * length)[:length]
        return cpu_seconds(lambda: (read_choice(reply, ["chair", "table"]), read_number(reply, "m")), repeats=5)

    return seconds(LONG) / seconds(SHORT)


def figures():
    real = real_replies(SAMPLES)
    rate = len(real) / cpu_seconds(lambda: read_afresh(real))
    peer_rate = len(real) / cpu_seconds(lambda: list(map(by_first_word, real)))
    what = f"Kernel: read {len(real):,} real replies"
    ours, peer = f"{rate:,.0f} a second", f"the published reader, which takes the first word: {peer_rate:,.0f} a second"
    yield Figure(what, ours, peer, f"{rate / peer_rate:.2f}x", "5,000 a second", rate >= 5000)
    worst = max(map(growth, LOOPS))
    what = f"Kernel: read a looping reply of {LONG:,} characters against {SHORT:,}, the worst of {len(LOOPS)}"
    yield Figure(
        what, f"{worst:.1f} times as long", f"linear: {LONG // SHORT}", f"{worst:.1f}x", "under 12x", worst < 12
    )


def agreement():
    real = real_replies(SAMPLES)
    sets = {"All real replies": real, "The third that was set aside": list(filter(is_set_aside, real))}
    for record in real:
        kind = "choices" if record.get("options") else "counts"
        sets.setdefault(f"{record['source']}, {kind}", []).append(record)
    sets["Lengths and areas, set aside"] = labelled("lengths_and_areas_unseen")
    rows = [
        [name, f"{len(records):,}", *(f"{share:.1f}%" for share in shares(records).values())]
        for name, records in sets.items()
    ]
    show_for_guide("docs/replies.md", rows)


if __name__ == "__main__":
    show(figures())
    agreement()
