import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.scene.graph import Region, SceneGraph
from scenegauge.suites.grounding import LanguageSensor, Mixture, load_graph, make_graph
from scenegauge.suites.grounding.scoring import mixture_metrics
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput
from scenegauge.suites.grounding.sensors.examples import SolvedQuery
from scenegauge.suites.grounding.sensors.gaussians import GaussianPlacer
from scenegauge.suites.grounding.sensors.rule_proposer import RuleProposer
from tests.suites.grounding.helpers import items_and_answers, lines, moved, room_of, study, thing


def scored(bench, model, folder, **settings):
    scenegauge.run(bench, model, folder, split="val_unseen", settings=settings, workers=1)
    return scenegauge.score(bench, folder)


def test_worked_example(expected):
    example = expected["mixture_metrics_example"]
    factors, wanted = np.array(example["cholesky"]), example["expected"]
    mixture = Mixture.checked(example["confidences"], example["means"], factors @ factors.transpose(0, 2, 1))
    values = mixture_metrics(mixture, np.array(example["target"]), np.array(example["target_box_min_max"]))
    assert mixture.weights == pytest.approx(wanted["weights"])
    same = {name: wanted[name] for name in ("nll", "distance", "nees_min", "nees_w", "box_mass")}
    assert values == pytest.approx(same | {"anees": wanted["nees"], "accuracy": 0})


def test_density_and_samples():
    covariance = [[0.5, 0.2, 0], [0.2, 0.3, 0.1], [0, 0.1, 0.2]]
    mixture = Mixture.checked([3, 1], [[0, 0, 0], [4, 0, 0]], [covariance, np.eye(3)])
    points = mixture.sample(20_000, np.random.default_rng(0))
    wanted = 0.75 * multivariate_normal(cov=covariance).pdf(points) + 0.25 * multivariate_normal([4, 0, 0]).pdf(points)
    assert np.exp(mixture.log_density(points)) == pytest.approx(wanted)
    assert np.cov(points.T) == pytest.approx(mixture.covariance, abs=0.1)


@pytest.mark.parametrize(
    ("weights", "means", "covariance", "message"),
    [
        ([], [], np.eye(3), "weights"),
        ([-1], [[0, 0, 0]], np.eye(3), "negative"),
        ([1], [[0, 0]], np.eye(3), "means: has shape"),
        ([1], [[0, np.nan, 0]], np.eye(3), "not finite"),
        ([1], [[0, 0, 0]], np.diag([1, 1, 0]), "not positive definite"),
        ([1], [[0, 0, 0]], np.tril(np.ones((3, 3))), "not symmetric"),
    ],
)
def test_bad_mixtures(weights, means, covariance, message):
    with pytest.raises(ScenegaugeError, match=message):
        Mixture.checked(weights, means, [covariance])


@pytest.mark.parametrize(
    ("sentence", "anchors"),
    [
        ("There is a mug on the desk", {(0,), (9,)}),
        ("a mug is on the desk in the living room", {(9,)}),
        ("My phone is on the white bedside table", {(6,)}),
        ("There is a book that is on the night stand", {(5,), (6,)}),
        ("There is a bed between both of the nightstands", {(5, 6)}),
        ("a shoe between the bed and the brown nightstand", {(4, 5)}),
        ("the remote is under the couch", {(8,)}),
        ("There is a cat in the living room", {()}),
    ],
)
def test_rule_proposer(sentence, anchors):
    others = thing(8, "sofa", (8, 1, 0.4), (2, 1, 0.8), region=1), thing(9, "desk", (8, 4, 0.4), (1, 1, 0.8), region=1)
    living = Region(id=1, name="livingroom", center=(9, 2.5, 1.4), size=(6, 5, 2.8))
    question = SensorInput(SceneGraph(objects=study().objects + others, regions=(*study().regions, living)), sentence)
    assert {hypothesis.anchors for hypothesis in RuleProposer(64)(question)} == anchors
    assert question.fallbacks == []


def test_a_sentence_without_a_known_anchor_gives_the_room_and_a_warning(caplog):
    mixture = LanguageSensor().locate(study(), "There is a mug on the piano")
    assert mixture.mean == pytest.approx([3, 2.5, 1.4]) and "no_anchor_found" in caplog.text


@pytest.mark.parametrize(
    ("sentence", "fallback"),
    [
        ("There is a mug on the red nightstand", "description_fits_in_part"),
        ("There is a mug between the bed and the piano", "description_fits_in_part"),
        ("The mug is not on the desk", "no_anchor_found"),
    ],
)
def test_a_sentence_that_the_graph_does_not_bear_out_is_counted(sentence, fallback):
    question = SensorInput(study(), sentence)
    RuleProposer(64)(question)
    assert question.fallbacks == [fallback]


def test_a_graph_from_plain_fields(caplog):
    size = {"label": "desk", "size": (1.6, 0.8, 0.8)}
    desks = [size | {"center": (1, 1, 0.4), "color": "Blue"}, size | {"center": (8, 1, 0.4), "color": "Light grey"}]
    rooms = [{"name": name, "center": (x, 2, 1.4), "size": (5, 4, 2.8)} for name, x in (("study", 2), ("hall", 7))]
    graph = make_graph(desks, rooms)
    for sentence, x_m in (("on the blue desk", 1), ("on the grey desk", 8), ("on the desk in the hall", 8)):
        assert LanguageSensor().locate(graph, f"There is a lamp {sentence}").mean[0] == pytest.approx(x_m)
    assert not caplog.text
    with pytest.raises(ScenegaugeError, match="entry 1: no field 'yaw'"):
        make_graph([desks[0], desks[1] | {"yaw": 1.0}])


