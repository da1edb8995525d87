import codecs
import json
import os
import tracemalloc
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reading import read_growing, read_on
from tests.support.transcripts import ClaudeSession, CodexSession
from twiceshy.hosts import HOSTS, jsonl, stream
from twiceshy.hosts.transcripts import Place

BUILDERS = {"claude-code": ClaudeSession, "codex": CodexSession}
WORDS = st.text(max_size=20).map("secret {}".format)


@pytest.fixture(params=["claude-code", "codex"])
def host(request):
    return HOSTS[request.param]


@pytest.fixture
def new_session(host, home):
    return lambda: BUILDERS[host.name](home, Path("/srv/shop"))


@pytest.fixture
def session(new_session):
    return new_session().person("运行测试").fails("npm test", "no script").works("pnpm test")


def append(file, data):
    with file.open("ab") as out:
        out.write(data)


def play(session, step, word):
    """Calls are left open, and answered out of order, as well as made whole."""
    is_claude = isinstance(session, ClaudeSession)
    if step == "start" and is_claude:
        session.calls("Bash", {"command": word})
    elif step == "start":
        call = session.call("exec_command", cmd=word)
        session.output(call, f"Process running with session ID 7\nOutput:\n{word}")
    elif step == "end" and is_claude:
        session.result(word)
    elif step == "end":
        call = session.call("write_stdin", session_id=7)
        session.output(call, f"Process exited with code 1\nOutput:\n{word}")
    elif step == "junk":
        append(session.file, b'\r\n{"type": "user", "mess\n')
    elif step == "fails":
        session.fails(word, word, escalated=True)
    else:
        getattr(session, step)(word)


@settings(max_examples=50)
@given(
    steps=st.lists(
        st.tuples(
            st.sampled_from(["person", "agent", "works", "fails", "start", "end", "junk"]), WORDS
        ),
        min_size=1,
        max_size=12,
    ),
    data=st.data(),
)
def test_any_increments_give_the_same_events_and_store_no_text(host, new_session, steps, data):
    session = new_session()
    for step, word in steps:
        session.agent()
        play(session, step, word)
    at_once = read_on(host, session.file)
    passes = read_growing(
        host, session.file, data.draw(st.lists(st.integers(0, at_once.size), max_size=12))
    )
    assert [event for batch in passes for event in batch.events] == at_once.events
    assert sum(batch.broken for batch in passes) == at_once.broken
    assert sum(batch.lines for batch in passes) == at_once.lines
    assert not any(b"secret" in batch.place.state for batch in passes)


def slots(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from slots(inner)


def test_a_value_of_any_type_in_any_place_costs_at_most_its_own_line(host, session):
    play(session.edits("a.py"), "start", "make")
    play(session, "end", "done")
    rows = [json.loads(line) for line in session.file.read_bytes().splitlines()]
    for parent, key in list(slots(rows)):
        original = parent[key]
        for parent[key] in (None, 7, "", "x", [], [7], {}):
            session.file.write_text("".join(json.dumps(row) + "\n" for row in rows))
            batch = read_on(host, session.file)
            assert batch.lines == len(rows)
            assert len(batch.events) >= 3
        parent[key] = original


def test_nothing_new_is_one_empty_batch(host, session):
    place = read_on(host, session.file).place
    [batch] = host.transcripts.batches(session.file, place)
    assert (batch.events, batch.size, batch.lines, batch.place) == ([], 0, 0, place)


def test_an_empty_file_is_one_empty_batch(host, home):
    (home / "empty.jsonl").touch()
    assert [batch.place for batch in host.transcripts.batches(home / "empty.jsonl", Place())] == [
        Place()
    ]


def test_a_last_line_waits_until_it_is_complete_json(host, new_session):
    file = new_session().person("Go").file
    size = file.stat().st_size
    passes = read_growing(host, file, [size - 2, size - 1])
    assert [(len(batch.events), batch.broken) for batch in passes] == [(0, 0), (1, 0), (0, 0)]


@pytest.mark.parametrize(
    "variant",
    [
        lambda clean: codecs.BOM_UTF8 + clean,
        lambda clean: clean.replace(b"\n", b"\r\n"),
        lambda clean: b"\n" + clean.replace(b"\n", b"\n \n\n"),
        lambda clean: clean.rstrip(),
        lambda clean: b"".join(
            json.dumps(json.loads(line), sort_keys=True).encode() + b"\n"
            for line in clean.splitlines()
        ),
    ],
    ids=["bom", "crlf", "blank lines", "no last newline", "rewritten"],
)
def test_variants_read_like_the_clean_file(host, session, variant):
    clean = read_on(host, session.file)
    session.file.write_bytes(variant(session.file.read_bytes()))
    batch = read_on(host, session.file)
    assert (batch.events, batch.lines, batch.broken) == (clean.events, clean.lines, 0)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (b"\xff", "\ufffd"),
        (b"\xe4\xb8", "\ufffd"),
        (rb"\ud83d", "\ufffd"),
        (rb"\uDE00\ud83d\ude00", "\ufffd😀"),
        (rb"\\ud83d\ud83d", "\\ud83d\ufffd"),
    ],
)
def test_damaged_characters_are_replaced(host, new_session, written, read):
    file = new_session().person("a MARK b").fails("a MARK b", "a MARK b").file
    file.write_bytes(file.read_bytes().replace(b"MARK", written))
    prompt, call = read_on(host, file).events
    assert prompt.text == call.command == call.output == f"a {read} b"


