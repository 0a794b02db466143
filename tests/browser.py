import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.conftest import OUTER_ENVIRONMENT

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


@contextmanager
def open_page(**options):
    """A page in headless Chromium, and the addresses that it has asked for."""
    path = OUTER_ENVIRONMENT["PATH"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium", path=path),
            args=QUIET.split(),
            chromium_sandbox=os.geteuid() != 0,
            env={**os.environ, "PATH": path},
        )
        page, requested = browser.new_page(**options), []
        page.on("request", lambda request: requested.append(request.url))
        yield page, requested
        browser.close()
