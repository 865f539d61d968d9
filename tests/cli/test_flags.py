"""Every flag of every command has an effect or is refused, and is a keyword of the command's function."""

import inspect
import json
import logging
import re
import resource
import shlex
import shutil
import sqlite3
import threading
import time
from contextlib import closing, suppress
from urllib.parse import urlsplit

import numpy as np
import pytest
from click.testing import CliRunner
from fastapi.testclient import TestClient

import scenegauge
from scenegauge.benchmark.suite import suites
from scenegauge.cli import app
from scenegauge.core.jsonio import JsonRecord
from scenegauge.formats.media.video import write_video
from scenegauge.pipeline.execution.workers import Workers
from scenegauge.web import sign_in_link
from tests.conftest import RELEASED_SUITES, ROOT
from tests.models.helpers import chat_server, completion, free_port
from tests.pipeline import changes
from tests.pipeline.helpers import cli, contents
from tests.scans import helpers as scans
from tests.suites.indoor.helpers import lines, write_lines

MANIFESTS = ("run.json", "benchmark.json", "model.json", "ingest.json", "synth.json")  # they repeat any setting
ASK = "run bench --model openai:m --base-url URL -o out --limit 3"
BASES = {
    "demo": "demo matching -o out --count 1",
    "synth": "synth streets -o out --set steps=11 --count 1",
    "ingest": "ingest own -o out --set video=false --set render=never",
    "build": "build indoor rooms -o out --tasks object_abs_distance,object_rel_distance_v3",
    "import": "import vsi/test.jsonl -o out",
    "run": ASK,
    "score": "score bench random",
    "audit": "audit bench",
    "compare": "compare random oracle",
    "export": "export bench --to llava -o out",
    "train": "train motion-bench --model heading-small -o out --config tiny.toml",
    "view": "view random",
    "serve": "serve bench --data board --port 0 --set baselines=false",
    "submit": "submit random --server http://127.0.0.1:9 --token t --board a",
}
CLUSTER = ("--scheduler nowhere", "needs a host and a port")
DEMO = "demo matching -o out --count 1 --model baseline:orb"
TUNE = "train bench --model hf:m -o out"
QUIZ = "import quiz.csv -o out"
MATCH = "score matching-bench matching-run"
# Each entry is what is added to the command's base, or a whole command with the additions after " + ". A pair is
# refused, or warned of, with that message. Any other must change what the command does.
FLAGS = {
    "demo": [
        *("-o other", "--model baseline:sift", "--count 2", "--seed 1", "--rules published", "--workers 2"),
        *(f"{DEMO} + --limit 1", f"{DEMO} + --set max_keypoints=5", "-o taken + --overwrite", "--json"),
        (f"{DEMO} + --base-url URL", "base_url has no effect"),
        ("--limit 1", "are for --model"),
        ("--count 0", "at least 1"),
    ],
    "synth": [
        *("-o other", "--count 2", "--seed 1", "--config density.toml", "--set density=0", "--workers 2", "--json"),
        *("-o taken + --overwrite", CLUSTER),
        ("--rules published", "warning: --rules is only recorded"),
        ("--workers 2 --scheduler 127.0.0.1:9", "give one of them"),
    ],
    "ingest": [
        *("-o other", "--frames 2", "--split-list a.txt", "--units dm", "--up -z", "--class-names names.txt"),
        *("--instance-field label", "--rules published", "--config frames.toml", "--set image_px=32", "--workers 2"),
        *("--class-field instance_id --instance-field instance_id", "-o taken + --overwrite", "--json", CLUSTER),
        "ingest scannet -o out --frames 0 + --labels labels.tsv",
        ("--format scannet", "no scene found"),
        ("ingest scannet -o out + --units cm", "units has no effect"),
        ("ingest rooms -o out + --frames 2", "frames has no effect"),
        ("--frames 2 --set frames=3", "given twice"),
    ],
    "build": [
        *("-o other", "--tasks object_counting", "--per-scene 1", "--total 3", "--seed 1", "--split test=0.5"),
        *("--exclude one", "--no-balance", "--corrections fix.toml", "--templates words.toml", "--frames 9"),
        *("--rules published", "--config frames.toml", "--set min_distance_m=3", "--workers 2", "--json"),
        *("-o taken + --overwrite", CLUSTER),
        ("--set scan.units=cm", "units has no effect"),
        "build indoor rooms -o out --tasks object_abs_distance --corrections seen.toml + --confirmed-only",
        ("--confirmed-only", "needs --corrections that confirm an object"),
    ],
    "import": [
        *("-o other", "--scenes rooms", "-o taken + --overwrite", "--json", "--media empty", "--rules published"),
        ("--subset debiased", "which questions are pruned"),
        ("import metavqa -o out + --subset full", "--subset has no meaning"),
        *(f"{QUIZ} + {flag}" for flag in ("--layout task.toml", "--config task.toml", "--set task_field=topic")),
        (f"{QUIZ} + --subset a", "--subset has no meaning"),
        (f"{QUIZ} + --scenes rooms", "--scenes has no meaning"),
        (f"{QUIZ} + --set index_base=1", "warning: index_base changes nothing"),
        (f"{QUIZ} + --set sheet=a", "sheet has no effect"),
    ],
    "run": [
        *(
            "--model openai:other",
            "-o other",
            "--split train",
            "--tasks room_size_estimation",
            "--limit 4",
            "--dry-run",
        ),
        *("--base-url URL/other", "--frames 2", "--image-size 16", "--prompt prompt.txt", "--temperature 1", "--blind"),
        *("--max-tokens 7", "--control mirrored", "--concurrency 1", "--api-key-env OTHER_KEY", "--rules published"),
        *("--model openai:busy + --retries 0", "--retries 0 + --timeout 0.01", "--config frames.toml", "--json"),
        *("--set frames=2", "-o taken + --overwrite", "run bench --model py:m.py -o stale + --keep-answers"),
        *(
            "run bench --model baseline:random -o out + --seed 1",
            "run bench --model baseline:random -o out + --workers 2",
        ),
        ("run bench --model baseline:random -o out + --scheduler nowhere", CLUSTER[1]),
        ("run imported --model py:m.py -o out + --media empty", "not found"),
        *((flag, "has no effect on openai:m") for flag in ("--device cpu", "--batch-size 2", "--trust-remote-code")),
        ("run bench --model py:m.py -o out + --adapter empty", "adapter has no effect"),
        ("run bench --model py:m.py -o out + --temperature 1", "temperature has no effect"),
        ("run bench --model baseline:oracle -o out + --control mirrored", "control has no effect"),
        ("run motion-bench --model baseline:still -o out + --set v0_mode=gaussian", "v0_mode has no effect"),
        ("run matching-bench --model baseline:orb -o out + --max-tokens 3", "max_tokens has no effect"),
        ("run grounding-bench --model baseline:room -o out + --set proposer=oracle", "proposer has no effect"),
        ("run driving-loop-bench --model baseline:expert -o out + --prompt prompt.txt", "prompt"),
        ("--blind --control mirrored", "cannot apply"),
        ("--blind --frames 2", "cannot apply"),
        ("--temperature nan", "finite"),
        ("--set timeout_s=inf", "finite"),
    ],
    "score": [
        *("-o other", "--split test", "--rules published", "--json", f"{MATCH} + --set threshold_px=0.1"),
        *(f"{MATCH} + --config threshold.toml", f"{MATCH} + --workers 2", "score imported on-imported + --media empty"),
        (f"{MATCH} + --scheduler nowhere", CLUSTER[1]),
        ("--set nonsense=1", "no setting"),
        "score imported on-imported/predictions.jsonl + --answered-only",
        ("--set reply_field=output", "reply_field has no effect"),
        *("--reader openai:m --base-url URL", ("--base-url URL", "none is given")),
        (f"{MATCH} + --reader openai:m", "scores none"),
    ],
    "audit": [
        *(
            "--against one",
            "audit imported + --scenes rooms",
            "-o other",
            "--prune other",
            "audit leaky --prune out + --seed 1",
            "--json",
        ),
        *("--rules published", "--prune taken + --overwrite", "audit imported --prune out + --media empty"),
        ("--seed 1", "warning: --seed is not used"),
        ("audit driving-bench + --scenes rooms", "reads no scenes"),
    ],
    "compare": [
        *("--rules published", "--json", "--to csv", "-o table.tex", "--to csv -o a.txt + --overwrite"),
        *(f"--to csv + {flag}" for flag in ("--intervals", "--breakdown", "--name random=R", "--rules published")),
        *((flag, "are for a table") for flag in ("--intervals", "--breakdown", "--name random=R")),
        ("--overwrite", "is for -o"),
        ("--bench motion-bench", "is a run of the indoor suite"),
        ("--to csv --bench motion-bench", "is a run of the indoor suite"),
    ],
    "export": [
        *("--to sharegpt", "-o other", "--split test", "--rules published", "--config frames.toml", "--set frames=2"),
        *("-o taken + --overwrite", "--json", "--to participant + --split test"),
        "export imported --to llava -o out + --media empty",
        *(
            f"export grounding-bench --to {to} -o out + --split val_unseen"
            for to in ("records", "vla3d", "participant")
        ),
        ("--bench one", "is no run"),
        ("--to participant --set nonsense=1", "no setting 'nonsense'"),
        ("--to participant --rules published", "--rules has no effect"),
        ("--to datasets --set media=video", "cannot apply"),
    ],
    "train": [
        *("--model heading", "-o other", "--steps 3", "--seed 1", "--set width=6", "--config other.toml", "--json"),
        "-o taken + --overwrite",
        *(f"{TUNE} + {flag}" for flag in ("--epochs 2", "--learning-rate 0.5", "--batch-size 2", "--frames 2")),
        f"{TUNE} + --blind",
        ("--blind", "no setting"),
        *(
            f"{TUNE} + {flag}"
            for flag in ("--image-size 16", "--device cpu", "--trust-remote-code", "--rules published")
        ),
        *((flag, "no setting") for flag in ("--epochs 2", "--batch-size 2", "--frames 2", "--image-size 32")),
        *((flag, "no setting") for flag in ("--device cpu", "--trust-remote-code")),
        ("train imported-train --model hf:m -o out + --media empty", "not found"),
        ("--steps 2 --epochs 2", "give one of them"),
        f"{TUNE} + --dry-run",
        ("--dry-run", "the motion suite does not do"),
    ],
    "view": [
        *("--port PORT", "--corrections flags.json", "--rules published", "view imported + --media empty"),
        ("--bench motion-bench", "is a run of the indoor suite"),
        ("view rooms + --rules published", "not for scenes"),
    ],
    "serve": [
        *("--data other", "--port PORT", "--host 127.0.0.2", "--public-url https://a.example", "--quota 77"),
        *("--deadline 2001-01-01T00:00Z", "--config title.toml", "--set title=Other"),
        ("--database nonsense", "database"),
    ],
    "submit": [
        "--server http://127.0.0.1:8",
        "--token u",
        "--board b",
        "--name mine",
        "--publish",
        "--no-wait",
        "--json",
    ],
}
COMMANDS = app.commands
CASES = [
    (name, *((each, None) if isinstance(each, str) else each)) for name, listed in FLAGS.items() for each in listed
]


