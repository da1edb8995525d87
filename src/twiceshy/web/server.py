"""Serving the page on loopback until the user stops it."""

import contextlib
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

import uvicorn

from twiceshy.core.errors import TwiceshyError, reason
from twiceshy.core.language import tr
from twiceshy.engine.home import Home
from twiceshy.web.gate import ADDRESS, Keys
from twiceshy.web.site import Site


def serve(
    home: Home, folder: Path, port: int, announce: Callable[[str], None], *, browser: bool
) -> None:
    with _listening(port) as listener:
        keys = Keys(listener.getsockname()[1])
        application = Site(home, folder, keys).application()
        # An access log would print the token, and searches.
        config = uvicorn.Config(
            application, lifespan="off", ws="none", access_log=False, log_level="error"
        )
        with contextlib.suppress(KeyboardInterrupt):
            announce(keys.url)
            if browser:  # a browser in the terminal does not return until it is closed
                url = keys.url_for_one_visit()
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
            uvicorn.Server(config).run([listener])


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((ADDRESS, port))
    except OSError as error:
        raise TwiceshyError(
            tr(
                f"Port {port} cannot be used: {reason(error)}. Without --port it takes a free one.",
                f"无法使用端口 {port}：{reason(error)}。去掉 --port 即可自动选择空闲端口。",
            )
        ) from error
