import json
import shutil

import pytest

from tests import fakes
from tests.exchange.conftest import Remote
from tests.exchange.test_import import given_to

API = "github.com/acme/api"
PNPM = "From now on, always use pnpm instead of npm."


def guards_of(machine):
    listed = machine.cli("guard", "--json").json
    return {each["id"]: each["commands"] for each in listed if each["state"] != "proposed"}


def answering(monkeypatch, *answers):
    waiting = list(answers)
    monkeypatch.setattr("shadowclone.cli.terminal.is_interactive", lambda: True)
    for asker in ("confirm", "prompt"):
        monkeypatch.setattr(f"typer.{asker}", lambda *_, **__: waiting.pop(0))
    return waiting


def test_a_second_machine_has_the_same_profile_after_one_command(machine, remote):
    laptop, desk = machine("laptop"), machine("desk")
    laptop.claude(PNPM)
    laptop.learn()
    waiting = laptop.remember("Explain each migration", API)
    laptop.cli("rules", "when", waiting, "--path", "*.sql")
    guarded = laptop.remember("Never force-push", "github.com/acme")
    laptop.cli("guard", "on", guarded, "--yes")
    for text in ("Write short commit messages", "Ask before you add a dependency"):
        laptop.remember(text)
    laptop.join(remote)
    expected = laptop.guidance()

    process = desk.spawn("sync", "init", remote.path, "--yes")
    out, err = process.communicate()

    assert process.returncode == 0, err
    assert "pnpm" in expected
    assert desk.guidance() == expected
    assert guards_of(desk) == guards_of(laptop) != {}
    assert out.index("Guard (block)") < out.index("Synced with")
    assert desk.prefect("SELECT name FROM flow") == [("sync",)]
    assert desk.prefect("SELECT state_type FROM task_run") == [("COMPLETED",)] * 2
    assert b"pnpm" not in (desk.paths.prefect / "prefect.db").read_bytes()
    assert not desk.workspace().consent.sources
    assert not desk.paths.clones.exists()


def test_the_history_holds_nothing_but_the_rules(machine, remote, plain_flows):
    laptop = machine("laptop")
    laptop.write(".gitconfig", "[user]\nname = Private Person\nemail = me@private.example\n")
    laptop.claude(f"The zebra importer crashed. {PNPM}", "Don't use walrus operators")
    laptop.claude("Don't add giraffe fixtures")
    laptop.claude("From now on, always mention okapi.", cwd=laptop.repo("client/site"))
    laptop.learn()
    laptop.cli("rules", "reject", "walrus")
    laptop.remember("Bill by the lemur", "github.com/client")
    laptop.cli("sources", "exclude", "github.com/client")
    (folder := laptop / "notes").mkdir()
    laptop.remember("Keep the tapir notes short", folder)
    laptop.remember(f"Put scratch files in {laptop.path}/scratch")
    held = laptop.remember("Read data from /mnt/narwhal/sets")

    told = laptop.join(remote).out

    history = remote.history()
    assert "pnpm" in history
    assert "Put scratch files in ~/scratch" in history
    private = "zebra walrus giraffe okapi lemur client tapir narwhal local: Private private.example"
    assert [word for word in [*private.split(), str(laptop.path)] if word in history] == []
    assert "1 rejected rule without words" in told
    assert f"Rule {held} stays on this machine, since it names a path" in told


def test_nothing_leaves_before_it_is_shown_and_approved(machine, remote, plain_flows):
    laptop = machine("laptop")
    laptop.remember("Use uv, not pip")

    refused = laptop.cli("sync", "init", remote.path, fails=True)
    rehearsed = laptop.cli("sync", "init", remote.path, "--dry-run")

    assert "Use uv, not pip" in refused.out
    assert "Use uv, not pip" in rehearsed.out
    assert remote.history() == ""
    assert "no remote yet" in laptop.sync(fails=True).err


