"""The first pass after an upgrade judges what the first release stored, with no transcript."""

import json

import pytest

from twiceshy.engine.home import Home

OTHER_JOB = ("bun run lint", "error: 3 problems were found", "bun run test")
LAUNCHER = ("nim c a.nim", "bash: nim: command not found", "/opt/nim/bin/nim c a.nim")
STOCK = ("cat -A a.txt", "cat: illegal option -- A", "cat -v a.txt")


@pytest.fixture
def stored(twiceshy, shop):
    """Leaves a lesson as that release did: active, with its fix in words and no claim."""

    def stored(wrong, error, right):
        session = twiceshy.session("codex", shop, days_ago=2).fails(wrong, error)
        call = session.last_call
        twiceshy("learn", session.works(right).file)
        session.file.unlink()
        with Home.find().store() as db:
            id, text = db.execute(
                "SELECT lesson, finding FROM evidence WHERE call_id = ?", (call,)
            ).fetchone()
            advice = [f"`{right}` worked instead."]
            fix = {
                "call_id": session.last_call,
                "command": right,
                "template": right,
                "advice": advice,
                "proven": True,
            }
            finding = {key: value for key, value in json.loads(text).items() if key != "claim"}
            db.execute(
                "UPDATE evidence SET finding = ?, change = ? WHERE lesson = ?",
                (json.dumps(finding | {"fix": fix}), right, id),
            )
            db.execute(
                "UPDATE lessons SET status = 'active', lesson = json_set(json_remove(lesson, "
                "'$.claim', '$.tally', '$.verdict', '$.grounds', '$.reason'), '$.status', 'active',"
                " '$.text', json(?1), '$.fix', json(?1)) WHERE id = ?2",
                (json.dumps(advice), id),
            )
            db.execute("DELETE FROM watches")
            db.execute("DELETE FROM trials")
        return id

    return stored


def after_a_pass(twiceshy, id):
    twiceshy("learn")
    return twiceshy.json("show", id)


def test_a_false_lesson_stops_and_a_true_one_keeps_its_id(twiceshy, stored):
    assert after_a_pass(twiceshy, stored(*OTHER_JOB))["status"] == "candidate"
    lesson = after_a_pass(twiceshy, stored(*LAUNCHER))
    assert (lesson["status"], lesson["claim"]["way"]) == ("active", "/opt/nim/bin/nim")


@pytest.mark.parametrize(("mistake", "status"), [(LAUNCHER, "candidate"), (STOCK, "active")])
def test_without_its_calls_only_what_needs_no_tally_stays(twiceshy, stored, mistake, status):
    id = stored(*mistake)
    with Home.find().store() as db:
        db.execute("DELETE FROM calls")
    assert after_a_pass(twiceshy, id)["status"] == status


@pytest.mark.parametrize(("answer", "status"), [("accept", "active"), ("reject", "rejected")])
def test_the_users_decision_stays(twiceshy, stored, answer, status):
    id = stored(*OTHER_JOB)
    twiceshy("review", answer, id, "--yes")
    lesson = after_a_pass(twiceshy, id)
    assert (lesson["status"], lesson["text"]) == (status, "`bun run test` worked instead.")


@pytest.mark.parametrize(("answer", "stays"), [("accept", False), ("reject", True)])
def test_a_false_line_in_a_file_is_proposed_for_removal(twiceshy, shop, stored, answer, stays):
    id, file = stored(*OTHER_JOB), shop / "AGENTS.md"
    file.write_text("# Shop\n")
    twiceshy("promote", id, "--to", file, "--yes")
    assert after_a_pass(twiceshy, id)["status"] == "candidate"
    assert id in file.read_text()
    (proposal,) = twiceshy.json("review")
    assert (proposal["lesson"], "worked instead" in proposal["diff"]) == (id, True)
    twiceshy("review", answer, proposal["id"], "--yes")
    twiceshy("maintain")
    assert (id in file.read_text(), twiceshy.json("review")) == (stays, [])
