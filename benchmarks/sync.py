"""Measures how the cost of syncing and importing grows with the rules."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import environment, shadowclone, verdict
from benchmarks.rules import names

FEW, MANY = 200, 2000


def costs(folder: Path, count: int) -> dict[str, float]:
    """Return the seconds of each step, for two machines that come to share that many rules."""
    laptop, desk, remote = folder / "laptop", folder / "desk", folder / "rules.git"
    for each in (laptop, desk):
        each.mkdir(parents=True)
    subprocess.run(["git", "init", "-q", "--bare", remote], check=True, env=environment(laptop))
    (file := laptop / "rules.md").write_text(
        "".join(f"- Use the {e} helper\n" for e in names(count))
    )
    seconds = {"import": shadowclone(laptop, "import", str(file), "--yes").seconds}
    for name, home in (("first push", laptop), ("second machine", desk)):
        seconds[name] = shadowclone(home, "sync", "init", str(remote), "--yes").seconds
    profiles = [shadowclone(each, "profile").output for each in (laptop, desk)]
    assert profiles[0] == profiles[1] != ""
    shadowclone(laptop, "remember", "--global", "Write tests first")
    shadowclone(desk, "rules", "reject", f"the {names(1)[0]} helper")
    shadowclone(laptop, "sync")
    both_ways = shadowclone(desk, "sync")
    assert "1 received, 1 sent" in both_ways.output
    return seconds | {"one each way": both_ways.seconds, "idle": shadowclone(desk, "sync").seconds}


def report(folder: Path) -> bool:
    few, many = (costs(folder / str(count), count) for count in (FEW, MANY))
    for name in few:
        print(f"{name}: {few[name]:.1f} s with {FEW} rules, {many[name]:.1f} s with {MANY}")
    checks = [
        verdict(f"{name}, with ten times the rules", many[name] / few[name], 10) for name in few
    ]
    return all(checks)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not report(Path(scratch).resolve()))
