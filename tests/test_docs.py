"""The manual names everything that there is, and nothing that there is not."""

import re

from tests.support.manual import PAGES, READMES, ROOT
from tests.support.terminal import command_paths
from twiceshy.core.config import SETTINGS, Config
from twiceshy.hosts import HOSTS


def test_every_command_has_a_row():
    rows = re.findall(r"^\| `twiceshy .*", PAGES[ROOT / "docs/commands.md"], re.M)
    for first, *rest in filter(None, command_paths()):
        own = " ".join(row for row in rows if re.match(rf"\| `twiceshy {first}\b", row))
        assert own, first
        assert all(re.search(rf"[` ]{name}[` ]", own) for name in rest), (first, rest)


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
    for readme in READMES:
        topics = {link.name.split(".")[0] for link in links(readme)}
        assert topics >= {page.name.split(".")[0] for page in ROOT.glob("docs/*.md")}


def test_every_link_to_a_section_finds_its_heading():
    for file, text in PAGES.items():
        for page, anchor in re.findall(r"\]\((?!https:)([^)#]*)#([^)]+)", text):
            titles = re.findall(r"^#+ (.*)", PAGES[file.parent / page if page else file], re.M)
            anchors = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in titles]
            assert anchor in anchors, (file.name, page, anchor)


def test_every_source_file_that_the_architecture_names_exists():
    named = re.findall(r"`([\w/]+/(?:\w+\.py)?)`", PAGES[ROOT / "docs/architecture.md"])
    known = [path.as_posix() + "/" * path.is_dir() for path in (ROOT / "src").rglob("*")]
    assert len(named) > 40
    for name in named:
        assert (ROOT / name).exists() or any(one.endswith(f"/{name}") for one in known), name


def test_both_readmes_give_the_same_figures():
    def figures(text):
        prose = re.sub(r"(?s)```.*?```", "", text)
        return sorted(re.findall(r"\d+(?:\.\d+)?", prose))

    assert figures(PAGES[READMES[0]]) == figures(PAGES[READMES[1]])
