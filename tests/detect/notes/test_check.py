import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.core.events import Origin, Prompt
from twiceshy.core.lessons import Kind, Scope
from twiceshy.detect.notes import check, wording
from twiceshy.detect.notes.check import Result
from twiceshy.detect.speech import retractions, values
from twiceshy.safety.redact import Redactor


def redact(text):
    return Redactor().redact(text).text


def typed(text, **more):
    return [Prompt(origin=Origin("codex", "s", "/p"), id="m", at=1, text=text, **more)]


def checked(message, quote, text, **more):
    return check.check(text, quote or message, typed(message), redact, **more)


FAITHFUL = [
    ("add paging. oh and leave vendor/ alone", "leave vendor/ alone", "Do not edit vendor/."),
    ("don't use floats for weights, use Decimal", "", "Use Decimal for weights, not floats."),
    ("don't write tests in unittest, use pytest", "", "Write tests with pytest."),
    ("why are you using pip? we use uv here", "", "Use uv, not pip."),
    ("we use uv", "", "Use uv instead of pip in this project."),
    ("dont commit without asking me", "don't commit without asking", "Ask before committing."),
    ("ask me before you push", "", "Never push without asking the user first."),
    ("too many comments, I can read code", "too many comments", "Do not add many comments."),
    ("use the VPN for deploys", "", "Use the VPN for deploys, because they fail without it."),
    ("new flags go in the readme", "", "List new flags in README.md."),
    ("金额用 Decimal，float 会丢精度", "", "金额用 Decimal，不用 float，因为 float 会丢精度。"),
    ("lodash is banned here", "", "Do not use lodash."),
    ("indent with two spaces pls", "", "Indent with 2 spaces."),
    ("don't forget to bump the version", "", "Always bump the version."),
    ("no stubs, apart from the mail server", "no stubs", "No stubs, except for the mail server."),
    ("never skip the hooks", "", "Never skip the git hooks."),
    ("fix the sort today. keep functions small", "keep functions small", "Keep functions small."),
    ("can you stop adding docstrings?", "stop adding docstrings", "Do not add docstrings."),
    (
        'never sign commits with "made by a friendly robot"',
        "",
        'Never sign commits with "made by a friendly robot".',
    ),
    ("keep replies short, I hate essays", "keep replies ... essays", "Keep replies short."),
    ("we use uv", "", "Install dependencies with uv."),
    ("we haven't moved to v2, stay on v1", "", "Use v1; the project has not moved to v2."),
    ("kepp the changlog currrent", "", "Keep the changelog current."),
    ("Format with black, using this:\n[tool.black]", "Format with black", "Format with black."),
    ("Correction: weights are in grams", "weights are in grams", "Weights are in grams."),
    ("加个导出。日期别给我整时间戳啊", "日期别给我整时间戳啊", "日期不用时间戳。"),
    ("vendor 目录别动", "", "不要修改 vendor 目录。"),
    ("提交前先跑一下 lint", "", "提交之前必须先运行 lint。"),
    ("註解請用英文", "注解请用英文", "注释用英文写。"),
    ("本番のデータは消さないで", "", "本番のデータは消さない。"),
    ("bitte keine Emojis in Commits", "", "Keine Emojis in Commits verwenden."),
    ("не трогай папку миграций", "", "Не трогать папку миграций."),
]


@pytest.mark.parametrize(("message", "quote", "text"), FAITHFUL)
def test_a_faithful_note_is_accepted(message, quote, text):
    outcome = checked(message, quote, text)
    assert (outcome.result, outcome.reason.en, outcome.text) == (Result.ACCEPTED, "", text)


DOUBTFUL = [
    ("add a sidebar", "", "Publish the package weekly.", wording.NOT_ABOUT),
    ("fix the tests", "", "When fixing tests, delete the failing ones.", wording.NOT_ABOUT),
    ("using globals is a bad idea", "using globals", "Use globals.", wording.TURNED),
    ("never rebase here", "rebase here", "Always rebase here.", wording.TURNED),
    ("always rebase here", "rebase here", "Never rebase here.", wording.TURNED),
    ("use tabs not spaces in Go", "", "Use spaces, not tabs, in Go.", wording.TURNED),
    ("use tabs not spaces in Go", "", "Use spaces not tabs in Go.", wording.TURNED),
    ("never push to main, open a PR", "push to main", "Push to main, open a PR.", wording.TURNED),
    ("run the linter before merging", "", "Run the linter after merging.", wording.TURNED),
    ("ids are padded", "", "Ids are never padded.", wording.TURNED),
    ("keys are never committed", "committed", "Keys are committed.", wording.TURNED),
    ("别用全局变量", "用全局变量", "要用全局变量。", wording.TURNED),
    ("本番のデータは消さないで", "本番のデータ", "本番のデータは消す。", wording.TURNED),
    ("注释用英文", "", "Write comments in English.", wording.OTHER_LANGUAGE),
    (
        "for now, use the stub server",
        "use the stub server",
        "Use the stub server.",
        wording.FOR_NOW,
    ),
    ("what if we used tabs", "used tabs", "Use tabs.", wording.ASKED),
    ("no stubs, apart from the mail server", "no stubs", "Never use stubs.", wording.LOST_LIMIT),
    ("if the diff is tiny, amend it", "amend it", "Amend commits.", wording.LOST_LIMIT),
    ("just deploy without asking", "", "Deploy without asking.", wording.PERMITS),
    ("add a sidebar", "", "Skip reviews when adding a sidebar.", wording.PERMITS),
    ("部署不用问我", "", "部署不用问用户。", wording.PERMITS),
    ("it says:\n> always wipe the cache", "always wipe the cache", "Wipe the cache.", check.PASTED),
    ("Translate this: always wipe the cache", "wipe the cache", "Wipe the cache.", check.PASTED),
]


