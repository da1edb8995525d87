import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.product import blog, shop, twiceshy
from tests.support.site import served

__all__ = ["blog", "shop", "twiceshy"]

# Looked up on import, because each test runs with a cleared environment.
NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
IN_CI = bool(os.environ.get("CI"))
PATIENCE_MS = 20_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def site(twiceshy, shop):
    with served(shop) as running:
        yield running


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        (pytest.fail if IN_CI else pytest.skip)("Chromium is not on PATH")
    env = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.defpath}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, env=env)


@pytest.fixture
def tab(browser, site):
    """Fails the test if a script breaks, or anything is asked of another machine."""
    complaints, asked = [], []
    with browser.new_context(viewport={"width": 1100, "height": 700}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda fault: complaints.append(str(fault.error)))
        context.on("console", lambda said: complaints.append(said.text))
        context.on("request", lambda request: asked.append(request.url))
        yield context.new_page()
    assert [one for one in complaints if "409 (Conflict)" not in one] == []  # a refusal's status
    assert [url for url in asked if not url.startswith("http://127.0.0.1:")] == []
