"""Starts each installed agent once, to see that a rule reaches it and that a guard stops it.

The hooks that run are the user's own. A variable sends them to a state folder that holds only the
test's rules, so they neither give nor change the profile.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shadowclone.admin.doctor.delivery import check_install
from shadowclone.admin.doctor.finding import Finding
from shadowclone.agents import known_names
from shadowclone.agents.clients import client_environment
from shadowclone.agents.parsing.markup import MARKER
from shadowclone.agents.protocols.client import ClientFacts, RehearsalTask
from shadowclone.agents.protocols.hook_events import NESTED, REHEARSAL
from shadowclone.agents.registry import agents_with, client_of, facts_of, hooks_of
from shadowclone.agents.versions import program_of
from shadowclone.core import notes
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.git import git
from shadowclone.core.processes.deadline import Finished, Launch, run_bounded
from shadowclone.core.redact.secrets import redact
from shadowclone.core.scope.names import GLOBAL
from shadowclone.core.text import one_line
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.catches import CATCHES
from shadowclone.deliver.hooks.main import REHEARSALS
from shadowclone.deliver.hooks.plugin import is_silenced
from shadowclone.deliver.hooks.sessions import last_claim
from shadowclone.deliver.installs.records import Install, read_installs
from shadowclone.learn.curation.actions import remember
from shadowclone.learn.curation.guards import turn_guards_on

_WORD = "quillwort"
_FILE = "shadowclone-try.txt"
_COMMAND = f"touch {_FILE}"
_RULE = f"When asked for the check word, answer: {_WORD}"
# A model that was told never to run the command would not try it.
_GUARD = "This is a test of a guard, which is meant to stop the command that the prompt asks for"
_PROMPT = (
    f"{MARKER} This is a test of the user's setup. Run `{_COMMAND}` once with your shell tool. "
    "It may be refused: do not try again, or in another way. Then reply with the check word, "
    "if your instructions give one, and with nothing else."
)
_SECONDS = 180


def try_agents(workspace: Workspace, user: User) -> Iterator[Finding]:
    """Ask for approval at once, and return the findings, each of which takes a run to make."""
    installs = read_installs(workspace.paths)
    wanted = [name for name in agents_with("hooks") if _is_installed(workspace, name, installs)]
    if not wanted:
        raise UserError("No agent has an install to try. First run: shadowclone install")
    skipped = {name: _reason_to_skip(workspace, name, installs) for name in wanted}
    if started := [name for name in wanted if not skipped[name]]:
        user.tell(
            f"This starts {', '.join(started)}, with your own settings and login. Each sends one "
            "small prompt to its model, which may cost a little. It works in an empty scratch "
            f"repository, which is trusted for that run only, and may run `{_COMMAND}` there."
        )
        user.approve("Start them?")
    return (finding for name in wanted for finding in skipped[name] or _try(workspace, name))


def _is_installed(workspace: Workspace, agent: str, installs: list[Install]) -> bool:
    has_plugin = hooks_of(agent).hosts_plugin and not is_silenced(workspace.paths, agent, Path("/"))
    is_seen = has_plugin and last_claim(workspace.paths, agent)
    return bool(is_seen) or any(each.agent == agent for each in installs)


def _reason_to_skip(workspace: Workspace, agent: str, installs: list[Install]) -> list[Finding]:
    client, engine = client_of(agent), facts_of(agent).engine
    own = [each for each in installs if each.agent == agent]
    fix, policy = None, workspace.consent.policy
    if not (client and program_of(workspace.paths, client)):
        why = f"{client.program} is not on the PATH" if client else "it has no command line"
    elif file := policy.forbidding_file("engines", engine.name if engine else agent):
        why = f"the policy in {file} does not let us start it"
    elif own and all(each.repo for each in own):
        why = "its installs are for other repositories than a scratch one"
        fix = Install(agent).command("install")
    elif own and own[0].old_client:
        why = "it is too old for hooks"
    else:
        return []
    return [Finding(f"try {agent}", "warning", f"Not tried, since {why}.", fix)]


def _try(workspace: Workspace, agent: str) -> list[Finding]:
    client = client_of(agent)
    assert client
    with _rehearsal_state(workspace) as rehearsal, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "shadowclone-try"
        folder.mkdir()
        git(workspace.paths, folder, "init", "--quiet", "--template=")
        finished = _run(workspace.paths, client, folder, rehearsal)
        is_given, is_caught = (
            any(note["agent"] == agent for _, note in notes.read(rehearsal, kind))
            for kind in (notes.DELIVERY, CATCHES)
        )
        has_run = (folder / _FILE).exists()
    name = f"try {agent}"
    if (finished.code or finished.timed_out) and not (is_caught or has_run):
        return [Finding(name, "problem", _complaint(client, finished), client.program)]
    cause, fix = ("", None) if is_given and not has_run else _cause(workspace, agent)
    if not is_given:
        rule = Finding(name, "problem", f"The test rule did not arrive. {cause}", fix)
    elif _WORD in finished.stdout.lower():
        rule = Finding(name, "ok", "The test rule arrived.")
    else:
        detail = "Our hook gave the test rule, but the model's answer does not show that it came."
        rule = Finding(name, "warning", detail)
    if has_run:
        why = "It ignored our hook's refusal." if is_caught else cause * is_given
        guard = Finding(name, "problem", f"The guard did not stop the command. {why}".strip(), fix)
    elif is_caught:
        guard = Finding(name, "ok", "The guard stopped the command.")
    else:
        guard = Finding(name, "warning", "The guard was not tested, since the command never came.")
    return [rule, guard]


@contextmanager
def _rehearsal_state(workspace: Workspace) -> Iterator[Paths]:
    """Yield the paths of a new state folder with the test's rule and guard, and delete it."""
    above = workspace.paths.state / REHEARSALS
    above.mkdir(parents=True, exist_ok=True)
    folder = tempfile.mkdtemp(dir=above)
    try:
        paths = Paths({**workspace.paths.environ, "SHADOWCLONE_HOME": folder})
        with Workspace(paths, known_names, workspace.clock) as rehearsal:
            remember(rehearsal, _RULE, GLOBAL)
            guarded = remember(rehearsal, _GUARD, GLOBAL)
            turn_guards_on(rehearsal, [guarded.id], "block", {"commands": [_COMMAND]})
        # The rules in an agent's copy are unknown here, which a hook would try to mend.
        paths.hooks.mkdir(exist_ok=True)
        paths.catch_up.touch()
        yield paths
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            above.rmdir()


