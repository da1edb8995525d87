"""What `learn --deep` makes of a model's answers."""

import json
import sqlite3
from contextlib import closing

import pytest
from filelock import FileLock

from tests.support.endpoint import DOUBT, RULE, Endpoint, completion, long_message

WORDED = "Use pnpm, not npm."


def standing(twiceshy):
    return [(lesson["status"], lesson["text"]) for lesson in twiceshy.lessons()]


def test_a_lasting_candidate_is_worded_and_proposed_but_only_the_user_activates_it(
    twiceshy, endpoint, doubt
):
    endpoint.says("lasting", DOUBT, WORDED)
    printed = twiceshy("learn", "--deep")
    assert (WORDED in printed.out, printed.err) == (True, "")
    assert standing(twiceshy) == [("candidate", WORDED)]
    assert twiceshy.lessons()[0]["evidence"][0]["said"] == DOUBT
    (proposal,) = twiceshy.json("review")
    assert (proposal["lesson"], "model" in proposal["reason"]) == (doubt, True)
    assert "nothing new for the model" in twiceshy("learn", "--deep").out
    assert len(endpoint.requests) == 1
    twiceshy("review", "accept", proposal["id"], "--yes")
    assert standing(twiceshy) == [("active", WORDED)]


def test_the_wording_is_in_the_language_setting(twiceshy, endpoint, doubt):
    twiceshy("config", "set", "language", "zh")
    endpoint.says("lasting", DOUBT, "使用 pnpm，不要用 npm。")
    assert "提议 1 条" in twiceshy("learn", "--deep").out
    assert "Simplified Chinese" in endpoint.requests[0][2]
    assert standing(twiceshy) == [("candidate", "使用 pnpm，不要用 npm。")]


@pytest.mark.parametrize(("sessions", "status"), [(1, "retired"), (2, "retired"), (3, "candidate")])
def test_a_passing_remark_retires_unless_the_user_keeps_making_it(
    twiceshy, endpoint, shop, sessions, status
):
    for _ in range(sessions):
        twiceshy.session("claude-code", shop).works("npm install").person(DOUBT)
    endpoint.says("passing", "we use pnpm")
    assert twiceshy.json("learn", "--deep")["deep"]["retired"] == (status == "retired")
    assert (standing(twiceshy), endpoint.texts) == ([(status, DOUBT)], [DOUBT])


def test_a_correction_that_is_meant_to_last_is_proposed_as_a_preference(twiceshy, endpoint, shop):
    said = "no, that's wrong, you changed the wrong file"
    twiceshy.session("claude-code", shop).edits("a.py").person(said)
    twiceshy("learn")
    assert [one["kind"] for one in twiceshy.lessons()] == ["user_correction"]
    endpoint.says("lasting", "you changed the wrong file")
    twiceshy("learn", "--deep")
    assert [one["kind"] for one in twiceshy.lessons()] == ["preference"]
    assert len(twiceshy.json("review")) == 1


@pytest.mark.parametrize(
    "answers",
    [
        [],
        [{"verdict": "lasting", "quote": "we use yarn here", "wording": "Use yarn."}],
        [{"verdict": "passing", "quote": "e"}],
        [{"verdict": "passing"}],
        [{"verdict": "active", "quote": DOUBT}],
        [{"verdict": "passing", "quote": DOUBT, "id": "7"}],
        [{"verdict": "passing", "quote": DOUBT}, {"verdict": "lasting", "quote": DOUBT}],
    ],
)
def test_an_unfounded_answer_changes_nothing_and_is_tried_once_more(
    twiceshy, endpoint, doubt, answers
):
    endpoint.answer = lambda item: answers
    assert [len(twiceshy.json("learn", "--deep")["warnings"]) for _ in range(3)] == [1, 1, 0]
    assert (standing(twiceshy), twiceshy.json("review")) == ([("candidate", DOUBT)], [])


def test_a_flipped_wording_leaves_the_users_own_words(twiceshy, endpoint, doubt):
    endpoint.says("lasting", DOUBT, "Use npm, not pnpm.")
    assert "did not pass" in twiceshy("learn", "--deep").err
    assert [item["text"] for item in twiceshy.json("review")] == [DOUBT]


def test_candidates_go_in_batches_best_first(twiceshy, endpoint, shop):
    for number in (*range(14), 3):
        session = twiceshy.session("claude-code", shop).works("ls")
        session.person(f"why are you using tool{number}? stop using tool{number}")
    twiceshy("learn", "--deep")
    assert (len(endpoint.requests), len(set(endpoint.texts)), len(endpoint.texts)) == (2, 14, 14)
    assert "tool3" in endpoint.texts[0]


