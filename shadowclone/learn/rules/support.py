"""Weighs a rule's evidence: whether it activates the rule, and the chance that the user agrees."""

import re
from collections import defaultdict

from shadowclone.core.clock import DAY
from shadowclone.learn.habits.practices import SESSIONS_TO_ACTIVATE, practices
from shadowclone.learn.habits.steps import TOOL
from shadowclone.learn.rules.evidence import Witness
from shadowclone.learn.rules.rulebook import is_block
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.models.rules import Opinion, Rule

# The chance that one session's evidence alone stands for a lasting wish.
_EXPLICIT, _ECHO, _BLOCK = 0.85, 0.17, 0.4
_REQUEST, _BARE_CHORE, _POINTED_STEP, _NAMED_TOOL, _BARE_STEP = 0.38, 0.24, 0.2, 0.17, 0.08
_SAME_DAY = 0.6
# Each is a sign that an instruction is for the task at hand.
_PARTICULARS = [
    re.compile(r"[a-z][A-Z]|\w[_/]\w|\d|\w\(|\$|\w\.\w"),
    re.compile(r"\b(?:should|let'?s|let us|ensure|make sure|probably|maybe|first|then)\b", re.I),
    re.compile(r"^.{90}"),
]
_PLAIN_BAN = re.compile(
    r"(?:we |i )?(?:do not|don'?t|no|avoid|stop) .{0,60}|.{0,40}, not .{1,30}", re.I
)


def asserting_evidence(rule: Rule, group: list[Witness]) -> Witness | None:
    """Return the evidence by which a rule is active, taking a model's opinion into account."""
    if rule.opinion is None:
        return activating_evidence(group)
    said = [each for each in group if not is_block(each)]
    if rule.opinion != Opinion.LASTING:
        return activating_evidence([w for w in said if w.turn[0] > (rule.opinion_until or 0)])
    is_stated = any(each.evidence.force == Firmness.EXPLICIT for each in said)
    recurs = len({each.family for each in said}) >= SESSIONS_TO_ACTIVATE
    return said[-1] if is_stated or recurs else None


def chance_by_opinion(opinion: str, sessions: int) -> float:
    """Return the chance that the user would accept a rule that a model has judged."""
    if opinion == Opinion.LASTING:
        return round(1 - 0.4 ** min(sessions, 8), 4)
    return round(0.3 + 0.05 * min(sessions, 5), 4) if opinion == Opinion.DOUBTFUL else 0.0


def activating_evidence(group: list[Witness]) -> Witness | None:
    """Return the latest evidence that, with all that came after it, would activate the rule.

    None if the whole group is not enough.
    """
    said, directed, pointed, followed = (set[int]() for _ in range(4))
    asked, hinted = set[int](), set[int]()
    has_wording = any(not each.evidence.fragment for each in group)
    for witness in reversed(group):
        evidence, family, topic = witness.evidence, witness.family, witness.topic
        if is_block(witness):
            continue
        if evidence.force >= Firmness.WEAK:
            said.add(family)
        if evidence.force >= Firmness.DIRECTIVE and not (topic and evidence.fragment):
            directed.add(family)
        recurs = len(said) >= SESSIONS_TO_ACTIVATE and len(directed) >= SESSIONS_TO_ACTIVATE - 1
        if (recurs and has_wording) or evidence.force == Firmness.EXPLICIT:
            return witness
        if topic:
            (hinted if _is_hint(witness) else asked).add(family)
            # A hint counts half, and only beside a plain request.
            sessions = len(asked) + min(len(hinted - asked), 2 * len(asked)) / 2
            pointed |= {family} if evidence.force >= Firmness.DIRECTIVE else set()
            is_followed = evidence.occasion or evidence.seen_occasion
            followed |= {family} if is_followed and not _is_hint(witness) else set()
            if _is_habit(topic, sessions, len(pointed), len(followed)):
                return witness
    return None


def _is_habit(topic: str, asked: float, pointed: int, followed: int) -> bool:
    """Return whether a topic has been asked for often and firmly enough to be a habit.

    Each number counts sessions. `followed` are those where the act that came next is known.
    """
    if practice := practices().get(topic):
        is_more_than_chore = not practice.chore or pointed > 0 or followed > 1
        return 0 < practice.sessions <= asked and is_more_than_chore
    return asked >= SESSIONS_TO_ACTIVATE and (pointed > 1 or (pointed > 0 and followed > 1))


def _is_hint(witness: Witness) -> bool:
    return witness.evidence.force == Firmness.ECHO and witness.topic in practices()


def chance_of(group: list[Witness]) -> float:
    """Return the chance that the user would accept a rule with this evidence.

    Each session counts separately, and for less on a day that has another.
    """
    if group and all(map(is_block, group)):
        return _BLOCK
    best: dict[int, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
    for witness in group:
        best[witness.family] = max(best[witness.family], (_weight(witness), witness.evidence.at))
    doubt, days = 1.0, set()
    plain = len({witness.family for witness in group if not _is_hint(witness)})
    for weight, at in sorted(best.values(), reverse=True)[: 3 * max(plain, 1)]:
        doubt *= 1 - weight * (_SAME_DAY if at // DAY in days else 1)
        days.add(at // DAY)
    ceiling = max((_ceiling(witness) for witness in group), default=0.0)
    return round(ceiling * (1 - doubt), 4)


def _weight(witness: Witness) -> float:
    evidence, topic = witness.evidence, witness.topic
    is_pointed = evidence.force >= Firmness.DIRECTIVE
    if evidence.force == Firmness.EXPLICIT:
        return _EXPLICIT
    stated = (0.27 + 0.25 * evidence.score) if is_pointed else 0.35 * evidence.score
    if not _PLAIN_BAN.fullmatch(evidence.statement):
        stated *= 0.7 ** sum(bool(sign.search(evidence.statement)) for sign in _PARTICULARS)
    if topic is None:
        return _ECHO if evidence.force == Firmness.ECHO else stated
    if practice := practices().get(topic):
        requested = _REQUEST + 0.1 if is_pointed else _BARE_CHORE if practice.chore else _REQUEST
        requested /= 2 if _is_hint(witness) else 1
    else:
        bare = _NAMED_TOOL if topic.startswith(TOOL) else _BARE_STEP
        requested = _POINTED_STEP if is_pointed else bare
    return requested if evidence.fragment else max(requested, stated)


def _ceiling(witness: Witness) -> float:
    practice = practices().get(witness.topic or "")
    return practice.chance if practice and witness.evidence.fragment else 1.0
