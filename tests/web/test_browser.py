"""The page in real Chromium."""

from playwright.sync_api import expect

from tests.support.mistakes import NO_RUNNER, UNSAFE, Mistake

# No closing tags, which are defused before they are stored.
HTML = '"><img src=x onerror="document.title=1"> &lt; {{ 7 * 7 }}'
MARKED = Mistake(
    "./bin/render --all",
    f"error: THEME is not set for {HTML}",
    "THEME=plain ./bin/render --all",
    "THEME",
)
expect.set_options(timeout=60_000)


def status_of(twiceshy, id):
    return twiceshy.json("show", id)["status"]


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

    def press(*keys):
        with tab.expect_navigation():
            for key in keys:
                tab.keyboard.press(key)

    tab.goto(site.url("/inbox"))
    expect(items.filter(has_text="Wrap every title")).to_contain_text(HTML)
    expect(items.last).to_contain_text("curl --insecure")
    expect(items.last.locator(".diff .added")).to_contain_text("active")
    press("j", "j", "k", "a")
    expect(notice).to_contain_text("Accepted.")
    assert [status_of(twiceshy, id) for id in (first, second)] == ["candidate", "active"]
    expect(items.last).to_be_focused()

    asked = []
    tab.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    tab.keyboard.press("a")
    press("r")
    assert asked == ["Accept it, although it is held?"]
    assert status_of(twiceshy, held) == "rejected"
    press("u")
    expect(notice).to_contain_text("Undone.")
    assert status_of(twiceshy, held) == "held"

    press("s")
    press("s")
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


def test_every_view_fits_a_phone_in_either_language_and_theme(twiceshy, shop, site, tab):
    id = twiceshy.teach(MARKED, shop)
    twiceshy.teach(UNSAFE, shop)
    twiceshy.remember("Never open " + "/very-long" * 20, shop)
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(site.url("/"))
    paths = [link.get_attribute("href") for link in tab.locator("nav a").all()]
    seen = {}
    for _ in range(2):
        for target in (*paths, site.target(f"/lessons/{id}")):
            tab.goto(site.origin + target)
            assert tab.evaluate("document.documentElement.scrollWidth") == 360, target
        colour = tab.evaluate("getComputedStyle(document.body).backgroundColor")
        seen[tab.locator("nav a").first.inner_text()] = colour
        tab.locator("#theme").click()
        with tab.expect_navigation():
            tab.locator(".tools form button").click()
    assert list(seen) == ["Overview", "概览"]
    assert len(set(seen.values())) == 2
