import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest

from tests.browser import open_page
from tests.flows.test_observe import FAILS_ONCE, RULE
from tests.home import wait_for

pytestmark = pytest.mark.browser


@contextmanager
def ui_page(home):
    """Open `shadowclone ui` and log in. Nothing may be asked of any other address."""
    ui = home.spawn("ui")
    address, password = (ui.stdout.readline().split()[-1] for _ in range(2))
    origin = address.removesuffix("/v2/runs")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{origin}/api/admin/settings")
    with open_page(viewport={"width": 1400, "height": 2000}) as (page, requested):
        page.goto(address)
        page.locator("input[type=password]").fill(password)
        page.keyboard.press("Enter")
        page.locator("a[href*='flow-run/']").first.wait_for()
        yield page, f"{origin}/v2"
    assert all(url.startswith((origin, "blob:", "data:")) for url in requested)
    ui.terminate()
    assert ui.wait(30) == 0
    assert "ERROR" not in ui.stderr.read()


def runs(home, flow):
    query = "SELECT r.id, state_type, r.tags FROM flow_run r JOIN flow f ON f.id = flow_id"
    return home.prefect(f"{query} WHERE f.name = '{flow}' ORDER BY r.created")


def deployed(home):
    query = "SELECT f.name, d.id FROM deployment d JOIN flow f ON f.id = flow_id"
    return dict(home.prefect(query))


def test_the_ui_shows_a_run_with_its_parameters_tasks_and_counts_and_starts_observe(home):
    home.allow()
    home.claude(RULE)
    assert home.spawn("-c", FAILS_ONCE, "fault", command=[sys.executable]).wait() == 0
    with ui_page(home) as (page, base):
        page.locator("a[href*='flow-run/']").first.click()
        page.get_by_text("Retry 1/2").first.wait_for()
        page.get_by_role("tab", name="Task Runs").click()
        for task in ("index-batch 1 of 1", "settle-index", "find-signals 1 of 1", "update-rules"):
            page.locator("a[href*='task-run/']", has_text=task).first.wait_for()
        page.get_by_role("tab", name="Parameters").click()
        page.get_by_text("rebuild").first.wait_for()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("observe-counts").first.click()
        page.get_by_role("cell", name="Transcripts read").first.wait_for()

        home.claude("never push directly to main")
        assert list(deployed(home)) == ["observe"]
        page.goto(f"{base}/deployments/deployment/{deployed(home)['observe']}")
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_role("menuitem", name="Quick run").click()
        wait_for(
            lambda: [run[1:] for run in runs(home, "observe")[1:]] == [("COMPLETED", '["ui"]')]
        )
        named = "SELECT count(*) FROM task_run WHERE name = 'update-rules'"
        wait_for(lambda: home.prefect(named) == [(2,)], 20)
    assert len(home.active()) == 2


def test_the_ui_shows_why_a_run_failed_and_retries_it_only_with_standing_consent(home, model):
    home.claude("no, that is wrong")
    model.reply = lambda prompt: 500
    assert home.spawn("learn", "--deep", "--yes").wait() == 1
    ((run, *_),) = runs(home, "distill")
    with ui_page(home) as (page, base):
        page.goto(f"{base}/runs/flow-run/{run}")
        page.get_by_text("The provider is busy or down (HTTP 500)").first.wait_for()
        page.get_by_text("Failed", exact=True).first.wait_for()
        page.get_by_role("button", name="Open menu").click()
        page.get_by_role("menuitem", name="Delete").wait_for()
        assert page.get_by_role("menuitem", name="Retry").count() == 0

        model.reply = lambda prompt: {"observations": [], "rules": []}
        home.cli("unattended", "enable", "--deep", "--yes")
        wait_for(
            lambda: home.prefect(f"SELECT deployment_id FROM flow_run WHERE id = '{run}'")[0][0]
        )
        page.reload()
        page.get_by_role("button", name="Open menu").click()
        page.get_by_role("menuitem", name="Retry").click()
        page.get_by_role("button", name="Retry").click()
        wait_for(lambda: runs(home, "distill")[0][1] == "COMPLETED")
        assert len(model.prompts) == 4
        wait_for(lambda: home.prefect("SELECT 1 FROM task_run WHERE name = 'adopt-amendments'"), 20)

        home.cli("unattended", "disable")
        wait_for(lambda: list(deployed(home)) == ["observe"])
