"""Builds the part of Prefect's API that a flow needs, which starts sooner than all of it."""

import asyncio
import base64
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Response
from fastapi.datastructures import Headers
from prefect.server.api import artifacts, deployments, events, flow_runs, flows, logs
from prefect.server.services.task_run_recorder import TaskRunRecorder
from sqlalchemy.exc import OperationalError
from starlette.types import Receive, Scope, Send


def build_api(login: str) -> FastAPI:
    """Return an app that records flow runs, task runs, logs and artifacts, behind a password."""
    expected = b"Basic " + base64.b64encode(login.encode())

    api = FastAPI(openapi_url=None)
    # The client tries again after a 503, as it should while another command is writing.
    api.add_exception_handler(OperationalError, lambda *_: Response(status_code=503))
    # A run that was started in the UI looks up its deployment for each event.
    for part in (flow_runs, flows, logs, artifacts, deployments):
        api.router.routes += part.router.routes  # `include_router` would build each one again.

    async def with_login(scope: Scope, receive: Receive, send: Send) -> None:
        given = Headers(scope=scope).get("authorization", "").encode()
        answer = api if hmac.compare_digest(given, expected) else Response(status_code=401)
        await answer(scope, receive, send)

    app = FastAPI(lifespan=_recording_task_runs, openapi_url=None)
    # Task runs travel as events, over a socket that asks for the password itself.
    app.add_api_websocket_route("/api/events/in", events.stream_events_in)
    app.mount("/api", with_login)
    return app


@asynccontextmanager
async def _recording_task_runs(app: FastAPI) -> AsyncIterator[None]:
    recorder = TaskRunRecorder()  # type: ignore[no-untyped-call]
    running = asyncio.create_task(recorder.start())
    await recorder.started_event.wait()
    try:
        yield
    finally:
        await recorder.stop()
        await running
