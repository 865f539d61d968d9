"""A program written against release 0.2.0: the public names that are new since 0.1.0.

Run it in a copy of this folder. Each step raises if the release's behaviour is gone.
"""

import importlib
import json
import math
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet

import scenegauge
from scenegauge import plugins
from scenegauge.plugins import driving, indoor, scenes
from scenegauge.suites import grounding, motion

NAMES = {
    "scenegauge.plugins": """
        Answer AnswerKind AuditJob BalanceRow Benchmark BlindModel BlindQuestion BuildJob Candidate Case Caveat
        Chart ChatModel ChatReply ChatRequest Demo Draft Exhibit Explanation ExportJob Exporter Facts Findings Given
        GivenFrame ImportJob Imported InputError InputReplay Item Line MarkingSettings Metric ModelProtocol
        ModelSpec NotRecomputable Outcome Picture Pool Prediction Predictor Prompt Question QuestionAnswer
        QuestionSettings QuestionSuite Recomputed Response Rules RunJob RunManifest RunSettings SceneSource
        ScenegaugeError ScoreJob Selection Settings Shortcut Skip Submission Suite Summary Table TableCells
        TableColumn Task TextGuesses TrainJob Trained answer_kinds exporters load_chat_model plain_answer read_text
        read_typed resolve rng_for suites write_image
    """,
    "scenegauge.plugins.indoor": """
        KeptQuestion NamedInRoom Survey tasks
    """,
    "scenegauge.plugins.driving": """
        MarkedObject StoredStreetQuestion Street tasks
    """,
    "scenegauge.plugins.scenes": """
        Camera Capture FoundScan Generator Ingester LabelledMesh OrientedBox Pose Produced RoomObject Scan
        ScanReader ScanSettings Shot generators ingesters scan_readers
    """,
}

# Plug-ins


class DotSuite(plugins.QuestionSuite):
    name = "dots"

    def find_scenes(self, inputs, job):
        files = sorted(file for folder in inputs for file in folder.glob("*.json"))
        return [plugins.SceneSource(file.stem, partial(plugins.read_typed, file, int), (file,)) for file in files]

    def candidates(self, source, job):
        count = source.load()
        if not count:
            yield plugins.Skip("no_dots")
            return
        image = np.full((32, 32, 3), 255, np.uint8)
        image[plugins.rng_for(job.seed, source.id).integers(32), : 4 * count : 4] = 0
        picture = f"media/{source.id}.png"
        plugins.write_image(job.output / picture, image)
        asked = {"question": "How many dots?", "unit": "count", "media": [picture]}
        item = plugins.Question(id=source.id, scene=source.id, task="count", **asked)
        yield plugins.Candidate(item, plugins.QuestionAnswer(id=item.id, answer=count))

    def table_columns(self, groups, rules):
        return [plugins.TableColumn("Avg."), plugins.TableColumn("Dots", "count", over="Numbers")]


class Pair(plugins.AnswerKind):
    def instruction(self, item, prompt):
        return "Reply with two whole numbers."

    def read(self, item, reply, cut_off):
        words = plugins.plain_answer(reply).split()
        return [int(word) for word in words] if len(words) == 2 and all(map(str.isdigit, words)) else None

    def credit(self, item, reading, truth, marking):
        return sum(found == right for found, right in zip(reading, truth, strict=True)) / 2

    def spell(self, item, value):
        return f"{value[0]} {value[1]}"


class PairSuite(plugins.QuestionSuite):
    name = "number-pairs"

    def import_benchmark(self, job):
        if job.path.suffix != ".pairs":
            return None
        candidates = []
        for name, truth in plugins.read_typed(job.path, dict[str, list[int]]).items():
            item = plugins.Question(id=name, scene=name, task="pair", question="Which two?", kind="pair")
            candidates.append(plugins.Candidate(item, plugins.QuestionAnswer(id=name, answer=truth)))
        return plugins.Imported("pairs", candidates)


class IdSettings(plugins.Settings, frozen=True, kw_only=True):
    between: str = " "


def write_ids(job):
    ids = [case.item.id for case in job.each_case()]
    job.output.write_text(plugins.resolve(IdSettings(), job.changes).between.join(ids))
    return len(ids)


class PostReader(scenes.ScanReader):
    """Each line is the name and the height of a thing. They stand in a row."""

    def find(self, path, settings):
        return [scenes.FoundScan(path.stem, path)] if path.suffix == ".posts" else []

    def read(self, found, settings):
        objects = []
        for number, line in enumerate(plugins.read_text(found.path).splitlines()):
            name, height = line.split()
            box = scenes.OrientedBox.upright((3 * number, 0, float(height) / 2), (0.5, 0.5, float(height)))
            objects.append(scenes.RoomObject(number, name, box))
        return scenes.Scan("posts", None, objects)


def top_cm(thing):
    return round(100 * float(thing.box.bounds[1][2]))


def ask_top(survey: indoor.Survey, rng, budget):
    for number in rng.permutation(survey.unique)[:budget].tolist():
        yield plugins.Draft(top_cm(survey.objects[number]), words={"object": survey.name(number)}, objects=[number])


