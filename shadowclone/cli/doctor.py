"""`doctor`."""

import typer

from shadowclone.admin.doctor import examine
from shadowclone.cli.terminal import JsonOption, print_json, say, workspace_of


def doctor(context: typer.Context, as_json: JsonOption = False) -> None:
    """Check that learning and delivery work. It exits 1 if it finds a problem."""
    findings = list(examine(workspace_of(context)))
    is_healthy = all(finding.status != "problem" for finding in findings)
    if as_json:
        print_json({"ok": is_healthy, "checks": [finding._asdict() for finding in findings]})
    else:
        for check, status, detail, fix in findings:
            say(f"{status:<8} {check}: {detail}", bold=status == "problem")
            if fix:
                say(f"         Run: {fix}", exact=True)
    raise typer.Exit(not is_healthy)
