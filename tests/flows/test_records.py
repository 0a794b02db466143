"""What Prefect is told of each flow: parameters, tags, task names, counts and failures."""

import json
import sqlite3
import sys
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from tests.dispatch.conftest import agent as agent
from tests.dispatch.project import configure
from tests.flows.test_observe import KILLED_AT_COMMIT
from tests.home import wait_for
from tests.measure.test_eval import verdicts

RULE = "always use uv, never pip"
SKILL = "---\nname: ship\ndescription: Ships.\n---\nShip it.\n"
ERROR = {"type": "result", "subtype": "success", "is_error": True, "api_error_status": 500}


@pytest.fixture
def latest(prefect_home):
    """Return the last run in the Prefect of this process, once its tasks have been recorded."""

    def read():
        with closing(sqlite3.connect(prefect_home / "prefect.db")) as database:
            query = """SELECT r.id, r.state_type, s.message, parameters, tags FROM flow_run r
                JOIN flow_run_state s ON s.id = r.state_id ORDER BY r.created DESC"""
            run, state, reason, parameters, tags = database.execute(query).fetchone()
            query = "SELECT name, state_type, run_count FROM task_run WHERE flow_run_id = ?"
            tasks = {name: tuple(rest) for name, *rest in database.execute(query, (run,))}
            query = "SELECT data FROM artifact WHERE flow_run_id = ? AND type = 'markdown'"
            (counts,) = database.execute(query, (run,)).fetchone()
        found = {"state": state, "reason": reason or "", "tasks": tasks, "counts": counts}
        return found | {"parameters": json.loads(parameters), "tags": json.loads(tags)}

    def wait(task):
        ended = ("COMPLETED", "FAILED")
        return wait_for(lambda: (run := read())["tasks"].get(task, [""])[0] in ended and run, 20)

    return wait


def stored_by_prefect(prefect_home):
    return b"".join(file.read_bytes() for file in prefect_home.glob("prefect.db*"))


def test_a_run_has_its_parameters_its_tag_named_tasks_and_its_counts(home, latest):
    home.allow()
    home.claude(RULE)
    home.cli("learn", "--rebuild")
    run = latest("update-rules")
    assert (run["state"], run["parameters"], run["tags"]) == (
        "COMPLETED",
        {"rebuild": True},
        ["command"],
    )
    assert {"index-batch 1 of 1", "find-signals 1 of 1"} < run["tasks"].keys()
    assert "| Transcripts read | 1 |" in run["counts"] and "| Active rules | 1 |" in run["counts"]
    home.claude(RULE)
    home.cli("schedule", "run")
    assert latest("update-rules")["tags"] == ["schedule"]


@pytest.mark.parametrize(
    ("command", "task"),
    [
        (("learn", "--deep"), "read-batch 1 of 1"),
        (("skills", "maintain", "--deep"), "review-skill 1 of 1"),
        (
            ("eval", "--task", "PRIVATE-TASK", "--repeat", 1, "--judge", "local"),
            "cast-vote 1 on trial 1",
        ),
    ],
)
def test_a_500_fails_the_task_and_the_run_after_its_retries(
    home, model, agent, latest, prefect_home, monkeypatch, command, task
):
    home.claude("no, that is wrong: PRIVATE-WORDS")
    home.write(".claude/skills/ship/SKILL.md", SKILL)
    home.cli("remember", "Sign every tag", "--global")
    model.reply = lambda prompt: 500
    monkeypatch.chdir(home.repo())
    home.cli(*command, "--yes", fails=True)
    run = latest(task)
    assert (run["state"], run["tasks"][task]) == ("FAILED", ("FAILED", 3))
    assert "HTTP 500" in run["reason"] and "| Questions that failed | " in run["counts"]
    assert b"PRIVATE-" not in stored_by_prefect(prefect_home)


def test_one_failed_batch_fails_its_task_and_not_the_run(home, model, latest):
    for owner in ("acme", "globex"):
        home.claude("no, that is wrong", cwd=home.repo(f"{owner}/api"))
    model.reply = lambda prompt: 400 if len(model.prompts) == 1 else {"observations": []}
    home.cli("learn", "--deep", "--yes", "--max-calls", 5)
    run = latest("read-batch 2 of 2")
    assert (run["state"], run["parameters"]["max_calls"]) == ("COMPLETED", 5)
    assert run["tasks"]["read-batch 1 of 2"] == ("FAILED", 1)


def test_a_failed_check_fails_the_run_and_its_output_is_not_recorded(
    home, agent, latest, prefect_home
):
    configure(home, check="echo PRIVATE-OUTPUT; exit 3")
    receipt = home.cli(
        "run", "PRIVATE-TASK", "--repo", home.repo(), "--yes", "--json", fails=True
    ).json
    run = latest("run-check")
    assert (run["state"], run["parameters"]) == ("FAILED", {"run_id": receipt["id"]})
    assert "exited with 3" in run["reason"] and run["tasks"]["run-check"] == ("FAILED", 1)
    assert b"PRIVATE-" not in stored_by_prefect(prefect_home)


