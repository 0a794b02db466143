"""The manual must match the program. `make docs` writes its generated parts anew."""

import re
from pathlib import Path

import typer.main

from shadowclone.agents.protocols.client import Ability
from shadowclone.agents.protocols.hook_events import SESSION_END
from shadowclone.agents.registry import agents_with, client_of, facts_of, has_part, hooks_of
from shadowclone.cli.main import build_app
from shadowclone.core.config.paths import Paths
from shadowclone.transcripts.sources import SOURCES

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs/commands.md"
AGENTS_PAGE = ROOT / "docs/agents.md"


def sections(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=96)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from sections(child, child_name, context)


def reference():
    title = "# Commands\n\nGenerated from the program by `make docs`. "
    title += "The JSON keys are in [interface.md](interface.md).\n"
    return "\n".join([title, *sections(typer.main.get_command(build_app()), "shadowclone")])


def abilities_of(agent):
    hooks, paths = hooks_of(agent), Paths({"HOME": "/home/me"})
    file = hooks.hook_file(paths, None, lambda event, *_: event)
    return {
        Ability.GUIDANCE: True,
        Ability.BLOCKS: hooks.guard_reply("", True),
        Ability.WARNS: hooks.guard_reply("", False),
        Ability.EXIT_CODES: hooks.sees_exit_codes,
        Ability.HOLDS_STOP: hooks.holds_stop,
        Ability.TIMELY: hooks.guards_edits or "Commands only",
        Ability.LIVE: hooks.tells_user and has_part(agent, "live"),
        Ability.SESSION_END: SESSION_END in f"{file.entries}{file.script}",
        Ability.SKILLS: facts_of(agent).skills,
        Ability.MCP: hooks.server_setting(paths, None, [""]) or hooks.hosts_plugin or "By hand",
        Ability.REHEARSAL: client_of(agent),
    }


def agents_page():
    def cell(agent, ability):
        has, is_seen = abilities_of(agent)[ability], ability in client_of(agent).seen
        assert has or not is_seen
        return has if isinstance(has, str) else "Seen" if is_seen else "Not seen" if has else "No"

    agents = [agent for agent in agents_with("hooks") if client_of(agent)]
    clients = list(map(client_of, agents))
    rows = [
        ["", *(client.title for client in clients)],
        ["---"] * (len(agents) + 1),
        ["`--agent`", *(f"`{agent}`" for agent in agents)],
        ["Version that was run", *(client.seen_version or "None" for client in clients)],
        ["Hooks need", *(client.hooks_since or "Not checked" for client in clients)],
        *([ability, *(cell(agent, ability) for agent in agents)] for ability in Ability),
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return re.sub(r"(?m)(?:^\|.*\n)+", table, AGENTS_PAGE.read_text("utf-8"), count=1)


def test_the_table_of_agents_is_what_the_registry_says():
    assert AGENTS_PAGE.read_text("utf-8") == agents_page()


def test_the_command_reference_is_current():
    assert REFERENCE.read_text("utf-8") == reference()


def test_every_source_has_its_line_in_the_readme():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [name for name in SOURCES if f"| `{name}` |" not in readme] == []


def test_every_link_leads_somewhere():
    links = [
        (page, target)
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []


if __name__ == "__main__":
    AGENTS_PAGE.write_text(agents_page(), "utf-8")
    REFERENCE.write_text(reference(), "utf-8")
