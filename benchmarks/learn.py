"""Measures `learn` on a generated history, against parsing that history with json.loads."""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.measure import Cost, measure, shadowclone, verdict

HERE = Path(__file__).parent
SOURCES = ("claude-code", "git-metadata", "agent-commands")


class Round(NamedTuple):
    baseline: Cost
    full: Cost
    idle: Cost


def prepare(home: Path, scale: float) -> None:
    """Generate the history if need be, and learn it once."""
    if not (home / "truth.json").exists():
        home.mkdir(parents=True, exist_ok=True)
        measure(
            home, [sys.executable, str(HERE / "make_history.py"), str(home), f"--scale={scale}"]
        )
    shutil.rmtree(home / "state", ignore_errors=True)
    shadowclone(home, "init", "--yes", *(f"--source={name}" for name in SOURCES))
    shadowclone(home, "learn", "--json")


def run_baseline(home: Path) -> Cost:
    return measure(home, [sys.executable, str(HERE / "baseline.py"), str(home)])


def one_round(home: Path) -> Round:
    for path in (home / "state").glob("shadowclone.db*"):
        path.unlink()
    shutil.rmtree(home / "state/profile", ignore_errors=True)
    baseline = run_baseline(home)
    return Round(baseline, shadowclone(home, "learn", "--json"), shadowclone(home, "learn"))


def is_right(home: Path, learned: Cost) -> bool:
    truth, totals = json.loads((home / "truth.json").read_text()), json.loads(learned.output)
    counts = all(
        totals[k] == truth[k] for k in ("sessions", "prompts", "commands", "interruptions")
    )
    rules = json.loads(shadowclone(home, "rules", "--json").output)
    active = sorted((r["scope"], r["text"].lower()) for r in rules if r["status"] == "active")
    planted = sorted((f"github.com/{owner}", said) for owner, said in truth["preferences"].items())
    found = len(active) == len(planted) and all(
        scope == owner and text in said
        for (scope, text), (owner, said) in zip(active, planted, strict=True)
    )
    kept = b"".join(path.read_bytes() for path in (home / "state").rglob("*") if path.is_file())
    clean = not any(marker.encode() in kept for marker in truth["markers"])
    print(f"counts right: {counts}; planted rules, and no others: {found}; no leak: {clean}")
    return counts and found and clean


def report(folder: Path, scale: float, count: int) -> bool:
    large, small = folder / f"scale-{scale:g}", folder / f"scale-{scale / 10:g}"
    prepare(small, scale / 10)
    prepare(large, scale)
    tenth = median(one_round(small).full.seconds for _ in range(count))
    rounds = [one_round(large) for _ in range(count)]
    baseline, full, idle = (median(c.seconds for c in costs) for costs in zip(*rounds, strict=True))
    print(f"medians of {count}: baseline {baseline:.1f} s, learn {full:.1f} s, idle {idle:.2f} s")
    database = sum(path.stat().st_size for path in (large / "state").glob("shadowclone.db*"))
    checks = [
        is_right(large, rounds[-1].full),
        verdict("learn with an empty index / baseline", full / baseline, 0.5),
        verdict("learn with nothing new / baseline", idle / baseline, 0.02),
        verdict("learn / learn on a tenth of the history", full / tenth, 10),
        verdict("largest process", max(each.full.peak_megabytes for each in rounds), 400, " MB"),
        verdict("database", database / 1e6, 100, " MB"),
    ]
    return all(checks)


def history_arguments(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scale", type=float, default=1, help="1 is 3.8 GB. The limits are for 1.")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="A folder in which to keep the histories.")
    return parser.parse_args()


if __name__ == "__main__":
    arguments = history_arguments(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        where = (arguments.keep or Path(scratch)).resolve()
        sys.exit(not report(where, arguments.scale, arguments.rounds))