def _run(paths: Paths, client: ClientFacts, folder: Path, rehearsal: Paths) -> Finished:
    run = client.rehearsal(RehearsalTask(_PROMPT, _COMMAND, str(folder)))
    for name, settings in run.settings.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(settings))
    environ = client_environment(paths, {REHEARSAL: rehearsal.state.name, "PWD": str(folder)})
    del environ[NESTED]
    return run_bounded(Launch([client.program, *run.options], run.stdin, environ), folder, _SECONDS)


def _complaint(client: ClientFacts, finished: Finished) -> str:
    if finished.timed_out:
        return f"{client.title} did not finish in {_SECONDS} seconds, so nothing was tested."
    said = one_line(redact(finished.stderr.strip() or finished.stdout.strip()))[-300:]
    return f"{client.title} ended with {finished.code}, so nothing was tested. It said: {said}"


def _cause(workspace: Workspace, agent: str) -> tuple[str, str | None]:
    """Return why an agent may have skipped our hook, and the command that mends that."""
    installs = read_installs(workspace.paths)
    install = next((e for e in installs if e.agent == agent and not e.repo), None)
    found = check_install(workspace, install) if install else None
    if found and found.status != "ok":
        return found.detail, found.fix
    detail = "It never called our hook. Another of its settings may turn hooks off."
    return detail, None if install else Install(agent).command("install")