def test_a_rule_in_a_long_message_is_found_once(twiceshy, endpoint, host, shop):
    session = twiceshy.session(host, shop).person(long_message(RULE))
    endpoint.says("lasting", RULE, "Keep amounts in whole cents, not floats.")
    assert twiceshy.json("learn", "--deep")["deep"]["message_pieces"] == 1
    assert standing(twiceshy) == [("candidate", "Keep amounts in whole cents, not floats.")]
    (lesson,) = twiceshy.lessons()
    assert (lesson["projects"][0]["name"], lesson["evidence"][0]["session"]) == ("shop", session.id)
    assert [item["lesson"] for item in twiceshy.json("review")] == [lesson["id"]]
    session.agent().person(long_message(RULE)).agent().person(long_message("Then rest."))
    twiceshy("learn", "--deep")
    assert ["Then rest." in text for text in endpoint.texts] == [False, True]


def test_a_quote_cannot_cut_the_no_off_a_sentence(twiceshy, endpoint, shop):
    said = "People here do not push to main."
    twiceshy.session("claude-code", shop).person(long_message(said))
    endpoint.says("lasting", "push to main", "Push to main.")
    twiceshy("learn", "--deep")
    assert standing(twiceshy) == [("candidate", said)]


@pytest.mark.parametrize("quote", ["Always push to main.", "skip the linter"])
def test_an_invented_or_temporary_rule_is_dropped(twiceshy, endpoint, shop, quote):
    twiceshy.session("claude-code", shop).person(long_message("For now, skip the linter."))
    endpoint.says("lasting", quote)
    assert twiceshy.json("learn", "--deep")["deep"]["discarded"] == 1
    assert standing(twiceshy) == []


def test_a_rule_that_was_heard_or_decided_gains_nothing(twiceshy, endpoint, shop):
    twiceshy("review", "reject", twiceshy.remember(RULE, shop), "--yes")
    heard = "From now on, always use tabs."
    twiceshy.session("claude-code", shop).person(f"{heard}\n{long_message(RULE)}")
    twiceshy("learn")
    before = twiceshy.lessons()
    endpoint.answer = lambda item: [{"verdict": "lasting", "quote": one} for one in (heard, RULE)]
    deep = twiceshy.json("learn", "--deep")["deep"]
    assert (deep["message_pieces"], deep["discarded"], deep["proposed"]) == (1, 0, [])
    assert (len(before), twiceshy.lessons()) == (2, before)


def test_reading_goes_on_where_a_cap_stopped_it_newest_first(twiceshy, endpoint, shop):
    session = twiceshy.session("claude-code", shop).person(long_message("It is the older one."))
    session.agent().person(long_message("It is the newer one.", steps=120))
    for cap, finished in ((1, False), (2, False), (9, True)):
        twiceshy("config", "set", "llm.daily_calls", cap)
        assert twiceshy.json("learn", "--deep")["deep"]["finished"] is finished
    assert len(set(endpoint.texts)) == len(endpoint.texts) == 3
    assert "older one" in endpoint.texts[2]


def test_nothing_is_locked_while_the_model_thinks_and_a_decision_made_then_stands(
    twiceshy, endpoint, doubt
):
    meanwhile = []

    def respond(handler, items):
        store = sqlite3.connect(twiceshy.data / "twiceshy.db", timeout=0)
        with FileLock(twiceshy.data / "pass.lock", timeout=0), closing(store):
            store.executescript("BEGIN IMMEDIATE; COMMIT")
        meanwhile.extend(json.loads(twiceshy.process("learn", "--deep", "--json"))["warnings"])
        twiceshy.process("review", "accept", doubt, "--yes")
        Endpoint.respond(endpoint, handler, items)

    endpoint.says("passing", DOUBT)
    endpoint.respond = respond
    assert twiceshy.json("learn", "--deep")["warnings"] == []
    assert ["Another" in warning for warning in meanwhile] == [True]
    assert standing(twiceshy) == [("active", DOUBT)]


def test_thoughts_and_fences_around_the_answer_do_no_harm(twiceshy, endpoint, doubt):
    answer = json.dumps({"answers": [{"id": 1, "verdict": "passing", "quote": "We use pnpm."}]})
    text = f"<think>{{hm}}</think>Here:\n```json\n{answer}\n```"
    endpoint.respond = lambda handler, items: handler.send(200, completion(text))
    twiceshy("learn", "--deep")
    assert standing(twiceshy) == [("retired", DOUBT)]
    assert twiceshy.json("status")["model"]["today"]["tokens"] > 200  # estimated
