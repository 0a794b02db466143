"""The third screen of `init`: every rule, to switch on or off."""

from shadowclone.cli.checklist import Checklist, Row
from shadowclone.cli.keyboard import ENTER
from shadowclone.cli.screen import show_checklist
from shadowclone.cli.views import origin_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.labels import count, scope_label
from shadowclone.core.scope import names
from shadowclone.core.text import one_line
from shadowclone.core.workspace import Workspace
from shadowclone.learn.mirror import Mirror
from shadowclone.learn.rules.evidence import witnesses
from shadowclone.models.rules import Evidence, Rule, Status

_QUOTE_CHARACTERS = 160


def switch_rules(workspace: Workspace, mirror: Mirror) -> dict[str, bool] | None:
    """Return the new state of each rule that the user switches, or None if they quit."""
    texts = {rule.id: rule.text for rule in mirror.active}
    with workspace.database.read() as session:
        listed = Evidence.rule_id.in_([rule.id for rule in (*mirror.active, *mirror.candidates)])
        said = (each.evidence for each in witnesses(session, listed))
        clearest_last = sorted(said, key=lambda each: (not each.fragment, each.score))
        quotes = {each.rule_id: each.quote for each in clearest_last if each.quote}
    rows = []
    for state, rules in (("Active", mirror.active), ("Waiting", mirror.candidates)):
        scopes = list(dict.fromkeys(rule.scope for rule in rules))
        for rule in sorted(rules, key=lambda each: scopes.index(each.scope)):
            detail = _detail(
                workspace.paths, rule, quotes.get(rule.id), texts.get(rule.contradicts or "")
            )
            heading = f"{state} in {scope_label(workspace.paths, rule.scope)}"
            is_on = rule.status == Status.ACTIVE
            rows.append(Row(rule.id, one_line(rule.text), is_on, detail=detail, heading=heading))
    introduction = (
        f"{len(mirror.active):,} active and {len(mirror.candidates):,} waiting. Ticked rules reach "
        "your agents. Untick to reject one, or tick to accept one."
    )
    if show_checklist(Checklist("3 of 3: Which rules are right?", introduction, rows)) != ENTER:
        return None
    return {row.name: row.is_on for row in rows if row.is_on != (row.name in texts)}


def _detail(paths: Paths, rule: Rule, quote: str | None, rival: str | None) -> str:
    facts = [rule.id, origin_of(paths, rule) or rule.provenance]
    detail = ", ".join(facts + [count(rule.sessions, "session")] * bool(rule.sessions)) + "."
    if rival:
        detail += f" It contradicts your active rule: {one_line(rival)}."
    if names.is_unknown(rule.scope):
        detail += " It reaches no agent until you place it with: shadowclone review."
    if quote and len(quote := one_line(quote)) > _QUOTE_CHARACTERS:
        start = quote[:_QUOTE_CHARACTERS]
        quote = f"{start.rpartition(' ')[0] or start} ..."
    return f'{detail} You said: "{quote}"' if quote else detail
