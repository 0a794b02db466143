import sys
import urllib.error
import urllib.request

import pytest

from tests.browser import open_page
from tests.flows.test_observe import FAILS_ONCE, RULE

pytestmark = pytest.mark.browser


def test_a_retried_run_and_all_its_tasks_are_seen_in_the_ui(home):
    home.allow()
    home.claude(RULE)
    assert home.spawn("-c", FAILS_ONCE, "fault", command=[sys.executable]).wait() == 0
    ui = home.spawn("ui")
    address, password = (ui.stdout.readline().split()[-1] for _ in range(2))
    origin = address.removesuffix("/v2/runs")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{origin}/api/admin/settings")
    with open_page(viewport={"width": 1400, "height": 2000}) as (page, requested):
        page.goto(address)
        page.locator("input[type=password]").fill(password)
        page.keyboard.press("Enter")
        page.locator("a[href*='flow-run/']").first.click()
        page.get_by_text("Retry 1/2").first.wait_for()
        page.get_by_role("tab", name="Task Runs").click()
        for task in ("index-batch", "settle-index", "find-signals", "update-rules"):
            page.locator("a[href*='task-run/']", has_text=task).first.wait_for()
    assert all(url.startswith((origin, "blob:", "data:")) for url in requested)
    ui.terminate()
    assert ui.wait(30) == 0
