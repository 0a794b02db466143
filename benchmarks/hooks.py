"""Measures the installed hook lines, against starting Python and doing nothing."""

import json
import shlex
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import measure, shadowclone, verdict

ROUNDS = 60


def ratio(home: Path, event: str, payload: dict, expected: str) -> float:
    groups = json.loads((home / ".claude/settings.json").read_text())["hooks"][event]
    line = shlex.split(groups[0]["hooks"][0]["command"])
    hook, bare = [], []
    for number in range(ROUNDS):
        cost = measure(home, line, json.dumps({**payload, "session_id": str(number)}))
        assert expected in cost.output
        hook.append(cost.seconds)
        bare.append(measure(home, [sys.executable, "-c", "pass"]).seconds)
    return median(hook) / median(bare)


def report(home: Path) -> bool:
    repo = home / "code/api"
    (repo / ".git").mkdir(parents=True)
    (repo / ".git/config").write_text('[remote "origin"]\nurl = git@github.com:acme/api.git\n')
    shadowclone(home, "init", "--yes", "--source=claude-code", "--source=git-metadata")
    rules = (
        f"- Rule {n}: keep the functions of module {n} small and plainly named\n"
        for n in range(200)
    )
    (home / "state/profile/global.md").write_text("".join(rules))
    shadowclone(home, "install", "--agent=claude-code", "--yes")
    start = ratio(home, "SessionStart", {"cwd": str(repo)}, "Rule 0")
    checks = [verdict("session-start, 200 rules / python -c pass", start, 4)]
    for number, rule in enumerate(json.loads(shadowclone(home, "rules", "--json").output)[:50]):
        pattern = f"--command={'npm' if number == 49 else f'tool{number} deploy --force|-f'}"
        shadowclone(home, "guard", "on", rule["id"], "--mode=block", pattern)
    for name, command, expected in (("passes", "ls", ""), ("is denied", "npm i", "deny")):
        given = {"command": f"cd web && FOO=1 {command} 2>&1 | tail -30"}
        payload = {"cwd": str(repo), "tool_name": "Bash", "tool_input": given}
        cost = ratio(home, "PreToolUse", payload, expected)
        checks.append(verdict(f"50 guards, a command that {name}", cost, 4))
    return all(checks)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not report(Path(scratch).resolve()))
