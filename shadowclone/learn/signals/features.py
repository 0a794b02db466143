"""The general features that the two scores are made of. Their weights are in weights.json."""

import re

from shadowclone.learn.signals.firmness import Firmness, describes_product
from shadowclone.profile.language.clauses import DIRECTIVE_HEADS, Clause
from shadowclone.profile.language.lexicon import Lexicon

_CLAUSE_CUES = frozenset(
    "lasting every each habit should order contrast reminder memory notes_file "
    "temporary pointer practice "
    "style tool artefact product blame you".split()
)
_CLAUSE_HEADS = frozenset("prohibit avoid norm convention liking wish manner work task".split())
_MESSAGE_CUES = frozenset(
    "pushback undo broken still blame annoyed negation but reminder contrast should temporary "
    "you memory".split()
)
_SPECIFIC = re.compile(r"\d|://|\w/\w|[a-z][A-Z]|\w_\w")
_SHOUTING = re.compile(r"\b(?:NOT?|NEVER|ALWAYS|DON'?T|STOP|ONLY|YOU|ALL)\b|!!|\?[?!]")


def clause_features(clause: Clause, force: Firmness, lexicon: Lexicon) -> set[str]:
    instructs = bool(clause.heads & (DIRECTIVE_HEADS | {"work", "wish"})) or "should" in clause.cues
    flags = {
        "explicit": force is Firmness.EXPLICIT,
        "directive": force >= Firmness.DIRECTIVE,
        "instruction_on_practice": instructs and "practice" in clause.cues,
        "instruction_on_style": instructs and "style" in clause.cues,
        "ordered_practice": {"order", "practice"} <= clause.cues,
        "about_product": describes_product(clause, lexicon),
        "question": clause.is_question,
        "specific": _SPECIFIC.search(clause.text) is not None,
        "short": len(clause.words) <= 3,
        "long": len(clause.text) > 160,
    }
    return {
        "bias",
        *(clause.cues & _CLAUSE_CUES),
        *(f"head_{head}" for head in clause.heads & _CLAUSE_HEADS),
        *(name for name, holds in flags.items() if holds),
    }


def message_features(
    text: str, words: list[str], clauses: list[Clause], lexicon: Lexicon
) -> set[str]:
    cues = lexicon.cues.within(words)
    opening = set().union(*(labels for labels, _ in lexicon.cues.at(words, 0)))
    first = clauses[0].heads if clauses else frozenset()
    flags = {
        "opens_with_refusal": "refusal" in opening,
        "opens_with_approval": "approval" in opening,
        "opens_with_task": bool(first & {"task", "work"}),
        "opens_with_statement": bool(clauses) and not first and not clauses[0].is_question,
        "forbids": any(clause.heads & {"prohibit", "cease", "avoid"} for clause in clauses),
        "only_questions": bool(clauses) and all(clause.is_question for clause in clauses),
        "still_wrong": "still" in cues and bool(cues & {"broken", "negation", "but"}),
        "shouting": _SHOUTING.search(text) is not None,
        "trails_off": "..." in text,
        "short": len(words) <= 3,
        "long": len(text) > 400,
    }
    return {"bias", *(cues & _MESSAGE_CUES), *(name for name, holds in flags.items() if holds)}
