"""The real `twiceshy ui`, as a process of its own."""

import contextlib
import html
import http.client
import os
import re
import signal
import subprocess
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: str

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", self.body)).split())

    def links(self, attribute="href"):
        return list(map(html.unescape, re.findall(rf' {attribute}="([^"]+)"', self.body)))


class Site:
    def __init__(self, url):
        parts = urlsplit(url)
        self.address, self.origin = parts.netloc, f"http://{parts.netloc}"
        (self.token,) = parse_qs(parts.query)["token"]

    def target(self, path, /, **query):
        return f"{path}?{urlencode(query | {'token': self.token})}"

    def url(self, path, **query):
        return self.origin + self.target(path, **query)

    def send(self, method, target, body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=60)) as link:
            link.request(method, target, body, headers)
            got = link.getresponse()
            return Answer(got.status, dict(got.getheaders()), got.read().decode())

    def get(self, path, /, **query):
        return self.send("GET", self.target(path, **query))

    def post(self, path, /, **form):
        """Returns the page that the browser ends on."""
        got = self.send("POST", self.target(path), urlencode(form), Origin=self.origin)
        return self.send("GET", got.headers["location"]) if got.status == 303 else got


@contextlib.contextmanager
def served(folder, options=("--no-browser",), **env):
    with subprocess.Popen(
        ["twiceshy", "ui", *options],
        cwd=folder,
        env=os.environ | env,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A suite that was started in the background would pass on an ignored Ctrl+C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield Site(process.stdout.readline().strip())
        finally:
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
    assert (process.returncode, len(errors.splitlines())) == (0, 1), errors
