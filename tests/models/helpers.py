"""A stand-in chat endpoint on loopback."""

import base64
import io
import json
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import PIL.Image

from scenegauge.benchmark.predictor import RunSettings
from scenegauge.models.endpoint import Endpoint
from scenegauge.models.remote.traffic import RequestTraffic


def completion(content, finish="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}


def text_of(body):
    return body["messages"][-1]["content"][-1]["text"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def chat_server(respond):
    """Yield the base URL and the requests so far. `respond(body)` returns status, payload and perhaps headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            with suppress(OSError, ValueError):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                requests.append(body | {"authorization": self.headers["Authorization"], "path": self.path})
                status, payload, *headers = respond(body)
                data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **dict(*headers)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()


def parts_of(body):
    return body["messages"][-1]["content"]


def frames_of(body):
    """The files of a request's frames, whether they came as images or as a video."""
    urls = [part[part["type"]]["url"] for part in parts_of(body) if part["type"] != "text"]
    return [base64.b64decode(frame) for url in urls for frame in url.partition(",")[2].split(",")]


def text_tokens(body):
    """A chat template of 20 tokens, and one for each four characters."""
    return 20 + sum(len(part.get("text", "")) // 4 for part in parts_of(body))


def counted(tokens, content="A", **usage):
    status, payload = completion(content)
    return status, payload | {"usage": {"prompt_tokens": tokens, "completion_tokens": 2, **usage}}


def error(status, message, /, **fields):
    return status, {"error": {"message": message, **fields}}


def picture(shade=0, size=(16, 12), kind="JPEG"):
    file = io.BytesIO()
    PIL.Image.new("RGB", size, (shade, 0, 0)).save(file, kind)
    return file.getvalue()


def recorded_waits(monkeypatch):
    """An endpoint's waits go into the list that this returns, and take no time."""
    waits = []
    monkeypatch.setattr(RequestTraffic, "sleep", lambda self, wait_s: waits.append(wait_s))
    return waits


@contextmanager
def endpoint_for(respond, **settings):
    """Yield an endpoint on a stand-in, and the requests so far."""
    with chat_server(respond) as (url, requests):
        yield Endpoint("m", RunSettings(base_url=url, **settings)), requests
