"""The pages in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from attacker.report.compare import compare
from tests.attacker.report import synthetic

# With none on PATH, Playwright starts its own.
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)

A4_TEXT_WIDTH = 688  # pixels between the margins
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
CLIPPED_LABELS = """[...document.querySelectorAll('svg text')].filter(text => {
    const own = text.getBoundingClientRect(), plot = text.closest('svg').getBoundingClientRect();
    return own.left < plot.left - 2 || own.right > plot.right + 2 || own.bottom > plot.bottom + 2;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


@pytest.fixture(scope="module")
def large_run(written):
    """Resolves every rate, so its tables are the widest."""
    return written(synthetic.full(12_000))


@pytest.fixture
def page(browser):
    """Fails the test if a page asks for anything but a page."""
    page, requests = browser.new_page(offline=True), []
    page.on("request", lambda request: requests.append(request))
    yield page
    page.close()
    assert all(request.is_navigation_request() and request.url.startswith("file:") for request in requests)


@pytest.mark.parametrize(("width", "media"), [(1280, "screen"), (360, "screen"), (A4_TEXT_WIDTH, "print")])
def test_pages_fit(page, large_run, awkward_run, tmp_path, console, width, media):
    page.set_viewport_size({"width": width, "height": 740})
    page.emulate_media(media=media)
    paths = [large_run / "report.html", large_run / "clients" / "0.html", awkward_run / "report.html"]
    paths += [*(awkward_run / "clients").glob("long*"), compare([large_run, awkward_run], tmp_path, console)]
    for path in paths:
        page.goto(path.as_uri())
        assert page.evaluate(OVERFLOW) <= 0, path
        assert page.evaluate(CLIPPED_LABELS) == [], path
        assert page.locator("h1").bounding_box()["y"] < 400
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_no_table_scrolls_on_a_desktop(page, large_run):
    page.goto((large_run / "report.html").as_uri())
    assert page.evaluate(
        "[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)"
    )


def test_names_stay_text_and_every_link_leads_to_its_client(page, awkward_run):
    page.goto((awkward_run / "report.html").as_uri())
    assert page.locator("script").count() == 0
    links = page.eval_on_selector_all("a", "links => links.map(link => [link.textContent, link.href])")
    assert [name for name, _ in links[:7]] == list(synthetic.NAMES[:7])
    assert len(links) == len(synthetic.NAMES)
    for name, address in links:
        page.goto(address)
        assert f"client {name} ·" in page.locator(".brand").text_content()
        assert page.locator("script").count() == 0


def test_many_clients_are_folded_away_but_all_linked(page, written):
    folder = written(synthetic.plain(6000, 150, idle_clients=("asleep",)))
    page.goto((folder / "report.html").as_uri())
    assert page.locator("a:visible").count() == 20
    page.get_by_text("All 151 clients").click()
    page.get_by_role("link", name="asleep").click()
    assert "never took part" in page.locator("h1").inner_text()
