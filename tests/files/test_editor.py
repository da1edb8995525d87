import codecs
import contextlib
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.core.errors import TwiceshyError
from twiceshy.files import editor
from twiceshy.files.splices import between
from twiceshy.store import journal
from twiceshy.store.database import open_store

ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
]


@pytest.fixture
def db(tmp_path):
    with contextlib.closing(open_store(tmp_path / "store.db")) as db:
        yield db


@pytest.fixture
def file(home):
    file = home / "notes/AGENTS.md"
    file.parent.mkdir()
    file.write_bytes(b"mine\n")
    return file


def add_a_line(text):
    return text + "ours\n"


def edit(db, file, change=add_a_line):
    editor.apply(db, editor.plan(file, change), "user", "test")


def plan_undo(db, file):
    """Of its last edit that still stands."""
    now = editor.read(file)
    for entry in journal.entries(db, editor._target(now)):
        if entry.stands and not entry.undoes and (undone := editor.without(now, entry)).changes:
            return undone
    return now


def undo(db, file):
    editor.apply(db, plan_undo(db, file), "user", "undo")


def states(db, file):
    return [entry.state for entry in journal.entries(db, str(file))]


def test_planning_writes_nothing_and_shows_only_the_change(file):
    plan = editor.plan(file, add_a_line)
    assert (plan.path, plan.before, plan.after) == (file, "mine\n", "mine\nours\n")
    assert plan.changes
    assert plan.diff().endswith("+ours")
    assert "mine" not in plan.diff() + repr(plan).replace(str(file), "")
    assert file.read_bytes() == b"mine\n"


def test_an_edit_that_changes_nothing_touches_nothing(db, file, home):
    file.chmod(0o444)
    edit(db, file, str)
    edit(db, home / "new/none.md", str)
    assert states(db, file) == []
    assert not (home / "new").exists()


@pytest.mark.parametrize(("mark", "codec"), ENCODINGS)
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("完成\r\n", "完成\r\nours\r\n"),
        ("完成\n", "完成\nours\n"),
        ("a\r\nb\n", "a\r\nb\nours\n"),
    ],
)
def test_encoding_and_line_ends_are_kept(db, file, mark, codec, before, after):
    file.write_bytes(mark + before.encode(codec))
    edit(db, file)
    assert file.read_bytes() == mark + after.encode(codec)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o755])
def test_the_mode_is_kept(db, file, mode):
    file.chmod(mode)
    edit(db, file)
    assert file.stat().st_mode & 0o777 == mode
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can edit for another owner")
def test_the_owner_is_kept(db, file):
    os.chown(file, 1234, 5678)
    edit(db, file)
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


def test_a_symlink_stays_one(db, file, home):
    link = home / "link.md"
    link.symlink_to("notes/AGENTS.md")
    edit(db, link)
    assert (link.is_symlink(), file.read_text()) == (True, "mine\nours\n")
    undo(db, link)
    assert (link.is_symlink(), file.read_text()) == (True, "mine\n")


def test_a_symlink_out_of_the_project_is_refused(file, home):
    (home / "shop").mkdir()
    (home / "shop/docs").symlink_to(file.parent)
    with pytest.raises(TwiceshyError, match="leads out of"):
        editor.plan(home / "shop/docs/AGENTS.md", add_a_line, within=home / "shop")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.chmod(0o444), "read-only"),
        (lambda file: os.link(file, file.with_name("twin")), "hard link"),
        (lambda file: file.write_bytes("a\n完成\n".encode("gbk")), "line 2: .* not UTF-8"),
        (lambda file: file.write_bytes("ab".encode("utf-16-le")), "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_kept_whole_is_refused(db, file, spoil, message):
    spoil(file)
    before = file.read_bytes()
    with pytest.raises(TwiceshyError, match=message):
        edit(db, file)
    assert (file.read_bytes(), states(db, file)) == (before, [])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.symlink_to("gone/file"), "link to nothing"),
        (lambda path: path.symlink_to(path.name), "cannot be read"),
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
    ],
)
def test_what_is_not_a_file_is_refused(db, home, make, message):
    make(home / "odd")
    with pytest.raises(TwiceshyError, match=message):
        edit(db, home / "odd")


