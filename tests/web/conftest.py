import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.product import blog, shop, twiceshy
from tests.support.site import served

__all__ = ["blog", "shop", "twiceshy"]

# Looked up on import, because each test runs with a cleared environment.
NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
IN_CI = bool(os.environ.get("CI"))


@pytest.fixture
def site(twiceshy, shop):
    with served(shop) as running:
        yield running


@pytest.fixture
def tab(site):
    """Fails the test if a script breaks, or anything is asked of another address."""
    if not CHROMIUM:
        (pytest.fail if IN_CI else pytest.skip)("Chromium is not on PATH")
    complaints, asked = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", complaints.append)
        page.on("console", lambda said: complaints.append(said.text))
        page.on("request", lambda request: asked.append(request.url))
        yield page
        browser.close()
    assert complaints == []
    assert [url for url in asked if not url.startswith(site.origin + "/")] == []
