import pytest

from benchmarks.claims import verdicts
from shadowclone.agents import known_names
from shadowclone.core.config.paths import Paths
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs.deliveries import record_deliveries
from shadowclone.measure.report.effect import ScopedSession, compare
from shadowclone.measure.report.statistics import Frequency, Rate
from tests.browser import open_page
from tests.home import DAY, START

PNPM, FORCE = "use pnpm, not npm", "never force push"
MARKUP = '<img src=//example.com/x onerror="document.title=1"> & </section><script>x</script>'


def deliver(home, day, agent="claude-code"):
    rules = [rule["id"] for rule in home.rules("active")]
    with Workspace(
        Paths(home.paths.environ), known_names, lambda: START + int(day * DAY)
    ) as workspace:
        record_deliveries(workspace, {agent: rules})


@pytest.fixture
def planted(home):
    """One rule stops coming up once it is delivered, and the other does not."""
    for day in range(80):
        home.claude(
            "add a page", *[PNPM] * (day % 2 and day < 40), *[FORCE] * (day % 4 == 0), day=day
        )
    home.codex(PNPM, day=70)
    home.learn()
    deliver(home, 39.5)


def test_a_planted_drop_is_found_and_a_rule_that_is_still_repeated_gets_advice(home, planted):
    report = home.cli("report", "--json").json
    force, pnpm = sorted(report["rules"], key=lambda rule: rule["text"])
    counts = [(side["count"], side["of"]) for side in map(pnpm["repeats"].get, ("before", "after"))]
    assert (pnpm["verdict"], counts) == ("fewer", [(17, 34), (0, 40)])
    assert (force["verdict"], "guard on" in force["advice"]) == ("no clear change", True)
    assert (report["prompts"], list(report["steering"]["by_agent"])) == (
        121,
        ["claude-code", "codex"],
    )


@pytest.mark.parametrize("chance", [0.01, 0.05, 0.2, 0.5])
@pytest.mark.parametrize("delay", [1, 15, 80])
def test_with_no_effect_one_is_claimed_for_at_most_one_rule_in_twenty(chance, delay):
    found = list(verdicts(chance, 1, delay))
    assert found.count("fewer") <= 0.05 * len(found) > 0


def test_nor_is_the_end_of_a_spell_taken_for_an_effect():
    found = list(verdicts(0.5, 1, 80, spell=5))
    assert found.count("fewer") <= 0.05 * len(found) > 0


def test_a_drop_to_a_fifth_is_nearly_always_found():
    assert list(verdicts(0.25, 0.2, 80)).count("fewer") > 425


def test_moving_to_other_work_is_no_effect():
    scopes = ["web", "api"] + ["web"] * 28 + ["api"] * 38 + ["web"] * 2
    sittings = [ScopedSession(n, n, "agent", scope) for n, scope in enumerate(scopes, 1)]
    said = {each.family for each in sittings if each.scope == "web" and each.family % 2}
    assert compare(sittings, said, {"agent": 35}).verdict == "no clear change"


def test_the_intervals_give_the_textbook_values():
    assert Rate(5, 10).interval == (0.2366, 0.7634)
    assert Frequency(4, 2).interval == pytest.approx((0.778, 5.143), abs=0.001)


def test_with_too_little_data_it_says_so(home):
    assert "Too little data" in home.cli("report", "--html").out
    home.claude("always use uv, never pip")
    home.learn()
    assert home.cli("report", "--json").json["rules"][0]["verdict"] == "not delivered"
    deliver(home, 5)
    assert "Too little data to judge any rule" in home.cli("report").out


def test_a_rule_for_a_repository_that_was_left_looks_dead(home):
    home.claude("always use uv, never pip", day=0, cwd=home.repo("globex/api"))
    home.claude("always use pnpm, not npm", day=100)
    home.learn()
    assert [r["scope"] for r in home.cli("report", "--json").json["rules"] if r["dead"]] == [
        "github.com/globex/api"
    ]
    home.cli("report", "--html", "--scope", "github.com/acme")
    assert "globex" not in home.paths.report.read_text()


def test_the_page_never_replaces_another_file(home):
    assert (
        "not a page of ours"
        in home.cli("report", "--html", home.write("a.html", "Mine"), fails=True).err
    )


@pytest.mark.browser
def test_the_page_draws_in_light_and_dark_asks_for_nothing_and_shows_markup_as_text(home, planted):
    home.cli("remember", MARKUP, "--global")
    home.cli("report", "--html", file := home / "page.html")
    backgrounds = set()
    for scheme, width in (("light", 1100), ("dark", 380)):
        with open_page(color_scheme=scheme, viewport={"width": width, "height": 800}) as (
            page,
            asked,
        ):
            page.goto(file.as_uri())
            assert asked == [file.as_uri()]
            assert MARKUP in page.locator("h3").all_inner_texts()
            assert page.locator("img, script").count() == 0
            assert page.locator("#trend polyline").last.bounding_box()["width"] > width / 2
            assert page.evaluate("document.documentElement.scrollWidth") == width
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
