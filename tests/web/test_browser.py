"""The page in real Chromium."""

import re
import shutil
from datetime import timedelta

from playwright.sync_api import expect

from tests.cli.test_run_by_an_agent import an_agent
from tests.support.agent import Agent
from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, UNSAFE, Mistake
from tests.support.site import served
from tests.support.upkeep import maintain_in

# No closing tags, which are defused before they are stored.
HTML = '"><img src=x onerror="document.title=1"> &lt; {{ 7 * 7 }}'
MARKED = Mistake(
    "./bin/render --all",
    f"error: THEME is not set for {HTML}",
    "THEME=plain ./bin/render --all",
    "THEME",
)
PHONE = {"width": 360, "height": 700}


def status_of(twiceshy, id):
    return twiceshy.json("show", id)["status"]


def with_status(twiceshy, status):
    return {one["id"] for one in twiceshy.lessons() if one["status"] == status}


def rules(twiceshy, folder, number):
    return [twiceshy.remember(f"Never edit part{n}.lock", folder) for n in range(number)]


def press(tab, *keys):
    """Press keys, of which the last leads to another page."""
    with tab.expect_event("load"):
        for key in keys:
            tab.keyboard.press(key)


def click(tab, name, role="button"):
    with tab.expect_event("load"):
        tab.get_by_role(role, name=name).first.click()


def controls(tab):
    found = tab.locator("main > .actions :is(button, a)").all_inner_texts()
    return {re.sub(r" \w$", "", text) for text in found}


def focused(tab):
    """The item that keys act on, which must be in sight."""
    item = tab.locator("[data-item]:focus-within")
    expect(item).to_be_in_viewport(ratio=0.5)
    return item


def test_many_lessons_are_rejected_at_once_and_one_undo_brings_them_back(twiceshy, shop, site, tab):
    rules(twiceshy, shop, 6)
    tab.goto(site.url("/lessons"))
    rows, notice = tab.locator("#results li"), tab.get_by_role("status")
    ids = [row.get_attribute("data-item") for row in rows.all()]
    expect(tab.get_by_role("button", name="Reject selected")).to_be_disabled()

    press(tab, "j", "x", "j", "j", "x", "r")
    assert with_status(twiceshy, "rejected") == {ids[0], ids[2]}
    expect(notice).to_contain_text("Rejected 2 lessons.")
    expect(notice).to_contain_text(twiceshy.json("show", ids[2])["text"])
    expect(focused(tab)).to_have_attribute("data-item", ids[3])
    press(tab, "r")  # with nothing ticked, the row that is outlined
    assert with_status(twiceshy, "rejected") == {ids[0], ids[2], ids[3]}

    press(tab, "*", "r")
    assert with_status(twiceshy, "active") == set()
    press(tab, "u")
    assert with_status(twiceshy, "active") == {ids[1], ids[4], ids[5]}

    rows.first.get_by_role("checkbox").click()
    rows.last.get_by_role("checkbox").click(modifiers=["Shift"])
    expect(tab.locator("#reject .count")).to_have_text("3")
    twiceshy("edit", ids[4], "Keep the lock files.")
    click(tab, "Reject selected")
    expect(tab.locator("main")).to_contain_text("→ Keep the lock files.")
    assert len(with_status(twiceshy, "active")) == 3


def test_a_line_of_the_next_brief_is_opened_or_dropped_and_the_rest_is_listed(
    twiceshy, shop, blog, site, tab
):
    twiceshy.install()
    cold = twiceshy.teach(NO_VARIABLE, shop, days_ago=100)
    twiceshy("maintain")
    twiceshy("config", "set", "recall.rules_tokens", "60")
    ids = rules(twiceshy, shop, 5)
    twiceshy.remember("Titles are lower case.", blog)
    tab.goto(site.url("/brief", host="codex"))
    lines, left_out = tab.locator(".line[data-item]"), tab.locator("#left-out")
    assert 0 < lines.count() < len(ids)
    assert left_out.locator("a").count() == len([*ids, cold]) - lines.count()
    expect(left_out.locator("h3")).to_contain_text(["not been needed", "no room"])

    first = lines.first.get_attribute("data-item")
    click(tab, first, "link")
    assert f"/lessons/{first}" in tab.url
    tab.go_back()
    click(tab, "Drop")
    expect(tab.get_by_role("status")).to_contain_text(twiceshy.json("show", first)["text"])
    expect(tab.locator("[name=host]")).to_have_value("codex")
    assert first not in Agent(twiceshy, "codex", shop).subagent_brief()

    shutil.rmtree(blog)
    tab.reload()
    tab.locator("[name=project]").select_option(label="blog (folder not found)")
    expect(lines).to_contain_text(["Titles are lower case."])


