"""Reduces a request for a step that no catalogue lists to its verb and its object."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shadowclone.agents.protocols.events import stable_hash
from shadowclone.profile.language.meaning import stem

STEP = "step:"
"""The prefix of such a step's topic. The rest is a hash, so that a topic holds no words."""
TOOL = f"{STEP}tool:"
"""The prefix instead if the step is to run or use something that has a name."""

# Verbs of one line ask for the same step. Each is listed with its other forms.
_VERBS = {
    "update": "update updated updating, regenerate regenerated regenerating regen, refresh "
    "refreshed refreshing, sync synced syncing, rebuild rebuilt rebuilding, generate generated "
    "generating, bump bumped bumping",
    "run": "run ran running rerun re-run, execute executed",
    "use": "use used using, invoke invoked",
    "add": "add added adding, write wrote written, create created creating, include included, "
    "attach attached",
    "restart": "restart restarted restarting, reload reloaded",
    "clear": "clear cleared clearing, remove removed, delete deleted, reset, flush flushed",
    "check": "check checked checking, verify verified, validate validated",
    "sign": "sign signed signing",
    "tag": "tag tagged",
    "label": "label labelled labeled",
    "notify": "notify notified, ping pinged",
    "back up": "backup",
    "seed": "seed seeded reseed",
}
_BASE = {
    form: (kind, forms.split()[0])
    for kind, listing in _VERBS.items()
    for forms in listing.split(", ")
    for form in forms.split()
}
_ENDS = frozenset(
    "and or but then so before after when if for to in on at with from of by as too again first "
    "now please also yet already is are was that which because since once while here like".split()
)
_NO_OBJECT = frozenset(
    "it this that these those them everything anything something all one code file files change "
    "changes thing things stuff issue issues bug error errors pr prs commit branch me us you up "
    "out what how why whether plan task tasks feature function method comment comments".split()
)
_TOOLING = frozenset("skill command script tool agent subagent mcp plugin workflow".split())
_WRAPPING = _TOOLING | {"file", "files"}
_NAME_LETTERS = 5
"""How many letters of a name are compared, so that "protos" and "protobufs" are one thing."""
_PASSES = re.compile(r"\bdid ([\w:-]+) pass\b")
_REQUEST = re.compile(
    r"(?:^|[,;:] |\b(?:and|then|also|please|to|you|we|always|lets|should|must"
    r"|now|without|didnt|not) )"
    rf"({'|'.join(_BASE)}) ((?:(?:the|a|an|our|your|all) )?)((?:[^,;:?!()]|:\w)+)"
)


class Step(NamedTuple):
    topic: str
    phrase: str
    """Such as "regenerate the api client", in lower case."""
    start: int
    is_chore: bool
    """False for a verb such as "add", which mostly opens a task of its own."""


def steps_in(plain: str) -> Iterator[Step]:
    """Yield each step that a sentence in plain form asks for."""
    position = 0
    if (asked := _PASSES.search(plain)) and asked[1] not in _NO_OBJECT:
        yield Step(tool_topic([asked[1]]), f"run {asked[1]}", asked.start(), True)
    while found := _REQUEST.search(plain, position):
        position, words = found.end(1), []
        for word in found[3].rstrip(". ").split():
            if word in _ENDS:
                break
            words.append(word)
        kind, verb = _BASE[found[1]]
        named = [word for word in words if word not in _WRAPPING]
        if not 0 < len(named) <= 3 or {named[0], named[-1]} & _NO_OBJECT:
            continue
        if any(word.isdigit() or "://" in word or word.startswith("#") for word in named):
            continue
        is_named = bool(_TOOLING & set(words)) or bool(re.search(r"\w[-:]\w", named[0]))
        if kind == "use" and not is_named:
            continue
        # A program is known by all its words, and a thing by its last.
        is_tool = kind in ("run", "use") and (is_named or not found[2])
        topic = (
            tool_topic(named)
            if is_tool
            else f"{STEP}{stable_hash(kind, stem(named[-1])[:_NAME_LETTERS]):x}"
        )
        phrase = f"{verb} {found[2]}{' '.join(words)}"
        yield Step(topic, phrase, found.start(1), kind not in ("add", "check", "clear"))


def tool_topic(words: list[str]) -> str:
    """Return the topic for running or using the tool that these words name."""
    return f"{TOOL}{stable_hash(*(word.lstrip('/@') for word in words)):x}"
