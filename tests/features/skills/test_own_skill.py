import pytest

from tests.support.product import shop, twiceshy

__all__ = ["shop", "twiceshy"]


@pytest.fixture
def file(twiceshy, home):
    twiceshy.install()
    return home / ".claude/skills/twiceshy/SKILL.md"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_it_passes_its_cases_and_its_audit(twiceshy, language):
    twiceshy("config", "set", "language", language)
    twiceshy.install()
    check = twiceshy.json("skill", "retro", "twiceshy")["own_check"]
    assert (check["faults"], check["level"]) == ([], "L1")
    hows = [one["how"] for one in check["cases"]]
    assert (len(hows), hows.count("described")) == (42, 9)  # as the manual says


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("“记忆统计”", "that", "记忆统计"),
        ("a lasting rule", "a rule", "pnpm"),
        ("Also use for", "Use on “fix the failing test”, for", "would fire"),
        ("An error looks familiar", "Unsure", "audit falls"),
    ],
)
def test_a_change_for_the_worse_is_rolled_back(twiceshy, home, file, old, new, fault, monkeypatch):
    copies = [file, home / ".codex/skills/twiceshy/SKILL.md"]
    before = [one.read_bytes() for one in copies]
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        twiceshy("skill", "patch", "twiceshy", "--old", old, "--new", new)
    said = twiceshy("review", "accept", twiceshy.json("review")[0]["id"], "--yes", status=1).err
    assert "rolled back" in said
    assert fault in said
    assert [one.read_bytes() for one in copies] == before


def test_a_sound_change_stays(twiceshy, file):
    twiceshy("skill", "patch", "twiceshy", "--pitfall", "Search with one word.", "--yes")
    assert "Search with one word." in file.read_text()


def test_it_is_reviewed_after_ten_new_lessons(twiceshy, shop, file):
    file.write_text(file.read_text().replace("memory stats", "figures"))
    notice = twiceshy.data / "notice"
    for thing in "apples bolts cables drums easels flags gears hinges inks jars".split():
        assert not notice.exists()
        twiceshy.remember(f"Count {thing}.", shop)
        twiceshy("learn")
    assert "memory stats" in notice.read_text()
    assert "memory stats" in twiceshy("skill", "retro", file.parent, status=1).out
