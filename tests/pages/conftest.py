import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a file. Afterwards, the console must be clean and nothing remote have been fetched."""
    complaints, pages = [], []

    def visit(name, size=(1280, 720), has_a_false_clock=False, **settings):
        page = browser.new_page(viewport={"width": size[0], "height": size[1]}, **settings)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.route("http*://**", lambda route: (complaints.append(route.request), route.abort()))
        if has_a_false_clock:
            page.clock.install()
        page.goto(Path(name).resolve().as_uri())
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert complaints == []
