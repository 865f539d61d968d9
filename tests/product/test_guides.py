"""The `sh` and `python` blocks of each guide run, in order, in an empty folder."""

import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def text_blocks(page):
    return "".join(re.findall(r"^```text\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES[1:] if blocks(page)], ids=lambda page: page.name)
def test_a_guides_commands_run(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment["HF_DATASETS_CACHE"] = str(tmp_path / "datasets-cache")
    for language, code in blocks(page):
        program = ["bash", "-e", "-c"] if language == "sh" else [sys.executable, "-c"]
        done = subprocess.run([*program, code], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_front_page_leads_to_every_page():
    linked = set(re.findall(r"\]\(([\w-]+\.md)\)", (ROOT / "docs/README.md").read_text()))
    assert {page.name for page in PAGES} - linked == {"README.md"}


def test_commands_that_are_only_shown_have_their_flags():
    """Those in `text` blocks need real data, a model or a server, so they are not run."""
    shown = defaultdict(set)
    for page in PAGES:
        for command, rest in re.findall(r"^scenegauge (admin \S+|\S+)([^#\n]*)", text_blocks(page), re.MULTILINE):
            shown[command] |= {word for word in rest.split() if word.startswith("-")}
    assert "--prune" in shown["audit"]
    for command, flags in shown.items():
        asked = [sys.executable, "-m", "scenegauge", *command.split(), "--help"]
        usage = subprocess.run(asked, check=True, capture_output=True, text=True).stdout
        assert flags <= set(re.findall(r"--?[\w-]+", usage)), command
