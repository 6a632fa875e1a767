import pytest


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
