"""The manual names everything that there is, and nothing that there is not."""

import re
from pathlib import Path

from twiceshy.cli.main import COMMANDS
from twiceshy.core.config import SETTINGS, Config
from twiceshy.hosts import HOSTS

ROOT = Path(__file__).parents[1]
PAGES = {file: file.read_text("utf-8") for file in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def test_every_command_is_listed_and_every_command_named_exists():
    assert set(re.findall(r"^\| `twiceshy (\w+)", PAGES[ROOT / "docs/commands.md"], re.M)) == {
        *COMMANDS
    }
    named = re.findall(r"`twiceshy ([a-z]+)", "".join(PAGES.values()))
    assert set(named) - {*COMMANDS} == {"accept", "reject"}  # those two are typed in the chat


def test_every_setting_is_listed_with_its_default():
    rows = re.findall(
        r"^\| `([a-z_.]+)` \| `(.*?)` \|", PAGES[ROOT / "docs/configuration.md"], re.M
    )
    assert rows == [(setting.key, setting.shown(Config())) for setting in SETTINGS]


def test_every_host_is_listed_with_its_tested_version():
    rows = re.findall(r"^\| `([a-z-]+)` \| (\S+) \|", PAGES[ROOT / "docs/hosts.md"], re.M)
    assert dict(rows) == {one.name: one.tested_version or "**untested**" for one in HOSTS.values()}


def test_every_link_leads_somewhere_and_the_readme_leads_to_every_page():
    def links(file):
        return {file.parent / link for link in re.findall(r"\]\((?!https:)([^)#]+)", PAGES[file])}

    assert {link for file in PAGES for link in links(file) if not link.exists()} == set()
    assert links(ROOT / "README.md") >= set(ROOT.glob("docs/*.md"))
