"""`doctor`."""

from collections.abc import Iterable
from itertools import chain
from typing import Annotated

import typer

from shadowclone.admin.doctor import examine
from shadowclone.admin.doctor.finding import Finding
from shadowclone.cli.terminal import JsonOption, YesOption, print_json, say, workspace_of
from shadowclone.cli.user import user_of


def doctor(
    context: typer.Context,
    is_rehearsal: Annotated[
        bool,
        typer.Option("--try", help="Also start each installed agent, and test it. Asks first."),
    ] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Check that learning and delivery work. It exits 1 if it finds a problem."""
    workspace, is_healthy, checks = workspace_of(context), True, []
    findings: Iterable[Finding] = examine(workspace)
    if is_rehearsal:
        from shadowclone.admin.doctor.rehearsal import try_agents

        findings = chain(findings, try_agents(workspace, user_of(context, yes)))
    for finding in findings:
        is_healthy &= finding.status != "problem"
        checks.append(finding._asdict())
        if not as_json:
            _show(finding)
    if as_json:
        print_json({"ok": is_healthy, "checks": checks})
    raise typer.Exit(not is_healthy)


def _show(finding: Finding) -> None:
    check, status, detail, fix = finding
    say(f"{status:<8} {check}: {detail}", bold=status == "problem")
    if fix:
        say(f"         Run: {fix}", exact=True)
