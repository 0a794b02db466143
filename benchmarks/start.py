"""Measures how soon `learn` shows its mirror after one new session, against importing Prefect."""

import json
import sys
import tempfile
import uuid
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from benchmarks.measure import measure, shadowclone, verdict

ROUNDS = 5
LIMIT = 2.5


def add_session(home: Path, prompt: str) -> None:
    name, folder = str(uuid.uuid4()), home / ".claude/projects/api"
    folder.mkdir(parents=True, exist_ok=True)
    record = {
        "type": "user",
        "uuid": name,
        "sessionId": name,
        "cwd": str(home / "api"),
        "timestamp": datetime.now(UTC).isoformat(),
        "message": {"role": "user", "content": prompt},
    }
    (folder / f"{name}.jsonl").write_text(json.dumps(record) + "\n")


def seconds_to_mirror(home: Path, prompt: str) -> float:
    add_session(home, prompt)
    cost = shadowclone(home, "learn")
    if prompt not in cost.output:
        raise SystemExit("The mirror does not show the new rule.")
    return cost.seconds_to_output


def one_round(home: Path) -> tuple[float, float, float]:
    """Return the seconds for the import, for a new user's first `learn`, and for their second."""
    imported = measure(home, [sys.executable, "-c", "from prefect import flow"])
    shadowclone(home, "init", "--yes", "--source=claude-code")
    first = seconds_to_mirror(home, "Never push directly to main")
    return imported.seconds, first, seconds_to_mirror(home, "Always use pnpm, not npm")


def report() -> bool:
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as home:
            rounds.append(one_round(Path(home)))
    imported, first, later = map(median, zip(*rounds, strict=True))
    print(f"medians of {ROUNDS}: import {imported:.2f} s, first {first:.2f} s, later {later:.2f} s")
    checks = [
        verdict("the very first learn / import", first / imported, LIMIT),
        verdict("a later learn / import", later / imported, LIMIT),
    ]
    return all(checks)


if __name__ == "__main__":
    sys.exit(not report())
