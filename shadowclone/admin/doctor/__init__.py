"""Checks everything that could fail without anyone noticing."""

from collections.abc import Callable, Iterator
from functools import partial

from shadowclone.admin.doctor import conflicts, delivery, learning, sources, state
from shadowclone.admin.doctor.finding import Finding
from shadowclone.core.errors import UserError
from shadowclone.core.storage import storage_error
from shadowclone.core.workspace import Workspace


def examine(workspace: Workspace, asks_clients: bool = True) -> Iterator[Finding]:
    """Run every check, and yield what each finds. A damaged file stops only its own check.

    Without `asks_clients`, no client is started for its version, which can take seconds.
    """
    checks: tuple[tuple[str, Callable[[Workspace], Iterator[Finding]], str | None], ...] = (
        ("policy", state.check_policy, "shadowclone doctor"),
        ("consent", state.check_consent, "shadowclone sources"),
        ("database", state.check_database, "shadowclone learn"),
        ("sources", sources.check_sources, "shadowclone learn"),
        ("standing consent", learning.check_standing_consent, None),
        ("flows", learning.check_flows, None),
        ("schedule", learning.check_schedule, None),
        ("backlog", learning.check_backlog, "shadowclone learn"),
        ("exclusions", sources.check_exclusions, "shadowclone sources"),
        ("profile", state.check_profile, "shadowclone rules"),
        ("conflicts", conflicts.check_conflicts, "shadowclone doctor"),
        ("scopes", conflicts.check_scopes, "shadowclone rules"),
        ("delivery", partial(delivery.check_installs, asks_clients=asks_clients), None),
        ("live capture", delivery.check_live, None),
        ("hooks", delivery.check_faults, None),
        ("guards", delivery.check_doubts, None),
        ("guards", state.check_guards, "shadowclone guard"),
        ("tools", state.check_tools, "shadowclone skills"),
        ("engines", state.check_engines, "shadowclone doctor"),
    )
    reported = set()
    for name, check, then in checks:
        try:
            yield from check(workspace)
        except (UserError, OSError) as failure:
            error = failure if isinstance(failure, UserError) else storage_error(failure)
            if error is None:
                raise
            if str(error) not in reported:
                yield Finding(name, "problem", str(error), error.command or then)
            reported.add(str(error))
