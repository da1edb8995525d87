"""A scripted OpenAI-compatible endpoint on loopback, and things for a person to say to it."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

DOUBT = "why are you using npm? we use pnpm here"
RULE = "Amounts in this codebase are whole cents, not floats."


def long_message(*middle, steps=40):
    """A brief for one task. The ordinary pass reads only its two ends."""
    lines = [f"Step {n} moves the widget number {n} onto the settings page." for n in range(steps)]
    return "\n".join([*lines[: steps // 2], *middle, *lines[steps // 2 :]])


def completion(content, tokens=None):
    usage = {"usage": {"total_tokens": tokens}} if tokens else {}
    return json.dumps({"choices": [{"message": {"content": content}}], **usage}).encode()


class Endpoint(ThreadingHTTPServer):
    """`answer` turns an item into a list of answers; `respond` may replace the whole response."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []  # each a path, headers and a body
        self.over = threading.Event()
        self.answer = lambda item: [{"verdict": "unsure"}]

    def respond(self, handler, items):
        answers = [{"id": item["id"], **one} for item in items for one in self.answer(item)]
        handler.send(200, completion(json.dumps({"answers": answers}), tokens=700))

    def says(self, verdict, quote, wording=""):
        answer = {"verdict": verdict, "quote": quote, "wording": wording}
        self.answer = lambda item: [answer]

    @property
    def texts(self):
        return [item["text"] for _, _, body in self.requests for item in _items(body)]


def _items(body):
    return json.loads(json.loads(body)["messages"][1]["content"])["items"]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers), ""))
        self.send(404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append((self.path, dict(self.headers), body))
        with contextlib.suppress(ConnectionError):
            self.server.respond(self, _items(body))


@contextlib.contextmanager
def serving():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()


@pytest.fixture
def endpoint(twiceshy):
    with serving() as server:
        for key, value in (("route", "openai"), ("endpoint", server.url), ("model", "scripted")):
            twiceshy("config", "set", f"llm.{key}", value)
        yield server


@pytest.fixture
def doubt(twiceshy, shop):
    """The id of a candidate."""
    twiceshy.session("claude-code", shop).works("npm install").person(DOUBT)
    twiceshy("learn")
    (lesson,) = twiceshy.lessons()
    assert lesson["status"] == "candidate"
    return lesson["id"]
