import json

import pytest

from tests.deliver.test_guards import GENERATED, PNPM, guarded

pytestmark = [pytest.mark.clients, pytest.mark.parametrize("agent", ["claude-code", "codex"])]
OPTIONS = {"claude-code": ("--allowedTools", "Bash,Write"), "codex": ("-s", "workspace-write")}


def shell_step(agent, command):
    script = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
    name, given = ("exec", script) if agent == "codex" else ("Bash", {"command": command})
    return {"tools": [{"name": name, "input": given}]}


def write_step(agent, file, text):
    patch = f"*** Begin Patch\n*** Add File: {file}\n+{text}\n*** End Patch"
    script = f"text(await tools.apply_patch({json.dumps(patch)}))"
    given = {"file_path": str(file), "content": f"{text}\n"}
    return {
        "tools": [
            {"name": "exec", "input": script}
            if agent == "codex"
            else {"name": "Write", "input": given}
        ]
    }


@pytest.mark.parametrize(
    ("mode", "said"),
    [("block", "Blocked by the user's rule"), ("warn", "goes against the user's rule")],
)
def test_a_blocked_command_does_not_run_and_the_reason_reaches_the_model(
    home, clients, agent, mode, said
):
    guarded(home, PNPM, "--mode", mode)
    clients.trust_codex_hooks()
    home.program("npm", "touch ran")
    requests = clients.turn(
        agent, shell_step(agent, f"FOO=1 {home.path}/bin/npm i"), options=OPTIONS[agent]
    )
    assert f"{said}: {PNPM}" in requests[-1]
    assert (home.repo() / "ran").exists() == (mode == "warn")


def test_a_blocked_edit_is_not_made(home, clients, agent):
    guarded(home, GENERATED, "--mode", "block")
    clients.trust_codex_hooks()
    files = [home.repo() / name for name in ("generated/a.txt", "b.txt")]
    steps = (write_step(agent, file, "x") for file in files)
    assert "Blocked by" in clients.turn(agent, *steps, options=OPTIONS[agent])[-1]
    assert [file.exists() for file in files] == [False, True]