def test_changes_to_different_rules_and_parts_never_conflict(pair):
    laptop, desk, rule = pair
    laptop.cli("rules", "edit", rule, "Use uv for every Python command")
    laptop.remember("Prefer small functions")
    desk.cli("rules", "when", rule, "--path", "*.py")
    desk.remember("Write tests first")

    for each in (laptop, desk, laptop):
        each.sync()

    assert len(desk.texts()) == 3
    assert laptop.guidance() == desk.guidance()
    shown = next(each for each in laptop.rules() if each["id"] == rule)
    assert (shown["text"], shown["trigger"]["paths"]) == (
        "Use uv for every Python command",
        ["*.py"],
    )
    assert desk.cli("sync", "status", "--json").json["conflicts"] == []


def test_two_edits_of_one_rule_are_both_kept_until_the_user_chooses(pair, monkeypatch):
    laptop, desk, rule = pair
    laptop.cli("rules", "edit", rule, "Use uv in scripts")
    desk.cli("rules", "edit", rule, "Use uv in CI")
    laptop.sync()

    assert "Both edits are kept" in desk.sync().out
    assert "Both edits are kept" in laptop.sync().out
    assert laptop.texts() == desk.texts() == {"Use uv in scripts", "Use uv in CI"}

    answering(monkeypatch, "2")
    laptop.cli("sync")
    laptop.sync()

    assert "Both edits" not in desk.sync().out
    assert laptop.texts() == desk.texts() == {"Use uv in CI"}


@pytest.mark.parametrize("first", [0, 1])
def test_a_preference_learned_twice_is_one_rule_under_the_lower_id(
    machine, remote, plain_flows, first
):
    machines = [machine("laptop"), machine("desk")]
    for each, said in zip(machines, (PNPM, "Always use pnpm, not npm."), strict=True):
        each.claude(said)
        each.learn()
    lower, higher = sorted(each.rules("active")[0]["id"] for each in machines)

    for each in (machines[first], machines[1 - first]):
        each.join(remote)
    for each in machines * 2:
        each.sync()
        each.learn()

    for each in machines:
        assert [rule["id"] for rule in each.rules("active")] == [lower]
        assert lower in each.cli("rules", "why", higher).out
        assert each.rules("active")[0]["sessions"] == 1
    assert machines[0].guidance() == machines[1].guidance()


def test_a_received_rule_needs_no_evidence_here(pair):
    laptop, desk, _ = pair
    laptop.claude(PNPM)
    laptop.learn()
    laptop.sync()
    desk.sync()
    before = desk.active()

    desk.claude("Use pnpm here, not npm")
    desk.learn(rebuild=True)
    desk.cli("sources", "disable", "claude-code")
    assert desk.active() == before
    desk.cli("forget", "--source", "claude-code", "--yes")
    laptop.cli("sources", "disable", "claude-code")
    for each in (laptop, desk):
        each.sync()

    assert len(before) == 2
    assert desk.active() == before
    assert "pnpm" in desk.guidance()


def test_of_two_learned_rivals_the_later_stands_whoever_syncs_first(pair):
    laptop, desk, _ = pair
    laptop.claude(PNPM, day=20)
    desk.claude("From now on, always use npm instead of pnpm.", day=1)
    for each in (laptop, desk):
        each.learn()

    for each in (laptop, desk, laptop):
        each.sync()

    assert laptop.texts() == desk.texts()
    assert "pnpm instead of npm" in desk.guidance()
    assert "npm instead of pnpm" not in desk.guidance()


def test_a_rejection_beats_an_edit_and_can_be_lifted_afterwards(pair):
    laptop, desk, rule = pair
    laptop.cli("rules", "reject", rule)
    desk.cli("rules", "edit", rule, "Use uv everywhere")
    for each in (desk, laptop, desk):
        each.sync()
    assert laptop.texts("rejected") == desk.texts("rejected") == {"Use uv everywhere"}

    desk.cli("rules", "accept", rule)
    for each in (desk, laptop):
        each.sync()
    assert laptop.texts() == {"Use uv everywhere"}


@pytest.mark.parametrize("learned", ["before", "after"])
def test_a_rejected_candidate_is_kept_out_elsewhere_by_its_hash(pair, remote, learned):
    laptop, desk, _ = pair
    laptop.claude("Don't use walrus operators")
    laptop.learn()
    laptop.cli("rules", "reject", "walrus")
    laptop.sync()
    assert "walrus" not in remote.history()

    desk.claude("From now on, never use walrus operators.")
    for step in (desk.learn, desk.sync)[:: 1 if learned == "before" else -1]:
        step()

    assert "walrus" not in desk.guidance()
    assert len(desk.texts("rejected")) == 1


