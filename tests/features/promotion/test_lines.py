"""A promoted line in a file that is tracked, moved, copied and written on."""

import pytest

from tests.support.keeping import JUNK, back_up, backups_by_hand, holders
from tests.support.product import git
from tests.support.promoting import holding, lay_out

__all__ = ["backups_by_hand"]
pytestmark = pytest.mark.usefixtures("backups_by_hand")
RULE, OTHER, OWN = "Always run zorblax first.", "Dates are stored in UTC.", "# Shop\n"


def commit(folder):
    git(folder, "add", ".")
    git(folder, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Notes")


def said(printed):
    return " ".join(printed.out.split())


@pytest.fixture(autouse=True)
def notes(twiceshy, shop, monkeypatch):
    twiceshy.install()
    monkeypatch.chdir(shop)
    lay_out(shop, {"CLAUDE.md": OWN})
    commit(shop)
    return shop / "CLAUDE.md"


def promoted(twiceshy, shop, rule=RULE):
    id = twiceshy.remember(rule, shop)
    twiceshy("promote", id, "--to", "CLAUDE.md", "--yes")
    commit(shop)
    return id


@pytest.fixture
def id(twiceshy, shop):
    return promoted(twiceshy, shop)


@pytest.mark.parametrize("command", [("forget",), ("review", "reject")])
def test_the_line_goes_from_a_renamed_file(twiceshy, shop, home, id, command, monkeypatch):
    git(shop, "mv", "CLAUDE.md", "AGENTS.md")
    monkeypatch.chdir(home)
    assert f"-- [{id}] {RULE}" in twiceshy(*command, id, "--yes").out
    assert (shop / "AGENTS.md").read_text() == OWN


def test_a_moved_project_is_owned_up_to_and_cleaned_later(twiceshy, shop, home, id, monkeypatch):
    monkeypatch.chdir(home)
    moved = shop.rename(shop.with_name("store"))
    assert "no longer there" in said(twiceshy("forget", id, "--yes"))
    monkeypatch.chdir(moved)
    twiceshy("maintain")
    assert holding(moved, "zorblax") == []


def test_forget_cleans_the_worktree_that_it_runs_in(twiceshy, shop, home, id, monkeypatch):
    git(shop, "worktree", "add", str(home / "tree"))
    monkeypatch.chdir(home / "tree")
    assert "git tracks" in said(twiceshy("forget", id, "--yes"))
    assert holding(home, "zorblax") == []


@pytest.mark.parametrize("command", ["maintain", "learn", "forget zorblax -y", "forget {} -y"])
def test_a_forgotten_line_that_git_brings_back_goes_again(twiceshy, shop, notes, id, command):
    twiceshy("forget", id, "--yes")
    git(shop, "checkout", "CLAUDE.md")
    twiceshy(*command.format(id).split())
    assert (notes.read_text(), holders("zorblax", twiceshy.data)) == (OWN, [])


def test_a_line_that_we_never_wrote_stays_in_a_file_that_we_never_wrote(twiceshy, shop, id):
    theirs = twiceshy.remember(OTHER, shop)
    block = f"<!-- twiceshy:begin -->\n\n- [{theirs}] {OTHER}\n\n<!-- twiceshy:end -->\n"
    lay_out(shop, {"AGENTS.md": block})
    twiceshy("review", "reject", theirs)
    twiceshy("maintain")
    assert (shop / "AGENTS.md").read_text() == block


@pytest.mark.parametrize("is_in_file", [True, False])
def test_forget_reaches_what_a_restored_store_never_knew(twiceshy, shop, notes, is_in_file):
    twiceshy.remember(OTHER, shop)
    back_up()
    promoted(twiceshy, shop) if is_in_file else twiceshy.remember(RULE, shop)
    store = twiceshy.data / "twiceshy.db"
    store.write_bytes(JUNK[:100] + store.read_bytes()[100:])
    (twiceshy.data / "decisions.db").unlink()
    twiceshy("learn")
    assert [one["text"] for one in twiceshy.lessons()] == [OTHER]
    assert "damaged" in twiceshy("forget", "zorblax", "--yes").err
    assert notes.read_text() == OWN
    assert "No lesson has" in twiceshy("forget", "quuxify", "--yes", status=2).err


@pytest.mark.parametrize("command", [("forget",), ("review", "reject")])
def test_maintain_names_the_files_that_it_edits(twiceshy, shop, notes, id, command):
    twiceshy(*command, id, "--yes")
    git(shop, "checkout", "CLAUDE.md")
    out = twiceshy("maintain", "--dry-run").out
    assert ("CLAUDE.md" in out, "Nothing needed" in out, id in notes.read_text()) == (1, 0, 1)
    assert (twiceshy.json("maintain")["files"], notes.read_text()) == ([str(notes)], OWN)
    assert "Nothing needed" in twiceshy("maintain").out


@pytest.mark.parametrize("command", ["resolve {}", "edit {} Skip zorblax.", "review reject {}"])
def test_a_change_to_the_file_is_shown(twiceshy, notes, id, command):
    for options, is_kept in ((["--dry-run"], True), ([], False)):
        assert f"-- [{id}] {RULE}" in twiceshy(*command.format(id).split(), *options).out
        assert (RULE in notes.read_text()) == is_kept


@pytest.mark.parametrize("added", [" Ask Bo.", "\n  - Ask Bo.", "\n\n  Ask Bo."])
def test_the_users_words_outlast_the_lesson_but_its_text_not_forget(
    twiceshy, shop, notes, id, added
):
    notes.write_text(notes.read_text().replace(RULE, RULE + added))
    other = promoted(twiceshy, shop, OTHER)
    assert "without its id" in said(twiceshy("review", "reject", id))
    assert f"\n- {RULE}{added}\n- [{other}]" in notes.read_text()
    twiceshy("forget", id, "--yes")
    assert (holders("zorblax", twiceshy.data), holding(shop, RULE)) == ([], [])
    assert OTHER in notes.read_text()


def test_edit_says_that_a_hand_wording_stays(twiceshy, notes, id):
    assert "your own wording" not in said(twiceshy("edit", id, "Run zorblax first."))
    notes.write_text(notes.read_text().replace("first", "early"))
    assert "your own wording" in said(twiceshy("edit", id, "Run zorblax twice."))
    assert "zorblax early" in notes.read_text()


def test_undoing_the_last_promotion_leaves_no_empty_block(twiceshy, shop, notes, id):
    other = promoted(twiceshy, shop, OTHER)
    entry = twiceshy.json("log", other)[0]["id"]
    twiceshy("forget", id, "--yes")
    twiceshy("undo", entry, "--yes")
    assert notes.read_text() == OWN


def test_undoing_an_edit_shows_no_change_of_file(twiceshy, notes, id):
    twiceshy("edit", id, "Run zorblax twice.")
    assert "written to" not in twiceshy("undo", "--yes").out
    assert RULE in notes.read_text()


def test_upkeep_does_not_redo_what_was_undone_in_a_renamed_file(twiceshy, shop, notes, id):
    twiceshy("review", "reject", id)
    git(shop, "checkout", "CLAUDE.md")
    git(shop, "mv", "CLAUDE.md", "AGENTS.md")
    twiceshy("maintain")
    assert holding(shop, id) == []
    twiceshy("undo", twiceshy.json("log", id)[0]["id"], "--yes")
    twiceshy("maintain")
    assert holding(shop, id) == ["AGENTS.md"]
