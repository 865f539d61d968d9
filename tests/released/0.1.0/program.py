"""A program written against release 0.1.0: every public name of its manual, and two suites from outside.

Run it in a copy of this folder. Each step raises if the release's behaviour is gone.
"""

import _thread
import math
import re
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

import gymnasium
import httpx
import numpy as np

import scenegauge
from scenegauge.benchmark.exhibits import Exhibit, Metric
from scenegauge.benchmark.jobs import Demo, Exporter, Selection, Trained
from scenegauge.benchmark.predictor import Predictor
from scenegauge.benchmark.records import Answer, Candidate, Item, Outcome, Prediction, Skip
from scenegauge.benchmark.suite import Suite, suites
from scenegauge.core.producers import Generator, Ingester, Produced, generators, ingesters
from scenegauge.core.reading import read_text
from scenegauge.core.settings import Settings
from scenegauge.core.sources import SceneSource
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.questions.selection import QuestionSettings
from scenegauge.questions.suite import QuestionSuite
from scenegauge.render.street.stage import SEMANTIC_COLORS
from scenegauge.scans.reader import FoundScan, Scan, ScanReader, scan_readers
from scenegauge.scans.settings import ScanSettings
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.scene.room import RoomObject
from scenegauge.suites import grounding, matching, motion
from scenegauge.suites.indoor.task import Draft, Survey, Task
from scenegauge.suites.indoor.task import Skip as TaskSkip
from scenegauge.suites.indoor.tasks import tasks
from scenegauge.web import sign_in_link

# Plug-ins


class Numbers(Generator):
    name, suite, default_count = "numbers", "doubling", 3

    def settings(self, rules):
        return Settings()

    def generate(self, index, seed, output, settings):
        (output / f"n{index}.number").write_text(str(seed + index + 1))
        return Produced(f"n{index}", counts={"numbers": 1})


def number_sources(paths):
    files = sorted(file for path in paths for file in path.glob("*.number"))
    return [SceneSource(file.stem, partial(read_text, file), (file,)) for file in files]


class NumberIngester(Ingester):
    name, suite = "numbers", "doubling"

    def settings(self, rules):
        return Settings()

    def formats(self):
        return ["numbers"]

    def find(self, paths, format_name, settings):
        return number_sources(paths)

    def ingest(self, source, output, settings):
        (output / f"{source.id}.number").write_text(source.load())
        return Produced(source.id, int(source.load()))

    def finish(self, produced, output, settings):
        (output / "total.txt").write_text(str(sum(each.record for each in produced)))


class Given(Item, frozen=True, kw_only=True):
    value: int


class Guess(Prediction, frozen=True, kw_only=True):
    guess: int | None = None


class Multiplier(Predictor):
    def __init__(self, factor):
        self.factor = factor

    def predict(self, items):
        return (Guess(id=item.id, guess=self.factor * item.value) for item in items)


def write_values(job):
    values = [str(case.item.value) for scene in job.cases() for case in scene]
    job.output.write_text(" ".join(values))
    return len(values)