def test_api_places_a_lamp_on_a_desk_and_follows_the_room(bench):
    graph = make_graph([{"label": "desk", "center": np.array([1, 2, 0.4]), "size": (1.6, 0.8, 0.8)}])
    assert LanguageSensor().locate(graph, "There is a lamp on the desk").mean == pytest.approx([1, 2, 0.8], abs=0.15)
    graph = load_graph(bench / "private" / "graphs" / "s0.json.gz")
    turned, pose = moved(graph, 2.1, (100, -50, 3))
    here, there = (LanguageSensor().locate(each, "a cup is near the nightstand") for each in (graph, turned))
    assert there.mean == pytest.approx(pose.apply(here.mean))
    assert there.covariance == pytest.approx(pose.rotation @ here.covariance @ pose.rotation.T)
    with pytest.raises(ScenegaugeError, match=r"entry 0: .*size"):
        make_graph([{"label": "desk", "center": (0, 0, 0)}])


def test_the_api_imports_no_heavy_package():
    code = "import sys; from scenegauge.suites.grounding import LanguageSensor as L; L(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert not {"torch", "transformers", "numba", "pandas"} & set(loaded)


def test_regression_learns_that_spread_follows_the_anchor():
    rng, said = np.random.default_rng(0), Hypothesis("a cup on the desk", 0, (0,))

    def desk(length):
        return room_of(thing(0, "desk", (1, 1, 0.4), (length, 0.5, 0.8)))

    lengths = rng.uniform(0.6, 3, 600)
    taught = [SolvedQuery("s", desk(x), said, rng.normal((1, 1, 0.9), (x / 4, 0.1, 0.05))) for x in lengths]
    placer = GaussianPlacer.fitted(taught, from_geometry=True)
    for length in (0.8, 2.8):
        (mixture,) = placer.place(SensorInput(desk(length), said.text), [said])
        assert mixture.mean == pytest.approx([1, 1, 0.9], abs=0.02)
        assert np.sqrt(np.diag(mixture.covariance)) == pytest.approx([length / 4, 0.1, 0.05], rel=0.25)


def test_fitted_gaussians_beat_the_room_and_survive_being_stored(bench, tmp_path):
    fitted, room = (scored(bench, f"baseline:{name}", tmp_path / name) for name in ("relation", "room"))
    assert fitted.metrics["nll"].value < room.metrics["nll"].value - 2
    assert fitted.metrics["proposer_recall"].value == 1
    assert {"on", "ambiguity/1"} <= set(fitted.groups) and "Calibration" in (
        tmp_path / "relation" / "report.html"
    ).read_text()
    scenegauge.train(bench, "baseline:relation", tmp_path / "model")
    assert scored(bench, tmp_path / "model", tmp_path / "stored").metrics == fitted.metrics


def test_a_failed_query_is_scored_as_the_whole_room(bench, tmp_path):
    (tmp_path / "model.py").write_text(
        "def locate(graph, sentence):\n"
        "    return [1], [[1, 1, 1]], [[[1, 0, 0], [0, 1, 0], [0, 0, -1 if 'lamp that' in sentence else 1]]]\n"
    )
    report = scored(bench, f"py:{tmp_path / 'model.py'}", tmp_path / "run")
    room, own = multivariate_normal([3, 2.5, 1.4], np.square([6, 5, 2.8]) / 12), multivariate_normal([1, 1, 1])
    unseen = [(item["text"], a["answer"]) for item, a in items_and_answers(bench) if item["split"] == "val_unseen"]
    assert report.statuses["failed"] == sum("lamp that" in text for text, _ in unseen) > 0
    wanted = np.mean([-(room if "lamp that" in text else own).logpdf(point) for text, point in unseen])
    assert (report.metrics["nll"].n, report.metrics["nll"].value) == (len(unseen), pytest.approx(wanted))


def test_a_malformed_prediction_names_its_item_and_field(bench, tmp_path):
    name = next(item["id"] for item in lines(bench / "items.jsonl") if item["split"] == "val_unseen")
    (tmp_path / "p.jsonl").write_text(json.dumps({"id": name, "weights": [1], "means": [[0, 0, 0]]}))
    with pytest.raises(ScenegaugeError, match=f"{name}: field covariances"):
        scenegauge.score(bench, tmp_path / "p.jsonl")


@pytest.mark.slow
def test_official_scenes_and_generated_rooms_give_queries_that_the_rules_can_read(samples, tmp_path):
    quick = {"plans": ["multi-room"], "key_views": 2, "steps": 1, "image_px": 64, "video": False}
    scenegauge.synth("rooms", tmp_path / "rooms", count=1, settings=quick, workers=1)
    (room,) = (path for path in (tmp_path / "rooms").glob("room_*"))
    assert len(load_graph(room).regions) > 1
    inputs = [room, samples / "indoor" / "scannetpp_meta_info_val.json.gz"]
    scenegauge.build("grounding", inputs, tmp_path / "bench", per_scene=1, settings={"unseen_share": 0.9}, workers=1)
    scenegauge.run(tmp_path / "bench", "baseline:prior", tmp_path / "run", split="all", workers=1)
    proposed = {line["id"]: list(map(set, line["anchors"])) for line in lines(tmp_path / "run" / "predictions.jsonl")}
    for item, answer in items_and_answers(tmp_path / "bench"):
        assert set(answer["evidence"]["anchor_ids"]) in proposed[item["id"]]
        assert len(proposed[item["id"]]) == answer["evidence"]["ambiguity"]
