"""The kit's page in a real browser, offline."""

import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

from helpers import read, variables_of

PHONE, DESK = {"width": 360, "height": 740}, {"width": 1280, "height": 720}


@pytest.fixture
def page(browser, kit):
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(offline=True, viewport=DESK, permissions=permissions) as context:
        opened, faults = context.new_page(), []
        opened.on("pageerror", faults.append)
        opened.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        opened.goto(Path(shutil.copy(kit / "index.html", Path.cwd())).as_uri())  # alone, without the rest of the kit
        yield opened
    assert not faults


def open_everything(page):
    page.evaluate("document.querySelectorAll('main details').forEach(one => { one.open = true; })")


def is_on_screen(page, locator):
    box = locator.bounding_box()
    return 0 <= box["y"] <= page.viewport_size["height"] - box["height"]


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"all => all.map(one => {expression})")


@pytest.mark.parametrize("size", [PHONE, DESK])
def test_the_first_screen_has_the_sources_and_the_headline(page, size):
    page.set_viewport_size(size)
    for text in ("Validation and overfitting", "Nested cross-validation", "0.567", "0.504"):
        assert is_on_screen(page, page.locator("main").get_by_text(text, exact=True).first)


@pytest.mark.parametrize("size", [PHONE, DESK, {"width": 1920, "height": 1080}])
def test_the_page_fits_and_its_figures_load(page, size):
    page.set_viewport_size(size)
    open_everything(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    page.wait_for_function("[...document.images].every(image => image.naturalWidth)")
    assert set(each(page, "main img", "Boolean(one.alt)")) == {True}


def test_no_table_is_cut_off_on_a_desk(page):
    open_everything(page)
    assert set(each(page, ".scroll", "one.scrollWidth > one.clientWidth && one.ariaLabel")) == {False}


def test_every_link_leads_somewhere_and_every_file_has_one(page, kit):
    links = set(each(page, "a", "one.getAttribute('href')"))
    assert {link[1:] for link in links if link[0] == "#"} <= set(each(page, "[id]", "one.id"))
    files = {path.relative_to(kit).as_posix() for path in kit.rglob("*.*") if ".blocks" not in path.as_posix()}
    unlinked = {"index.html", "manifest.json", "citation.txt"}
    assert {unquote(link) for link in links if link[0] != "#"} == files - unlinked


def test_every_name_on_the_page_is_defined_and_has_that_value(page, kit):
    variables = variables_of(kit)
    cells = each(page, "td[data-name]", "[one.dataset.name, one.textContent]")
    assert len(cells) > 1000
    assert [name for name, text in cells if variables[name]["pm"].split() != text.split()] == []
    assert set(each(page, ".number", "one.dataset.name")) <= variables.keys()


def test_the_keyboard_leads_from_the_menu_to_a_numbers_name(page):
    page.get_by_role("link", name="The best score is not the score to report").press("Enter")
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.dataset.name"):
            break
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")  # the first Copy has the focus
    assert page.evaluate("navigator.clipboard.readText()") == r"\foldlab{nested-cv_flat_mean}"
    assert "{{< var nested-cv_flat_mean.value >}}" in page.locator("#name").inner_text()
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.dataset.name") == "nested-cv_flat_mean"


def test_a_command_can_be_copied(page):
    page.locator("#nested-cv summary", has_text="Tables").first.click()
    page.locator("#nested-cv .copy:visible").click()
    assert page.evaluate("navigator.clipboard.readText()") == "foldlab nested-cv --replicates 200000"


def test_on_a_phone_the_menu_stays_in_reach_and_a_figure_grows(page):
    page.set_viewport_size(PHONE)
    page.locator("#cite").scroll_into_view_if_needed()
    assert is_on_screen(page, page.locator("nav summary"))
    page.locator("nav summary").click()
    page.locator("nav a[href='#nested-cv']").click()
    assert is_on_screen(page, page.locator("#nested-cv h3"))
    assert not page.locator("nav a").first.is_visible()
    page.locator("#nested-cv .enlarge").first.click()
    assert page.locator("#zoom img").bounding_box()["width"] > 2 * PHONE["width"]


def test_a_slider_starts_at_the_quoted_setting_and_moves_by_keyboard(page):
    open_everything(page)
    explorer = page.locator("#nested-cv .explorer").first
    answer = explorer.locator(".stop:visible p").last
    assert answer.inner_text() == page.locator("#nested-cv .answer").inner_text()
    slider = explorer.get_by_role("slider", name="max_k")
    slider.press("Home")
    assert slider.get_attribute("aria-valuetext") == "1"
    assert "flatters" not in answer.inner_text()


def test_two_sliders_for_one_parameter_name_their_models_and_categories_get_a_menu(page):
    first, second = each(page, "#error-bars .explorer", "one.querySelector('.note').textContent")
    assert "model = centroid" in first
    assert "model = ols" in second
    assert page.locator("#nested-cv select[aria-label*=model]").count() == 1


def test_a_filtered_ledger_says_so_in_print(page, kit):
    rows = page.locator("#ledger tbody tr:visible")
    page.select_option("#verdict", "differs")
    assert rows.count() == sum(read(path).count("| differs |") for path in kit.glob("tables/overview_claims*.md"))
    page.select_option("#source", "Nested cross-validation")
    assert rows.locator("a[href='#breast-cancer']").count() == rows.count() > 0
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert f"Filtered: {rows.count()} of" in page.locator("#count:visible").inner_text()
    assert page.locator("main table:visible").count() == page.locator("main table").count()
    assert not page.locator("nav").is_visible()


def test_every_claim_that_was_checked_links_to_its_study(page):
    assert set(each(page, "#ledger tbody tr:not(.cited)", "Boolean(one.querySelector('a'))")) == {True}
