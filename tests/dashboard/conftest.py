"""The real app on a port, and Chromium. The worker's steps run when a test says so."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from brandtide.runtime import open_database
from brandtide.serving import listen, url_of
from service.base.settings import Settings
from tests.harness import KEY, Product
from tests.servers import need

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    need("Chromium", path := shutil.which("chromium"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with open_database(Settings(home=tmp_path_factory.mktemp("home"))) as db, listen("127.0.0.1", 0) as listener:
        product = Product(db)
        product.url, server = (
            url_of(listener),
            uvicorn.Server(uvicorn.Config(product.client.app, log_config=None, ws="none")),
        )
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield product
        server.should_exit = True
        thread.join()


@pytest.fixture
def page(browser, served):
    """A signed-in page. The test fails on any console error, and on any request to another host."""
    faults = []
    with browser.new_context(base_url=served.url, reduced_motion="reduce") as context:
        page = context.new_page()
        page.faults = faults
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(served.url) or faults.append(request.url))
        page.goto("/")
        page.get_by_label("API key").fill(KEY)
        page.keyboard.press("Enter")
        page.wait_for_url("/")
        yield page
    assert faults == []


@pytest.fixture
def deliver(served):
    """Playwright's event loop has this thread, and the HTTP sender needs one of its own."""
    with ThreadPoolExecutor() as threads:
        yield lambda: threads.submit(served.deliver).result()


@pytest.fixture
def audit(page):
    def audit():
        found = Axe().run(page).response["violations"]
        assert [
            (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
        ] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways"

    return audit
