"""Who may reach the page: only this machine's browser, at our address, holding the token."""

import secrets

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from twiceshy.core.language import tr

ADDRESS = "127.0.0.1"
MOST_BYTES = 64 << 10
_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    # With `no-referrer`, a browser would send our own forms with `Origin: null`.
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Keys:
    """The secrets that open the page: its token, and a ticket that works once.

    The token stays in the URL, since a cookie would go to every other port of this machine.
    """

    def __init__(self, port: int) -> None:
        self.port = port
        self.token = secrets.token_urlsafe(24)
        self._ticket = ""

    @property
    def url(self) -> str:
        return f"http://{ADDRESS}:{self.port}/?token={self.token}"

    def url_for_one_visit(self) -> str:
        """Return a URL that works once, for a browser's command line, which others can read."""
        self._ticket = secrets.token_urlsafe(24)
        return f"http://{ADDRESS}:{self.port}/?ticket={self._ticket}"

    def spend(self, ticket: str) -> bool:
        if is_good := bool(self._ticket) and _same(ticket, self._ticket):
            self._ticket = ""
        return is_good


class Gate:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app, self._keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._instead(scope) or self._app)(scope, receive, with_headers)

    def _instead(self, scope: Scope) -> Response | None:
        headers, query = Headers(scope=scope), QueryParams(scope["query_string"])
        host, reads = headers.get("host", ""), scope["method"] in ("GET", "HEAD")
        is_ours = host in (f"{ADDRESS}:{self._keys.port}", f"localhost:{self._keys.port}")
        origin = headers.get("origin", f"http://{host}" if reads else "")
        if is_ours and origin == f"http://{host}":
            if self._keys.spend(query.get("ticket", "")):
                return RedirectResponse(self._keys.url, 303)
            if _same(query.get("token", ""), self._keys.token):
                return None if reads or _is_small(headers) else _too_large()
        return PlainTextResponse(
            tr(
                "Open the whole address that `twiceshy ui` printed. It is new at each start.",
                "请打开 `twiceshy ui` 显示的完整地址。每次启动时地址都会变。",
            ),
            403,
        )


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _is_small(headers: Headers) -> bool:
    length = headers.get("content-length", "")
    return length.isdecimal() and int(length) <= MOST_BYTES and "transfer-encoding" not in headers


def _too_large() -> Response:
    return PlainTextResponse(
        tr(
            "Nothing was changed: a form may hold 64 KB. Go back, and shorten the text.",
            "没有作任何改动：表单最多 64 KB。请返回并缩短内容。",
        ),
        413,
    )