def options_of(command):
    return [each for each in COMMANDS[command].params if each.param_type_name == "option"]


def test_the_table_has_every_flag():
    assert FLAGS.keys() == COMMANDS.keys() - {"admin"}
    for command in FLAGS:
        tried = {word for name, case, _ in CASES if name == command for word in case.rpartition(" + ")[2].split()}
        assert [each.opts for each in options_of(command) if not tried & {*each.opts, *each.secondary_opts}] == []


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_is_a_keyword(command):
    function = getattr(scenegauge, "import_benchmark" if command == "import" else command)
    flags = {each.opts[0].removeprefix("--").replace("-", "_") for each in options_of(command)} - {"json"}
    keywords = {{"set": "settings", "bench": "benchmark"}.get(flag, flag) for flag in flags}
    assert keywords <= inspect.signature(function).parameters.keys()


@pytest.fixture(scope="module")
def inputs(paper_scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flags")
    shutil.copytree(paper_scenes, folder / "rooms")
    for name in (
        "motion-bench",
        "matching-bench",
        "matching-run",
        "grounding-bench",
        "driving-bench",
        "driving-loop-bench",
    ):
        shutil.copytree(ROOT / "tests/released/0.1.0" / name, folder / name)
    tasks = "room_size_estimation,object_rel_distance_v3,object_abs_distance"
    scenegauge.build("indoor", paper_scenes, folder / "bench", tasks=tasks, split={"test": 0.5})
    scenegauge.build("indoor", paper_scenes, folder / "one", tasks=tasks, total=1)
    scenegauge.run(folder / "bench", "baseline:random", folder / "random", split="all")
    scenegauge.run(folder / "bench", "baseline:oracle", folder / "oracle", split="all")
    scenegauge.export(folder / "bench", "vsibench", folder / "vsi")
    scenegauge.export(folder / "driving-bench", "metavqa", folder / "metavqa")
    scenegauge.import_benchmark(folder / "vsi/test.jsonl", folder / "imported")
    scenegauge.import_benchmark(folder / "vsi/test.jsonl", folder / "imported-train")
    items = folder / "imported-train/items.jsonl"
    write_lines(items, (each | {"split": "train"} for each in lines(items)))
    scenegauge.build("indoor", paper_scenes, folder / "leaky", tasks="object_rel_distance_v3", balance=False)
    answers = folder / "leaky/answers.jsonl"
    write_lines(answers, (each | {"answer": "AAAB"[k % 4]} for k, each in enumerate(lines(answers))))
    scenegauge.run(folder / "imported", "baseline:random", folder / "on-imported", limit=2)
    files = {
        "m.py": "def answer(prompt, images): return '1'",
        "taken/notes.txt": "mine",
        "empty/.keep": "",
        "a.txt": "a",
        "quiz.csv": "question,A,B,answer,topic\nWhich is higher?,floor,ceiling,B,height\n",
        "task.toml": "task_field = 'topic'",
        "names.txt": "1 floor\n2 stool\n3 desk\n",
        "labels.tsv": "id\traw_category\tcategory\tnyu40id\tnyu40class\n1\tchair\tsofa\t6\tsofa\n",
        "prompt.txt": "Say: {question} {options}",
        "frames.toml": "frames = 3",
        "density.toml": "density = 0",
        "threshold.toml": "threshold_px = 0.1",
        "title.toml": "title = 'Other'",
        "tiny.toml": "steps = 2\nwidth = 4\ninputs = 'motion'",
        "other.toml": "steps = 2\nwidth = 6\ninputs = 'motion'",
        "seen.toml": "[scenes.room0]\nconfirmed = [0, 1, 2, 3, 4]",
        "fix.toml": "[scenes.room0]\nrename = {piano = 'organ', sofa = 'bench'}",
        "words.toml": "object_abs_distance = '{first} to {second}?'",
    }
    for name, text in files.items():
        scans.put(folder / name, text)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        scenegauge.run("bench", "py:m.py", "stale")
    scans.put(folder / "m.py", "def answer(prompt, images): return '2'")
    scans.scannet_scan(folder / "scannet")
    for name in "ab":
        scans.own_scene(folder / "own" / name)
    return folder


@pytest.fixture(scope="module")
def observe(inputs, tmp_path_factory):  # noqa: C901 (each stand-in counts as a branch)
    """All that a command does: its status, what it prints, writes, sends and shows, and the workers that it takes."""
    seen, known, waiting, port = [], {}, [], free_port()

    def respond(body):
        waiting.append(threading.get_ident())
        time.sleep(0.1)
        seen.append(f"in flight: {len(waiting)}" if len(waiting) > 1 else "alone")
        waiting.remove(threading.get_ident())
        return (503, {}, {"Retry-After": "0"}) if body["model"] == "busy" else completion("A")

    def visit(site, server):
        seen.append((server.getsockname()[0], server.getsockname()[1] == port))
        client = TestClient(site, base_url="http://127.0.0.1")
        if hasattr(site.state, "site"):  # the quota is shown to those who have signed in
            client.post(urlsplit(sign_in_link("ada", site.state.site.storage.folder)).path)
        pages = [client.get(path).text for path in ("/", "/boards/bench")]
        pages += [
            client.get(link.replace("&amp;", "&")).text for link in re.findall(r'href="(/item\?.*?)"', pages[0])[:1]
        ]
        seen.extend(re.sub(r'name="csrf" value=".*?"|127\.0\.0\.1:\d+', "", page) for page in pages)

    def call(client, method, path, **options):
        seen.append((str(client.base_url), client.headers["Authorization"], path, options.get("data")))
        boards = [{"name": name, "max_upload_bytes": 1 << 30} for name in "ab"]
        return {"boards": boards, "id": 1, "status": "queued" if method == "POST" else "scored", "metrics": {}}

    def tune(name, example, count, output, settings, seed):
        seen.append((example(0), settings, seed))
        return JsonRecord()

    def counted(self, *arguments, spread=Workers.map):
        seen.append(f"workers: {self._count}")
        self._count = 1
        return spread(self, *arguments)

    def once(line, url, requests):
        home = tmp_path_factory.getbasetemp() / "flag-home"
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(inputs, home)
        seen.clear(), requests.clear()
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(home)
            patch.setenv("OTHER_KEY", "key")
            patch.setattr("scenegauge.web.site.run_site", visit)
            patch.setattr("scenegauge.web.client._call", call)
            patch.setattr("scenegauge.questions.training.fine_tune", tune)
            patch.setattr("scenegauge.questions.training.plan_tuning", lambda *_: JsonRecord())
            patch.setattr("scenegauge.questions.training.family_of", lambda _: None)
            patch.setattr(Workers, "map", counted)
            for name in ("handlers", "propagate"):  # the command line sets them for its own process
                patch.setattr(logging.getLogger("scenegauge"), name, getattr(logging.getLogger("scenegauge"), name))
            done = CliRunner().invoke(app, shlex.split(line.replace("URL", url).replace("PORT", str(port))))
        assert isinstance(done.exception, SystemExit | scenegauge.ScenegaugeError | None), done.exc_info
        files = {name: data for name, data in contents(home).items() if not name.endswith(MANIFESTS)}
        files = {
            name: data if line[:5] != "serve" else re.sub(rb"127\.0\.0\.1:\d+", b"", data) * name.endswith("site.json")
            for name, data in files.items()
        }
        for name, manifest in contents(home).items():
            if name == "out/benchmark.json":  # later commands obey these two
                files[name] = [json.loads(manifest)[key] for key in ("media_root", "rules") if line[:5] != "build"]
        printed = re.sub(r"127\.0\.0\.1:\d+", "", done.stdout)
        return (
            str(done.exception or ""),
            printed,
            files,
            sorted(map(str, seen)),
            sorted(map(str, requests)),
            done.stderr,
        )

    with chat_server(respond) as (url, requests):
        yield lambda line: known.get(line) or known.setdefault(line, once(line, url, requests))


def with_and_without(command, case):
    before, _, flags = case.rpartition(" + ")
    base = before if before.startswith(f"{command} ") else f"{BASES[command]} {before}".strip()
    return f"{base} {flags}", base


@pytest.mark.slow
@pytest.mark.parametrize(("command", "case", "refusal"), CASES, ids=[case for _, case, _ in CASES])
def test_a_flag_has_an_effect_or_is_refused(command, case, refusal, observe):
    flagged, plain = with_and_without(command, case)
    error, *effects, warnings = observe(flagged)
    if refusal:
        assert refusal in (warnings if refusal.startswith("warning") else error)
    else:
        assert error in ("", "1")  # 1: some items failed
        assert (error, *effects) != observe(plain)[:-1]


@pytest.mark.slow
@pytest.mark.parametrize("command", BASES)
def test_without_a_flag_nothing_differs(command, observe):
    """So that a difference above is the flag's doing."""
    assert observe(BASES[command] + " ")[:-1] == observe(BASES[command])[:-1]
    assert observe(BASES[command])[0] == ""


@pytest.mark.slow
def test_the_flags_of_admin_choose_the_leaderboard(released, monkeypatch):
    monkeypatch.chdir(released)
    with closing(sqlite3.connect("board/board.sqlite")) as database:
        database.executescript((released / "board/board.sql").read_text())
    flags = {name: {each.opts[0] for each in one.params} for name, one in COMMANDS["admin"].commands.items()}
    assert all(each >= {"--data", "--database"} for each in flags.values())
    # The others' effects are tested with the site, in tests/web.
    assert {name: each - {"--data", "--database"} for name, each in flags.items()} == {
        "link": {"name"},
        "rescore": {"--board"},
        "entries": {"--board", "--failed"},
        "remove": {"entry", "--reason"},
        "block": {"account", "--remove-entries"},
        "unblock": {"account"},
        "new-round": {"board"},
    }
    for more, queued in (((), 1), (("--board", "other"), 0)):
        assert f"Queued {queued} " in cli("admin", "rescore", "--data", "board", *more).stdout
    for command in (["link", "ada"], ["rescore"]):
        assert "holds no leaderboard" in cli("admin", *command, "--data", "bench").stderr
        assert cli("admin", *command, "--data", "board", "--database", "nonsense").returncode == 2


@pytest.mark.parametrize("suite", RELEASED_SUITES)
def test_no_export_takes_an_unknown_setting(suite, released):
    run = released / ("run" if suite == "indoor" else f"{suite}-run")
    for to in ("participant", "csv", *suites.get(suite).exporters()):
        with pytest.raises(scenegauge.ScenegaugeError, match=r"no setting"):
            scenegauge.export(run, to, released / "out", settings={"nonsense": 1})
        assert not list(released.glob("*out*"))


@pytest.mark.parametrize("beside", [True, False])
def test_paths_in_a_settings_file_are_relative_to_it_or_else_to_the_working_folder(beside, tmp_path, monkeypatch):
    changes.bench(tmp_path)
    monkeypatch.chdir(tmp_path)
    scans.put(tmp_path / "conf/c.toml", "prompt_file = 'p.txt'")
    scans.put(tmp_path / "p.txt", "Working {question} {options}")
    if beside:
        scans.put(tmp_path / "conf/p.txt", "Beside {question} {options}")
    scenegauge.export("bench", "llava", "out", config="conf/c.toml")
    scenegauge.run("bench", "py:model.py", "run", config="conf/c.toml", limit=1)
    given = []

    def fine_tune(_name, example, *_rest):
        given.append(example(0))
        return JsonRecord()

    monkeypatch.setattr("scenegauge.questions.training.fine_tune", fine_tune)
    monkeypatch.setattr("scenegauge.questions.training.family_of", lambda _: None)
    changes.build(tmp_path, "training", split={"train": 1})
    scenegauge.train("training", "hf:any", "tuned", config="conf/c.toml")
    for text in ((tmp_path / "out/test.json").read_text(), (tmp_path / "run/run.json").read_text(), given[0][0].text):
        assert ("Beside" if beside else "Working") in text


def test_task_aliases_work_wherever_tasks_are_named(paper_scenes, tmp_path):
    words = scans.put(tmp_path / "w.toml", "object_rel_direction_v3 = '{stand}, {face}, {locate}?'")
    tasks = "object_rel_direction_v3,camera_movement_direction"
    scenegauge.build("indoor", paper_scenes, tmp_path / "b", tasks=tasks, templates=words, per_scene=1)
    items = lines(tmp_path / "b/items.jsonl")
    assert all(each["question"].count(",") == 2 for each in items if each["task"] == "object_rel_direction_easy")
    for alias, task in (("object_rel_direction_v3", "easy"), ("camera_movement_direction", "v1")):
        expected = sum(each["task"].endswith(task) for each in items)
        assert (
            scenegauge.run(tmp_path / "b", "baseline:random", dry_run=True, tasks=alias).counts["items"] == expected > 0
        )
    write_lines(tmp_path / "b/items.jsonl", (each | {"task": "camera_movement_direction"} for each in items))
    planned = scenegauge.run(tmp_path / "b", "baseline:random", dry_run=True, tasks="camera_movement_direction_v1")
    assert planned.counts["items"] == len(items)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("run", {"limit": "3"}, "limit must be a whole number"),
        ("run", {"frames": 2.5}, "frames must be a whole number"),
        ("run", {"blind": "no"}, "blind must be True or False"),
        ("run", {"settings": ["frames"]}, "settings must be a dictionary"),
        ("run", {"settings": {"frames": object()}}, "bad setting"),
        ("run", {"tasks": [1]}, "tasks must be text or a list"),
        ("run", {"media": 3}, "media must be text or a path"),
        ("build", {"split": {"test": "half"}}, "split must be a dictionary in which each is a number"),
        ("build", {"seed": True}, "seed must be a whole number"),
    ],
)
def test_a_wrong_type_is_our_error(function, arguments, message, paper_bench, tmp_path):
    given = {"run": (paper_bench, "baseline:random"), "build": ("indoor", paper_bench)}[function]
    with pytest.raises(scenegauge.ScenegaugeError, match=message):
        getattr(scenegauge, function)(*given, tmp_path / "out", **arguments)


