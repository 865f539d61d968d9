"""Commands that are killed, interrupted or short of disk finish, when run again, as if nothing had happened."""

import random
import resource
import signal
import subprocess
import time

import pytest

from tests.pipeline.helpers import cli, command, contents
from tests.web.helpers import until

pytestmark = pytest.mark.slow
SLOW_MODEL = "import time\ndef answer(prompt): return time.sleep(0.02) or 'AB2'[len(prompt) % 3]"
FEW_VIEWS = ["--set=sets=single", "--set=splits=deformation_1,deformation_3", "--set=image_px=256"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """The arguments of each long command, with its output and time when left alone."""
    folder, found = tmp_path_factory.mktemp("unbroken"), {}
    (folder / "m.py").write_text(SLOW_MODEL)
    steps = {
        "synth": ["synth", "rooms", "--count", 3, "--set", "steps=1", "--set", "image_px=320", "--workers", 2],
        "ingest": ["ingest", folder / "synth", "--workers", 1],
        "build": ["build", "indoor", folder / "ingest", "--per-scene", 2, "--workers", 2],
        "run": ["run", folder / "build", "--model", f"py:{folder}/m.py"],
        "streets": ["synth", "streets", "--count", 3, "--set", "steps=41", "--workers", 1],
        "driving": ["build", "driving", folder / "streets", "--per-scene", 2, "--workers", 1],
        "objects": ["synth", "objects", "--count", 2, *FEW_VIEWS, "--workers", 1],
        "walkers": ["synth", "walkers", "--count", 3, "--set", "recordings=2", "--set", "duration_s=64"],
        "motion": ["build", "motion", folder / "walkers", "--workers", 1],
        "train": ["train", folder / "motion", "--model", "heading-small"],
    }
    for name, arguments in steps.items():
        start = time.monotonic()
        assert cli(*arguments, "-o", folder / name).returncode == 0
        found[name] = arguments, folder / name, time.monotonic() - start
    return found


def started(arguments, output, **options):
    process = subprocess.Popen(command(*arguments, "-o", output), stdout=subprocess.DEVNULL, **options)
    until(lambda: (output / ".scenegauge/job.json").exists() or process.poll() is not None)
    return process


def assert_finishes(arguments, output, expected):
    done = cli(*arguments, "-o", output)
    assert done.returncode == 0, done.stderr
    assert contents(output) == contents(expected)


@pytest.mark.parametrize(
    "name", ["synth", "ingest", "build", "run", "streets", "driving", "objects", "motion", "train"]
)
def test_killed_at_random_points(name, unbroken):
    arguments, expected, seconds = unbroken[name]
    output, rng = expected.with_name(f"killed-{name}"), random.Random(name)
    for _ in range(3):
        with started(arguments, output) as process:
            time.sleep(rng.uniform(0.1, 0.7) * seconds)
            process.kill()
        time.sleep(0.3)
    assert_finishes(arguments, output, expected)


@pytest.mark.parametrize("name", ["synth", "ingest", "build", "run", "driving", "objects", "train"])
def test_out_of_disk(name, unbroken):
    """A limit on file size makes writes fail part-way, as a full disk does."""
    arguments, expected, _ = unbroken[name]
    output = expected.with_name(f"full-{name}")
    done = cli(*arguments, "-o", output, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert "run the same command again" in done.stderr
    assert not (output / "benchmark.json").exists()
    assert_finishes(arguments, output, expected)


def test_ctrl_c_says_how_to_go_on_and_a_second_command_is_turned_away(unbroken):
    arguments, expected, _ = unbroken["synth"]
    output = expected.with_name("interrupted")
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with started(arguments, output, stderr=subprocess.PIPE, text=True, **listening) as process:
        time.sleep(0.3)
        process.send_signal(signal.SIGSTOP)
        second = cli(*arguments, "-o", output, "--overwrite")
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        message = process.communicate(timeout=60)[1]
    assert (second.returncode, process.returncode) == (2, 130)
    assert "another scenegauge command" in second.stderr
    assert "run the same command again" in message
    assert "Traceback" not in message
    assert_finishes(arguments, output, expected)
