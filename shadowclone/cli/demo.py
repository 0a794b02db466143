"""`demo`."""

import tempfile
from pathlib import Path

import typer

from shadowclone.cli import views
from shadowclone.cli.learn import learn_with_progress
from shadowclone.cli.terminal import say, workspace_of
from shadowclone.config import edit
from shadowclone.config.consent import AGENT_COMMANDS, GIT_METADATA
from shadowclone.config.paths import Paths
from shadowclone.demo.history import write_history
from shadowclone.guidance.compiler import compile_profile
from shadowclone.workspace import Workspace

_SOURCES = ("claude-code", "codex", GIT_METADATA, AGENT_COMMANDS)


def demo(context: typer.Context) -> None:
    """Run the real pipeline on an invented history. Nothing of yours is read or changed."""
    clock = workspace_of(context).clock
    say("An invented month of Claude Code and Codex, in a temporary home.\n")
    with tempfile.TemporaryDirectory(prefix="shadowclone-demo-") as scratch:
        home = Path(scratch).resolve()
        write_history(home, clock())
        paths = Paths({"HOME": str(home), "SHADOWCLONE_HOME": str(home / "state")})
        with Workspace(paths, clock) as workspace:
            workspace.configure("Set consent", edit.set_sources(dict.fromkeys(_SOURCES, True)))
            views.show_mirror(workspace, learn_with_progress(workspace))
            guidance = compile_profile(paths, workspace.consent, home / "code/acme/billing")
    say("\nWhat an agent is told in github.com/acme/billing", bold=True)
    for line in guidance.text.splitlines():
        say(f"  {line}".rstrip())
    say("\nTo learn from your own history: shadowclone init")