def test_undo_reverses_all_that_one_sync_brought(pair):
    laptop, desk, rule = pair
    laptop.claude(PNPM)
    laptop.learn()
    laptop.cli("rules", "edit", rule, "Use uv everywhere")
    laptop.cli("guard", "on", rule, "--command", "pip", "--yes")
    laptop.remember("Prefer small functions")
    laptop.sync()
    before = desk.guidance()
    desk.sync()
    after = desk.guidance()

    desk.cli("undo")
    assert (desk.guidance(), guards_of(desk)) == (before, {})

    desk.cli("undo", desk.cli("history", "--json").json[0]["id"])
    assert desk.guidance() == after != before


def test_undoing_a_first_sync_takes_nothing_from_other_machines(pair, remote):
    laptop, desk, _ = pair

    desk.cli("undo")
    for each in (desk, laptop):
        each.sync()

    assert (laptop.texts(), desk.texts()) == ({"Use uv, not pip"}, set())
    assert "repeat sync init" in desk.cli("sync", "status").out
    desk.join(remote)
    assert desk.texts() == {"Use uv, not pip"}


def test_a_rule_that_is_taken_back_or_moved_to_a_folder_leaves_the_others(pair):
    laptop, desk, rule = pair
    laptop.remember("Prefer small functions")
    for each in (laptop, desk):
        each.sync()

    laptop.cli("undo")
    (laptop / "notes").mkdir()
    laptop.cli("rules", "move", rule, laptop / "notes")
    for each in (laptop, desk, laptop):
        each.sync()

    assert (laptop.texts(), desk.texts()) == ({"Use uv, not pip"}, set())


def test_a_guard_that_arrives_does_nothing_until_it_is_shown_and_taken(pair, monkeypatch):
    laptop, desk, rule = pair
    laptop.cli("guard", "on", rule, "--command", "pip install", "--yes")
    laptop.sync()

    assert "`pip install`" in desk.cli("sync").out
    assert guards_of(desk) == {}
    unused = answering(monkeypatch, False)
    desk.cli("sync")
    desk.sync()
    assert (unused, guards_of(desk)) == ([], {})
    laptop.sync()
    assert guards_of(laptop) == {rule: ["pip install"]}

    desk.cli("guard", "on", rule, "--yes")
    assert guards_of(desk) == {rule: ["pip install"]}
    assert "0 received, 0 sent" in desk.sync().out


def test_bullets_that_are_moved_by_hand_move_everywhere(pair):
    laptop, desk, _ = pair
    laptop.remember("Prefer small functions")
    for each in (laptop, desk):
        each.sync()
    file = desk.paths.profile / "global.md"
    *head, first, second = file.read_text().splitlines(keepends=True)
    file.write_text("".join([*head, second, first]))

    for each in (desk, laptop):
        each.sync()

    assert laptop.guidance().endswith("- Prefer small functions\n- Use uv, not pip\n")


def test_work_rules_stay_on_the_work_remote(home, machine, remote, plain_flows):
    work, laptop, office = Remote(home, home / "work.git"), machine("laptop"), machine("office")
    laptop.remember("Use uv, not pip")
    laptop.remember("Ask Finance before you change billing", API)
    laptop.join(work, "--scope", "github.com/acme")
    laptop.join(remote)
    office.remember("Write tests first")

    assert "limited to github.com/acme" in office.join(work).out
    laptop.cli("sync", "remove", work.path)
    laptop.sync()

    assert office.texts() == {"Ask Finance before you change billing", "Write tests first"}
    assert [each["scope"] for each in work.records()] == [API]
    assert "uv" in remote.history()
    assert "acme" not in remote.history()
    assert (
        "--scope" in laptop.cli("sync", "init", Remote(home, home / "b.git").path, fails=True).err
    )


def test_an_owner_that_is_excluded_here_is_neither_taken_nor_taken_away(pair):
    laptop, desk, _ = pair
    desk.cli("sources", "exclude", "github.com/acme")
    laptop.remember("Ask Finance before you change billing", API)

    for each in (laptop, desk, laptop):
        each.sync()

    assert b"Finance" not in desk.stored()
    assert len(laptop.texts()) == 2
    desk.cli("sources", "include", "github.com/acme")
    desk.sync()
    assert desk.texts() == laptop.texts()