def test_text_that_cannot_be_encoded_is_refused(db, file):
    with pytest.raises(TwiceshyError, match="not valid Unicode"):
        edit(db, file, lambda text: text + "\udcff")
    assert file.read_bytes() == b"mine\n"


@pytest.mark.parametrize("name", ["AGENTS.md", "new.md"])
def test_a_change_since_planning_wins(db, file, name):
    path = file.with_name(name)
    plan = editor.plan(path, add_a_line)
    path.write_text("theirs\n")
    with pytest.raises(TwiceshyError, match="changed a moment ago"):
        editor.apply(db, plan, "user", "test")
    assert path.read_text() == "theirs\n"


def test_a_change_while_we_write_wins_too(db, file):
    db.set_trace_callback(lambda sql: "INSERT" in sql and file.write_text("theirs\n"))
    with pytest.raises(TwiceshyError, match="changed a moment ago"):
        edit(db, file)
    assert file.read_text() == "theirs\n"
    assert list(file.parent.iterdir()) == [file]


def test_without_its_journal_entry_nothing_is_written(db, file):
    db.execute("PRAGMA query_only = ON")
    with pytest.raises(sqlite3.OperationalError):
        edit(db, file)
    assert file.read_bytes() == b"mine\n"


def in_another_process(tmp_path, file, mishap):
    script = f"""
import os, resource, sys
from pathlib import Path
from twiceshy.files import editor
from twiceshy.store.database import open_store
db = open_store(Path(sys.argv[1]))
{mishap}
editor.apply(db, editor.plan(Path(sys.argv[2]), lambda text: text + "x" * 2**21), "user", "test")
"""
    argv = [sys.executable, "-c", script, tmp_path / "store.db", file]
    return subprocess.run(argv, capture_output=True, text=True)


def test_a_write_that_fails_halfway_leaves_the_old_file(db, file, tmp_path):
    done = in_another_process(
        tmp_path, file, "resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))"
    )
    assert "was left as it was: File too large" in done.stderr
    assert file.read_bytes() == b"mine\n"
    assert list(file.parent.iterdir()) == [file]
    assert not plan_undo(db, file).changes


def test_an_edit_killed_just_after_writing_can_be_undone(db, file, tmp_path):
    kill = "db.set_trace_callback(lambda sql: 'UPDATE' in sql and os.kill(os.getpid(), 9))"
    assert in_another_process(tmp_path, file, kill).returncode == -signal.SIGKILL
    assert (states(db, file), file.stat().st_size) == (["intended"], 5 + 2**21)
    undo(db, file)
    assert file.read_bytes() == b"mine\n"


def test_the_journal_says_who_acted_and_holds_no_neighbouring_text(db, file):
    file.write_text("key: hunter2, n: 1\nkey: hunter2\nn: 1, key: hunter2\n")
    edit(db, file, lambda text: text.replace("n: 1", "n: 22"))
    undo(db, file)
    assert states(db, file) == ["done", "undone"]
    assert {entry.actor for entry in journal.entries(db, str(file))} == {"user"}
    assert "hunter" not in str(journal.entries(db, str(file)))


@pytest.mark.parametrize(
    ("start", "ours", "theirs", "undone"),
    [
        ("a\n", "a\nours\n", "top\nA\nours\nmore\n", "top\nA\nmore\n"),
        ("a", "a\nours\n", "a\nours\nmore\n", "a\nmore\n"),
        ("a\nb\nc\n", "a\nc\n", "top\na\nC\n", "top\na\nb\nC\n"),
        ("a\nb\n", "a\n", "top\na", "top\na\nb\n"),
        ("a\nx\nb\n", "a\nx\nb\nx\n", "top\na\nx\nb\nx\n", "top\na\nx\nb\n"),
        ("n: 1, m: 1\r\n", "n: 2, m: 1\r\n", "t\r\nn: 2, m: 1\r\n", "t\r\nn: 1, m: 1\r\n"),
        (None, "ours\n", "ours\nmine\n", "mine\n"),
    ],
)
def test_undo_keeps_changes_to_other_lines(db, home, start, ours, theirs, undone):
    file = home / "file.md"
    if start is not None:
        file.write_bytes(start.encode())
    edit(db, file, lambda _: ours)
    file.write_bytes(theirs.encode())
    undo(db, file)
    assert file.read_bytes() == undone.encode()