def test_keys_act_on_the_card_in_view_after_back_scrolling_and_undo(twiceshy, shop, site, tab):
    with an_agent():
        rules(twiceshy, shop, 12)
    tab.goto(site.url("/inbox"))
    cards, notice = tab.locator("article"), tab.get_by_role("status")
    click(tab, "Show 2 more", "link")

    def reject_the_one_in_view():
        text = focused(tab).locator("h2").inner_text()
        press(tab, "r")
        expect(notice).to_contain_text(text)
        assert {one["status"] for one in twiceshy.lessons() if one["text"] == text} == {"rejected"}
        return text

    fourth = cards.nth(3).locator("h2").inner_text()
    press(tab, "j", "j", "j", "o")
    tab.go_back()
    assert reject_the_one_in_view() == fourth
    expect(cards).to_have_count(11)  # "show more" stays open

    tab.evaluate("scrollTo(0, 1e6)")
    expect(cards.nth(3)).not_to_be_focused()
    late = reject_the_one_in_view()
    press(tab, "u")
    expect(notice).to_contain_text(f"Undone. {late}")
    expect(focused(tab)).to_contain_text(late)
    assert len(with_status(twiceshy, "rejected")) == 1


def test_both_choices_on_a_promotion_card_are_named(twiceshy, shop, site, tab, monkeypatch):
    monkeypatch.chdir(shop)
    id = twiceshy.remember("Prices are whole cents.", shop)
    with an_agent():
        twiceshy("promote", id, "--to", "AGENTS.md")
    tab.goto(site.url("/inbox"))
    expect(tab.locator("article button")).to_contain_text(
        ["Yes, promote this", "No, change nothing"]
    )
    press(tab, "r")
    expect(tab.get_by_role("status")).to_contain_text("Agents still get the lesson. Prices are")
    assert status_of(twiceshy, id) == "active"


def test_a_stale_page_is_refused_and_shows_what_changed(twiceshy, shop, site, tab):
    held, rule = twiceshy.teach(UNSAFE, shop), twiceshy.remember("Indent with tabs.", shop)
    tab.goto(site.url("/inbox"))
    twiceshy("review", "accept", held)
    press(tab, "r")
    expect(tab.locator("main")).to_contain_text("held → active")
    assert status_of(twiceshy, held) == "active"

    tab.goto(site.url(f"/lessons/{rule}"))
    twiceshy("edit", rule, "Indent with two spaces.")
    tab.keyboard.press("e")
    tab.locator("textarea").fill("Indent with wide tabs.")
    click(tab, "Save")
    expect(tab.locator("main")).to_contain_text("Indent with tabs. → Indent with two spaces.")
    expect(tab.locator("main")).to_contain_text("Indent with wide tabs.")
    click(tab, "Go back", "link")
    expect(tab.locator("h1")).to_have_text("Indent with two spaces.")


def test_a_shared_lesson_is_updated_and_retired_for_the_team(
    twiceshy, shop, site, tab, monkeypatch
):
    monkeypatch.chdir(shop)
    id = twiceshy.remember("Prices are whole cents.", shop)
    twiceshy("team", "share", id, "--yes")
    folder, team = shop / ".twiceshy/lessons", tab.locator("#team")

    def in_force():
        files = (one for one in folder.glob("*.md") if not one.with_suffix(".retired").exists())
        return [one.read_text() for one in files]

    tab.goto(site.url("/lessons"))
    expect(tab.locator("#results .badge")).to_have_text("shared")
    press(tab, "j", "o")
    tab.keyboard.press("e")
    tab.locator("textarea").fill("Prices are whole pence.")
    click(tab, "Save")
    expect(tab.get_by_role("status")).to_contain_text("Your team's file is unchanged")
    expect(team).to_contain_text("file says: Prices are whole cents.")
    click(tab, "Update it for the team", "link")
    click(tab, "Share it")
    assert ["pence" in text for text in in_force()] == [True]

    press(tab, "r")
    expect(team).to_contain_text("your teammates' still do")
    click(tab, "Retire it for the team", "link")
    click(tab, "Retire it")
    expect(team).to_have_count(0)
    assert (in_force(), status_of(twiceshy, id)) == ([], "rejected")
    press(tab, "u")
    assert len(in_force()) == 1


