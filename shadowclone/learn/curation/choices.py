"""Applies the user's choices about several rules as one revision."""

from collections.abc import Mapping

from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.actions import _activate
from shadowclone.learn.curation.transaction import editing_rules
from shadowclone.models.rules import Status
from shadowclone.profile.rules import find_rule


def choose_rules(workspace: Workspace, choices: Mapping[str, bool]) -> None:
    """Accept each rule whose id maps to True, and reject the others."""
    with editing_rules(workspace, "Choose rules") as session:
        for rule_id, is_accepted in choices.items():
            rule, now = find_rule(session, rule_id), workspace.clock()
            if is_accepted:
                _activate(session, rule, now)
            else:
                rule.status, rule.decided_at, rule.contradicts = Status.REJECTED, now, None
