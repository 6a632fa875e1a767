import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not program:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if it asks for anything else, or the browser complains."""
    context, troubles = browser.new_context(offline=True), []

    def open_file(file, width=1200):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", lambda asked: asked.url == file.as_uri() or troubles.append(asked.url))
        page.on("console", lambda message: troubles.append(message.text))
        page.goto(file.as_uri())
        return page

    yield open_file
    context.close()
    assert not troubles
