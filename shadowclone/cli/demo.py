"""`demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from shadowclone.admin.demo.history import installed_at, write_history
from shadowclone.agents import known_names
from shadowclone.agents.registry import agents_with
from shadowclone.cli import views
from shadowclone.cli.learn import learn_with_progress
from shadowclone.cli.report import show_report
from shadowclone.cli.terminal import say, workspace_of
from shadowclone.core.config import edits
from shadowclone.core.config.consent import AGENT_COMMANDS, GIT_METADATA
from shadowclone.core.config.paths import Paths
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs.deliveries import record_deliveries
from shadowclone.learn.mirror import active_ids
from shadowclone.measure.report.build import build_report
from shadowclone.measure.report.page import report_page, write_page
from shadowclone.profile.compiler import compile_profile

_SOURCES = (*agents_with("demo"), GIT_METADATA, AGENT_COMMANDS)


def demo(
    context: typer.Context,
    html: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="For the report. By default, a temporary file."),
    ] = None,
) -> None:
    """Run the real pipeline on an invented history. Nothing of yours is read or changed."""
    now = workspace_of(context).clock()
    page = workspace_of(context).paths.expand(
        html or f"{tempfile.mkdtemp(prefix='shadowclone-')}/report.html"
    )
    say("Four invented months of Claude Code and Codex, in a temporary home.\n")
    with tempfile.TemporaryDirectory(prefix="shadowclone-demo-") as scratch:
        home = Path(scratch).resolve()
        paths = Paths({"HOME": str(home), "SHADOWCLONE_HOME": str(home / "state")})
        write_history(paths, now)
        with Workspace(paths, known_names, lambda: now) as workspace:
            workspace.configure("Set consent", edits.set_sources(dict.fromkeys(_SOURCES, True)))
            views.show_mirror(workspace, learn_with_progress(workspace))
            guidance = compile_profile(paths, workspace.consent, home / "code/acme/billing")
            say("\nWhat an agent is told in github.com/acme/billing", bold=True)
            for line in guidance.text.splitlines():
                say(f"  {line}".rstrip())
            workspace.clock = lambda: installed_at(now)
            record_deliveries(
                workspace, dict.fromkeys(agents_with("demo"), sorted(active_ids(workspace)))
            )
            say("\nThe report, if the rules were installed halfway. The effect is invented too.\n")
            show_report(workspace, report := build_report(workspace))
            write_page(page, report_page(report, paths))
    say(f"\nThe page: {page}\nTo learn from your own history: shadowclone init")
