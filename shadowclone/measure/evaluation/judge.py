"""Asks a judge about one trial, without telling it the arm."""

import random
import re
from typing import Any

import msgspec

from shadowclone.agents.protocols.engine import Question
from shadowclone.core.redact.secrets import redact
from shadowclone.core.workspace import Workspace
from shadowclone.engine.budget import Budget, BudgetLimits
from shadowclone.engine.caller import Caller
from shadowclone.engine.choice import Chosen
from shadowclone.engine.prompts import build_question
from shadowclone.measure.evaluation.records import VOTES, Design, RuleVerdict, Trial, Vote

MAX_DIFF_CHARACTERS = 60_000
_MOST_COMMANDS = 200


def question_for(design: Design, number: int, trial: Trial, vote: int) -> Question:
    """Build the question for one vote. Each vote has the rules in another order."""
    rules = [{"rule_id": each.id, "text": each.text} for each in design.judged]
    random.Random(f"{design.seed} {vote}").shuffle(rules)
    task = redact(design.tasks[design.slots[number].task])
    telling = re.compile("|".join([r"/given/|SKILL\.md", *map(_as_name, design.skills)]))
    commands = [each[:500] for each in trial.work.commands if not telling.search(each)]
    return build_question(
        __package__,
        "judge",
        Vote,
        rules=rules,
        task=task,
        commands=commands[:_MOST_COMMANDS],
        # Its words are left out: an agent that says why it did something gives its arm away.
        reply_words=len(trial.work.message.split()),
        diff=trial.diff[:MAX_DIFF_CHARACTERS],
        is_cut=len(trial.diff) > MAX_DIFF_CHARACTERS,
    )


def read_vote(design: Design, data: Any) -> Vote:
    given = {verdict.rule_id: verdict for verdict in msgspec.convert(data, Vote).verdicts}
    return Vote(
        [
            RuleVerdict(each.id, redact(verdict.reason)[:500], verdict.outcome)
            if (verdict := given.get(each.id))
            else RuleVerdict(each.id, "The judge left it out.", "unknown")
            for each in design.judged
        ]
    )


def unreadable_vote(design: Design) -> Vote:
    return Vote(
        [RuleVerdict(each.id, "The reply was unreadable.", "unknown") for each in design.judged]
    )


def judging_caller(workspace: Workspace, design: Design, judge: Chosen, votes: int) -> Caller:
    """Return a caller whose budget is just enough for that many votes."""
    seconds = workspace.settings.options.distill.call_seconds
    limits = BudgetLimits(votes, votes * seconds / 60, design.limits.usd * votes / VOTES)
    return Caller(workspace, judge, Budget(workspace, limits, f"judge {design.id}"))


def _as_name(skill: str) -> str:
    return rf"(?:skills/|user:|\$){re.escape(skill)}\b"
