"""Who gets in."""

import socket
import time

from tests.support.site import served
from twiceshy.web.views import CHANGES


def test_a_request_needs_the_token_our_host_and_our_origin(twiceshy, shop, site):
    id = twiceshy.remember("Use pnpm, not npm.", shop)
    page, change = site.target("/lessons"), site.target(f"/inbox/{id}/reject")
    refused = [
        site.send("GET", "/lessons"),
        site.send("GET", "/lessons?token=&ticket="),
        site.send("GET", "/static/page.js?token=%E4%B8%AD"),
        site.send("GET", page, Host="shop.example:80"),
        site.send("GET", page, Origin="http://shop.example"),
        site.send("POST", change),
        site.send("POST", change, Origin="null"),
        site.send("POST", change, Origin="http://127.0.0.1"),
        site.send("POST", f"/inbox/{id}/reject", Origin=site.origin),
    ]
    assert [one.status for one in refused] == [403] * len(refused)
    assert not any("pnpm" in one.body or site.token in one.body for one in refused)
    assert site.post(f"/lessons/{id}/edit", text="x" * 70_000).status == 413
    assert twiceshy.json("show", id)["status"] == "active"

    allowed = site.send("GET", page, Host=site.address.replace("127.0.0.1", "localhost"))
    assert "pnpm" in allowed.body
    assert allowed.headers["content-security-policy"].startswith("default-src 'none'")
    assert "set-cookie" not in allowed.headers


def test_viewing_changes_nothing(twiceshy, shop, site):
    id = twiceshy.remember("Never run `git push --force`.", shop)

    def state():
        return twiceshy.lessons(), twiceshy.json("log", "--all"), sorted(shop.iterdir())

    before = state()
    waiting = [site.target(path.format(id=id, entry=1), to="zh", text="x") for path in CHANGES]
    waiting, seen = [*waiting, site.target("/")], {}
    while waiting:
        if (target := waiting.pop()) not in seen:
            seen[target] = site.send("GET", target)
            waiting += seen[target].links() + seen[target].links("action")
    assert site.target(f"/lessons/{id}/forget") in seen
    assert max(one.status for one in seen.values()) < 500
    assert state() == before


def test_a_change_leads_only_to_a_page_of_ours(twiceshy, shop, site):
    for back in ("//shop.example", "http://shop.example", "/\\shop.example"):
        target = site.target("/language", to="en", back=back)
        assert site.send("POST", target, Origin=site.origin).headers["location"].startswith("/?")


def test_the_browser_is_given_an_address_that_works_once(twiceshy, shop, home):
    browser, opened = home / "browser", home / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" >{opened}.new && mv {opened}.new {opened}\n')
    browser.chmod(0o755)
    with served(shop, (), BROWSER=str(browser)) as site:
        for _ in range(1200):
            time.sleep(0 if opened.exists() else 0.05)
        target = opened.read_text().strip().removeprefix(site.origin)
        assert site.token not in target
        assert site.send("GET", target).headers["location"] == site.url("/")
        assert site.send("GET", target).status == 403


def test_a_port_in_use_is_explained(twiceshy):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = twiceshy("ui", "--port", taken.getsockname()[1], status=1).err
    assert "already in use" in said
    assert "Without --port" in said