def test_only_controls_that_can_work_are_offered(twiceshy, shop, site, tab):
    twiceshy.session("codex", shop).fails("mk --fast", "error: unknown option '--fast'", 2).agent()
    twiceshy("learn")
    (no_fix,) = with_status(twiceshy, "candidate")
    personal = twiceshy.remember("I like short answers, and my notes are in ~/notes.", shop)
    guarded = twiceshy.remember("Never run `git push --force`.", shop)
    twiceshy("guard", guarded, "--yes")
    twiceshy("edit", guarded, "Keep the history tidy.")

    for id in (no_fix, personal):
        tab.goto(site.url(f"/lessons/{id}"))
        assert controls(tab) == {"Edit", "Reject", "Forget…"}
    expect(tab.locator("#unavailable dt")).to_have_text(["Guard", "Share"])
    press(tab, "r")
    assert controls(tab) == {"Accept", "Forget…"}

    tab.goto(site.url(f"/lessons/{guarded}"))
    expect(tab.locator("main .badge").first).to_have_text("guard paused")
    click(tab, "Switch the guard off")
    assert twiceshy.json("show", guarded)["guard"] is None


def test_a_guards_preview_says_how_many_of_its_calls_are_listed(twiceshy, shop, site, tab):
    session = twiceshy.session("codex", shop)
    for number in range(14):
        session.works(f"git push --force origin topic{number}")
    twiceshy("learn")
    id = twiceshy.remember("Never run `git push --force`.", shop)
    tab.goto(site.url(f"/lessons/{id}/guard"))
    listed = tab.locator("dd.mono").count()
    expect(tab.locator("main")).to_contain_text(f"14 stored calls. Here are {listed} of them")


def test_the_overview_leads_from_a_broken_rule_to_its_guard(twiceshy, shop, site, tab):
    (shop / "AGENTS.md").write_text("- Never run `git push --force`.\n- Keep functions short.\n")
    twiceshy.remember("Prices are whole cents.", shop)
    session = twiceshy.session("codex", shop)
    session.clock += timedelta(minutes=11)  # after the rule was written
    session.works("git push --force origin topic")
    twiceshy("learn")
    tab.goto(site.url("/"))
    expect(tab.locator(".answers .figure")).to_have_text(["none", "1 of 1", "none"])
    click(tab, "git push --force", "link")
    expect(tab.locator(".entry")).to_contain_text("broken in 1 of 1 session")
    expect(tab.locator("details")).to_contain_text("Keep functions short.")
    click(tab, "Guard…", "link")
    click(tab, "Switch it on")
    expect(tab.get_by_role("status")).to_contain_text("The guard is on. Never run")
    assert [one["guard"] for one in twiceshy.lessons() if "push" in one["text"]] == ["on"]
    (shop / "notes.txt").write_text("- Never run `rm`.\n")
    assert site.get("/rules/guard", rule="notes.txt:1").status == 404


def test_undo_on_an_archived_row_takes_back_that_row_alone(twiceshy, shop, site, tab):
    twiceshy("review", "reject", *rules(twiceshy, shop, 3))
    assert len(maintain_in(40)["archived"]) == 3
    tab.goto(site.url("/journal", before=1))  # a page past the end shows the first
    rejection = tab.locator(".entry", has_text="you: rejected").first
    expect(rejection.locator(".button")).to_have_text("Undo all 3…")
    with tab.expect_event("load"):
        tab.locator(".entry", has_text="twiceshy: archived").first.locator(".button").click()
    expect(tab.locator(".evidence")).to_have_count(1)
    click(tab, "Undo it")
    assert sum(bool(one["archived"]) for one in twiceshy.lessons()) == 2


def test_the_search_outlasts_a_change_of_language_and_the_theme_a_restart(
    twiceshy, shop, site, tab
):
    rules(twiceshy, shop, 3)
    rows = tab.locator("#results li")
    tab.goto(site.url("/lessons", start=400))
    expect(rows).to_have_count(3)  # a page past the end shows the last
    tab.get_by_role("searchbox").fill("part1")
    expect(rows).to_have_count(1)
    click(tab, "中文")
    expect(tab.get_by_role("searchbox")).to_have_value("part1")
    expect(rows).to_have_count(1)

    with tab.expect_response(re.compile("/theme")):
        tab.locator("#theme").click()
    with served(shop) as restarted:
        tab.goto(restarted.url("/"))
        expect(tab.locator("html")).to_have_css("color-scheme", "dark")


