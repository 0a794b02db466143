"""The manual must match the program. `make docs` writes the command reference anew."""

import re
import sys
from pathlib import Path

import typer.main

from shadowclone.cli.main import build_app
from shadowclone.transcripts.sources import SOURCES

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs/commands.md"


def sections(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=96)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from sections(child, child_name, context)


def reference():
    title = "# Commands\n\nGenerated from the program by `make docs`. "
    title += "The JSON keys are in [interface.md](interface.md).\n"
    return "\n".join([title, *sections(typer.main.get_command(build_app()), "shadowclone")])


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
    sys.exit(not REFERENCE.write_text(reference(), "utf-8"))
