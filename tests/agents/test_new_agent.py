"""Adding an agent takes one folder and one line. The folder is the one that the manual shows."""

import ast
import json
import re
import shutil
import sysconfig
import venv
from pathlib import Path

from shadowclone.agents.registry import AGENTS, all_facts
from tests import fakes
from tests.home import COMMAND

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "shadowclone"


def python_with_parrot(folder):
    """Return a Python whose shadowclone is a copy with the agent added."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    agents = shutil.copytree(SOURCE, packages / "shadowclone") / "agents"
    manual = (ROOT / "docs/adding-an-agent.md").read_text("utf-8")
    (agents / "parrot").mkdir()
    for name, code in [
        ("__init__.py", ""),
        *re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", manual),
    ]:
        (agents / "parrot" / name).write_text(code)
    registry = agents / "registry.py"
    registry.write_text(registry.read_text().replace('    "pi",\n', '    "pi",\n    "parrot",\n'))
    return str(folder / "bin/python")


def test_a_new_agent_is_read_installed_and_checked(home, tmp_path):
    command, token = (
        [python_with_parrot(tmp_path / "env"), "-m", "shadowclone"],
        fakes.github_token(),
    )

    def cli(*arguments):
        process = home.spawn(*arguments, command=command)
        out, err = process.communicate()
        assert process.returncode == 0, (out, err)
        return out

    said = {
        "user": f"always use uv, never pip. My token is {token}",
        "tool": "always use TOOLOUTPUT",
    }
    lines = (
        {"role": r, "text": t, "cwd": str(home.repo()), "time": 1780000000} for r, t in said.items()
    )
    home.write(".parrot/chats/one.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))
    assert "What you typed to Parrot" in cli("init", "--yes", "--source", "parrot")
    assert "Always use uv, never pip" in cli("learn")
    assert token.encode() not in home.stored() and b"TOOLOUTPUT" not in home.stored()

    assert "Installed for parrot" in cli("install", "--yes")
    (start,) = home.hook_lines(".parrot/hooks.json", "session-start")
    assert "Always use uv" in home.hook(start, {"chat": "two", "cwd": str(home.repo())})["context"]

    checks = {
        each["check"]: each["status"] for each in json.loads(cli("doctor", "--json"))["checks"]
    }
    assert (checks["source parrot"], checks["parrot"]) == ("ok", "ok")
    home.write(".parrot/hooks.json", "{}")
    assert "hooks are missing" in home.spawn("doctor", command=command).communicate()[0]


def test_no_code_outside_agents_names_an_agent():
    names = {*AGENTS, *(f.engine.name for f in all_facts().values() if f.engine)}
    names |= {source for facts in all_facts().values() for source in facts.sources}
    folders = tuple(f"shadowclone.agents.{agent.replace('-', '_')}" for agent in AGENTS)
    tops = [top for top in SOURCE.iterdir() if top.name != "agents" and top.is_dir()]
    found = [
        f"{file}:{node.lineno}"
        for file in (file for top in tops for file in top.resolve().rglob("*.py"))
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if (isinstance(node, ast.Constant) and node.value in names)
        or (isinstance(node, ast.ImportFrom) and node.module.startswith(folders))
    ]
    assert len(tops) > 10 and found == []


def test_a_hook_loads_only_its_own_agent(home):
    home.allow()
    home.cli("remember", "Use uv", "--global")
    script = (
        "import sys; from shadowclone.deliver.hooks.main import run_hook\n"
        "print(run_hook(['session-start', '--agent', 'cursor']), *sys.modules)"
    )
    out = home.spawn("-c", script, command=COMMAND[:1]).communicate("{}")[0]
    assert "Use uv" in out
    loaded = re.findall(r"shadowclone\.agents\.(?!protocols)(\w+\.\w+)", out)
    assert sorted(loaded) == ["cursor.hooks", "cursor.locations"]