def test_the_inbox_is_worked_from_the_keyboard_and_an_answer_is_undone(
    twiceshy, shop, site, tab, monkeypatch
):
    held = twiceshy.teach(UNSAFE, shop)
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        for text in ("Use pnpm, not npm.", f"Wrap every title in `{HTML}`"):
            twiceshy.remember(text, shop)
    first, second, third = (one["lesson"] for one in twiceshy.json("review"))
    assert third == held
    items, notice = tab.locator("article"), tab.get_by_role("status")

    tab.goto(site.url("/inbox"))
    expect(items.filter(has_text="Wrap every title")).to_contain_text(HTML)
    expect(items.last).to_contain_text("curl --insecure")
    expect(items.last.locator(".diff .added")).to_contain_text("active")
    press(tab, "j", "j", "k", "a")
    expect(notice).to_contain_text("Accepted.")
    assert [status_of(twiceshy, id) for id in (first, second)] == ["candidate", "active"]
    expect(items.last).to_be_focused()

    asked = []
    tab.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    tab.keyboard.press("a")
    press(tab, "r")
    assert asked == ["Accept it, although it is held?"]
    assert status_of(twiceshy, held) == "rejected"
    press(tab, "u")
    expect(notice).to_contain_text("Undone.")
    assert status_of(twiceshy, held) == "held"

    press(tab, "z")
    press(tab, "z")
    expect(tab.locator("main")).to_contain_text("Nothing waits for you")
    assert tab.title() == "Inbox · twiceshy"


def test_a_lesson_full_of_html_is_found_read_edited_and_restored_as_text(twiceshy, shop, site, tab):
    twiceshy.teach(NO_RUNNER, shop)
    twiceshy.teach(MARKED, shop)
    id = twiceshy.remember(f"模板里不要写 `{HTML}`", shop)
    rows = tab.locator("#results li")

    tab.goto(site.url("/lessons"))
    expect(rows).to_have_count(3)
    tab.keyboard.press("/")
    tab.keyboard.insert_text("模板")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()
    expect(tab.locator("h1")).to_have_text(f"模板里不要写 {HTML}")

    tab.keyboard.press("e")
    expect(tab.locator("textarea")).to_have_value(f"模板里不要写 `{HTML}`")
    tab.locator("textarea").fill("Keep `<b>` & plain apart.")
    tab.get_by_role("button", name="Save").click()
    expect(tab.locator("h1")).to_have_text("Keep <b> & plain apart.")

    tab.get_by_role("link", name="Journal").click()
    tab.get_by_role("link", name="Undo…").first.click()
    expect(tab.locator(".diff")).to_contain_text(HTML)
    tab.get_by_role("button", name="Undo it").click()
    expect(tab.get_by_role("status")).to_contain_text("Undone.")
    assert HTML in twiceshy.json("show", id)["text"]

    for path in ("/brief", "/journal", *(f"/lessons/{one['id']}" for one in twiceshy.lessons())):
        tab.goto(site.url(path))
        assert tab.locator("main img, main script").count() == 0, path
        assert tab.title().endswith("twiceshy")


# Controls that are too small for a finger, and labels of a plot that run into each other.
FAULTS = """() => {
  const shown = (css) => [...document.querySelectorAll(css)].filter((x) => x.checkVisibility());
  const box = (one) => one.getBoundingClientRect();
  const small = shown("a, button, select, summary, .pick").filter((one) => box(one).height < 43);
  const labels = shown(".plot text").filter((one) => box(one).width);
  const collide = (a, b) => b?.parentNode === a.parentNode && box(a).right > box(b).left;
  const crowded = labels.filter((one, n) => collide(one, labels[n + 1]));
  return [...small, ...crowded].map((one) => one.outerHTML);
}"""


def test_every_view_fits_a_phone_in_either_language(twiceshy, shop, site, tab):
    twiceshy.install()
    id = twiceshy.teach(MARKED, shop, days_ago=170)
    twiceshy.teach(MARKED, shop)
    twiceshy.teach(UNSAFE, shop)
    twiceshy.remember("Never open " + "/very-long" * 20, shop)
    twiceshy.remember("Never run `git push --force`.", shop)
    Agent(twiceshy, "codex", shop).brief()
    tab.set_viewport_size(PHONE)
    tab.goto(site.url("/"))
    expect(tab.locator(".plot")).to_have_count(2)
    paths = [link.get_attribute("href") for link in tab.locator("nav a").all()]
    for other_language in ("中文", "English"):
        for target in (*paths, site.target(f"/lessons/{id}")):
            tab.goto(site.origin + target)
            assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"], target
            assert tab.evaluate(FAULTS) == [], target
        click(tab, other_language)