@pytest.mark.parametrize(
    ("name", "start", "ours", "theirs"),
    [
        ("f.md", "a\n", "a\nours\n", "a\nours, reworded\n"),
        ("f.md", "a\n", "a\none\ntwo\n", "a\none\nmine\ntwo\n"),
        ("f.md", "x\na\n", "x\na\nx\n", "x\na\nb\n"),
        ("f.md", "a\n\nb\nc\n", "a\n\nc\n", "all\n\nnew\n"),
        ("f.toml", "[a]\n", "[a]\n[ours]\nk = 1\n", "[a]\n[ours]\nk = 1\nmine = 2\n"),
        ("f.json", "[\n1,\n2\n]", "[\n2\n]", '{\n"a":\n2\n}'),
    ],
)
def test_undo_refuses_once_its_own_lines_have_changed(db, home, name, start, ours, theirs):
    file = home / name
    file.write_text(start)
    edit(db, file, lambda _: ours)
    file.write_text(theirs)
    with pytest.raises(TwiceshyError, match="has changed since"):
        undo(db, file)
    assert file.read_text() == theirs


@given(st.lists(st.sampled_from(["same", "same", "we change", "we add", "we drop", "they add"])))
def test_undo_leaves_exactly_what_the_user_did(db, home, fates):
    file = Path(tempfile.mkdtemp(dir=home)) / "file"

    def text(*, ours, theirs):
        lines = ["their title\n"] * theirs
        for n, fate in enumerate(fates):
            lines.append(f"before {n}\n")
            if fate == "we change":
                lines.append(f"line {n} is {'new' if ours else 'old'}\n")
            elif {"we add": ours, "we drop": not ours, "they add": theirs}.get(fate):
                lines.append(f"line {n}\n")
        return "".join(lines)

    file.write_text(text(ours=False, theirs=False))
    edit(db, file, lambda _: text(ours=True, theirs=False))
    file.write_text(text(ours=True, theirs=True))
    undo(db, file)
    assert file.read_text() == text(ours=False, theirs=True)


@given(st.text("ab\n", max_size=12), st.lists(st.text("ab\n", max_size=12), max_size=4))
def test_splices_upon_splices_undo_as_one(db, home, start, texts):
    file = Path(tempfile.mkdtemp(dir=home)) / "file"
    file.write_text(start)
    plan = editor.read(file)
    for text in texts:
        plan = plan.then(between(plan.after, text))
    editor.apply(db, plan, "user", "test")
    undo(db, file)
    assert file.read_text() == start


def test_undo_removes_only_the_file_and_folders_that_we_made(db, home):
    (home / "theirs").mkdir()
    file = home / "theirs/a/b/c/new.md"
    edit(db, file)
    (home / "theirs/a/kept").touch()
    undo(db, file)
    assert sorted(path.name for path in (home / "theirs").rglob("*")) == ["a", "kept"]


TEXTS = st.text("ab \t\r\n完😀\u2028", max_size=30)


@given(st.none() | TEXTS, st.sampled_from(ENCODINGS), st.lists(TEXTS, max_size=4))
def test_any_edits_undo_to_the_same_bytes_one_by_one(db, home, start, encoding, texts):
    file = Path(tempfile.mkdtemp(dir=home)) / "file"
    if start is not None:
        file.write_bytes(encoding[0] + start.encode(encoding[1]))

    def content():
        return file.read_bytes() if file.exists() else None

    history = [content()]
    for text in texts:
        edit(db, file, lambda _, text=text: text)
        if content() != history[-1]:
            history.append(content())
    for expected in reversed(history[:-1]):
        undo(db, file)
        assert content() == expected
    assert not plan_undo(db, file).changes
