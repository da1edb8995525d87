import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.detect.speech import skill_requests
from twiceshy.features.skills.workflows import acts, candidates
from twiceshy.store.calls import Call

WORDS = "make dist git tag v1.2.3 ./x.sh -m a=b < > | && ; ' \" $(y) $z <TOKEN> ... \\ \n".split(
    " "
)
COMMANDS = st.sampled_from(["make dist", "./a.sh", "./b.sh", "pytest", "git push", "ls"])


def session(id, commands):
    calls = [
        Call("codex", f"{id}{at}", id, "p", at, command, "ok", None, "/shop", "posix", False)
        for at, command in enumerate(commands)
    ]
    return acts.session(calls, [], "/shop")


def found_in(*runs):
    sessions = [session(str(at), run) for at, run in enumerate(runs)]
    return candidates.candidates(sessions, [], [], 5, lambda _: False)


@given(st.lists(st.lists(COMMANDS, min_size=1, max_size=9), min_size=3, max_size=5))
def test_a_procedure_is_in_an_order_that_one_session_really_ran(runs):
    for procedure in found_in(*runs):
        ran = iter(runs[int(procedure.runs[0].session.id)])
        assert all(line.command in ran for line in procedure.lines)
        assert len(procedure.runs) >= 3 <= len(procedure.keys)


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=8), min_size=3, max_size=3))
def test_any_arguments_leave_the_known_steps_and_no_mask(arguments):
    runs = [["./a.sh", "./b.sh", "./c.sh", " ".join(["./d.sh", *some])] for some in arguments]
    for procedure in found_in(*runs):
        commands = [line.command for line in procedure.lines]
        assert commands[:3] == ["./a.sh", "./b.sh", "./c.sh"]
        assert "<TOKEN>" not in " ".join([*commands, *procedure.parameters.values()])


@pytest.mark.parametrize(
    ("message", "name"),
    [
        ("save this as a skill", ""),
        ("Nice. Can you turn these steps into a skill named `ship`?", "ship"),
        ("make a skill out of what we just did", ""),
        ("把刚才的流程存成 skill，叫 ship", "ship"),
        ("保存为技能", ""),
        ("don't save this as a skill", None),
        ("不要存成 skill", None),
        ("How do I save this as a skill?", None),
        ('Add a test for when the user types "save this as a skill"', None),
        ("use the deploy skill", None),
        ("```\nsave this as a skill\n```", None),
    ],
)
def test_a_request_for_a_skill(message, name):
    assert skill_requests.name_asked_for(message) == name
