"""Decides what a model's proposals are worth. Nothing in them is taken on trust."""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from shadowclone.agents.protocols.events import stable_hash
from shadowclone.core.redact.secrets import PLACEHOLDER, redact
from shadowclone.core.text import one_line
from shadowclone.learn.distill.batch import Batch, Moment, Proposals, ProposedLesson
from shadowclone.learn.signals.assess import analyse
from shadowclone.learn.signals.firmness import MAX_RULE_CHARACTERS, Firmness
from shadowclone.models.rules import Status
from shadowclone.profile.language.likeness import contradicts, distinctive, resembles, rivals_of
from shadowclone.profile.language.meaning import meaning_of, stem
from shadowclone.profile.language.sentences import own_words, sentences_of
from shadowclone.profile.language.words import split_words

_MAX_PROPOSALS = 60
_SHORTEST_QUOTE = 6
_SCORE = 0.9
# An address, a path or shell syntax in a rule must be the user's own.
_IS_POTENT = re.compile(r"://|[|$~]|&&|^/|^@|\w\.(?:com|net|org|io|sh|dev)\b")
_TAKES_BACK = re.compile(
    r"\b(?:instead|enough|no (?:more|longer)|anymore|actually|switch\w*|forget|scrap|my mind)\b",
    re.I,
)
_LASTING_CUES = frozenset({"habit", "lasting", "every", "everywhere", "this_project", "reminder"})


@dataclass
class ReplyVerdict:
    evidence: list[dict[str, Any]] = field(default_factory=list)
    dropped: int = 0
    miscited: set[int] = field(default_factory=set)
    """The moments that a dropped proposal named, and that may hold something after all."""

    def __bool__(self) -> bool:
        return bool(self.evidence)


def judge_reply(batch: Batch, reply: Any) -> ReplyVerdict:
    """Check a model's proposals. Raise `msgspec.ValidationError` if it sent something else."""
    proposals = msgspec.convert(reply, Proposals).proposals
    verdict = ReplyVerdict(dropped=len(proposals[_MAX_PROPOSALS:]))
    for proposal in proposals[:_MAX_PROPOSALS]:
        evidence = _evidence_of(batch, proposal)
        verdict.evidence += evidence
        verdict.dropped += not evidence
        named = (batch.moments.get(each.moment) for each in proposal.evidence if not evidence)
        verdict.miscited.update(moment.key for moment in named if moment)
    verdict.miscited -= {each["event_key"] for each in verdict.evidence}
    return verdict


def _evidence_of(batch: Batch, proposal: ProposedLesson) -> list[dict[str, Any]]:
    cited = [(batch.moments.get(each.moment), one_line(each.quote)) for each in proposal.evidence]
    quotes = {moment: quote for moment, quote in cited if moment and _is_quoted(moment, quote)}
    operation, text = proposal.operation, one_line(proposal.text)
    known = next((rule for rule in batch.rules if rule.id == proposal.rule_id), None)
    if not all(moment in quotes and _is_quoted(moment, quote) for moment, quote in cited if moment):
        return []
    if None in dict(cited) or (
        operation != "add" and (not known or known.status == Status.REJECTED)
    ):
        return []
    if known and operation == "reinforce":
        text = known.text
    elif not _is_safe(text, " ".join(moment.typed for moment in quotes)):
        return []
    if known and operation == "reword" and not resembles(meaning_of(text), meaning_of(known.text)):
        operation = "narrow"  # Not the same thing in other words, so it must earn its own place.
    if known and operation != "reinforce" and not _is_about(known.text, [text, *quotes.values()]):
        operation = "add"  # One wrong id must not retire a rule.
    evidence = []
    for moment, quote in quotes.items():
        force, says_global = _force(proposal, text, moment, quote)
        evidence.append(
            {
                "event_key": moment.key,
                "place_id": moment.place_id,
                "at": moment.at,
                "digest": stable_hash("distilled", text),
                "quote": quote[:MAX_RULE_CHARACTERS],
                "wording": text,
                "operation": operation,
                "target": known.id if known and operation != "add" else None,
                "score": _SCORE,
                "force": force,
                "says_global": says_global and operation != "reinforce",
                "pending": True,
            }
        )
    return evidence


def _force(
    proposal: ProposedLesson, text: str, moment: Moment, quote: str
) -> tuple[Firmness, bool]:
    """Return how firmly a moment supports the rule, and whether it says "everywhere"."""
    own = [s for s, is_doubtful in sentences_of(own_words(moment.typed)) if not is_doubtful]
    around = [s for s in map(one_line, own) if s in quote or quote in s or _overlap(s, quote)]
    meaning, said = meaning_of(text), meaning_of(quote)
    terms = distinctive(meaning.terms)
    theirs = frozenset[str]().union(*map(_terms_in, (*around, quote)))
    clauses = [each for sentence in around for each in analyse(sentence).clauses]
    # Seeing a restatement in other words is what the model is for, but a plain task is none.
    restates = proposal.operation == "reinforce" and any(
        "task" not in each.clause.heads for each in clauses
    )
    is_related = restates or bool(meaning.terms & (theirs | _terms_in(moment.lead)))
    if not around or not is_related or contradicts(meaning, said):
        return Firmness.WEAK, False
    cues = frozenset[str]().union(*(each.clause.cues for each in clauses))
    lasts = bool(cues & _LASTING_CUES) or any(each.force is Firmness.EXPLICIT for each in clauses)
    # To activate at once, a rule must be made largely of what the user said.
    is_theirs = 2 * len(terms & theirs) >= len(terms) > 0
    if proposal.lasting and lasts and is_theirs and not cues & {"temporary", "reported"}:
        return Firmness.EXPLICIT, proposal.everywhere and "everywhere" in cues
    return Firmness.DIRECTIVE, False


def _is_about(rule: str, texts: list[str]) -> bool:
    """Return whether any of the texts shares the rule's subject, or takes something back."""
    terms = meaning_of(rule).terms
    subject = terms.union(*map(rivals_of, terms))
    return any(
        subject & _terms_in(text) or meaning_of(text).unwanted or _TAKES_BACK.search(text)
        for text in texts
    )


def _terms_in(text: str) -> frozenset[str]:
    return meaning_of(text).terms | {stem(word.text) for word in split_words(text)}


def _overlap(sentence: str, quote: str) -> bool:
    return sentence[-12:] in quote or sentence[:12] in quote


def _is_quoted(moment: Moment, quote: str) -> bool:
    typed = one_line(moment.typed)
    return len(quote) >= min(_SHORTEST_QUOTE, len(typed)) and quote in typed


def _is_safe(text: str, typed: str) -> bool:
    words = (word.strip("`'\".,;:()") for word in text.split())
    return (
        3 <= len(text) <= MAX_RULE_CHARACTERS
        and PLACEHOLDER not in text
        and redact(text) == text
        and all(word in typed for word in words if _IS_POTENT.search(word))
    )
