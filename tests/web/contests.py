"""A host with a benchmark that gets corrected, and what its entrants send."""

import io
import json
import logging
import shutil
import zipfile
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

import scenegauge
from scenegauge.cli import app
from tests.suites.indoor.helpers import lines, random_room, write_rooms
from tests.web.helpers import Person, board_in_thread, browser


def by_id(path):
    """No model is shown an item's difficulty."""
    return {each["id"]: {key: each[key] for key in each if key != "difficulty"} for each in lines(path)}


def jsonl(records):
    return "".join(json.dumps(each) + "\n" for each in records).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def zip_of_run(run):
    """As a file manager makes it: with the folder itself, and all that is in it."""
    files = {path.relative_to(run.parent).as_posix(): path.read_bytes() for path in run.rglob("*") if path.is_file()}
    return zipped(files | {f"__MACOSX/{run.name}/._predictions.jsonl": b"\0\5"})


def _edit_first(path, change):
    first, *others = lines(path)
    path.write_bytes(jsonl([change(first), *others]))


class Builds:
    """`corrected` drops, adds and rewords questions of `first`, and changes an answer. `reworded` rewords one."""

    def __init__(self, folder):
        self.folder = folder
        scenes = write_rooms(folder / "scenes", [random_room(k, f"room{k}") for k in range(3)])
        self.first, self.corrected, self.reworded = (folder / name for name in ("first", "corrected", "reworded"))
        scenegauge.build("indoor", scenes, self.first, per_scene=1, workers=1)
        mended = {"scenes": {"room0": {"exclude": [1], "rename": {"2": "ottoman"}}}}
        (folder / "corrections.json").write_text(json.dumps(mended))
        scenegauge.build(
            "indoor", scenes, self.corrected, per_scene=1, corrections=folder / "corrections.json", workers=1
        )
        before, after = by_id(self.first / "items.jsonl"), by_id(self.corrected / "items.jsonl")
        self.remaining = [name for name in before if before[name] == after.get(name)]
        self.new_or_changed = len(after) - len(self.remaining)
        assert before.keys() - after.keys() and after.keys() - before.keys()
        assert len(self.remaining) < len(before.keys() & after.keys())

        answers = by_id(self.corrected / "answers.jsonl")
        mended_key = next(answers[name] for name in self.remaining if answers[name]["answer"] == "A")
        mended_key["answer"] = "B"
        (self.corrected / "answers.jsonl").write_bytes(jsonl(answers.values()))
        shutil.copytree(self.first, self.reworded)
        _edit_first(self.reworded / "items.jsonl", lambda item: item | {"question": f"Not so: {item['question']}"})

    def right_answers(self, build):
        return [{"id": each["id"], "response": str(each["answer"])} for each in lines(build / "answers.jsonl")]

    def score_on_remaining(self, replies, scratch):
        """What `score` gives for just those of `replies` whose questions the correction left alone."""
        path = scratch / "remaining.jsonl"
        path.write_bytes(jsonl(each for each in replies if each["id"] in self.remaining))
        return scenegauge.score(self.corrected, path, answered_only=True).metrics["score"].value


class Host:
    def __init__(self, folder, build, database=None):
        self.folder, self.data, self.database = folder, folder / "data", database
        self.bench = folder / "bench"
        self.rebuild(build)

    def rebuild(self, build):
        shutil.rmtree(self.bench, ignore_errors=True)
        shutil.copytree(build, self.bench)

    @contextmanager
    def serving(self, *boards, **settings):
        """Yield Ada, who is signed in."""
        settings = {"daily_quota": 30, **settings}
        with board_in_thread(boards or [self.bench], self.data, self.database, **settings) as self.address:
            yield self.person("ada")

    def person(self, name):
        return Person(name, self.address, self.data, self.database)

    def download(self, label, board="bench"):
        content = browser(self.address).get(f"/boards/{board}/download").content
        zipfile.ZipFile(io.BytesIO(content)).extractall(self.folder / label)
        return self.folder / label / board

    def board(self, name="bench"):
        return browser(self.address).get(f"/api/boards/{name}").json()

    def admin(self, *words):
        """What the command prints. Its error is raised."""
        flags = ["--data", str(self.data), *(["--database", self.database] if self.database else [])]
        logger = logging.getLogger("scenegauge")
        with pytest.MonkeyPatch.context() as patch:
            for name in ("handlers", "propagate"):  # the command line sets them for its own process
                patch.setattr(logger, name, getattr(logger, name))
            done = CliRunner().invoke(app, ["admin", *words, *flags], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout


def under_opaque_ids(replies, build, copy):
    """The same replies as from someone who has only the copy. Items are matched by all else that they hold."""

    def content(item):
        return json.dumps(item | {"id": None}, sort_keys=True)

    opaque = {content(item): item["id"] for item in lines(copy / "items.jsonl")}
    items = by_id(build / "items.jsonl")
    assert len(opaque) == len(items)
    return [each | {"id": opaque[content(items[each["id"]])]} for each in replies]


def entered(person, records, name="entry", **fields):
    """A public entry, once it is scored."""
    content = records if isinstance(records, bytes) else jsonl(records)
    response = person.upload(content, name, public="true", **fields)
    assert response.status_code == 201, response.text
    return person.settled(response.json())
