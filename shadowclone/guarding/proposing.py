"""Reads a guard out of a rule, where the rule is mechanical."""

import re
from collections.abc import Iterator

from shadowclone.guards.guard import Guard
from shadowclone.signal.meaning import meaning_of, stem

_FAMILIES = [{"npm", "pnpm", "yarn", "bun"}, {"pip", "uv", "poetry", "pipenv", "conda", "pdm"}]
_PROGRAMS = frozenset(
    "npx bunx pipx jest vitest mocha pytest tox black flake8 pylint isort ruff mypy pyright eslint "
    "prettier tsc webpack docker docker-compose podman kubectl helm terraform tofu pulumi aws "
    "gcloud az gh git grep sed awk curl wget sudo rm chmod brew apt apt-get mvn gradle cargo "
    "prisma psql ssh".split()
).union(*_FAMILIES)
_SUBCOMMANDS = frozenset(
    "install add remove uninstall update upgrade publish apply destroy delete deploy push pull "
    "reset rebase merge stash clean checkout restore commit prune system migrate db audit fix "
    "pr compose down up exec ci .".split()
)
_SPELLINGS = {
    "npm install": "npm install|i|add",
    "rm -rf": "rm -r|-R|--recursive -f|--force",
    "git add .": "git add .",
    "git push --force": "git push --force|-f",
    "git push -f": "git push --force|-f",
}
_FORCE_PUSH = ["git push --force|-f|--force-with-lease", "git push +*"]
_TO_MAIN = "main|master|*:main|*:master"
_IDIOMS = {
    r"force[- ]push\w*(?: \w+){0,2} (?:main|master)\b": [f"{_FORCE_PUSH[0]} {_TO_MAIN}"],
    r"force[- ]push": _FORCE_PUSH,
    r"push(?:ing)?(?: \w+)? (?:to|on|onto) (?:the )?`?(?:main|master)\b": [f"git push {_TO_MAIN}"],
    r"`?--no-verify|(?:skip|bypass)\w* (?:the )?(?:git |pre-commit )?hooks": [
        "git commit --no-verify|-n",
        "git push --no-verify",
    ],
    r"amend": ["git commit --amend"],
    r"(?:hard[- ]reset|reset --hard)": ["git reset --hard"],
    r"rebas(?:e|ing)$": ["git rebase"],
}
_BAN = re.compile(
    r"\b(?:never|don'?t|do not|must not|avoid|stop|no more|no|not|instead of|rather than|over)\b"
    r"(?: ever| directly| manually)?,? (?:(?:use|using|run|running|call|calling|do|a|the) )*",
    re.IGNORECASE,
)
_BAN_ENDS = re.compile(
    r"[;!]|\.(?= [A-Z]|$)(?<! \.)| - |,? (?:but |just |always |please )*(?:use|prefer)\b"
)
# With one of these, only a reader can tell when the rule is broken.
_CONDITION = re.compile(r"\b(?:without|unless|except|before|after|until|if|when|while)\b", re.I)
_EDIT = re.compile(r"(?:hand-)?(?:edit|touch|modif|chang|writ\w* (?:to|in))\w* (.+)", re.IGNORECASE)
_PATH = re.compile(
    r"`([^`\s]+)`|([\w.*-]*/[\w.*/-]*|[\w*-]*\.[\w.-]*\w)|([\w.-]+) (?:folder|director|dir\b)"
    r"|\b(generated) (?:files|code)|\b(lock ?files?)"
)
_LOCK_FILES = ["*.lock", "package-lock.json", "pnpm-lock.yaml"]


def propose_guard(rule_id: str, text: str) -> Guard | None:
    text = text.replace("’", "'")
    commands: list[str] = []
    paths: list[str] = []
    if _CONDITION.search(text):
        return None
    for ban in _BAN.finditer(text):
        banned = _BAN_ENDS.split(text[ban.end() :])[0].strip()
        if edit := _EDIT.match(banned):
            paths += _paths(edit[1].partition(", ")[0])
        else:
            commands += _commands(banned)
    if "lease" in text:
        commands = [command.replace("|--force-with-lease", "") for command in commands]
    commands = commands or ([] if paths else _rivals(text))
    found = Guard(rule_id, list(dict.fromkeys(commands)), list(dict.fromkeys(paths)))
    return found if commands or paths else None


def _commands(banned: str) -> Iterator[str]:
    for item in re.split(r",? (?:or|nor|and) |, ", banned):
        idioms = (found for idiom, found in _IDIOMS.items() if re.match(idiom, item, re.IGNORECASE))
        if found := next(idioms, None):
            yield from found
        elif command := _command(item):
            yield _SPELLINGS.get(command, command)
        else:
            return


def _command(item: str) -> str | None:
    if quoted := re.match(r"`([a-z][\w.-]*(?: [\w./=:-]+)*)`", item):
        is_command = " " in quoted[1] or quoted[1] in _PROGRAMS
        return quoted[1] if is_command else None
    program, *rest = item.split() or [""]
    words = [program.lower()]
    while rest and (rest[0] in _SUBCOMMANDS or re.fullmatch(r"--?\w[\w-]*", rest[0])):
        words.append(rest.pop(0))
    # "docker images from strangers" bans no program.
    is_whole = not rest or rest[0] in "here in for on at to directly anymore again ever any".split()
    return " ".join(words) if words[0] in _PROGRAMS and is_whole and words != ["git"] else None


def _paths(banned: str) -> Iterator[str]:
    for found in _PATH.finditer(banned):
        yield from _LOCK_FILES if found[5] else [found[found.lastindex or 0].rstrip(".")]


def _rivals(text: str) -> list[str]:
    """ "Always use pnpm" rules out the other package managers. So it does in any language."""
    meaning = meaning_of(text)
    for family in _FAMILIES:
        wanted, unwanted = (
            {n for n in family if stem(n) in s} for s in (meaning.wanted, meaning.unwanted)
        )
        if len(wanted) == 1 and (unwanted or len(meaning.wanted) <= 3):
            return sorted(unwanted or family - wanted)
    return []