def test_a_schedule_syncs_only_with_its_own_consent_and_turns_no_guard_on(pair):
    laptop, desk, rule = pair
    laptop.remember("Prefer small functions")
    laptop.cli("guard", "on", rule, "--command", "pip", "--yes")
    laptop.sync()
    desk.allow()
    desk.cli("unattended", "enable", "--yes")

    desk.cli("schedule", "run")
    assert "standing consent" in desk.cli("flow", "sync", fails=True).err
    assert len(desk.texts()) == 1

    desk.cli("unattended", "enable", "--sync", "--yes")
    desk.cli("schedule", "run")
    assert (len(desk.texts()), guards_of(desk)) == (2, {})
    desk.sync()
    assert guards_of(desk) == {rule: ["pip"]}


def test_a_policy_can_forbid_it(pair, monkeypatch):
    laptop, *_ = pair
    for limit in ("sync = false", 'actions = ["commit"]'):
        monkeypatch.setenv("SHADOWCLONE_POLICY", str(laptop.write("policy.toml", limit)))
        assert "does not allow" in laptop.sync(fails=True).err


def test_forget_says_what_the_remote_still_holds(pair, remote):
    laptop, desk, _ = pair
    laptop.claude(PNPM)
    laptop.learn()
    laptop.sync()

    told = laptop.cli("forget", "--source", "claude-code", "--yes").out
    laptop.sync()

    assert f"{remote.path} still holds 1 of those rules" in told
    assert b"pnpm" not in laptop.stored()
    assert f"{remote.path} still holds 1 rule" in desk.cli("forget", "--all", "--yes").out


def test_an_address_with_a_password_is_refused_and_not_stored(machine):
    laptop, token = machine("laptop"), fakes.github_token()

    for login in (f"me:{token}", token):
        told = laptop.cli("sync", "init", f"https://{login}@git.invalid/me/rules", fails=True).err
        assert "credential helper" in told
        assert token not in told
    assert not laptop.paths.config.exists()


ADD_TESTS = "Add tests for what you change or fix, without being asked"


def learned(text, provenance, key):
    fields = {"id": key * 8, "state": "active", "scope": "global", "provenance": provenance}
    return json.dumps(fields | {"text": text, "placed": True}) + "\n"


@pytest.mark.parametrize(
    ("mine", "theirs", "provenance", "kept"),
    [
        ("Open a draft without being asked", ADD_TESTS, "habit", 2),
        ("Fix the parallel tests first", ADD_TESTS, "habit", 2),
        ("Never use npm", "Use pnpm, not npm", "quoted", 2),
        ("Log with structlog, not print", "Raise an error, don't print", "quoted", 2),
        ("Use pnpm, not npm", "Always use pnpm", "quoted", 1),
        ("Always add tests", ADD_TESTS, "habit", 1),
    ],
)
def test_two_rules_become_one_only_if_nothing_said_is_lost(
    pair, remote, mine, theirs, provenance, kept
):
    laptop, _, rule = pair
    laptop.cli("rules", "reject", rule)
    laptop.remember(mine)
    remote.rewrite(lambda text: text + learned(theirs, provenance, "a"))

    laptop.sync()

    assert laptop.texts() == {*[mine, theirs][:kept]}


def test_undoing_a_sync_that_kept_two_edits_leaves_the_edit_made_here(pair):
    laptop, desk, rule = pair
    laptop.cli("rules", "edit", rule, "Use uv in scripts")
    desk.cli("rules", "edit", rule, "Use uv in CI")
    for each in (laptop, desk):
        each.sync()

    desk.cli("undo")
    for each in (desk, laptop):
        each.sync()

    for each in (desk, laptop):
        assert [(e["id"], e["text"]) for e in each.rules("active")] == [(rule, "Use uv in CI")]