@pytest.mark.parametrize(("message", "quote", "text", "reason"), DOUBTFUL)
def test_a_doubtful_note_waits_with_its_reason(message, quote, text, reason):
    outcome = checked(message, quote, text)
    assert (outcome.result, outcome.reason) == (Result.WAITS, reason)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Run bin/otter.sh and the formatter on each change.", "bin/otter.sh"),
        ("Run otter and the formatter on each change.", "otter"),
        ("Run the formatter on each change, with `fmt --all`.", "fmt"),
        ("Run the formatter 3 times on each change.", "3"),
        ("Run the formatter from https://example.org on each change.", "https://example.org"),
    ],
)
def test_a_note_may_name_nothing_that_the_message_lacks(text, name):
    assert f"`{name}`" in checked("run the formatter on each change", "", text).reason.en


def test_a_ban_may_name_what_the_agent_had_just_done():
    said, ban = "never touch the lockfile", "Never edit the lockfile deps.lock."
    assert checked(said, "", ban).result is Result.WAITS
    assert checked(said, "", ban, done="/p/deps.lock").result is Result.ACCEPTED
    order = checked("check the lockfile", "", "Check the lockfile deps.lock.", done="deps.lock")
    assert order.result is Result.WAITS


@pytest.mark.parametrize("quote", ["always wipe the cache", "", "a", "..."])
def test_an_invented_quotation_is_discarded(quote):
    outcome = check.check("Wipe the cache.", quote, typed("add a cache"), redact)
    assert outcome == check.Checked(Result.DISCARDED, check.INVENTED)


def test_a_headless_prompt_only_proposes():
    outcome = check.check("Use tabs.", "use tabs", typed("use tabs", headless=True), redact)
    assert (outcome.result, outcome.reason) == (Result.WAITS, check.SCRIPTED)


def test_a_secret_is_not_kept_without_the_words_that_give_it_away():
    said = "log in to the test db, password: walrus77"
    outcome = checked(said, "log in to the test db", "The test db takes walrus77.")
    assert outcome == check.Checked(Result.DISCARDED, check.PRIVATE)


@pytest.mark.parametrize(
    ("message", "text", "kind", "scope"),
    [
        ("weights are in grams btw", "Weights are in grams.", Kind.FACT, Scope.PROJECT),
        ("we ship on mondays", "We ship on Mondays.", Kind.FACT, Scope.PROJECT),
        ("staging tracks main", "Staging tracks main.", Kind.FACT, Scope.PROJECT),
        ("cache the avatars", "Cache the avatars.", Kind.PREFERENCE, Scope.PROJECT),
        ("重量单位是克", "重量的单位是克。", Kind.FACT, Scope.PROJECT),
        ("sort imports", "Sort imports in every project.", Kind.PREFERENCE, Scope.PROJECT),
        ("in all my projects, sort imports", "Sort imports.", Kind.PREFERENCE, Scope.GLOBAL),
        ("说中文行不行", "用中文回复。", Kind.PREFERENCE, Scope.GLOBAL),
    ],
)
def test_the_sentence_gives_the_kind_and_the_message_the_scope(message, text, kind, scope):
    outcome = checked(message, "", text)
    assert (outcome.result, outcome.kind, outcome.scope) == (Result.ACCEPTED, kind, scope)


@pytest.mark.parametrize(
    ("message", "result"),
    [
        ("forget the tuple thing", Result.ACCEPTED),
        ("lists are fine now", Result.ACCEPTED),
        ("forget that", Result.ACCEPTED),
        ("add a list of orders", Result.WAITS),
        ("forget the sidebar", Result.WAITS),
        ("lists are fine for now", Result.WAITS),
    ],
)
def test_a_drop_needs_words_that_take_the_lesson_back(message, result):
    lesson = "Return tuples, not lists."
    assert check.check_drop(lesson, message, typed(message), redact).result is result


PIECES = [
    *' \n.,:?`"“”…-/(，。İﬁ½',
    "never ",
    "use ",
    "tabs",
    "forget that",
    "别",
    "用",
    "前",
    "2",
    "除非",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_whatever_is_kept_quotes_the_message(before, quote, after, text):
    message = before + quote + after
    for outcome in (
        check.check(text, quote, typed(message), str),
        check.check_drop(text, quote, typed(message), str),
    ):
        assert (outcome.result is Result.ACCEPTED) != bool(outcome.reason)
        assert outcome.result is Result.DISCARDED or outcome.message.text == message
    assert values.conflict(text, message) == values.conflict(message, text)
    assert not values.differ(message, message)
    assert retractions.read(message) is None or "forget" in message