def test_keywords_take_what_python_programs_have(tmp_path):
    changes.bench(tmp_path, model="def answer(images): return len(images)")
    tasks = (name for name in [changes.SIZES])
    scenegauge.run(tmp_path / "bench", f"py:{tmp_path}/model.py", tmp_path / "a", frames=np.int64(2), tasks=tasks)
    assert {each["response"] for each in lines(tmp_path / "a/predictions.jsonl")} == {"2"}
    scenegauge.run(tmp_path / "bench", "baseline:oracle", tmp_path / "b", overwrite=None)
    assert scenegauge.compare(runs=(tmp_path / "a", tmp_path / "b"), bench=tmp_path / "bench").n > 0


def test_json_stays_pure_when_a_model_writes_past_python(tmp_path):
    noisy = (
        "import atexit, ctypes, os, subprocess, sys\n"
        "atexit.register(print, 'at exit')\n"
        "def answer(prompt):\n"
        "    os.write(1, b'descriptor'); subprocess.run(['echo', 'child']); print('own', file=sys.__stdout__)\n"
        "    return ctypes.CDLL(None).printf(b'buffered')\n"
    )
    changes.bench(tmp_path, model=noisy)
    done = cli("run", "bench", "--model", "py:model.py", "-o", "run", "--limit", 1, "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["counts"]["statuses"] == {"ok": 1}
    assert all(word in done.stderr for word in ("at exit", "descriptor", "child", "own", "buffered"))


@pytest.mark.parametrize("video", [False, True], ids=["mesh", "video"])
@pytest.mark.slow
def test_a_disk_that_fills_under_ingest_is_named(video, tmp_path):
    scans.own_scene(tmp_path / "in")
    noise = np.random.default_rng(0).integers(0, 255, (200, 48, 64, 3), np.uint8)
    shutil.rmtree(tmp_path / "in/color")
    write_video(tmp_path / "in/walk.mp4", noise, 2)
    scans.put(tmp_path / "in/poses.txt", scans.matrix_text([scans.POSES[0].ravel()] * len(noise)))
    limit = 30_000 if video else 1_200

    def fill_up():
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    assert cli("ingest", "in", "-o", "warm", "--frames", 2, cwd=tmp_path).returncode == 0  # kernels are compiled
    done = cli("ingest", "in", "-o", "out", "--frames", 2, cwd=tmp_path, preexec_fn=fill_up)
    assert done.returncode == 2
    assert re.search(rf"\.{'mp4' if video else 'ply'}: File too large", done.stderr)
