"""The live page in a real browser."""

import pytest
from PIL import Image

PHONE, DESK = {"width": 360, "height": 740}, {"width": 1280, "height": 720}


@pytest.fixture
def page(browser, server):
    """It fails the test on a script's error, and on a request to any other place."""
    with browser.new_context(viewport=DESK, permissions=["clipboard-read", "clipboard-write"]) as context:
        opened, faults = context.new_page(), []
        opened.set_default_timeout(300_000)  # the first answer may have to compile
        opened.on("pageerror", faults.append)
        opened.on("console", lambda message: message.type == "error" and faults.append(message.text))
        opened.on("request", lambda request: request.url.startswith((server, "data:")) or faults.append(request.url))
        yield opened
    assert not faults


def answered(page):
    page.wait_for_selector("body:not(.outdated) #result .answer")
    return page.locator("#result").inner_text()


def type_in(page, name, text):
    page.fill(f"#set-{name}", text)
    page.keyboard.press("Enter")


def test_the_address_holds_the_setting(page, server):
    page.goto(f"{server}?study=nested-cv&n=60&model=ridge")
    assert "60 rows" in answered(page)
    assert page.input_value("#set-model") == "ridge"
    type_in(page, "shift", "0.35")
    assert "shift = 0.35" in answered(page)
    assert page.url == f"{server}?study=nested-cv&n=60&model=ridge&shift=0.35"
    page.reload()
    assert "shift = 0.35" in answered(page)
    page.get_by_role("button", name="Reset n", exact=True).click()
    assert "100 rows" in answered(page)
    page.select_option("#study", "empty-fold")
    assert "positives" in answered(page)
    assert page.url == f"{server}?study=empty-fold"
    assert page.is_disabled("#draw")


def test_the_keyboard_alone_changes_pins_and_draws(page, server):
    page.goto(server)
    assert "40 rows" in answered(page)

    def tab_to(selector, key="Tab"):
        for _ in range(40):
            page.keyboard.press(key)
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} cannot be reached")

    tab_to("#pin")
    page.keyboard.press("Enter")
    tab_to("[data-name=n] [type=range]", "Shift+Tab")
    page.keyboard.press("ArrowRight")
    assert "50 rows" in answered(page)
    assert page.get_by_role("slider", name="rows (n)").get_attribute("aria-valuetext") == "50"
    assert "40 rows" in page.locator("#pinned").inner_text()
    tab_to("#draw")
    for number in (1, 2):
        page.keyboard.press("Enter")
        page.wait_for_selector(f"#dataset h2:has-text('Dataset {number} of')")
    assert "Its 50 rows" in page.get_attribute("#dataset img", "alt")
    tab_to("#current .copy")
    page.keyboard.press("Enter")
    assert page.evaluate("navigator.clipboard.readText()").startswith("foldlab risk-estimates --n 50 --replicates ")
    tab_to("#unpin")
    page.keyboard.press("Enter")
    assert page.is_hidden("#pinned")


def test_an_impossible_setting_keeps_the_last_result(page, server):
    page.goto(server)
    answered(page)
    type_in(page, "folds", "50")
    assert "with n = 40" in page.wait_for_selector("[data-name=folds] .refusal:not(:empty)").inner_text()
    assert "folds = 5," in page.locator("#result").inner_text()
    assert page.is_disabled("#draw")
    assert page.is_disabled(".slide[value=png]")
    type_in(page, "n", "100")
    assert "folds = 50," in answered(page)
    assert page.locator(".refusal:not(:empty)").count() == 0


def test_the_controls_show_the_defaults_that_gave_way(page, server):
    page.goto(f"{server}?study=nested-cv&n=50")
    answered(page)
    assert page.input_value("#set-max_k") == "31"
    page.select_option("#set-population", "diabetes")
    answered(page)
    assert "changes nothing with a table" in page.locator("[data-name=shift]").inner_text()


def test_a_slow_study_gives_its_command(page, server):
    page.goto(f"{server}?study=breast-cancer")
    assert "too slow" in answered(page)
    assert page.inner_text("#command").startswith("foldlab breast-cancer")


def test_a_bad_link_is_explained_as_text(page, server):
    page.goto(f"{server}?study=nested-cv&<b>m</b>=3")
    assert "unknown parameter '<b>m</b>'" in page.wait_for_selector("#problem:not(:empty)").inner_text()
    page.click("#defaults")
    assert "100 rows" in answered(page)


def test_the_figure_comes_as_a_slide(page, server):
    page.goto(f"{server}?study=time-splits")
    answered(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the slide as PNG").click()
    assert download.value.suggested_filename == "time-splits.png"
    assert Image.open(download.value.path()).size == (1920, 1080)


def test_a_dataset_waits_for_the_setting_that_was_just_typed(page, server):
    page.goto(server)
    answered(page)
    page.evaluate("""() => {  // both before any reply can come
      const box = Object.assign(document.getElementById("set-n"), {value: "62"});
      box.dispatchEvent(new Event("change", {bubbles: true}));
      document.getElementById("draw").click();
    }""")
    answered(page)
    assert "Its 62 rows" in page.get_attribute("#dataset img", "alt")


def test_a_dataset_that_is_wanted_while_the_server_is_away_comes_afterwards(page, server):
    page.goto(server)
    answered(page)
    page.evaluate("() => new Promise(closed => { socket.addEventListener('close', closed); socket.close(); })")
    page.click("#draw")
    assert "Its 40 rows" in page.get_attribute("#dataset img", "alt")


def test_a_change_drops_what_a_link_added_by_mistake(page, server):
    page.goto(f"{server}?study=nested-cv&shift=0.5&tracker={'x' * 200}")
    assert "unknown parameter 'tracker'" in page.wait_for_selector("#problem:not(:empty)").inner_text()
    type_in(page, "n", "60")
    assert "60 rows" in answered(page)
    assert page.url == f"{server}?study=nested-cv&shift=0.5&n=60"


def test_the_defaults_lead_away_from_a_mistyped_study(page, server):
    page.goto(f"{server}?study=nested_cv")
    assert "Did you mean nested-cv?" in page.wait_for_selector("#problem:not(:empty)").inner_text()
    page.click("#defaults")
    assert "40 rows" in answered(page)


def test_a_comma_is_a_decimal_mark_except_in_a_whole_number(page, server):
    page.goto(f"{server}?study=nested-cv")
    type_in(page, "shift", "0,35")
    assert "shift = 0.35" in answered(page)
    type_in(page, "d", "1,000")
    assert "a whole number" in page.wait_for_selector("[data-name=d] .refusal:not(:empty)").inner_text()


def test_a_box_follows_the_setting_again_after_typing_that_was_undone(page, server):
    page.goto(f"{server}?study=nested-cv")
    answered(page)
    page.focus("#set-max_k")
    for key in ("End", "1", "Backspace"):
        page.keyboard.press(key)
    type_in(page, "n", "50")
    answered(page)
    assert page.input_value("#set-max_k") == "31"


def test_on_a_phone_it_fits_and_the_answer_stays_in_view(page, server):
    page.set_viewport_size(PHONE)
    page.goto(f"{server}?study=error-bars")
    answered(page)
    for button in ("#pin", "#draw"):
        page.click(button)
    page.wait_for_selector("#dataset img")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    type_in(page, "level", "0.9")
    answered(page)
    assert "a promise of 0.9," in page.inner_text("#brief")
    assert 0 <= page.locator("#brief").bounding_box()["y"] < PHONE["height"] / 2