def test_a_rule_that_is_held_back_still_takes_what_was_decided_elsewhere(pair, remote):
    laptop, desk, rule = pair
    laptop.cli("rules", "edit", rule, "Use the uv in /mnt/narwhal/bin")
    desk.cli("guard", "on", rule, "--command", "pip", "--yes")
    for each in (desk, laptop):
        each.sync()
    assert (laptop.texts(), guards_of(laptop)) == (
        {"Use the uv in /mnt/narwhal/bin"},
        {rule: ["pip"]},
    )

    laptop.cli("rules", "edit", rule, "Use uv everywhere")
    for each in (laptop, desk):
        each.sync()

    assert (desk.texts(), guards_of(desk)) == ({"Use uv everywhere"}, {rule: ["pip"]})
    assert "narwhal" not in remote.history()


def test_no_way_of_writing_a_path_gets_it_into_the_remote(pair, remote):
    laptop, *_ = pair
    private = ["-I/home/okapi/include", f"-L{laptop.path}/lib", ">/Users/okapi/log"]
    private += ["**/home/okapi/src**", "_/home/okapi/x_", "/var/home/okapi/src"]
    plain = ["src/home/index.ts", "**/home/*.tsx", "<root>/home/page", "/api/users/me"]
    for each in (*private, *plain):
        laptop.remember(f"Build with {each} set")

    laptop.sync()

    assert {e["text"].split()[2] for e in remote.records()} == {"not", *plain}


def test_a_dry_run_lists_what_would_arrive(pair):
    laptop, desk, _ = pair
    laptop.remember("Prefer small functions")
    laptop.sync()

    assert "Prefer small functions" in desk.cli("sync", "--dry-run").out
    assert len(desk.texts()) == 1


def test_status_counts_what_a_sync_has_left_to_decide(pair):
    laptop, desk, rule = pair
    other = laptop.remember("Never force-push")
    laptop.cli("guard", "on", other, "--yes")
    laptop.cli("rules", "edit", rule, "Use uv in scripts")
    desk.cli("rules", "edit", rule, "Use uv in CI")
    laptop.sync()

    desk.cli("sync")

    assert "2 questions from sync" in desk.cli("status").out


def test_new_words_for_a_rejected_rule_are_told_under_its_id(pair):
    laptop, desk, rule = pair
    laptop.cli("rules", "reject", rule)
    desk.cli("rules", "edit", rule, "Use uv everywhere")
    desk.sync()

    assert f"Still rejected: {rule} (global): Use uv everywhere\n    It was" in laptop.sync().out


@pytest.mark.parametrize("steps", ["edit import join", "edit join import", "import join edit"])
def test_the_same_file_on_a_new_machine_brings_no_old_words_back(
    machine, remote, plain_flows, steps
):
    old, new = machine("old"), machine("new")
    files = {each: each.write("rules.md", "- Keep answers short\n") for each in (old, new)}
    old.cli("import", files[old], "--yes")
    old.cli("rules", "edit", "answers short", "Keep answers under five lines")
    do = {
        "edit": lambda: old.join(remote),
        "import": lambda: new.cli("import", files[new], "--yes"),
        "join": lambda: new.join(remote),
    }
    for step in steps.split():
        do[step]()
    for each in (old, new, old):
        each.sync()
    assert old.texts() == new.texts() == {"Keep answers under five lines"}


def test_forgetting_an_owner_takes_what_other_machines_imported_for_it(pair, remote):
    laptop, desk, _ = pair
    file = laptop.write("rules.md", "- Never name the merger\n")
    laptop.cli("import", file, "--scope", "github.com/acme", "--yes")
    typed = laptop.remember("Sign each tag", "github.com/acme")
    laptop.sync()
    desk.sync()

    shown = desk.cli("forget", "--repo", "github.com/acme", "--yes").out

    assert "still holds 2 of those rules" in shown
    assert typed in shown
    assert b"merger" not in desk.paths.database.read_bytes()
    desk.sync()
    laptop.sync()
    assert "Never name the merger" in laptop.texts()


def test_a_remote_that_is_made_anew_gets_no_words_of_a_rejected_rule(pair, remote, home):
    laptop, desk, rule = pair
    laptop.remember("Sign each tag")
    laptop.cli("rules", "reject", rule)
    laptop.sync()
    shutil.rmtree(remote.path)
    anew = type(remote)(home, remote.path)

    laptop.join(anew)
    for each in (desk, laptop):
        each.sync()

    assert "Use uv" not in anew.history()
    assert laptop.texts() == desk.texts() == {"Sign each tag"}


