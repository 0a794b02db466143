"""`completion`, and what a shell is offered for a rule or a scope."""

import os
from typing import Annotated, Literal

import typer

from shadowclone.core.config.paths import Paths
from shadowclone.core.config.targets import as_target
from shadowclone.core.scope import names
from shadowclone.core.text import one_line
from shadowclone.profile.compiled import CompiledProfile

VARIABLE = "_SHADOWCLONE_COMPLETE"


def completion(shell: Annotated[Literal["bash", "zsh", "fish"], typer.Argument()]) -> None:
    """Print the script that makes a shell complete commands, options, rules and scopes."""
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    print(get_completion_script(prog_name="shadowclone", complete_var=VARIABLE, shell=shell))


def complete_rule(incomplete: str) -> list[tuple[str, str]]:
    """Offer the active rules. They come from the compiled file, so that no lock is taken."""
    compiled = CompiledProfile(Paths(os.environ))
    rules = (rule for scope in compiled.scopes for rule in compiled.stored(scope))
    # A shell shows the text as help, and some would expand what it holds.
    return [
        (rule.id, "".join(c for c in one_line(rule.text)[:60] if c.isalnum() or c in " ,.-/"))
        for rule in rules
        if rule.id.startswith(incomplete)
    ]


def complete_scope(incomplete: str) -> list[str]:
    hosted = (
        each for each in CompiledProfile(Paths(os.environ)).scopes if not names.is_local(each)
    )
    known = {wider for scope in hosted for wider in names.widening(scope)} - {names.GLOBAL}
    offered = (names.GLOBAL, *map(as_target, sorted(known)))
    return [each for each in offered if each.startswith(incomplete)]


def complete_rule_or_scope(incomplete: str) -> list[tuple[str, str]]:
    return [*complete_rule(incomplete), *((each, "") for each in complete_scope(incomplete))]
