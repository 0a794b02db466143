"""Scores an engine on labelled messages, with the shipped reading prompt and the shipped checks.

    python -m benchmarks.distill --engine local [MESSAGES.jsonl]

Each line holds `text`, `author` and `label`. A message counts as found if an observation that
passes the checks quotes it. The messages are sent to the engine, redacted.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from benchmarks.signals import f1
from shadowclone.agents import known_names
from shadowclone.cli.user import TerminalUser
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.workspace import Workspace
from shadowclone.engine.budget import Budget, BudgetLimits
from shadowclone.engine.caller import Caller
from shadowclone.engine.choice import choose_engine
from shadowclone.learn.distill.distillation import CALL_SECONDS, room_for
from shadowclone.learn.distill.observations import check_observations
from shadowclone.learn.distill.reading import Message, packed, shortened


def batches_of(rows, room):
    by_author = defaultdict(list)
    for number, row in enumerate(rows):
        message = Message(number, 0, 0, number, shortened(redact(row["text"])))
        by_author[row.get("author", "")].append(message)
    for author, messages in by_author.items():
        yield from packed(author, messages, room)


def score(workspace, rows, arguments):
    chosen = choose_engine(workspace, arguments.engine, arguments.model)
    chosen.require_ready()
    batches = list(batches_of(rows, room_for(chosen)))
    TerminalUser(workspace.paths, arguments.yes).approve(
        f"Send {len(rows)} messages in {len(batches)} calls to {chosen.destination}?"
    )
    budget = Budget(workspace, BudgetLimits(2 * len(batches), 60, arguments.max_usd), "benchmark")
    caller = Caller(workspace, chosen, budget, CALL_SECONDS)
    outcomes, judged, found, dropped = Counter(), [], set(), 0
    for number, batch in enumerate(batches, 1):
        print(f"Batch {number} of {len(batches)}", file=sys.stderr)
        ask = partial(caller.ask, number, batch.question, partial(check_observations, batch))
        while (answer := ask()) and answer.is_transient:
            time.sleep(2)
        outcomes[str(answer.outcome) if answer else "not sent"] += 1
        if answer and answer.value is not None:
            judged += [message.key for message in batch.messages]
            found |= {evidence["event_key"] for evidence in answer.value.evidence}
            dropped += answer.value.dropped
    print(f"batches: {dict(outcomes)}; observations dropped: {dropped}")
    if not judged:
        raise UserError(f"No batch was answered, so there is no score. {caller.last_failure or ''}")
    actual = [rows[number]["label"] == "preference" for number in judged]
    both, precision, recall = f1([number in found for number in judged], actual)
    precision = f"{precision:.2f}" if found else "undefined"
    print(f"on {len(judged)} of {len(rows)} messages:", end=" ")
    print(f"precision {precision}, recall {recall:.2f}, F1 {both:.2f}")


def main(words):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "messages", nargs="?", type=Path, default=Path(__file__).with_name("messages.jsonl")
    )
    parser.add_argument("--engine", required=True)
    parser.add_argument("--model")
    parser.add_argument("--max-usd", type=float, default=2)
    parser.add_argument("--yes", action="store_true")
    arguments = parser.parse_args(words)
    lines = arguments.messages.read_text("utf-8-sig").split("\n")
    with (
        tempfile.TemporaryDirectory() as state,
        Workspace(Paths({**os.environ, "SHADOWCLONE_HOME": state}), known_names) as workspace,
    ):
        if (config := Paths(os.environ).config).exists():
            shutil.copy(config, workspace.paths.config)
        score(workspace, [json.loads(line) for line in lines if line.strip()], arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except UserError as error:
        sys.exit(str(error))
