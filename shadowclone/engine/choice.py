"""Picks the engine for a run."""

import shutil
from typing import NamedTuple

from shadowclone.config.consent import Consent
from shadowclone.config.document import read_toml
from shadowclone.config.paths import Paths
from shadowclone.engine import claude, codex, cursor, local
from shadowclone.engine.protocol import ENGINES, Abilities, Context, Engine
from shadowclone.errors import UserError
from shadowclone.ids import short_id
from shadowclone.workspace import Workspace

_MODULES: dict[str, Engine] = {
    "claude": claude,
    "codex": codex,
    "cursor-agent": cursor,
    "local": local,
}
_ALIASES = {"claude-code": "claude", "cursor": "cursor-agent"}


class Chosen(NamedTuple):
    name: str
    engine: Engine
    context: Context
    consent: Consent
    """As it stood at the time. Once it differs, nothing more is sent."""

    @property
    def abilities(self) -> Abilities:
        return ENGINES[self.name]

    @property
    def route(self) -> str:
        """Differs whenever the same engine would send elsewhere."""
        paths, options, _ = self.context
        variables = [paths.environ.get(name, "") for name in Paths.ROUTERS]
        return short_id(options.local.url if self.name == "local" else variables)

    @property
    def is_redirected(self) -> bool:
        paths = self.context.paths
        if self.name == "codex":
            return bool(
                read_toml(paths.codex / "config.toml").keys()
                & {"model_provider", "openai_base_url"}
            )
        return bool(paths.environ.get("ANTHROPIC_BASE_URL"))

    @property
    def destination(self) -> str:
        if self.name == "local":
            url = self.context.options.local.url
            return f"{url} ({'on' if local.is_loopback(url) else 'NOT on'} this machine)"
        return f"{self.abilities.goes_to}, through your {self.name} login"


def found_engines(paths: Paths) -> list[str]:
    path = paths.environ.get("PATH")
    return [
        n for n, able in ENGINES.items() if able.program and shutil.which(able.program, path=path)
    ]


def choose_engine(
    workspace: Workspace, name: str | None, model: str | None = None, must_exist: bool = True
) -> Chosen:
    options, policy = workspace.settings.options, workspace.consent.policy
    found = [
        each for each in found_engines(workspace.paths) if not policy.forbidder("engines", each)
    ]
    if options.local.model_fields_set and not policy.forbidder("engines", "local"):
        found.append("local")
    name = (
        name or options.distill.engine or next(iter(found), "" if must_exist else "claude")
    ).lower()
    name = _ALIASES.get(name, name)
    if name not in ENGINES:
        problem = f"There is no engine '{name}'" if name else "No engine was found"
        raise UserError(f"{problem}. Choose one with --engine: {', '.join(ENGINES)}.")
    policy.require("engines", name)
    if name == "local" and not local.is_loopback(options.local.url):
        policy.require("endpoints", options.local.url.lower())
    if name != "local" and name not in found and must_exist:
        raise UserError(f"{name} is not on the PATH. Install it, or choose another --engine.")
    return Chosen(name, _MODULES[name], Context(workspace.paths, options, model), workspace.consent)


def standing_engine(workspace: Workspace, name: str) -> Chosen:
    """A worker inherits the variables of whichever session has ended, which may redirect it."""
    chosen = choose_engine(workspace, name)
    if workspace.consent.standing.route not in ("", chosen.route):
        raise UserError(
            f"{name} would send to another address than the one that you allowed, so nothing was "
            "sent. To allow it, run: shadowclone unattended enable --deep"
        )
    return chosen