def test_a_limited_remote_that_is_added_later_stops_no_other(pair, remote, home):
    laptop, desk, _ = pair
    work = type(remote)(home, home / "work.git")
    laptop.join(work, "--scope", "github.com/acme")
    stray = desk.remember("Deploy on Tuesdays", "github.com/acme")
    desk.sync()
    laptop.remember("Sign each tag")

    shown = laptop.cli("sync")

    assert "1 sent" in shown.out
    assert f"has a remote of its own: {stray}" in shown.err


def test_a_dry_run_that_is_asked_for_too_early_sends_nothing(machine, remote):
    one = machine("one")
    one.remember("Sign each tag")
    one.cli("sync", "--dry-run", "init", remote.path, "--yes", fails=True)
    assert remote.history() == ""


@pytest.mark.parametrize("start", [" https", "git+https", "https::https"])
def test_no_spelling_gets_a_password_in_an_address_past(machine, start):
    one, word = machine("one"), "hunter" + "2pw"
    shown = one.cli("sync", "init", f"{start}://me:{word}@h.invalid/r", "--yes", fails=True)
    assert "holds a password" in shown.err
    assert word not in shown.out + shown.err


@pytest.mark.parametrize("command", [("sync", "--yes"), ("flow", "sync")])
def test_an_agent_does_not_get_twice_what_the_same_file_says_on_a_second_machine(pair, command):
    laptop, desk, _ = pair
    for each in (laptop, desk):
        each.allow("agent-instructions")
        each.write(".claude/CLAUDE.md", "- Sign each tag\n")
    desk.write(".claude/CLAUDE.md", "- Sign each tag\n- Avoid enums\n")
    laptop.cli("import", "--yes")
    laptop.sync()
    desk.cli("install", "--agent", "claude-code", "--yes")
    desk.cli("unattended", "enable", "--sync", "--yes")

    desk.cli(*command)

    given = given_to(desk, "claude-code", desk.repo())
    assert ("Use uv" in given, "Sign each tag" in given) == (True, False)
    assert desk.texts() == {"Use uv, not pip", "Sign each tag"}


def test_status_tells_of_a_remote_that_could_not_be_reached(pair, remote):
    laptop, _, _ = pair
    shutil.rmtree(remote.path)
    laptop.sync(fails=True)
    assert "The last sync failed" in laptop.cli("sync", "status").out


def test_a_machine_without_the_work_remote_keeps_work_rules_off_the_other(pair, remote, home):
    laptop, desk, _ = pair
    work = type(remote)(home, home / "work.git")
    earlier = desk.remember("Tag on Fridays", "github.com/acme")
    desk.sync()
    laptop.join(work, "--scope", "github.com/acme")
    laptop.sync()
    desk.cli("rules", "reject", earlier)
    kept = desk.remember("Deploy on Tuesdays", "github.com/acme/api")
    desk.remember("Sign each tag", "github.com/acmecorp")

    shown = desk.join(remote)

    assert f"has another remote: {kept}." in shown.err
    assert (earlier, "rejected") in {(each["id"], each["state"]) for each in remote.records()}
    assert "Sign each tag" in remote.history()
    assert "Tuesdays" not in remote.history()
    assert "acme" not in remote.text().partition("\n")[0]
    desk.join(work)
    laptop.sync()
    assert "Deploy on Tuesdays" in laptop.texts()


def test_status_promises_no_rule_that_a_scheduled_sync_has_withheld(pair, remote, home):
    laptop, desk, _ = pair
    work = type(remote)(home, home / "work.git")
    laptop.join(work, "--scope", "github.com/acme")
    laptop.sync()
    kept = desk.remember("Deploy on Tuesdays", "github.com/acme/api")
    desk.cli("unattended", "enable", "--sync", "--yes")

    desk.cli("flow", "sync")

    [status] = desk.cli("sync", "status", "--json").json["remotes"]
    assert (status["unsent"], status["held_back"]) == ([], [kept])
    assert f"has another remote: {kept}." in desk.cli("sync", "status").err
    desk.join(work)
    assert "has another remote" not in desk.cli("sync", "status").err