class Doubling(Suite):
    name = "doubling"
    item_type, answer_type, prediction_type = Given, Answer, Guess
    metrics = (Metric("error", "distance from the double", higher_is_better=False),)
    baselines = ("same",)
    demo = Demo("numbers", 2, ("baseline:same",))

    def build_settings(self, rules):
        return Settings()

    def tasks(self):
        return ["double"]

    def find_scenes(self, inputs, job):
        return number_sources(inputs)

    def candidates(self, source, job):
        value = int(source.load())
        yield Skip("too_easy", "double")
        yield Candidate(
            Given(id=source.id, scene=source.id, task="double", value=value), Answer(id=source.id, answer=2 * value)
        )

    def select(self, pool, job):
        return Selection(notes={"offered": sum(pool.counts["double"].values())})

    def finish_scene(self, source, kept, job):
        (job.output / "private").mkdir(exist_ok=True)
        (job.output / "private" / f"{source.id}.txt").write_text(source.load())
        return kept

    def predictor(self, benchmark, job):
        if job.model.kind == "trained":
            return Multiplier(int(Path(job.model.name, "factor.txt").read_text()))
        return Multiplier(1)

    def train(self, benchmark, job):
        item, answer = next(benchmark.pairs())
        (job.output / "factor.txt").write_text(str(answer.answer // item.value))
        return Trained(Settings())

    def score_scene(self, benchmark, cases, job):
        for case in cases:
            error = abs(case.answer.answer - (case.prediction.guess if case.status == "ok" else 0))
            yield Outcome(id=case.item.id, status=case.status, values={"error": error}, groups=("double",))

    def differences_from_paper(self, benchmark, job):
        return {"items": "there is no paper"}

    def draw(self, benchmark, item, answer, prediction, job):
        return Exhibit(f"Double {item.value}")

    def exporters(self):
        return {"values": Exporter(write_values, "the values on one line")}


class Parity(QuestionSuite):
    name = "parity"
    item_type = Question
    metrics = (Metric("accuracy", "share of right answers", bounds=(0, 1)),)
    demo = Demo("numbers", 2, ("baseline:oracle",))

    def build_settings(self, rules):
        return QuestionSettings(balance=False)

    def tasks(self):
        return ["parity"]

    def find_scenes(self, inputs, job):
        return number_sources(inputs)

    def candidates(self, source, job):
        value = int(source.load())
        asked = {"question": f"Is {value} even or odd?", "options": ["even", "odd"]}
        item = Question(id=source.id, scene=source.id, task="parity", **asked)
        yield Candidate(item, QuestionAnswer(id=source.id, answer="AB"[value % 2]))

    def published_reading(self, item, reply):
        return reply[:1]

    def differences_from_paper(self, benchmark, job):
        return {}


class NpzReader(ScanReader):
    def find(self, path: Path, settings: ScanSettings):
        return [FoundScan(path.stem, path)] if path.suffix == ".npz" else []

    def read(self, found, settings):
        saved = np.load(found.path)
        if "centres" in saved:
            boxes = (OrientedBox.upright(centre, (0.5, 0.5, 1.0)) for centre in saved["centres"])
            return Scan("mine", None, [RoomObject(k, name, next(boxes)) for k, name in enumerate(("piano", "fan"))])
        return Scan("mine", LabelledMesh(saved["xyz"], saved["faces"], saved["instances"], {0: "piano"}))


def ask_height(survey: Survey, rng, budget):
    yield TaskSkip("too_low")
    for number in rng.permutation(survey.unique)[:budget].tolist():
        top_cm = 100 * float(survey.objects[number].box.bounds[1][2])
        yield Draft(round(top_cm), top_cm, {"object": survey.name(number)}, objects=[number])


# Steps


def headline(benchmark, predictions):
    return next(iter(scenegauge.score(benchmark, predictions).metrics.values())).value


def an_outside_suite():
    generators.add("numbers", Numbers())
    ingesters.add("numbers", NumberIngester())
    suites.add("doubling", Doubling())
    made = scenegauge.synth("numbers", "numbers", count=3, seed=1, rules="corrected", workers=1)
    assert (made.output, made.counts, made.failures, made.notes) == ("numbers", {"scenes": 3, "numbers": 3}, {}, [])
    assert made.next.startswith("scenegauge build doubling")
    scenegauge.ingest("numbers", "read", format="numbers", workers=1)
    assert Path("read/total.txt").read_text() == "9"
    assert scenegauge.build("doubling", "read", "doubles", workers=1).counts["skipped"] == 3
    scenegauge.run("doubles", "baseline:same", "same", workers=1)
    scenegauge.train("doubles", "factor", "factor", seed=1)
    scenegauge.run("doubles", "factor", "learned", workers=1)
    assert (headline("doubles", "same"), headline("doubles", "learned")) == (3, 0)
    comparison = scenegauge.compare(["same", "learned"], benchmark="doubles", rules="corrected")
    assert comparison.runs[0].scores.metrics["error"].value == 3
    assert (comparison.runs[1].difference.metrics["error"].value, comparison.warnings) == (-3, [])
    scenegauge.export("doubles", "values", "values.txt")
    assert Path("values.txt").read_text() == "2 3 4"
    scenegauge.synth("numbers", "numbers", count=2, workers=1, overwrite=True)
    assert sorted(path.name for path in Path("numbers").glob("*.number")) == ["n0.number", "n1.number"]
    shown = scenegauge.demo("doubling", "shown", count=2, workers=1)
    assert Path(shown.report).is_file()
    assert list(shown.runs) == list(shown.reports) == ["baseline:same"]


def an_outside_question_suite():
    suites.add("parity", Parity())
    scenegauge.build("parity", "read", "parities", workers=1)
    Path("even.py").write_text("def answer(prompt, options): return 'even'")
    scenegauge.run("parities", "py:even.py", "even", settings={"blind": True})
    assert math.isclose(headline("parities", "even"), 2 / 3)
    assert scenegauge.audit("parities").as_json()["n"] == 3
    assert not scenegauge.audit("parities", against="parities").passed


def an_outside_reader_and_task():
    scan_readers.add("npz", NpzReader())
    tasks.add("top", Task("top", "How high is the top of the {object}?", ask_height, unit="cm"))
    np.savez("den.npz", centres=[(0, 0, 0.5), (3, 0, 1.5)])
    scenegauge.build("indoor", "den.npz", "tops", tasks=["top"], settings={"balance": False}, workers=1)
    assert sorted(answer.answer for _, answer in scenegauge.open_benchmark("tops").pairs()) == [100, 200]


def the_commands():
    scenegauge.ingest(["scenes"], "copied", rules="corrected", workers=1)
    options = {"per_scene": 2, "total": 4, "seed": 3, "split": {"test": 1.0}, "exclude": ["tops"], "workers": 1}
    scenegauge.build("indoor", "copied", "few", tasks=["object_counting", "object_abs_distance"], **options)
    opened = scenegauge.open_benchmark("few")
    item = next(opened.items("test"))
    assert (opened.manifest.suite, item.question[:8]) == ("indoor", "How many")
    assert opened.path(item.media[0]).is_file()
    assert scenegauge.run("few", "openai:any", dry_run=True, base_url="http://127.0.0.1:9/v1").counts["requests"] == 4
    scenegauge.run("few", "baseline:oracle", "oracle", split="test", tasks="object_counting", limit=1, seed=1)
    report = scenegauge.score("few", ["oracle"], output="page", split="test", rules="published", workers=1)
    assert (report.metrics["score"].value, report.n, report.statuses["ok"]) == (100, 1, 1)
    scenegauge.export("few", "vsibench", "vsi", split="test", settings={"frames": 2})
    assert (
        scenegauge.import_benchmark("vsi/test.jsonl", "imported", media="vsi", scenes=["scenes"]).counts["items"] == 4
    )
    try:
        scenegauge.open_benchmark("nowhere")
    except scenegauge.InputError as error:
        assert isinstance(error, scenegauge.ScenegaugeError)
        assert (Path(error.path).name, error.place, error.cause) == ("nowhere", None, "no such folder")
    else:
        raise AssertionError("a missing folder was opened")


def while_serving(start, visit):
    """Run a site until `visit(address)` is done, then stop it as Ctrl-C does."""
    seen = []

    def visit_and_stop(address):
        try:
            seen.append(visit(address))
        finally:
            _thread.interrupt_main()

    def on_ready(line):
        if line.startswith("Open "):
            threading.Thread(target=visit_and_stop, args=[line.split()[1].rstrip("/")]).start()

    with suppress(KeyboardInterrupt):
        start(port=0, on_ready=on_ready)
    return seen[0]


def enter(address):
    with httpx.Client(base_url=address, trust_env=False, follow_redirects=True, timeout=60) as client:

        def press(page, action):
            token = page.text.split('name="csrf" value="')[1].split('"')[0] if 'name="csrf"' in page.text else ""
            return client.post(action, data={"csrf": token})

        link = sign_in_link("ada", "site")
        press(client.get(link), link)
        token = re.search(r"sg_[\w-]+", press(client.get("/account"), "/account/tokens").text)[0]
        return scenegauge.submit("run", address, token=token, board="bench", name="mine", publish=True, wait=True)


def the_sites():
    page = while_serving(partial(scenegauge.view, ["run"]), partial(httpx.get, trust_env=False, timeout=60))
    assert "object_counting" in page.text
    entry = while_serving(partial(scenegauge.serve, ["bench"], "site", settings={"baselines": False}), enter)
    assert math.isclose(entry.counts["score"], headline("bench", "run"))


def the_driving_names():
    name = "scenegauge.suites.driving.loop.env:scenegauge/Driving-v0"
    scenarios = sorted(Path("driving-loop-bench/media").iterdir())
    env = gymnasium.make(name, scenarios=scenarios, images=False, traffic="replay", rules="corrected")
    observation, info = env.reset(seed=0, options={"scenario": 0})
    assert {"speed", "destination", "waypoint"} <= observation.keys()
    assert info["prompt"]
    done = False
    while not done:
        _, _, terminated, truncated, info = env.step(4)
        done = terminated or truncated
    assert info["ending"]
    assert 0 <= info["metrics"]["driving_score"] <= 1
    assert len(SEMANTIC_COLORS) > 3


def the_grounding_names():
    desk = {"label": "desk", "center": (1.0, 2.0, 0.4), "size": (1.6, 0.8, 0.8), "heading": 0.3, "color": "blue"}
    graph = grounding.make_graph([desk], [{"center": (2, 2, 1.3), "size": (6, 6, 2.6), "name": "study"}])
    assert isinstance(graph, grounding.SceneGraph)
    assert isinstance(graph.objects[0], grounding.GraphObject)
    assert isinstance(graph.regions[0], grounding.Region)
    mixture = grounding.LanguageSensor("baseline:prior", proposer="rules").locate(graph, "There is a lamp on the desk")
    assert isinstance(mixture, grounding.Mixture)
    assert np.linalg.norm(mixture.mean[:2] - (1, 2)) < 0.3
    assert (mixture.weights.ndim, mixture.means.shape[1:], mixture.covariances.shape[1:]) == (1, (3,), (3, 3))
    assert mixture.covariance.shape == (3, 3)
    assert np.isfinite(mixture.log_density(mixture.sample(5, np.random.default_rng(0)))).all()
    room = grounding.load_graph("scenes", scene="room_0000_0338ee9c")
    assert np.isfinite(grounding.LanguageSensor("grounding-model").locate(room, "The cup is near the sink").mean).all()


def the_matching_names():
    small = {"sets": "single", "splits": "deformation_1", "pairs": "first", "image_px": 64, "train_share": 0}
    scenegauge.synth("objects", "objects", count=1, settings=small, workers=1)
    ((first, second),) = matching.load_benchmark("objects/test_single_obj")["deformation_1"]
    sample = matching.load_sample(first, read_coords=True, read_segmentation=True)
    assert sample["image"].shape[:2] == sample["mask"].shape == sample["uv_coords"].shape[:2] == (64, 64)
    sets = {"datasets": ["test_single_obj"]}
    matching.eval_loop("objects", "plain", lambda a, b: ([], [], []), **sets)
    matching.eval_loop_cached("objects", "cached", len, lambda a, b: ([], [], []), cache_mb=1, **sets)
    assert all(Path(name, "test_single_obj/deformation_1.json").is_file() for name in ("plain", "cached"))
    dense = matching.dense_correspondence(first, second, source="uv")
    assert isinstance(dense, matching.Correspondence)
    assert np.isfinite(dense.positions[dense.visible]).all()
    pair = matching.PairDataset("objects/test_single_obj", splits=["deformation_1"])[0]
    assert {"image1", "image2", "mask1", "mask2", "split", "positions", "visible", "occluded"} <= pair.keys()


def the_motion_names():
    windows = motion.load_windows("motion-bench")
    assert isinstance(windows, motion.Windows)
    assert len(windows.scenarios) == len(windows.recordings) == len(windows.future)
    training, test = windows.leave_out(windows.folds[0])
    assert len(motion.ade_fde(motion.constant_velocity(test.observed, v0_mode="gaussian"), test.future)) == 2
    past, future = test[0]
    assert isinstance(past, motion.Observed)
    assert isinstance(past.map, motion.FloorMap)
    assert (past.xy.shape, future.shape, past.step_s, past.horizon, past.goals.shape[1]) == (
        (8, 2),
        (12, 2),
        0.4,
        12,
        2,
    )
    assert past.role in test.roles
    assert past.z is None or len(past.z) == 8
    assert abs(past.map.to_world(past.map.to_pixels(past.xy)) - past.xy).max() < 1e-9
    assert past.map_crop(3.5).shape == (3, 700, 700)
    assert motion.Scaler.fit(training.observed).scale(test.observed).shape == test.observed.shape
    model = motion.HeadingModel(seed=0, steps=5, width=8, members=1, inputs="motion")
    assert model.fit(training).keys() == {"ade", "fde"}
    assert model.predict(test).shape == test.future.shape
    assert "trajectories" in motion.MotionDataset(training, motion.Roles.fit(training.roles), reach_m=3.5)[0]
    assert callable(motion.Mlp.fit)


STEPS = (
    *(an_outside_suite, an_outside_question_suite, an_outside_reader_and_task, the_commands, the_sites),
    *(the_driving_names, the_grounding_names, the_matching_names, the_motion_names),
)

if __name__ == "__main__":
    for step in STEPS:
        step()
        print(step.__name__, flush=True)