def check_top(named: indoor.NamedInRoom):
    return plugins.Recomputed(top_cm(named.named[0]))


def explain_top(kept: indoor.KeptQuestion):
    return f"Its top is at {kept.truth} cm."


def ask_metres(street: driving.Street, rng, budget):
    for (thing,) in street.groups(1, rng):
        yield plugins.Draft(round(thing.distance_m), words={"object": str(thing)}, objects=[thing.row])


def check_metres(stored: driving.StoredStreetQuestion):
    return plugins.Recomputed(round(math.hypot(*stored.evidence.footprints[0][:2])))


FOLLOWER = """
import numpy as np
from scenegauge.suites.motion import Futures, Neighbours, ObservedBatch, constant_velocity

def predict_batch(batch):
    assert isinstance(batch, ObservedBatch) and isinstance(batch[0].neighbours, Neighbours)
    assert batch.neighbours.xy.shape[:3] == batch.neighbours.valid.shape and batch.step_s == 0.4
    still = np.repeat(batch.xy[:, -1:], batch.horizon, axis=1)
    paths = np.stack([still, constant_velocity(batch.xy, batch.horizon)], axis=1)
    return Futures(paths, np.tile([0.2, 0.8], (len(batch), 1)))
"""

# Steps


def headline(benchmark, predictions, **options):
    return next(iter(scenegauge.score(benchmark, predictions, **options).metrics.values())).value


def agreements(benchmark, task):
    return scenegauge.audit(benchmark).as_json()["geometry"]["tasks"][task]["agree"]


def the_plugin_names():
    for module, names in NAMES.items():
        for name in names.split():
            getattr(importlib.import_module(module), name)


def an_outside_suite_and_exporter():
    plugins.suites.add("dots", DotSuite())
    plugins.exporters.add("ids", plugins.Exporter(write_ids, "the ids", suites=["dots"]))
    Path("dots").mkdir()
    for count in range(4):
        Path(f"dots/row{count}.json").write_text(str(count))
    scenegauge.build("dots", "dots", "dots-bench", workers=1)
    scenegauge.run("dots-bench", "baseline:oracle", "dots-run", workers=1)
    assert headline("dots-bench", "dots-run") == 100
    table = scenegauge.compare(["dots-run"], to="markdown", intervals=True, name={"baseline:oracle": "Mine"})
    assert all(word in table.text for word in ("Avg.", "Dots", "Mine"))
    scenegauge.export("dots-bench", "ids", "ids.txt", settings={"between": "+"})
    assert Path("ids.txt").read_text() == "row1+row2+row3"


def an_outside_import_and_kind_of_answer():
    plugins.answer_kinds.add("pair", Pair())
    plugins.suites.add("number-pairs", PairSuite())
    Path("two.pairs").write_text(json.dumps({"first": [1, 2], "second": [3, 4]}))
    Path("replies.jsonl").write_text(json.dumps({"id": "first", "response": "**1 5**"}))
    scenegauge.import_benchmark("two.pairs", "two")
    assert (headline("two", "replies.jsonl"), headline("two", "replies.jsonl", answered_only=True)) == (25, 50)


def outside_tasks():
    scenes.scan_readers.add("posts", PostReader())
    more = {"unit": "cm", "check": check_top, "explain": explain_top, "measures": True, "plain_margin": 1.0}
    more["paraphrases"] = ["At what height does the {object} end?"]
    indoor.tasks.add("top", plugins.Task("top", "How high is the top of the {object}?", ask_top, **more))
    Path("den.posts").write_text("piano 1\nfan 2")
    scenegauge.build("indoor", "den.posts", "tops", tasks="top", balance=False, workers=1)
    answers = sorted((answer.answer, answer.explanation) for _, answer in scenegauge.open_benchmark("tops").pairs())
    assert answers == [(100, "Its top is at 100 cm."), (200, "Its top is at 200 cm.")]
    assert agreements("tops", "top") == 2
    metres = plugins.Task("metres", "How many metres away is {object}?", ask_metres, unit="m", check=check_metres)
    driving.tasks.add("metres", metres)
    small = {"frames.width": 320, "frames.height": 180, "frames.every_steps": 20}
    streets = sorted(Path("driving-loop-bench/media").iterdir())
    built = scenegauge.build("driving", streets, "metres", tasks="metres", balance=False, settings=small, workers=1)
    assert agreements("metres", "metres") == built.counts["items"] > 0


def a_chat_model():
    Path("echo.py").write_text("def answer(prompt): return prompt.upper()")
    model = plugins.load_chat_model(plugins.ModelSpec.parse("py:echo.py"), plugins.RunSettings())
    reply = model.reply(plugins.ChatRequest("which?"))
    assert (isinstance(model, plugins.ChatModel), reply.text, reply.status) == (True, "WHICH?", "ok")


