import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.servers import Server
from tests.web.visitor import Visitor

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def program():
    """Gives the path of the first of some programs that is installed."""

    def find(*names):
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"there is no {names[0]} on PATH")
        return path

    return find


# Not for the whole session: Playwright keeps an event loop running, which would break other tests' asyncio.run.
@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium", "chromium-browser")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("web")) as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens a server's page. At the end, nothing may have been logged, thrown or asked of another host."""
    visitors = []

    def open_page(server, path="/#fit", **options):
        visitors.append(Visitor(browser.new_context(**{"locale": "en-US"} | options), server.url, path))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.leave()
