"""Offers flows to the Prefect UI, so that its Run and Retry buttons work."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.flow_engine import run_flow

from shadowclone.core.config.consent import Consent
from shadowclone.flows.distill import distill
from shadowclone.flows.launch import Starter
from shadowclone.flows.maintain_skills import maintain_skills
from shadowclone.flows.observe import observe
from shadowclone.flows.schema import DATABASE
from shadowclone.flows.sync import sync

_FLOWS: dict[str, Flow[..., Any]] = {
    each.name: each for each in (observe, distill, maintain_skills, sync)
}
_NAME = "this-machine"
_ATTACH = """
UPDATE flow_run SET deployment_id = :deployment
WHERE flow_id = :flow AND deployment_id IS NOT :deployment
AND state_type IN ('COMPLETED', 'FAILED', 'CRASHED', 'CANCELLED')"""


def flows_allowed(consent: Consent) -> set[str]:
    """Return the flows that may run with nobody to ask. Each checks that again as it starts."""
    standing = consent.standing
    needs = {
        observe.name: True,
        distill.name: standing.distill,
        maintain_skills.name: standing.skills,
        sync.name: standing.sync,
    }
    return {name for name, is_allowed in needs.items() if is_allowed}


def deploy(client: SyncPrefectClient, allowed: set[str]) -> dict[UUID, UUID | None]:
    """Give the allowed flows a deployment, and the others none. Return them by the flow's id."""
    existing = {each.flow_id: each.id for each in client.read_deployments() if each.name == _NAME}
    deployments: dict[UUID, UUID | None] = {}
    for name, flow in _FLOWS.items():
        flow_id = client.create_flow(flow)
        deployments[flow_id] = None
        if name in allowed:
            deployments[flow_id] = client.create_deployment(
                flow_id,
                _NAME,
                description="Runs on this machine, for as long as `shadowclone ui` is open.",
                tags=[Starter.UI.value],
                parameter_openapi_schema=flow.parameters.model_dump_for_openapi(),
                enforce_parameter_schema=True,
            )
        elif flow_id in existing:
            client.delete_deployment(existing[flow_id])
    return deployments


def attach_ended_runs(home: Path, deployments: dict[UUID, UUID | None]) -> None:
    """Let the UI retry runs that a command started, which it offers only for a deployment's."""
    # Prefect's API cannot give a run a deployment afterwards.
    with closing(sqlite3.connect(home / DATABASE, timeout=30)) as database, database:
        for flow_id, deployment in deployments.items():
            ids = {"flow": str(flow_id), "deployment": deployment and str(deployment)}
            database.execute(_ATTACH, ids)


def do_scheduled_run(flow_run_id: UUID) -> None:
    """Do a run that waits in Prefect's database. Of its deployment, only the parameters count."""
    with get_client(sync_client=True) as client:
        flow_run = client.read_flow_run(flow_run_id)
        flow = _FLOWS[client.read_flow(flow_run.flow_id).name]
    run_flow(flow, flow_run=flow_run)