def test_what_a_failing_agent_said_reaches_the_user_and_not_prefect(
    home, model, agent, latest, prefect_home
):
    agent(f"echo '{json.dumps({**ERROR, 'result': 'PRIVATE-REPLY'})}'; exit 1")
    start = ("eval", "--task", "Go", "--repo", home.repo(), "--judge", "local", "--yes")
    assert "PRIVATE-REPLY" in home.cli(*start, fails=True).err
    run = latest("run-trial 3 of 9")
    assert run["state"] == "FAILED" and "HTTP 500" in run["reason"]
    assert b"PRIVATE-" not in stored_by_prefect(prefect_home)


def test_a_relative_path_means_the_users_folder_after_a_flow_has_run(home, model, agent):
    model.reply = verdicts
    start = ("eval", "--task", "Go", "--repeat", 1, "--judge", "local", "--yes")
    assert home.spawn(*start, "--html", "out.html", cwd=home.repo()).wait() == 0
    assert [file.parent for file in home.path.rglob("out.html")] == [home.repo()]


def test_a_flow_runs_as_a_module_and_ignores_the_users_own_prefect(home, model):
    home.claude("no, that is wrong")
    home.learn()
    home.write("prefect.toml", "not = [toml")

    def module(name, *arguments):
        process = home.spawn(
            "-m", f"shadowclone.flows.{name}", *arguments, command=[sys.executable]
        )
        return "".join(process.communicate()), process.returncode

    assert module("observe")[1] == 0
    said, code = module("distill")
    assert (code, model.prompts) == (1, []) and "standing consent" in said
    assert "Missing argument" in module("dispatch")[0]
    runs = home.prefect("SELECT state_type, tags FROM flow_run ORDER BY created")
    assert runs == [("COMPLETED", '["python-module"]'), ("FAILED", '["python-module"]')]
    assert not (home / ".prefect").exists()


def entry_points():
    listed = yaml.safe_load((Path(__file__).parents[2] / "deploy/prefect.yaml").read_text())
    names = (each["entrypoint"].rpartition(".") for each in listed["deployments"])
    return {name: getattr(import_module(module), name) for module, _, name in names}


def test_a_work_pools_flows_go_by_standing_consent_whatever_their_parameters(
    home, model, monkeypatch
):
    monkeypatch.setenv("SHADOWCLONE_DISTILL__DAILY_CALLS", "2")
    for owner in range(4):
        home.claude("no, that is wrong", cwd=home.repo(f"owner{owner}/api"))
    flows = entry_points()
    assert flows["observe"]()["Transcripts read"] == 4
    for name in ("distill", "maintain_skills"):
        with pytest.raises(Exception, match="standing consent"):
            flows[name]()
    home.allow("skills")
    home.cli("unattended", "enable", "--deep", "--skills", "--yes")
    for parameters in ({"engine": "codex"}, {"model": "another"}):
        with pytest.raises(Exception, match="covers only local"):
            flows["distill"](**parameters)
    assert model.prompts == []
    assert [flows["distill"](max_calls=n)["Calls, with retries"] for n in (1, 99, 1)] == [1, 1, 0]
    assert flows["maintain_skills"]()["Findings"] == 0


def test_a_run_whose_command_was_killed_is_crashed_and_old_runs_go(home):
    home.allow()
    home.claude(RULE)
    assert home.spawn("learn").wait() == 0
    with closing(sqlite3.connect(home.paths.prefect / "prefect.db")) as database, database:
        copy = "INSERT INTO flow_run (name, flow_id, state_type) SELECT 'old', id, ? FROM flow"
        database.executemany(copy, [("COMPLETED",)] * 200)
    home.claude(RULE)
    assert home.spawn("-c", KILLED_AT_COMMIT, 7, command=[sys.executable]).wait() == -9
    assert home.spawn("learn", "--rebuild").wait() == 0
    states = home.prefect("SELECT state_type, count(*) FROM flow_run GROUP BY 1")
    assert states == [("COMPLETED", 199), ("CRASHED", 1)]
    for table in ("artifact", "log", "task_run"):
        runs = set(home.prefect(f"SELECT flow_run_id FROM {table}"))
        assert runs and runs <= set(home.prefect("SELECT id FROM flow_run"))


def test_the_api_of_a_command_answers_nobody_without_its_password():
    import httpx
    from prefect.settings import get_current_settings

    address = get_current_settings().api.url
    assert httpx.post(f"{address}/flow_runs/filter", trust_env=False).status_code == 401
