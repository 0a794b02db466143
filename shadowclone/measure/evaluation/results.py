"""Derives the report of an evaluation from its trials and votes."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import combinations
from math import inf
from typing import Any, NamedTuple

import msgspec

from shadowclone.core.redact.secrets import redact
from shadowclone.measure.evaluation import bootstrap
from shadowclone.measure.evaluation.records import (
    ARMS,
    BARE,
    CLONE,
    SKILLS,
    VOTES,
    Design,
    Trial,
    Vote,
)
from shadowclone.measure.evaluation.rubric import BROKEN, FOLLOWED, OUTCOMES, UNKNOWN, Criterion
from shadowclone.measure.evaluation.store import Evaluation

Json = dict[str, Any]
_PAIRS = ((CLONE, BARE), (CLONE, SKILLS), (SKILLS, BARE))


class Scored(NamedTuple):
    number: int
    arm: str
    task: int
    trial: Trial | None
    outcomes: dict[str, str]
    votes: dict[str, list[Json]]


Measure = Callable[[Scored], bootstrap.Sample | None]


def results_of(evaluation: Evaluation) -> Json:
    design, trials, votes = evaluation.design, evaluation.trials(), evaluation.votes()
    scored = [
        _score(design, n, trials.get(n), [votes[n, v] for v in range(VOTES) if (n, v) in votes])
        for n in range(len(design.slots))
    ]
    trials_left, votes_left = evaluation.calls_left()
    measures = {"adherence": _adherence(None), "correctness": _correctness, "cost_usd": _cost}
    facts = ("id", "started_at", "engine", "version", "judge", "rubric_sha256", "seed", "skills")
    return {
        **{key: getattr(design, key) for key in facts},
        "model": design.model or next((s.trial.work.model for s in scored if s.trial), None),
        "commit": design.repository.commit,
        "tasks": [redact(task) for task in design.tasks],
        "complete": evaluation.is_complete(),
        "trials_left": trials_left,
        "votes_left": votes_left,
        "notes": design.notes,
        "arms": {arm: _arm(design, scored, arm, measures) for arm in ARMS},
        "comparisons": [
            _comparison(design, scored, name, measure, *pair)
            for name, measure in measures.items()
            for pair in _PAIRS
        ],
        "rules": [_rule(design, scored, criterion) for criterion in design.rubric],
        "agreement": _agreement([votes for each in scored for votes in each.votes.values()]),
        "trials": [_trial(each) for each in scored],
    }


def _score(design: Design, number: int, trial: Trial | None, cast: list[Vote]) -> Scored:
    slot = design.slots[number]
    votes = defaultdict(list)
    for verdict in (verdict for vote in cast for verdict in vote.verdicts):
        votes[verdict.rule_id].append({"outcome": verdict.outcome, "reason": verdict.reason})
    outcomes = dict.fromkeys((each.id for each in design.rubric), UNKNOWN)
    for each in design.rubric if trial and trial.can_be_scored else ():
        tally = Counter(vote["outcome"] for vote in votes.get(each.id, []))
        majority = next((outcome for outcome, n in tally.items() if 2 * n > VOTES), UNKNOWN)
        coded = trial and each.is_coded and each.score(trial.work.commands, trial.files or [])
        outcomes[each.id] = coded or majority
    return Scored(number, slot.arm, slot.task, trial, outcomes, dict(votes))


def _adherence(rule: str | None) -> Measure:
    def measure(scored: Scored) -> bootstrap.Sample | None:
        tally = _tally([scored], rule)
        decided = tally[FOLLOWED] + tally[BROKEN]
        return (tally[FOLLOWED], decided) if decided else None

    return measure


def _correctness(scored: Scored) -> bootstrap.Sample | None:
    return (scored.trial.check.passed, 1) if scored.trial and scored.trial.check else None


def _cost(scored: Scored) -> bootstrap.Sample | None:
    cost = scored.trial.work.cost_usd if scored.trial else None
    return None if cost is None else (cost, 1)


def _tally(scored: list[Scored], rule: str | None) -> dict[str, int]:
    found = Counter(o for each in scored for key, o in each.outcomes.items() if rule in (None, key))
    return {outcome: found[outcome] for outcome in OUTCOMES}


def _samples(scored: list[Scored], arm: str, measure: Measure) -> bootstrap.Arm:
    samples = defaultdict(list)
    for each in scored:
        if each.arm == arm and (sample := measure(each)):
            samples[each.task].append(sample)
    return dict(samples)


def _within(
    interval: bootstrap.Interval | None, least: float, measure: Measure
) -> bootstrap.Interval | None:
    return interval and (max(interval[0], least), min(interval[1], inf if measure is _cost else 1))


def _figure(design: Design, scored: list[Scored], arm: str, measure: Measure) -> Json:
    samples = _samples(scored, arm, measure)
    value = bootstrap.ratio(samples)
    return {
        "value": None if value is None else round(value, 6),
        "interval": _within(bootstrap.interval(samples, design.seed), 0, measure),
        "trials": sum(map(len, samples.values())),
    }


def _arm(design: Design, scored: list[Scored], arm: str, measures: dict[str, Measure]) -> Json:
    own = [each for each in scored if each.arm == arm]
    ended = Counter(each.trial.work.outcome if each.trial else "not_run" for each in own)
    tokens = [each.trial.work.tokens for each in own if each.trial and each.trial.work.tokens]
    return {
        "unclean": design.unclean.get(arm),
        "trials": {key: ended[key] for key in ("finished", "limit", "failed", "not_run")},
        "outcomes": _tally(own, None),
        **{name: _figure(design, scored, arm, measure) for name, measure in measures.items()},
        "tokens": round(sum(tokens) / len(tokens)) if tokens else None,
    }


def _comparison(
    design: Design, scored: list[Scored], name: str, measure: Measure, arm: str, other: str
) -> Json:
    gap, interval, verdict = None, None, "not compared"
    if design.unclean.keys().isdisjoint((arm, other)):
        sides = (_samples(scored, arm, measure), _samples(scored, other, measure))
        gap, interval = bootstrap.difference(*sides, design.seed)
        interval = _within(interval, -inf if measure is _cost else -1, measure)
        verdict = "not measured" if gap is None else "inconclusive"
    if interval and not interval[0] <= 0 <= interval[1]:
        verdict = "higher" if interval[0] > 0 else "lower"
    figures = {"difference": None if gap is None else round(gap, 6), "interval": interval}
    return {"measure": name, "arm": arm, "against": other, **figures, "verdict": verdict}


def _rule(design: Design, scored: list[Scored], criterion: Criterion) -> Json:
    measure = _adherence(criterion.id)
    return {
        "id": criterion.id,
        "text": criterion.text,
        "scored_by": "code" if criterion.is_coded else "judge",
        "arms": {
            arm: {
                "outcomes": _tally([each for each in scored if each.arm == arm], criterion.id),
                "adherence": _figure(design, scored, arm, measure),
            }
            for arm in ARMS
        },
        "comparison": _comparison(design, scored, "adherence", measure, CLONE, BARE),
        "agreement": _agreement([each.votes.get(criterion.id, []) for each in scored]),
    }


def _agreement(ballots: list[list[Json]]) -> Json | None:
    """Return how often the judge agreed with itself. Votes that are all `unknown` are left out."""
    full = [[vote["outcome"] for vote in votes] for votes in ballots if len(votes) == VOTES]
    full = [votes for votes in full if set(votes) != {UNKNOWN}]
    pairs = [one == other for votes in full for one, other in combinations(votes, 2)]
    if not full:
        return None
    unanimous = sum(len(set(votes)) == 1 for votes in full)
    return {
        "verdicts": len(full),
        "unanimous": unanimous,
        "pairwise": round(sum(pairs) / len(pairs), 3),
    }


def _trial(scored: Scored) -> Json:
    trial = scored.trial
    return {
        "number": scored.number + 1,
        "arm": scored.arm,
        "task": scored.task + 1,
        "status": trial.work.outcome if trial else "not_run",
        "detail": trial.work.detail if trial else "",
        "files": trial.files if trial else None,
        "check": msgspec.to_builtins(trial.check) if trial else None,
        "cost_usd": trial.work.cost_usd if trial else None,
        "outcomes": scored.outcomes,
        "votes": scored.votes,
    }
