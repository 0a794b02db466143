"""Says at which triggers an agent's hooks can give it a rule."""

from contextlib import suppress
from functools import reduce
from pathlib import Path

from shadowclone.agents.protocols.hook_events import POST_TOOL_USE, PRE_TOOL_USE, SESSION_START
from shadowclone.agents.protocols.hooks import HookFile, Hooks, Json, line_of, table_at
from shadowclone.core.config.paths import Paths
from shadowclone.core.json_syntax import load_json
from shadowclone.core.scope.git_files import find_root
from shadowclone.profile.compiler import COMMANDS, EVERY_TRIGGER


def possible_triggers(agent: Hooks, via: str) -> tuple[str, ...]:
    """Return the kinds of trigger that a whole install of that sort serves."""
    if via == "repo" and not agent.guards_in_repository:
        return ()
    return EVERY_TRIGGER if agent.guards_edits else (COMMANDS,)


def served_triggers(paths: Paths, agent: Hooks, folder: Path | None, via: str) -> tuple[str, ...]:
    """Return the kinds of trigger that the hooks in the agent's settings serve in this folder.

    An install may be older than an event, or the user may have taken a hook or a tool out of it.
    """
    places = {None, folder, folder and find_root(folder, paths.home)} if via != "plugin" else ()
    files = (agent.hook_file(paths, place, lambda event, *_: event) for place in places)
    events = {event for file in files if file and not file.script for event in _events_in(file)}
    if SESSION_START not in events:  # The hooks come from a file that is not ours to judge.
        return possible_triggers(agent, via)
    if PRE_TOOL_USE not in events:
        return ()
    is_blind = agent.reads_by_tool and POST_TOOL_USE not in events
    return (COMMANDS,) if is_blind else possible_triggers(agent, "global")


def _events_in(file: HookFile) -> set[str]:
    """Return those of our events whose hooks are in the settings, and see all of their tools."""
    events, lacking = set[str](), set[str]()
    with suppress(OSError, ValueError, AttributeError, TypeError):
        settings = load_json(file.path.read_text("utf-8-sig"), file.dialect)
        for (*above, key), wanted in (*file.entries, *file.guard_entries):
            event = line_of(wanted.get("hooks", [wanted])[0])
            found = reduce(table_at, above, settings).get(key, ())
            ours = (each for each in found if f" hook {event} --agent " in str(each))
            (events if any(_sees(each, wanted) for each in ours) else lacking).add(event)
    return events - (lacking - {SESSION_START})


def _sees(found: Json, wanted: Json) -> bool:
    matcher = found.get("matcher") or "*"
    if "matcher" not in wanted or not matcher.replace("|", "").isidentifier():
        return True  # Any other is a pattern of the user's own.
    return set(wanted["matcher"].split("|")) <= set(matcher.split("|"))
