"""Measures how the cost of changing one rule, and of replaying a trace, grows with the rules."""

import json
import sys
import tempfile
from itertools import islice, product
from pathlib import Path
from statistics import median

from benchmarks.measure import shadowclone, verdict
from shadowclone.core.clock import format_instant

START = 1_767_225_600_000
FEW, MANY = 80, 8000
TRACED = 600


def names(count: int) -> list[str]:
    syllables = product("bdfgklmnprstvz", "aeiu", "bdfgklmnprtvz", "aou", "kmptv")
    return ["".join(each) for each in islice(syllables, count)]


def write_session(home: Path, name: str, messages: list[str]) -> None:
    path = home / f".claude/projects/app/{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    records = (
        {"type": "user", "uuid": f"{name}-{n}", "sessionId": name, "cwd": str(home / "app")}
        | {"timestamp": format_instant(START + n * 1000), "message": {"content": text}}
        for n, text in enumerate(messages)
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def rule_costs(home: Path, count: int) -> tuple[float, float]:
    """Return the seconds that a rejection takes, and a `learn` of one new message."""
    write_session(home, "first", [f"don't mock the {name}" for name in names(count)])
    shadowclone(home, "init", "--yes", "--source=claude-code")
    shadowclone(home, "learn")
    listed = json.loads(shadowclone(home, "rules", "--all", "--json").output)
    assert len(listed) == count, len(listed)
    rejections = [shadowclone(home, "rules", "reject", r["id"]).seconds for r in listed[:5]]
    learning = []
    for number in range(3):
        write_session(home, f"later{number}", [f"never mock the clock{number}"])
        learning.append(shadowclone(home, "learn").seconds)
    return median(rejections), median(learning)


def trace_cost(home: Path, count: int) -> float:
    turns = [
        {"at": format_instant(START + n * 60_000), "prompt": f"always use the {name} helper"}
        | {"reflection": {"outcome": "not_recorded"}}
        for n, name in enumerate(names(count))
    ]
    sessions = [{"id": str(n), "turns": turns[n : n + 5]} for n in range(0, count, 5)]
    home.mkdir()
    (home / "trace.json").write_text(json.dumps({"version": 1, "name": "t", "sessions": sessions}))
    cost = shadowclone(home, "replay", str(home / "trace.json"), "--json")
    assert json.loads(cost.output)["built"]["active_rules"] == count
    return cost.seconds


def report(folder: Path) -> bool:
    few, many = (rule_costs(folder / str(count), count) for count in (FEW, MANY))
    short, long = (trace_cost(folder / f"trace{n}", n) for n in (TRACED // 10, TRACED))
    print(f"with {MANY} candidates: reject {many[0]:.1f} s, learn {many[1]:.1f} s")
    print(f"a trace of {TRACED} rules: {long:.1f} s")
    checks = [
        verdict("rules reject, with 100 times the candidates", many[0] / few[0], 1.5),
        verdict("learn one message, with 100 times as many", many[1] / few[1], 1.5),
        verdict("a trace with ten times the rules", long / short, 10),
    ]
    return all(checks)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not report(Path(scratch).resolve()))
