"""Real servers on loopback, and a stand-in for GitHub."""

import base64
import hashlib
import json
import os
import re
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import uvicorn

from scenegauge.web import sign_in_link
from scenegauge.web.board.app import leaderboard
from scenegauge.web.board.settings import BoardSettings
from scenegauge.web.site import listen
from tests.pipeline.helpers import command

SECRET = "stand-in-secret"


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def in_thread(make_app):
    """Yield the address of the application that `make_app(address)` opens."""
    with listen("127.0.0.1", 0) as socket:
        address = f"http://127.0.0.1:{socket.getsockname()[1]}"
        with make_app(address) as app:
            server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
            thread = threading.Thread(target=server.run, args=([socket],), daemon=True)
            thread.start()
            try:
                yield address
            finally:
                server.should_exit = True
                thread.join()


def board_in_thread(benchmarks, data, database=None, **settings):
    chosen = BoardSettings(**{"baselines": False, **settings})
    return in_thread(lambda address: leaderboard(benchmarks, data, chosen, database, address))


@contextmanager
def in_process(*arguments):
    """Run `view` or `serve` as a user would, and yield its address and process."""
    environment = os.environ | {"SCENEGAUGE_GITHUB_SECRET": SECRET}
    with subprocess.Popen(
        command(*arguments, "--port", 0), stdout=subprocess.PIPE, text=True, env=environment
    ) as process:
        try:
            yield re.search(r"http://[\d.:]+", process.stdout.readline())[0], process
        finally:
            process.kill()


def browser(address):
    # All is plain HTTP, and loading certificates for each client is slow.
    return httpx.Client(base_url=address, follow_redirects=True, trust_env=False, timeout=120, verify=False)


# What scrolls sideways and is no table, and first columns that leave the view or fill it.
SIDEWAYS = """() => {
  const faults = [];
  for (const box of document.body.querySelectorAll("*")) {
    const scrolls = /auto|scroll/.test(getComputedStyle(box).overflowX) && box.scrollWidth > box.clientWidth + 1;
    if (!scrolls) continue;
    if (!box.querySelector("table")) faults.push(box.outerHTML.slice(0, 80));
    box.scrollLeft = box.scrollWidth;
    const frame = box.getBoundingClientRect();
    for (const cell of box.querySelectorAll("tr > :first-child:not([colspan])")) {
      const { left, width } = cell.getBoundingClientRect();
      if (width && (left < frame.left || width > 0.7 * frame.width)) faults.push(cell.outerHTML.slice(0, 80));
    }
    box.scrollLeft = 0;
  }
  return faults;
}"""


def look(page, name):
    """The page must fit a phone and a desktop, with every picture whole. A table keeps its first column in view."""
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 850})
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(SIDEWAYS) == []
        assert page.evaluate("[...document.images].every(each => !each.complete || each.naturalWidth > 0)")
        if folder := os.environ.get("SCENEGAUGE_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)


class Person:
    """Somebody who is signed in, with a token as well."""

    def __init__(self, name, address, data, database=None):
        self.web = browser(address)
        self.web.post(sign_in_link(name, data, database)).raise_for_status()
        self.csrf = re.search('name="csrf" value="(.*?)"', self.web.get("/account").text)[1]
        self.token = re.search(r"sg_[\w-]+", self.post("/account/tokens").text)[0]
        self.api = browser(address)
        self.api.headers["Authorization"] = f"Bearer {self.token}"

    def post(self, path, **fields):
        return self.web.post(path, data={"csrf": self.csrf, **fields})

    def upload(self, content, name="entry", board="bench", file="predictions.jsonl", **fields):
        return self.api.post(
            f"/api/boards/{board}/submissions", data={"name": name, **fields}, files={"files": (file, content)}
        )

    def state(self, entry):
        return self.api.get(f"/api/submissions/{entry['id']}").json()

    def settled(self, entry):
        return until(lambda: (state := self.state(entry))["status"] in ("scored", "failed") and state)


@contextmanager
def stand_in_github(profile):
    """It approves at once, and holds the site to its secret, its verifier and single-use codes."""
    codes = {}

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status, body=None, **headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            if self.path == "/user":
                return self.answer(200 if self.headers["Authorization"] == "Bearer gho_stand_in" else 401, profile)
            code = os.urandom(8).hex()
            codes[code] = query.get("code_challenge")
            return self.answer(
                302, Location=f"{query.get('redirect_uri')}?{urlencode({'code': code, 'state': query.get('state')})}"
            )

        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
            is_right = codes.pop(form["code"], None) == challenge.decode() and form["client_secret"] == SECRET
            self.answer(200, {"access_token": "gho_stand_in"} if is_right else {"error": "bad_verification_code"})

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            yield {"github_client_id": "stand-in", "github_url": address, "github_api_url": address}
        finally:
            server.shutdown()