def the_commands():
    plugins.write_image(Path("room.png"), np.zeros((32, 32, 3), np.uint8))
    Path("quiz.csv").write_text("id,question,A,B,correct,image\n1,Which is higher?,the floor,the ceiling,1,room.png\n")
    Path("layout.toml").write_text('name = "Quiz"\nanswer_field = "correct"\nindex_base = 0\n')
    scenegauge.import_benchmark("quiz.csv", "quiz", layout="layout.toml")
    scenegauge.run(["quiz", "views-bench"], "baseline:oracle", "both", workers=1)
    assert (headline("quiz", "both/quiz"), headline("views-bench", "both/views-bench")) == (100, 100)
    scenegauge.compare(["both"], output="table.tex")
    assert "\\toprule" in Path("table.tex").read_text()
    options = {"corrections": ["scenes-corrections.json"], "confirmed_only": True, "balance": False, "workers": 1}
    scenegauge.build("indoor", "scenes", "confirmed", tasks="object_counting", **options)
    counted = {answer.evidence["categories"][0] for _, answer in scenegauge.open_benchmark("confirmed").pairs()}
    assert "desk" in counted
    assert "monitor" not in counted


def the_rewards():
    scenegauge.export("quiz", "trl", "lessons")
    (truth,) = pyarrow.parquet.read_table(next(Path("lessons").rglob("*.parquet")))["ground_truth"].to_pylist()
    completions = ["B", [{"role": "assistant", "content": "A"}], "It is the ceiling, I think.", None]
    assert scenegauge.reward(completions, [truth] * 4, prompts=None) == [1, 0, 1, 0]
    assert scenegauge.format_reward(completions, [truth] * 4) == [1, 1, 0, 0]


def the_grounding_names():
    desk = {"label": "desk", "center": (1.0, 2.0, 0.4), "size": (1.6, 0.8, 0.8)}
    bed = {"label": "bed", "center": (4.0, 1.2, 0.3), "size": (2.0, 1.6, 0.6)}
    graph = grounding.make_graph([desk, bed], [{"name": "bedroom", "center": (2.75, 2, 1.3), "size": (5.5, 4, 2.6)}])
    from_the_south = grounding.Speaker((4.0, 0.1), heading=math.pi / 2)
    assert grounding.LanguageSensor().locate(graph, "The bag is left of the bed", from_the_south).mean[0] < 4
    belief = grounding.LiveBelief(graph, classes=["background", "mug"], fusion={"doubt": 0.1})
    assert isinstance(belief.hear("There is a mug on the desk", speaker=None), grounding.Mixture)
    assert (belief.target, belief.next_view().matrix.shape) == ("mug", (4, 4))
    # From a metre above the desk, with a mug 0.45 m along it.
    looking_down = scenes.Pose(np.diag([1.0, -1, -1]), np.array([1.0, 2.0, 1.8]))
    depth, labels = np.full((480, 640), 1.0), np.zeros((480, 640), int)
    depth[220:260, 550:590], labels[220:260, 550:590] = 0.9, 1
    belief.see(depth, labels, looking_down, scenes.Camera(640, 480, 500, 500, 320, 240))
    mug = (1.45, 2.0, 0.9)
    assert math.dist(belief.best().position, mug) < 0.15
    assert min(belief.best().probability, belief.mass_near(mug, radius_m=0.3)) > 0.5
    assert math.isclose(belief.probabilities().sum(), 1, rel_tol=1e-3)
    assert len(belief.bounds) == 2
    assert np.allclose(belief.next_view([(2.2, 3.0, 1.3)], [1.0]).translation, (2.2, 3.0, 1.3))


def the_motion_names():
    Path("follower.py").write_text(FOLLOWER)
    assert not scenegauge.run("motion-bench", "py:follower.py", "follower", batch_size=8, workers=1).failures
    metrics = scenegauge.score("motion-bench", "follower", settings={"best_of": 2}).metrics
    assert math.isclose(metrics["fde"].value, headline("motion-bench", "motion-run"), rel_tol=1e-3)
    assert metrics["best_of_2_fde"].value <= metrics["fde"].value
    windows = motion.load_windows("motion-bench")
    training, test = windows.leave_out(windows.folds[0])
    assert test.neighbours(3).xy.shape == (len(test), 3, 8, 2)
    assert test[0][0].neighbours.known
    dataset = motion.MotionDataset(training, neighbours=3)
    assert {"neighbours", "neighbours_valid", "neighbours_known"} <= motion.collate([dataset[0], dataset[1]]).keys()
    model = motion.SocialModel(seed=0, steps=2, width=8, depth=1, futures=3, inputs="motion")
    model.fit(training)
    paths, weights = model.futures(test)
    assert (paths.shape, weights.shape) == ((len(test), 3, 12, 2), (len(test), 3))
    assert math.isclose(motion.energy_score(test.future[:1] + np.array([3, 4]), test.future[0], np.ones(1)), 5)


STEPS = (
    *(the_plugin_names, an_outside_suite_and_exporter, an_outside_import_and_kind_of_answer, outside_tasks),
    *(a_chat_model, the_commands, the_rewards, the_grounding_names, the_motion_names),
)

if __name__ == "__main__":
    for step in STEPS:
        step()
        print(step.__name__, flush=True)