@pytest.mark.parametrize(
    "line", [b"{", b"[]", b"7", b"{}", b"\xff\xfe\0", b"[" * 200_000, b'{"a":' * 200_000], ids=len
)
def test_a_broken_line_is_counted_and_skipped(host, session, line):
    append(session.file, line + b"\n")
    batch = read_on(host, session.works("ls").file)
    assert (batch.broken, len(batch.events)) == (1, 4)


def test_a_replaced_or_cut_file_is_read_from_its_start(host, session, new_session):
    place = read_on(host, session.file).place
    longer = new_session().person("a").works("b").works("c").works("d")
    shorter = b"".join(session.file.read_bytes().splitlines(keepends=True)[:-2])
    for content in (longer.file.read_bytes(), shorter):
        session.file.write_bytes(content)
        assert read_on(host, session.file, place) == read_on(host, session.file)


def test_state_from_another_release_means_reading_again(host, session):
    first = read_on(host, session.file)
    place = msgspec.structs.replace(first.place, state=msgspec.msgpack.encode({"old": 1}))
    assert read_on(host, session.file, place) == first


def test_a_long_line_is_read_whole(host, new_session):
    command = "echo " + "x" * (2 * jsonl.CHUNK)
    assert [call.command for call in read_on(host, new_session().works(command).file).events] == [
        command
    ]


def test_an_oversized_line_is_counted_once_and_never_held(host, session):
    place = read_on(host, session.file).place
    os.truncate(session.file, place.offset + jsonl.LONGEST_LINE + 1)
    tracemalloc.start()
    unfinished = read_on(host, session.file, place)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (unfinished.oversized, peak < jsonl.LONGEST_LINE / 8) == (1, True)

    append(session.file, b"the rest\n")
    rest = read_on(host, session.works("ls").file, unfinished.place)
    assert (rest.oversized, rest.broken, len(rest.events)) == (0, 0, 1)
    whole = read_on(host, session.file)
    assert (whole.oversized, whole.broken, len(whole.events)) == (1, 0, 4)


def test_each_batch_is_a_place_to_resume_from(host, session, monkeypatch):
    whole = read_on(host, session.file)
    monkeypatch.setattr(stream, "BATCH_SIZE", 500)
    seen, size = [], 0
    batches = list(host.transcripts.batches(session.file, Place()))
    for batch in batches:
        seen, size = seen + batch.events, size + batch.size
        assert seen + read_on(host, session.file, batch.place).events == whole.events
    assert len(batches) > 2
    assert size == session.file.stat().st_size
